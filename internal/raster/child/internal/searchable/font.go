package searchable

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// The font's metrics, in font sizes. Every character has the same advance, and each word is stretched to its width.
const (
	ascent, descent = document.Ascent, 0.2
	advance         = 0.5
	unitsPerEm      = 1000
)

// font is a font with no visible glyph. Codes are given out as characters turn up,
// so that it spells any script, and characters beyond 16 bits too.
type font struct {
	pdf        *pdffile.Writer
	resources  pdffile.Ref // that have only the font
	ref        pdffile.Ref
	codes      map[string]uint16
	overflowed bool
}

func newFont(pdf *pdffile.Writer) *font { return &font{pdf: pdf, codes: map[string]uint16{" ": 1}} }

// name cannot clash with the font of an earlier update. From the first call on, the font is in use.
func (f *font) name() pdffile.Name {
	if f.ref == (pdffile.Ref{}) {
		f.ref = f.pdf.Reserve()
	}
	return pdffile.Name(fmt.Sprint("/Quire", f.ref.Number))
}

func (f *font) code(text string) uint16 {
	switch _, known := f.codes[text]; {
	case known:
	case len(f.codes) < math.MaxUint16:
		f.codes[text] = uint16(len(f.codes) + 1)
	default:
		f.overflowed = true
	}
	return f.codes[text]
}

// show is the content that sets lines as invisible text.
func (f *font) show(lines ...line) []byte {
	const invisible = 3
	content := fmt.Appendf(nil, "q BT %d Tr\n", invisible)
	for i, l := range lines {
		if l.tag != untagged && (i == 0 || lines[i-1].tag != l.tag) {
			content = fmt.Appendf(content, "/Span<</MCID %d>>BDC\n", l.tag)
		}
		if content = f.start(content, l); l.upsideDown {
			content = f.showAtOnce(content, l)
		} else {
			content = f.showWords(content, l)
		}
		if l.tag != untagged && (i == len(lines)-1 || lines[i+1].tag != l.tag) {
			content = append(content, "EMC\n"...)
		}
	}
	return append(content, "ET Q\n"...)
}

// showWords stretches each word to its width.
func (f *font) showWords(content []byte, l line) []byte {
	size := l.size()
	var x, y float64
	for index, w := range l.words {
		dx, dy := hundredths(w.x*size-x), hundredths(w.y*size-y)
		x, y = x+dx, y+dy
		content = fmt.Appendf(content, "%s Td %s Tz<", pdffile.Reals(dx, dy), percent(w.width/advance/w.length()))
		for _, glyph := range l.glyphs(index) {
			content = fmt.Appendf(content, "%04X", f.code(glyph))
		}
		content = append(content, ">Tj\n"...)
	}
	return content
}

// showAtOnce is for a line that is upside down, whose words pdfium would otherwise sort from left to right.
// They share one stretch, so the letters of each are moved closer, or a little apart.
func (f *font) showAtOnce(content []byte, l line) []byte {
	const mostApart = 1.1
	var width, length float64
	for _, w := range l.words {
		width, length = width+w.width, length+w.length()
	}
	stretch, x := max(width/advance/length, 0.01), 0.0
	content = fmt.Appendf(content, "%s Tz[", percent(stretch))
	for index, w := range l.words {
		step := min(w.width/w.length(), mostApart*advance*stretch)
		for i, glyph := range l.glyphs(index) {
			move := math.Round((x - w.x - float64(i)*step) / stretch * unitsPerEm)
			content = fmt.Appendf(content, "%.0f<%04X>", move, f.code(glyph))
			x += (advance - move/unitsPerEm) * stretch
		}
	}
	return append(content, "]TJ\n"...)
}

// glyphs is the text of each of a word's glyphs.
func (l line) glyphs(index int) []string {
	glyphs := strings.Split(l.words[index].withSpace(), "")
	if last := len(glyphs) - 1; isTilted(l) && index == len(l.words)-1 && last > 0 && glyphs[last] == " " {
		// pdf.js sees no end of a line at the end of a form, and ignores a space that is a glyph of its own.
		glyphs = append(glyphs[:last-1], glyphs[last-1]+" ")
	}
	return glyphs
}

func percent(share float64) string { return pdffile.Reals(max(math.Round(1000*share)/10, 1)) }

func (w word) length() float64 { return float64(utf8.RuneCountInString(w.text)) }

func (w word) withSpace() string {
	if w.spaced {
		return w.text + " "
	}
	return w.text
}

func (l line) size() float64 { return math.Hypot(l.matrix[2], l.matrix[3]) }

