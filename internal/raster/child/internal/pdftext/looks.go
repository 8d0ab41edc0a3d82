package pdftext

import (
	"slices"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfdict"
	"quire/internal/raster/child/internal/pdfium"
)

// markMonospace goes by the widths of a font's narrowest letters, and without those by its name. The Latin
// letters of a Chinese or Japanese font are all of one width too, but are no code.
func markMonospace(glyphs []glyph) {
	const leastEms, mostEms = 0.48, 0.7
	measured, unspaced := map[*pdfium.Font]bool{}, map[*pdfium.Font]bool{}
	for _, g := range glyphs {
		if g.text == "i" || g.text == "l" {
			from, to := g.extent(g.along)
			wide, seen := measured[g.font]
			measured[g.font] = (wide || !seen) && g.font.ID != "" && leastEms*g.width < to-from && to-from < mostEms*g.width
		} else if document.Unspaced(g.first()) {
			unspaced[g.font] = true
		}
	}
	var font *pdfium.Font
	var monospace bool
	for i, g := range glyphs {
		if g.font != font {
			wide, seen := measured[g.font]
			font, monospace = g.font, !unspaced[g.font] && (wide || g.font.Monospace && (!seen || g.font.ID == ""))
		}
		if monospace {
			glyphs[i].look |= document.Monospace
		}
	}
}

func (a *artwork) markLinks(links []pdfdict.Link, x index) {
	for i, link := range links {
		for g := range x.in(a.inFrame(link.Box)) {
			g.link = int32(i + 1)
		}
	}
}

// markStruck finds the text that annotations or lines strike out. Such a line is no rule.
func (a *artwork) markStruck(annotations []document.Box, x index) {
	for _, box := range annotations {
		for g := range x.in(box) {
			g.look |= document.Struck
		}
	}
	strikes := func(line document.Box) bool { return a.strikes(line, x) }
	a.rules.rules, a.rules.short = slices.DeleteFunc(a.rules.rules, strikes), slices.DeleteFunc(a.rules.short, strikes)
}

// strikes marks the glyphs that a line runs through, if it is there for them: a chart's grid crosses its labels too.
func (a *artwork) strikes(line document.Box, x index) bool {
	const lowestEms, highestEms, leastShare, reachPoints = 0.12, 0.5, 0.6, 8
	reach := reachPoints * a.point
	near, along := line.Grow(0, reach), document.Point{1, 0}
	if line.Height() > line.Width() {
		near, along = line.Grow(reach, 0), document.Point{0, 1}
	}
	var crossed []*glyph
	covered := 0.0
	for g := range x.in(near) {
		rise := (g.baseline() - dot(line.Centre(), below(g.along))) / g.size
		if d := dot(g.along, along); max(d, -d) > parallel && lowestEms < rise && rise < highestEms {
			from, to := g.extent(along)
			crossed, covered = append(crossed, g), covered+to-from
		}
	}
	if covered < leastShare*length(line) || !slices.ContainsFunc(crossed, func(g *glyph) bool { return g.alphanumeric() }) {
		return false
	}
	for _, g := range crossed {
		g.look |= document.Struck
	}
	return true
}

// lookOf is the styles that most of a word's letters and digits have, or most of its signs if it has only those.
func lookOf(word []glyph) (look document.Style) {
	signs := !slices.ContainsFunc(word, glyph.alphanumeric)
	for _, style := range []document.Style{document.Struck, document.Bold, document.Italic, document.Monospace} {
		balance := 0
		for _, g := range word {
			switch {
			case !signs && !g.alphanumeric():
			case g.look&style != 0:
				balance++
			default:
				balance--
			}
		}
		if balance > 0 {
			look |= style
		}
	}
	if !slices.ContainsFunc(word, func(g glyph) bool { return g.look&document.Superscript == 0 }) {
		look |= document.Superscript
	}
	return look
}
