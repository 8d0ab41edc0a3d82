package pdfa

import (
	"errors"
	"math"
	"math/big"

	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/fontfile"
)

// font is which of a font's codes a page may show (6.2.11).
type font struct {
	// fault, unless nil, forbids all use.
	fault     error
	codeBytes int
	// defined are the codes that lead to a glyph, and so may be shown invisibly. Those
	// that are drawable lead to an embedded one, which is as wide as the PDF says.
	defined, drawable big.Int
}

func (f *font) check(text []byte, invisible bool) error {
	if len(text)%f.codeBytes != 0 {
		return fault("its text ends in half a code")
	}
	for ; len(text) > 0; text = text[f.codeBytes:] {
		code := int(text[0])
		if f.codeBytes == 2 {
			code = code<<8 | int(text[1])
		}
		switch {
		case f.defined.Bit(code) == 0:
			return fault("it shows a glyph that its font lacks")
		case !invisible && f.drawable.Bit(code) == 0:
			return fault("a font is not embedded, or has other widths than the PDF says")
		}
	}
	return nil
}

// allow notes a code that has a glyph. Its width in the program is NaN if it is not embedded.
func (f *font) allow(code int, stated, actual float64) {
	const tolerance = 1 // in thousandths of the em
	if f.defined.SetBit(&f.defined, code, 1); math.Abs(stated-actual) <= tolerance {
		f.drawable.SetBit(&f.drawable, code, 1)
	}
}

func (m *Mender) fontOf(value, resources any, s state) *font {
	const mostKept = 256 // some files have fonts of their own on every page
	ref, _ := value.(pdffile.Ref)
	if f, known := m.fonts[ref]; known {
		return f
	}
	if len(m.fonts) > mostKept {
		clear(m.fonts)
	}
	f := &font{codeBytes: 1, fault: fault("a font is missing, or is made of itself")}
	m.fonts[ref] = f
	m.in.Edit(ref, func(dict pdffile.Dict) {
		dict["/Type"] = pdffile.Name("/Font")
		switch m.in.Name(dict["/Subtype"]) {
		case "/Type0":
			f.fault = m.compositeFont(f, dict)
		case "/Type1", "/MMType1", "/TrueType":
			f.fault = m.simpleFont(f, dict)
		case "/Type3":
			f.fault = m.drawnFont(f, dict, resources, s)
		}
	})
	return f
}

// program is a font's embedded program, or nil if it has none. It drops the lists of a subset's glyphs, which are often wrong.
func (m *Mender) program(dict pdffile.Dict) (program *fontfile.Font, err error) {
	if m.in.Name(dict["/BaseFont"]) == "" {
		dict["/BaseFont"] = pdffile.Either(m.in.Dict(dict["/FontDescriptor"])["/FontName"], pdffile.Name("/Unnamed"))
	}
	m.in.Edit(dict["/FontDescriptor"], func(descriptor pdffile.Dict) {
		m.drop(descriptor, "", "/CharSet", "/CIDSet")
		for key, format := range map[pdffile.Name]fontfile.Format{
			"/FontFile": fontfile.Type1, "/FontFile2": fontfile.TrueType, "/FontFile3": fontfile.CFF,
		} {
			if stream := m.in.Stream(descriptor[key]); stream != nil {
				if program != nil {
					err = fault("a font has two programs")
				}
				var failed error
				program, failed = m.parseProgram(stream, format)
				err = errors.Join(err, failed)
			}
		}
	})
	return program, err
}

