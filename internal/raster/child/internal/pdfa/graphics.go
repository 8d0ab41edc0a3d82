package pdfa

import (
	"errors"
	"maps"
	"slices"

	"quire/internal/document/pdffile"
)

var blendModes = []pdffile.Name{
	"/Normal", "/Compatible", "/Multiply", "/Screen", "/Overlay", "/Darken", "/Lighten", "/ColorDodge", "/ColorBurn",
	"/HardLight", "/SoftLight", "/Difference", "/Exclusion", "/Hue", "/Saturation", "/Color", "/Luminosity",
}

func sortedKeys(dict pdffile.Dict) []pdffile.Name { return slices.Sorted(maps.Keys(dict)) }

// Shared content is checked once, so it must set its own font.
func (s state) inside() state { return state{depth: s.depth} }

func (m *Mender) xObject(value, resources any, s state) error {
	ref, _ := value.(pdffile.Ref)
	if verdict, known := m.verdicts[ref]; known {
		return verdict
	}
	switch object := m.in.Stream(ref); {
	case object == nil:
		return fault("an object that it draws is missing")
	case m.in.Name(object.Dict["/Subtype"]) == "/Image":
		return m.image(ref)
	case m.in.Name(object.Dict["/Subtype"]) == "/Form":
		return m.form(ref, resources, s)
	default:
		return fault("it draws PostScript")
	}
}

// form mends a form XObject (6.2.9).
func (m *Mender) form(value, resources any, s state) error {
	return m.once(value, func(form pdffile.Dict) error {
		m.drop(form, "", "/OPI", "/Subtype2", "/PS", "/Ref")
		form["/Subtype"] = pdffile.Name("/Form")
		return errors.Join(m.group(form), m.content(form, pdffile.Array{value}, resources, s.inside()))
	})
}

// group mends the colours that a page or a form is blended in.
func (m *Mender) group(owner pdffile.Dict) (err error) {
	m.in.Edit(owner["/Group"], func(group pdffile.Dict) {
		if m.in.Name(group["/CS"]) == "/DeviceCMYK" {
			group["/CS"] = pdffile.Name("/DeviceRGB")
		}
		if group["/CS"] != nil {
			err = m.colourSpace(group["/CS"], 0)
		}
	})
	return err
}

// image mends an image XObject (6.2.8).
func (m *Mender) image(value any) error {
	return m.once(value, func(image pdffile.Dict) (err error) {
		m.drop(image, "", "/Alternates", "/OPI", "/Interpolate")
		if !intents[string(m.in.Name(image["/Intent"]))] {
			delete(image, "/Intent")
		}
		stream := m.in.Stream(value)
		if stream == nil || !m.filtersAllowed(stream) {
			return fault("an image has a forbidden filter")
		}
		if m.in.Resolve(image["/ImageMask"]) == pdffile.True {
			image["/BitsPerComponent"] = int64(1)
		}
		if !slices.Contains([]int64{1, 2, 4, 8, 16}, m.in.Int(image["/BitsPerComponent"], 1)) {
			return fault("an image has an unknown depth")
		}
		if filter, _ := m.in.LastFilter(stream); filter == "/JPXDecode" {
			err = m.jpeg2000(stream, image)
		}
		if image["/ColorSpace"] != nil {
			err = errors.Join(err, m.colourSpace(image["/ColorSpace"], 0))
		}
		for _, key := range []pdffile.Name{"/SMask", "/Mask"} {
			if m.in.Stream(image[key]) != nil {
				err = errors.Join(err, m.image(image[key]))
			}
		}
		return err
	})
}

// filtersAllowed takes LZW for allowed if its data is sound, since that is coded anew (6.1.7.2).
func (m *Mender) filtersAllowed(stream *pdffile.Stream) bool {
	for _, filter := range m.in.Array(stream.Dict["/Filter"]) {
		switch m.in.Name(filter) {
		case "/FlateDecode", "/DCTDecode", "/CCITTFaxDecode", "/JBIG2Decode", "/JPXDecode", "/ASCII85Decode", "/ASCIIHexDecode",
			"/RunLengthDecode":
		case "/LZWDecode":
			return m.in.Sound(stream)
		default:
			return false
		}
	}
	return true
}

func (m *Mender) pattern(value, resources any, s state) error {
	return m.once(value, func(pattern pdffile.Dict) (err error) {
		if pattern["/Shading"] == nil {
			return m.content(pattern, pdffile.Array{value}, resources, s.inside())
		}
		if pattern["/ExtGState"] != nil {
			err = m.graphicsState(pattern["/ExtGState"], resources, s)
		}
		return errors.Join(err, m.once(pattern["/Shading"], m.shading))
	})
}

func (m *Mender) shading(shading pdffile.Dict) error { return m.colourSpace(shading["/ColorSpace"], 0) }

// graphicsState removes what only a press heeds (6.2.5).
func (m *Mender) graphicsState(value, resources any, s state) error {
	return m.once(value, func(gs pdffile.Dict) (err error) {
		for _, key := range []pdffile.Name{"/TR", "/TR2"} {
			if name := m.in.Name(gs[key]); gs[key] != nil && name != "/Identity" && name != "/Default" {
				return fault("it has a transfer function")
			}
		}
		m.drop(gs, "", "/TR", "/TR2", "/HT", "/HTP", "/OPM")
		if !intents[string(m.in.Name(gs["/RI"]))] {
			delete(gs, "/RI")
		}
		if gs["/BM"] != nil { // viewers take the first that they know
			modes := append(m.in.Array(gs["/BM"]), blendModes[0])
			gs["/BM"] = modes[slices.IndexFunc(modes, func(mode any) bool { return slices.Contains(blendModes, m.in.Name(mode)) })]
		}
		if font := m.in.Array(gs["/Font"]); len(font) > 0 {
			err = m.fontOf(font[0], resources, s).fault
		}
		if mask := m.in.Dict(gs["/SMask"]); mask != nil {
			err = errors.Join(err, m.form(mask["/G"], resources, s))
		}
		return err
	})
}
