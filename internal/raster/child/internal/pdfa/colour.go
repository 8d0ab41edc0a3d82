package pdfa

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"quire/internal/document/pdffile"
)

// colourSpace checks one (6.2.4). The output intent stands behind DeviceGray and DeviceRGB.
func (m *Mender) colourSpace(value any, depth int) error {
	const deepest = 6
	parts := append(m.in.Array(value), nil, nil, nil, nil, nil)
	if depth++; depth > deepest {
		return fault("a colour space is made of itself")
	}
	switch m.in.Name(parts[0]) {
	case "/DeviceGray", "/DeviceRGB", "/G", "/RGB", "/CalGray", "/CalRGB", "/Lab":
		return nil
	case "/DeviceCMYK", "/CMYK":
		m.usesCMYK = true
		return nil
	case "/Pattern":
		return m.colourSpace(pdffile.Either(parts[1], pdffile.Name("/DeviceGray")), depth)
	case "/Indexed", "/I":
		return m.colourSpace(parts[1], depth)
	case "/ICCBased":
		return m.once(parts[1], func(dict pdffile.Dict) error { return m.profile(parts[1], dict) })
	case "/Separation":
		return errors.Join(m.ink(parts), m.colourSpace(parts[2], depth))
	case "/DeviceN":
		return errors.Join(m.inkMixture(parts, depth), m.colourSpace(parts[2], depth))
	default:
		return fault("it has an unknown colour space")
	}
}

// profile checks the header of an ICC profile (6.2.4.2).
func (m *Mender) profile(value any, dict pdffile.Dict) error {
	const firstForbiddenVersion = 5
	stream, header := m.in.Stream(value), make([]byte, 20)
	if stream == nil {
		return fault("a colour profile is missing")
	}
	if data, err := m.in.Decoded(stream); err == nil {
		_, _ = io.ReadFull(data, header) // zeros are refused below
	}
	channels := map[string]int64{"GRAY": 1, "RGB ": 3, "Lab ": 3, "CMYK": 4}[string(header[16:])]
	if header[8] >= firstForbiddenVersion || !slices.Contains([]string{"prtr", "mntr", "scnr", "spac"}, string(header[12:16])) ||
		channels != m.in.Int(dict["/N"], -1) {
		return fault("a colour profile is of a forbidden kind")
	}
	delete(dict, "/Alternate")
	return nil
}

// ink checks that a spot colour means the same throughout the file (6.2.4.4).
func (m *Mender) ink(separation pdffile.Array) error {
	name := m.in.Name(separation[1])
	if asASCII(name) != name {
		return fault("a spot colour's name is not ASCII")
	}
	sum := sha256.New()
	m.spell(sum, separation[2:4], 0)
	definition := string(sum.Sum(nil))
	if m.inks[string(name)] = cmp.Or(m.inks[string(name)], definition); m.inks[string(name)] != definition {
		return fault("a spot colour has two definitions")
	}
	return nil
}

// spell writes all that a value leads to.
func (m *Mender) spell(w io.Writer, value any, depth int) {
	const deepest = 5
	if depth++; depth > deepest {
		return
	}
	switch v := m.in.Resolve(value).(type) {
	case pdffile.Array:
		for _, item := range v {
			m.spell(w, item, depth)
		}
	case pdffile.Dict:
		for _, key := range sortedKeys(v) {
			m.spell(w, pdffile.Array{key, v[key]}, depth-1)
		}
	case *pdffile.Stream:
		m.spell(w, v.Dict, depth-1)
		if data, err := m.in.Stored(v); err == nil {
			_, _ = io.Copy(w, data) // a difference shows in what was read
		}
	default:
		_, _ = fmt.Fprintln(w, v) // a hash cannot fail
	}
}

func (m *Mender) inkMixture(deviceN pdffile.Array, depth int) (err error) {
	const mostInks = 32
	names, attributes := m.in.Array(deviceN[1]), m.in.Dict(deviceN[4])
	defined := m.in.Dict(attributes["/Colorants"])
	for _, value := range names {
		name := m.in.Name(value)
		if len(names) > mostInks || defined[name] == nil && !processInks[string(name)] {
			return fault("a spot colour has no definition")
		}
	}
	for _, name := range sortedKeys(defined) {
		err = errors.Join(err, m.colourSpace(defined[name], depth))
	}
	if process := m.in.Dict(attributes["/Process"]); process != nil {
		err = errors.Join(err, m.colourSpace(process["/ColorSpace"], depth))
	}
	return err
}

var processInks = setOf("/Cyan /Magenta /Yellow /Black /None")

// defineCMYK says in every set of resources what DeviceCMYK looks like (6.2.4.3). A mixture of
// four inks does that in a few KB, where a press's profile takes hundreds.
func (m *Mender) defineCMYK() {
	tints := m.share(fmt.Sprintf("<</FunctionType 0/Domain[0 1 0 1 0 1 0 1]/Range[0 1 0 1 0 1]/BitsPerSample 8"+
		"/Size[%[1]d %[1]d %[1]d %[1]d]>>", tintSteps), printedTints())
	inks := m.share(fmt.Sprintf("[/DeviceN[/Cyan/Magenta/Yellow/Black]/DeviceRGB %v]", tints), nil)
	for _, ref := range slices.SortedFunc(maps.Keys(m.resources), func(a, b pdffile.Ref) int { return a.Number - b.Number }) {
		m.in.Edit(ref, func(resources pdffile.Dict) {
			m.in.EditEntry(resources, "/ColorSpace", func(spaces pdffile.Dict) {
				spaces["/DefaultCMYK"] = pdffile.Either(spaces["/DefaultCMYK"], inks)
			})
		})
	}
}

const tintSteps = 6

// solidInks is how each set of solid inks prints on coated paper, with cyan as the lowest bit and black as the highest.
var solidInks = [16][3]float64{
	{255, 255, 255},
	{0, 174, 239},
	{236, 0, 140},
	{46, 49, 146},
	{255, 242, 0},
	{0, 166, 81},
	{237, 28, 36},
	{54, 54, 57},
	{35, 31, 32},
	{0, 15, 36},
	{36, 0, 0},
	{0, 0, 2},
	{28, 26, 0},
	{0, 19, 0},
	{34, 0, 0},
	{0, 0, 0},
}

// printedTints mixes the solids by the share of the paper that each covers.
func printedTints() (samples []byte) {
	for at := range tintSteps * tintSteps * tintSteps * tintSteps {
		var mixed [3]float64
		for solid, colour := range solidInks {
			share := 1.0
			for ink, rest := 0, at; ink < 4; ink, rest = ink+1, rest/tintSteps {
				tint := float64(rest%tintSteps) / (tintSteps - 1)
				if solid>>ink&1 == 0 {
					tint = 1 - tint
				}
				share *= tint
			}
			for c := range mixed {
				mixed[c] += share * colour[c]
			}
		}
		samples = append(samples, byte(mixed[0]+0.5), byte(mixed[1]+0.5), byte(mixed[2]+0.5))
	}
	return samples
}
