// Package fontfile tells which glyphs a font program has, and how wide they are. That is
// what PDF/A asks of a font, and what libraries for drawing text do not tell of the subsets in PDFs.
package fontfile

import (
	"bytes"
	"errors"
)

// ErrMalformed is a program that cannot be made sense of.
var ErrMalformed = errors.New("the font program is damaged")

// Format is a kind of font program.
type Format int

// The formats. An OpenType font is one of the last two.
const (
	Type1 Format = iota
	CFF
	TrueType
)

// Font is a font program. Its glyph 0 stands for those that it lacks.
type Font struct {
	Format Format
	// Wrapped means that a CFF font is in an OpenType file.
	Wrapped bool
	Glyphs  int
	// Width is a glyph's advance in thousandths of the em, or NaN.
	Width func(glyph int) float64
	// Named and Encoding are for a font whose glyphs have names.
	Named    map[string]int
	Encoding Encoding
	// CIDs gives the glyphs of a CFF font that is keyed by them.
	CIDs map[int]int
	// Maps are a TrueType font's, from a character to its glyph.
	Maps map[MapKind]func(character int) int
}

// MapKind is a TrueType platform and encoding.
type MapKind [2]int

// The maps that PDF uses.
var (
	MacRoman = MapKind{1, 0}
	Symbol   = MapKind{3, 0}
	Unicode  = MapKind{3, 1}
)

// Parse reads a program of any format. The font keeps data.
func Parse(data []byte) (*Font, error) {
	switch {
	case bytes.HasPrefix(data, []byte("%!")):
		return parseType1(data)
	case bytes.HasPrefix(data, []byte{1, 0}):
		return parseCFF(data)
	default:
		return parseSFNT(data)
	}
}

// table is binary data in which all that is past the end reads as zero.
type table []byte

// number is big-endian.
func (t table) number(at, size int) (n int) {
	for _, b := range t.part(at, size) {
		n = n<<8 | int(b)
	}
	return n
}

// part is nil unless all of it is there.
func (t table) part(at, size int) table {
	if at < 0 || size < 0 || size > len(t)-at {
		return nil
	}
	return t[at : at+size]
}

func (t table) from(at int) table { return t.part(at, len(t)-at) }
