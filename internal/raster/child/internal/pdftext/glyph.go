package pdftext

import (
	"math"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// glyph is one drawn shape, which may stand for several characters.
type glyph struct {
	text           string
	origin, centre document.Point
	// spaceBefore starts a word. afterSpace means that the file has a space character there.
	spaceBefore, afterSpace bool
	*style
}

// style is what the glyphs of one text object share.
type style struct {
	font  *pdfium.Font
	along document.Point // a unit vector
	size  float64        // of the em, in pixels
}

func (g glyph) first() rune {
	r, _ := utf8.DecodeRuneInString(g.text)
	return r
}

// extent is where the glyph's advance starts and ends in a direction.
func (g glyph) extent(along document.Point) (from, to float64) {
	start := dot(g.origin, along)
	end := 2*dot(g.centre, along) - start
	return min(start, end), max(start, end)
}

// collect lists the visible glyphs of a page, and reports whether that was all of them.
func collect(page *pdfium.Page, art *artwork) (glyphs []glyph, complete bool) {
	toFrame := art.toFrame
	var last pdfium.Char
	var current *style
	for c := range page.Chars() {
		box := toFrame.ApplyQuad(c.Box.Quad()).Box()
		if !art.shows(c.Span, box.Centre()) {
			continue
		}
		if c.Span != last.Span {
			current = styleOf(c.Span, toFrame)
		}
		current.fit(box)
		switch n := len(glyphs); {
		case c.Span == last.Span && utf16.DecodeRune(last.Rune, c.Rune) != protocol.Unknown:
			glyphs[n-1].text = glyphs[n-1].text[:len(glyphs[n-1].text)-utf8.RuneLen(protocol.Unknown)] + spell(utf16.DecodeRune(last.Rune, c.Rune))
		case c.Span == last.Span && c.Origin == last.Origin && c.Box == last.Box && c.Rune != ' ' && last.Rune != ' ':
			glyphs[n-1].text += spellChar(c) // the next letter of a ligature
		case n == maxGlyphs:
			return glyphs, false
		default:
			glyphs = append(glyphs,
				glyph{text: spellChar(c), origin: toFrame.Apply(c.Origin), centre: box.Centre(), spaceBefore: c.SpaceBefore, style: current})
		}
		last = c
	}
	for i, g := range glyphs {
		glyphs[i].text = unreverse(g.text)
	}
	return glyphs, true
}

func styleOf(span *pdfium.Span, toFrame document.Transform) *style {
	em := span.Em.Then(toFrame)
	s := &style{font: span.Font, along: document.Point{1, 0}}
	if width := math.Hypot(em[0], em[1]); width > 0 {
		s.along = document.Point{em[0] / width, em[1] / width}
	}
	s.size = max(0.1, math.Abs(dot(document.Point{em[2], em[3]}, below(s.along))))
	return s
}

// fit corrects the size of a Type 3 font, whose glyphs can be of any size for their em.
func (s *style) fit(box document.Box) {
	if s.font.ID == "" {
		height := math.Abs(s.along[0])*box.Height() + math.Abs(s.along[1])*box.Width()
		if height > 2*s.size {
			s.size = 1.4 * height
		}
	}
}

func spellChar(c pdfium.Char) string {
	if c.Unmapped && c.Rune != ' ' {
		return string(protocol.Unknown)
	}
	return spell(c.Rune)
}

// spell is the plain text of a character.
func spell(r rune) string {
	switch {
	case ' ' <= r && r <= '~':
		return string(r)
	case unicode.IsSpace(r):
		return " "
	case r == '\u00AD': // a soft hyphen that is drawn is a hyphen
		return "-"
	case r == '\uF0B7' || r == '\uF0A7' || r == '\uF0D8': // the bullets of Symbol and Wingdings
		return "•"
	case r == '\u200B' || r == '\uFEFF' || unicode.Is(unicode.Bidi_Control, r):
		return ""
	case 0xFB00 <= r && r <= 0xFDFF, 0xFE70 <= r && r <= 0xFEFC, 0x2F00 <= r && r <= 0x2FDF:
		// Ligatures, Arabic letters in their joined forms, and radicals that stand in for ideographs.
		return norm.NFKC.String(string(r))
	case !utf8.ValidRune(r) || unicode.IsControl(r) || unicode.In(r, unicode.Co, unicode.Noncharacter_Code_Point):
		return string(protocol.Unknown)
	default:
		return string(r)
	}
}

// combining is the mark that a free-standing accent becomes on a letter, or "".
func combining(accent rune) string {
	switch accent {
	case '`':
		return "\u0300"
	case '^', 'ˆ':
		return "\u0302"
	case '~':
		return "\u0303"
	case 'ˇ':
		return "\u030C"
	case '´', '¨', '¯', '¸', '˜', '˘', '˙', '˚', '˛', '˝':
		return norm.NFKD.String(string(accent))[1:] // these decompose to a space and the mark
	default:
		return ""
	}
}