// start sets the font and goes to a line's start. Some extractors take the size from Tf alone, so it is not left in the matrix.
func (f *font) start(content []byte, l line) []byte {
	m, size := l.matrix, l.size()
	return fmt.Appendf(content, "%s %s Tf %s Tm\n", f.name(), pdffile.Reals(size),
		pdffile.Reals(m[0]/size, m[1]/size, m[2]/size, m[3]/size, m[4], m[5]))
}

func hundredths(n float64) float64 { return math.Round(n*100) / 100 }

// finish writes the font, once all of its characters are known.
func (f *font) finish() error {
	pdf := f.pdf
	if f.ref == (pdffile.Ref{}) {
		return nil
	}
	if f.overflowed {
		return document.Errorf(document.CodeTooLarge,
			"a searchable PDF can hold %d different characters, and the text has more: choose fewer pages", math.MaxUint16)
	}
	characters := make(map[uint16]string, len(f.codes))
	for text, code := range f.codes {
		characters[code] = text
	}
	program := fontProgram()
	descriptor := pdf.Add("<</Type/FontDescriptor/FontName/GlyphLessFont/Flags 5/FontBBox[0 %v %v %v]"+
		"/ItalicAngle 0/Ascent %[3]v/Descent %[1]v/CapHeight %[3]v/StemV 80/FontFile2 %v>>",
		-descent*unitsPerEm, advance*unitsPerEm, ascent*unitsPerEm, pdf.AddDeflated(fmt.Sprint("/Length1 ", len(program)), program))
	glyphs := pdf.Add("<</Type/Font/Subtype/CIDFontType2/BaseFont/GlyphLessFont"+
		"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/FontDescriptor %v/DW %v/CIDToGIDMap %v>>",
		descriptor, advance*unitsPerEm, pdf.AddDeflated("", bytes.Repeat([]byte{0, 1}, len(f.codes)+1)))
	pdf.Put(f.ref, "<</Type/Font/Subtype/Type0/BaseFont/GlyphLessFont/Encoding/Identity-H/DescendantFonts[%v]/ToUnicode %v>>",
		glyphs, pdf.AddDeflated("", pdffile.ToUnicode(characters)))
	return nil
}

// fontProgram is a TrueType font with an empty glyph 0, and a glyph 1 that is only two
// lone points. They draw nothing, but give viewers a box to highlight.
func fontProgram() []byte {
	const top, bottom, width = ascent * unitsPerEm, -descent * unitsPerEm, advance * unitsPerEm
	glyph := shorts(2, 0, bottom, width, top, // contours, and their box
		0, 1, 0, 0x0101, // where each ends, no instructions, and both points on the outline
		0, width, bottom, top-bottom) // steps in x, then in y
	tables := map[string][]byte{
		"head": shorts(1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 3, unitsPerEm, 0, 0, 0, 0, 0, 0, 0, 0, 0, bottom, width, top, 0, 8, 2, 0, 0),
		"hhea": shorts(1, 0, top, bottom, 0, width, 0, 0, width, 1, 0, 0, 0, 0, 0, 0, 0, 2),
		"maxp": shorts(1, 0, 2, 2, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0),
		"hmtx": shorts(width, 0, width, 0),
		"loca": shorts(0, 0, len(glyph)/2),
		"glyf": glyph,
		"cmap": shorts(0, 1, 3, 1, 0, 12, 4, 24, 0, 2, 2, 0, 0, 0xffff, 0, 0xffff, 1, 0), // maps no character
		"post": shorts(3, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0),
	}
	const entrySize, fileChecksum = 16, 0xb1b0afba
	file := shorts(1, 0, len(tables), len(tables)*entrySize, 3, 0) // the 3 is the logarithm of 8 tables
	start := len(file) + len(tables)*entrySize
	var data []byte
	var adjustment int
	for _, tag := range slices.Sorted(maps.Keys(tables)) {
		if tag == "head" {
			adjustment = start + len(data) + 8
		}
		padded := append(tables[tag], make([]byte, -len(tables[tag])&3)...)
		file = binary.BigEndian.AppendUint32(append(file, tag...), checksum(padded))
		file, data = append(file, shorts(0, start+len(data), 0, len(tables[tag]))...), append(data, padded...)
	}
	file = append(file, data...)
	binary.BigEndian.PutUint32(file[adjustment:], fileChecksum-checksum(file))
	return file
}

func shorts(values ...int) (data []byte) {
	for _, value := range values {
		data = binary.BigEndian.AppendUint16(data, uint16(value))
	}
	return data
}

func checksum(data []byte) (sum uint32) {
	for word := range slices.Chunk(data, 4) {
		sum += binary.BigEndian.Uint32(word)
	}
	return sum
}
