package pdftext

import (
	"cmp"
	"iter"
	"slices"

	"quire/internal/document"
)

// index finds glyphs by their place. It has no spaces, and is void once its glyphs have moved.
type index []placed

type placed struct {
	middle document.Point
	glyph  *glyph
}

func newIndex(lists ...[]glyph) (x index) {
	for _, glyphs := range lists {
		for i, g := range glyphs {
			if g.text != " " && g.text != "" {
				x = append(x, placed{g.middle(), &glyphs[i]})
			}
		}
	}
	slices.SortFunc(x, func(a, b placed) int { return cmp.Compare(a.middle[1], b.middle[1]) })
	return x
}

// in yields the glyphs that are shown, and have their middles in a box.
func (x index) in(box document.Box) iter.Seq[*glyph] {
	return func(yield func(*glyph) bool) {
		first, _ := slices.BinarySearchFunc(x, box[1], func(p placed, top float64) int { return cmp.Compare(p.middle[1], top) })
		for _, p := range x[first:] {
			if p.middle[1] > box[3] || box.Contains(p.middle) && p.glyph.fate == shown && !yield(p.glyph) {
				return
			}
		}
	}
}

// has reports whether a glyph in a box passes a test, or with no test whether there is any.
func (x index) has(box document.Box, test func(*glyph) bool) bool {
	for g := range x.in(box) {
		if test == nil || test(g) {
			return true
		}
	}
	return false
}
