package pdftext

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// Unicode's raised forms. It has none for q.
var plainForms, raisedForms = []rune("0123456789+-−=()abcdefghijklmnoprstuvwxyz"), []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ")

// markRaised finds a line's superscripts, and spells them so that a footnote's mark cannot pass for a part of a number.
func (r *run) markRaised() {
	const longestMark = 24
	for start, end := 0, 1; start < len(r.glyphs); start, end = end, end+1 {
		first := r.glyphs[start]
		for end < len(r.glyphs) && alike(first, r.glyphs[end]) {
			end++
		}
		mark := r.glyphs[start:end]
		switch {
		case len(mark) > longestMark:
		case start > 0 && r.raisedOver(first, r.glyphs[start-1], r.gap(r.glyphs[start-1], first)):
			raise(mark)
			// What has no raised form stands apart from a number, unless it is an ordinal's ending.
			if isDigit(r.glyphs[start-1]) && unicode.IsUpper(mark[0].first()) && len(mark) == 1 {
				mark[0].spaceBefore = true
			}
		case end < len(r.glyphs) && (start == 0 || first.spaceBefore) &&
			r.raisedOver(first, r.glyphs[end], r.gap(mark[len(mark)-1], r.glyphs[end])):
			raise(mark)
			r.glyphs[end].spaceBefore = r.glyphs[end].spaceBefore || start == 0 // a footnote's own number
		}
	}
}

// alike reports whether two glyphs have one size and one baseline.
func alike(a, b glyph) bool {
	const slackEms = 0.08
	return a.style == b.style || math.Abs(a.size-b.size) < slackEms*a.size && math.Abs(a.baseline()-b.baseline()) < slackEms*a.size
}

func (r *run) raisedOver(mark, text glyph, gap float64) bool {
	const leastRatio, mostRatio, leastRiseEms, sureRiseEms, widestGapEms, touchingEms = 0.4, 0.88, 0.18, 0.28, 0.7, 0.1
	ratio, rise := mark.size/text.size, (text.baseline()-mark.baseline())/text.size
	switch {
	case mark.font == noFont || text.font == noFont || !text.alphanumeric() && !strings.ContainsAny(text.text, `.,;:!?)]%"'”’»*€$£/`):
		return false
	case ratio > mostRatio: // some programs only raise it
		return ratio < 1.05 && rise > sureRiseEms && math.Abs(gap) < touchingEms
	default:
		return ratio > leastRatio && rise > leastRiseEms && gap < widestGapEms
	}
}

// raise leaves plain the letters that follow one another, as in 1st and Mme.
func raise(mark []glyph) {
	letter := func(i int) bool { return i < len(mark) && unicode.IsLetter(mark[i].first()) }
	lettering := false
	for i := range mark {
		lettering = lettering || letter(i) && (letter(i+1) || len(mark[i].text) > 1)
	}
	for i := range mark {
		g := &mark[i]
		if form := slices.Index(plainForms, g.first()); form >= 0 && g.text == string(g.first()) && (!lettering || isDigit(*g)) {
			g.text = string(raisedForms[form])
		}
		g.look |= document.Superscript
	}
}

// raiseByShape finds a font's own small, high digit, which has the size, the baseline and the meaning of a plain one.
func raiseByShape(g *glyph) {
	const lowestBottom, lowestTop, highestTop = 240, 550, 1000 // thousandths of the em
	form := slices.Index(plainForms, g.first())
	if form >= 0 && len(g.text) == 1 && g.font.ID != "" && g.shape[1] > lowestBottom && lowestTop < g.shape[3] && g.shape[3] < highestTop {
		g.text, g.look = string(raisedForms[form]), g.look|document.Superscript
	}
}
