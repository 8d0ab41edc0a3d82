package pdfa

import (
	"cmp"
	"errors"
	"math"

	"golang.org/x/text/encoding/charmap"

	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/fontfile"
)

const flagSymbolic, flagNonsymbolic = 1 << 2, 1 << 5

// simpleFont mends a font whose codes are single bytes.
func (m *Mender) simpleFont(f *font, dict pdffile.Dict) error {
	program, err := m.program(dict)
	if err != nil {
		return err
	}
	if program == nil {
		program = m.embedStandardFont(dict)
	}
	var glyph func(code int) int
	switch isTrueType := m.in.Name(dict["/Subtype"]) == "/TrueType"; {
	case program == nil:
		program = &fontfile.Font{Glyphs: 2, Width: func(int) float64 { return math.NaN() }}
		names := m.encoding(dict, fontfile.StandardEncoding())
		if glyph = func(code int) int { return min(1, len(names[code])) }; isTrueType {
			_, err = m.trueTypeGlyphs(dict, nil)
		}
	case isTrueType != (program.Format == fontfile.TrueType) || program.CIDs != nil:
		err = fault("a font program is not of the kind that the PDF says")
	case isTrueType:
		glyph, err = m.trueTypeGlyphs(dict, program)
	default:
		names := m.encoding(dict, program.Encoding)
		glyph = func(code int) int { return program.Named[names[code]] }
	}
	if err != nil {
		return err
	}
	actual := make([]float64, len(fontfile.Encoding{}))
	for code := range actual {
		if g := glyph(code); 0 < g && g < program.Glyphs {
			actual[code] = program.Width(g)
		}
	}
	for code, stated := range m.widths(dict, actual) {
		if g := glyph(code); 0 < g && g < program.Glyphs {
			f.allow(code, stated, actual[code])
		}
	}
	return nil
}

// widths is what the PDF says of each code. A font that says nothing is given those of its program.
func (m *Mender) widths(dict pdffile.Dict, actual []float64) []float64 {
	first, listed := int(min(m.in.Int(dict["/FirstChar"], 0), 255)), m.in.Reals(dict["/Widths"])
	if len(listed) == 0 {
		first, listed = 0, make([]float64, len(actual))
		for code, width := range actual {
			if !math.IsNaN(width) {
				listed[code] = math.Round(width)
			}
		}
		dict["/Widths"] = pdffile.Numbers(listed...)
	}
	dict["/FirstChar"], dict["/LastChar"] = int64(first), int64(first+len(listed)-1)
	widths, missing := make([]float64, len(actual)), pdffile.Real(m.in.Resolve(m.in.Dict(dict["/FontDescriptor"])["/MissingWidth"]))
	for code := range widths {
		widths[code] = missing
	}
	copy(widths[first:], listed)
	return widths
}

// baseEncoding is the name of the encoding that a font's differences are from, or "".
func (m *Mender) baseEncoding(dict pdffile.Dict) pdffile.Name {
	return cmp.Or(m.in.Name(dict["/Encoding"]), m.in.Name(m.in.Dict(dict["/Encoding"])["/BaseEncoding"]))
}

func (m *Mender) encoding(dict pdffile.Dict, builtIn fontfile.Encoding) fontfile.Encoding {
	switch m.baseEncoding(dict) {
	case "":
	case "/WinAnsiEncoding":
		builtIn = fontfile.WinAnsiEncoding()
	case "/MacRomanEncoding":
		builtIn = fontfile.MacRomanEncoding()
	default:
		builtIn = fontfile.Encoding{}
	}
	for code, name := range m.differences(dict) {
		if builtIn[code] = string(name.Bytes()); name == "/.notdef" {
			builtIn[code] = ""
		}
	}
	return builtIn
}

func (m *Mender) differences(dict pdffile.Dict) map[byte]pdffile.Name {
	names, code := map[byte]pdffile.Name{}, int64(0)
	for _, item := range m.in.Array(m.in.Dict(dict["/Encoding"])["/Differences"]) {
		name := m.in.Name(item)
		if name == "" {
			code = m.in.Int(item, 0)
			continue
		}
		if code <= math.MaxUint8 {
			names[byte(code)] = name
		}
		code++
	}
	return names
}

// trueTypeGlyphs gives a font's glyph for each code, if every viewer finds the same (6.2.11.6). The program may be nil.
func (m *Mender) trueTypeGlyphs(dict pdffile.Dict, program *fontfile.Font) (func(code int) int, error) {
	var tables map[fontfile.MapKind]func(int) int
	if program != nil {
		tables = program.Maps
	}
	unicode, mac, symbol := tables[fontfile.Unicode], tables[fontfile.MacRoman], tables[fontfile.Symbol]
	unclear := fault("a TrueType font's encoding is unclear")
	if m.in.Int(m.in.Dict(dict["/FontDescriptor"])["/Flags"], 0)&flagSymbolic != 0 {
		if len(m.differences(dict)) > 0 && dict["/ToUnicode"] == nil { // they are what its text is read by
			return nil, unclear
		}
		switch delete(dict, "/Encoding"); {
		case symbol != nil:
			return func(code int) int { return cmp.Or(symbol(code), symbol(0xf000+code)) }, nil
		case program == nil || mac != nil && len(tables) == 1:
			return mac, nil
		default:
			return nil, unclear
		}
	}
	if base := m.baseEncoding(dict); base != "/WinAnsiEncoding" && base != "/MacRomanEncoding" || program != nil &&
		unicode == nil && mac == nil {
		return nil, unclear
	}
	for _, name := range m.differences(dict) {
		if unicode == nil || fontfile.Character(string(name.Bytes())) == 0 {
			return nil, unclear
		}
	}
	names := m.encoding(dict, fontfile.Encoding{})
	return func(code int) int {
		character := fontfile.Character(names[code])
		macCode, inMac := charmap.Macintosh.EncodeRune(character)
		switch {
		case character != 0 && unicode != nil:
			return unicode(int(character))
		case character != 0 && inMac:
			return mac(int(macCode))
		default:
			return 0
		}
	}, nil
}

// drawnFont mends a Type 3 font, whose glyphs are content.
func (m *Mender) drawnFont(f *font, dict pdffile.Dict, resources any, s state) error {
	glyphs, names := m.in.Dict(dict["/CharProcs"]), m.differences(dict)
	widths := m.widths(dict, make([]float64, len(fontfile.Encoding{})))
	for code, stated := range widths {
		glyph := m.in.Stream(glyphs[names[byte(code)]])
		if glyph == nil || names[byte(code)] == "/.notdef" {
			continue
		}
		err := m.content(dict, pdffile.Array{glyphs[names[byte(code)]]}, resources, s.inside())
		if errors.Is(err, pdffile.ErrMemory) {
			return err
		}
		data, _ := m.in.Data(glyph) // which has just been read
		for op := range pdffile.Operations(data) {
			if (op.Operator == "d0" || op.Operator == "d1") && len(op.Operands) > 0 && err == nil {
				f.allow(code, stated, pdffile.Real(pdffile.Literal(op.Operands[0])))
			}
			break
		}
	}
	return nil
}
