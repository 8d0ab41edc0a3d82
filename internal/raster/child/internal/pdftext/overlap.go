package pdftext

import (
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"quire/internal/document"
)

// Glyphs that are drawn on top of others: copies, accents, and values that are typed on a blank.

// copyEms is how far a copy of a glyph lies from it, at most. The narrowest letters are twice that wide.
const copyEms = 0.1

func copies(a, b glyph) bool {
	return a.text == b.text && a.style != b.style && dot(a.along, b.along) > parallel && math.Abs(a.size-b.size) < copyEms*a.size &&
		max(math.Abs(a.centre[0]-b.centre[0]), math.Abs(a.centre[1]-b.centre[1])) < copyEms*min(a.size, max(a.width, a.size/2))
}

// mergeCopies keeps one of the glyphs that are drawn in the same place: twice by mistake, for a
// shadow, or to make them bold.
func mergeCopies(glyphs []glyph) {
	type cell struct {
		letter  rune
		x, y, z int32
	}
	seen := make(map[cell]int32, len(glyphs))
	for i := range glyphs {
		g := &glyphs[i]
		if g.text == " " && i > 0 && glyphs[i-1].fate == merged {
			g.fate = merged // a space goes with its text, since another's may be in the same place
		}
		if g.fate != shown || g.text == " " {
			continue
		}
		// A copy is in one of the four cells around the nearest corner.
		size := math.Ceil(g.size)
		x, y := g.centre[0]/(2*copyEms*size), g.centre[1]/(2*copyEms*size)
		for corner := range int32(4) {
			j, found := seen[cell{g.first(), int32(math.Round(x)) - corner/2, int32(math.Round(y)) - corner%2, int32(size)}]
			if first := &glyphs[j]; found && copies(*first, *g) {
				if g.fate = merged; first.colour == g.colour && math.Hypot(first.centre[0]-g.centre[0], first.centre[1]-g.centre[1]) > g.size/200 {
					first.look |= document.Bold
				}
			}
		}
		if g.fate == shown {
			seen[cell{g.first(), int32(x), int32(y), int32(size)}] = int32(i)
		}
	}
}

// combining is the mark that a free-standing accent becomes on a letter, or "".
func combining(g glyph) string {
	const firstMark, lastMark, leastAdvanceEms = '\u0300', '\u036F', 0.1
	switch accent := g.first(); accent {
	case '`':
		return "\u0300"
	case '^', 'ˆ':
		return "\u0302"
	case '~':
		return "\u0303"
	case 'ˉ':
		return "\u0304"
	case 'ˇ':
		return "\u030C"
	case '´', '¨', '¯', '¸', '˜', '˘', '˙', '˚', '˛', '˝':
		return norm.NFKD.String(string(accent))[1:] // these decompose to a space and the mark
	default:
		if from, to := g.extent(g.along); firstMark <= accent && accent <= lastMark && to-from > leastAdvanceEms*g.size {
			return g.text
		}
		return ""
	}
}

var dotted = strings.NewReplacer("ı", "i", "ȷ", "j")

// mergeAccents puts on their letters the accents that TeX draws apart. They go by place,
// since pdfium may list an accent anywhere in its line.
func mergeAccents(glyphs []glyph, x index) {
	const lowestEms, highestEms = -0.35, 0.6 // above the letter's baseline
	for i := range glyphs {
		accent := &glyphs[i]
		mark := combining(*accent)
		if mark == "" || accent.fate != shown {
			continue
		}
		at, m := dot(accent.centre, accent.along), accent.middle()
		var base *glyph
		for g := range x.in(document.Box{m[0], m[1], m[0], m[1]}.Grow(accent.size, accent.size)) {
			from, to := g.extent(accent.along)
			rise := (g.baseline() - accent.baseline()) / g.size
			if g.alphanumeric() && combining(*g) == "" && from < at && at < to && lowestEms < rise && rise < highestEms &&
				(base == nil || math.Abs(dot(g.centre, g.along)-at) < math.Abs(dot(base.centre, g.along)-at)) {
				base = g
			}
		}
		if base != nil && utf8.RuneCountInString(base.text) < maxMarks {
			base.text, base.accented, accent.fate = dotted.Replace(base.text)+mark, true, merged
			if i+1 < len(glyphs) {
				glyphs[i+1].accented = true
			}
		}
	}
}

// maxMarks bounds the accents on one letter.
const maxMarks = 8

// hideFilledBlanks drops the underscores or dots that a value is typed over, so that it follows its label.
func hideFilledBlanks(glyphs []glyph, x index) {
	const leastUnderscores, leastDots, highestEms, lowestEms = 2, 4, 0.75, 0.3
	for start := 0; start < len(glyphs); start++ {
		first := glyphs[start]
		if !isBlank(first) {
			continue
		}
		end, count := start, 0
		for i := start; i < len(glyphs) && (glyphs[i].text == " " || continuesBlank(glyphs[end], glyphs[i])); i++ {
			if glyphs[i].text != " " {
				end, count = i, count+1
			}
		}
		from, _ := first.extent(first.along)
		_, to := glyphs[end].extent(first.along)
		middle := dot(first.middle(), below(first.along))
		over := first.toFrame().ApplyQuad(document.Box{from, middle - highestEms*first.size, to, middle + lowestEms*first.size}.Quad()).Box()
		if (count >= leastDots || first.text != "." && count >= leastUnderscores) && x.has(over, func(g *glyph) bool {
			return g.alphanumeric() && dot(g.along, first.along) > parallel
		}) {
			for i := start; i <= end; i++ {
				glyphs[i].fate = hidden
			}
		}
		start = end
	}
}

func isBlank(g glyph) bool {
	return g.fate == shown && (g.text == "_" || g.text == "." || g.text == "…")
}

func continuesBlank(last, g glyph) bool {
	return isBlank(g) && level(last, g) && math.Abs(dot(g.centre, g.along)-dot(last.centre, g.along)) < 2*g.size
}