func (m *Mender) parseProgram(stream *pdffile.Stream, format fontfile.Format) (*fontfile.Font, error) {
	data, err := m.in.Data(stream)
	if err != nil {
		return nil, err
	}
	program, err := fontfile.Parse(data)
	if err != nil {
		return nil, err
	}
	var label pdffile.Name
	switch {
	case program.Format != fontfile.CFF:
	case program.Wrapped:
		label = "/OpenType"
	case program.CIDs != nil:
		label = "/CIDFontType0C"
	default:
		label = "/Type1C"
	}
	// A font that is not keyed by CIDs may be used as if it were.
	if stated := m.in.Name(stream.Dict["/Subtype"]); program.Format != format ||
		stated != label && (stated != "/CIDFontType0C" || label != "/Type1C") {
		return nil, fault("a font program is not of the kind that the PDF says")
	}
	return program, nil
}

func (m *Mender) compositeFont(f *font, dict pdffile.Dict) (err error) {
	f.codeBytes = 2
	descendants := m.in.Array(dict["/DescendantFonts"])
	if encoding := m.in.Name(dict["/Encoding"]); encoding != "/Identity-H" && encoding != "/Identity-V" || len(descendants) != 1 {
		return fault("a font's codes are not its glyphs' numbers")
	}
	err = fault("a font has no glyphs")
	m.in.Edit(descendants[0], func(glyphs pdffile.Dict) {
		err = m.cidFont(f, glyphs)
		dict["/BaseFont"] = pdffile.Either(dict["/BaseFont"], glyphs["/BaseFont"])
	})
	dict["/DescendantFonts"] = descendants
	return err
}

const cids = 1 << 16

func (m *Mender) cidFont(f *font, dict pdffile.Dict) error {
	dict["/Type"] = pdffile.Name("/Font")
	program, err := m.program(dict)
	if err != nil {
		return err
	}
	if program == nil {
		f.defined.Sub(f.defined.Lsh(big.NewInt(1), cids), big.NewInt(2)) // all but 0
		return nil
	}
	glyph := func(cid int) int { return cid }
	switch kind, table := m.in.Name(dict["/Subtype"]), m.in.Stream(dict["/CIDToGIDMap"]); {
	case kind == "/CIDFontType0" && program.CIDs != nil:
		glyph = func(cid int) int { return program.CIDs[cid] }
	case kind == "/CIDFontType0" && program.Format == fontfile.CFF:
	case kind != "/CIDFontType2" || program.Format != fontfile.TrueType:
		return fault("a font program is not of the kind that the PDF says")
	case table == nil:
		dict["/CIDToGIDMap"] = pdffile.Name("/Identity")
	default:
		data, err := m.in.Data(table)
		if err != nil {
			return err
		}
		data = append(data, make([]byte, max(0, 2*cids-len(data)))...)
		glyph = func(cid int) int { return int(data[2*cid])<<8 | int(data[2*cid+1]) }
	}
	widths := m.cidWidths(dict)
	for cid := cids - 1; cid > 0; cid-- { // from the top, so that the sets grow only once
		if g := glyph(cid); 0 < g && g < program.Glyphs {
			f.allow(cid, float64(widths[cid]), program.Width(g))
		}
	}
	return nil
}

func (m *Mender) cidWidths(dict pdffile.Dict) []float32 {
	widths, usual := make([]float32, cids), pdffile.Real(m.in.Resolve(pdffile.Either(dict["/DW"], int64(1000))))
	for cid := range widths {
		widths[cid] = float32(usual)
	}
	// Ranges that overlap could take any time.
	for list, room := m.in.Array(dict["/W"]), 4*cids; len(list) >= 2 && room > 0; {
		first := int(m.in.Int(list[0], cids))
		if _, several := m.in.Resolve(list[1]).(pdffile.Array); several || len(list) == 2 {
			for i, width := range m.in.Reals(list[1]) {
				if room--; first+i < cids {
					widths[first+i] = float32(width)
				}
			}
			list = list[2:]
			continue
		}
		width := float32(pdffile.Real(m.in.Resolve(list[2])))
		for cid, last := first, int(min(m.in.Int(list[1], 0), cids-1)); cid <= last; cid++ {
			widths[cid], room = width, room-1
		}
		list = list[3:]
	}
	return widths
}
