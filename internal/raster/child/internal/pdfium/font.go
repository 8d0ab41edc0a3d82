package pdfium

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// Font is what is known of a font.
type Font struct {
	// ID is the same for the same font on every page. It is empty if there is nothing to tell it by.
	ID string
	// Name is in lower case, without the tag of a subset.
	Name                    string
	Bold, Italic, Monospace bool
	Embedded                bool
}

// A font's name says more than its descriptor, whose weight is a guess from its stems, and which
// calls any subset of digits fixed-pitch. The short ones are TeX's.
var (
	boldName      = regexp.MustCompile(`bold|black|heavy|demi|-medi|-bd|^(cm|sf|ec)(bx|b\d|ssbx|sx)|^linlibertinet?[bz]`)
	italicName    = regexp.MustCompile(`italic|ital$|obli|slant|kursiv|-(bold|semibold|light|bd)?it$|^(cm|sf|ec)(bx)?(ti|sl)\d`)
	monospaceName = regexp.MustCompile(`mono([^t]|$)|monl|courier|consol|menlo|monaco|typewriter|` +
		`(source|fira|cascadia) ?code|^(cm|sf|ec|tx|t1x)(sl|i)?tt`)
	subsetTag = regexp.MustCompile(`^[A-Z]{6}\+`)
)

func (p *Page) font(handle uint32) *Font {
	const italicFlag, forceBoldFlag, longestName = 1 << 6, 1 << 18, 128
	name := p.text("FPDFFont_GetBaseFontName", handle)
	name = name[:min(len(name), longestName)]
	flags := max(0, p.number("FPDFFont_GetFlags", handle))
	font := &Font{Name: strings.ToLower(subsetTag.ReplaceAllString(name, "")), Embedded: p.call("FPDFFont_GetIsEmbedded", handle) == 1}
	font.Bold = boldName.MatchString(font.Name) || flags&forceBoldFlag != 0
	font.Italic = italicName.MatchString(font.Name) || flags&italicFlag != 0
	font.Monospace = monospaceName.MatchString(font.Name)
	if name == "" {
		return font
	}
	// Names repeat in merged files. The program's size tells subsets apart, and the widths
	// that the Unicode map leads to tell maps apart.
	var traits []uint32
	if font.Embedded && p.call("FPDFFont_GetFontData", handle, 0, 0, p.scratch) != 0 {
		traits = append(traits, p.uint(0))
	}
	for _, letter := range "eit1A" {
		if p.call("FPDFFont_GetGlyphWidth", handle, uint32(letter), math.Float32bits(1000), p.scratch) != 0 {
			traits = append(traits, uint32(p.float(0)))
		}
	}
	font.ID = fmt.Sprintf("%.64q%d", name, traits)
	return font
}
