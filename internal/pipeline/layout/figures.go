package layout

import (
	"slices"

	"quire/internal/document"
)

// maxFigures bounds the work on a page made of countless pictures. The largest are kept.
const maxFigures = 200

// figures makes a block of each figure, with the lettering inside it. A figure that
// text flows over or around would block the gutters, so it is loose, and is placed
// last. What is mostly text, such as a shaded box, is no figure.
func (a *arranger) figures(marks document.Marks, stacks, tables []*unit) (figures []*unit, loose []block, rest []*unit) {
	const heldShare, maxFigureTextShare, backgroundShare = 0.5, 0.2, 0.8
	var found []block
	for i, boxes := range [][]document.Box{marks.Figures, marks.Stamps, marks.Signatures} {
		for _, box := range boxes {
			found = append(found, block{role: document.RoleFigure, label: [...]string{"figure", "stamp", "signature"}[i], outline: box})
		}
	}
	sortBy(found, func(b block) float64 { return -b.outline.Area() })
	a.limited = a.limited || len(found) > maxFigures

	for _, b := range found[:min(len(found), maxFigures)] {
		box := a.frame.box(b.outline.Quad())
		holds := func(u *unit) bool { return u.box.Intersect(box).Area() > heldShare*box.Area() }
		reach, inner := box.Grow(a.body.height, a.body.height/2), box.Grow(-a.body.height/2, -a.body.height/2)
		if b.label == "figure" && (min(box.Width(), box.Height()) < minFigureHeights*a.body.height ||
			textShare(stacks, box) > maxFigureTextShare || slices.ContainsFunc(figures, holds) || slices.ContainsFunc(tables, holds)) {
			continue
		}
		inside, outside := partition(stacks, func(u *unit) bool {
			return !u.prose() && reach.Union(u.box) == reach && box.Contains(u.box.Centre()) && !caption.MatchString(u.pieces[0].text)
		})
		overlaps := func(u *unit) bool { return touch(u.box, inner) }
		if b.label != "figure" || slices.ContainsFunc(outside, overlaps) || slices.ContainsFunc(tables, overlaps) {
			if box.Area() < backgroundShare*a.bounds.Area() { // else it is the page's background
				loose = append(loose, b)
			}
			continue
		}
		b.rows, stacks = a.frame.rowsOf(piecesOf(inside)), outside
		figures = append(figures, &unit{box: inner, block: &b})
	}
	return figures, loose, stacks
}

// insertLoose puts each figure before the first block that starts below its top.
func (a *arranger) insertLoose(blocks, loose []block) []block {
	for _, figure := range loose {
		box := a.frame.box(figure.outline.Quad())
		at := slices.IndexFunc(blocks, func(b block) bool {
			if len(b.rows) == 0 {
				return false
			}
			top := boxOf(b.rows[0])
			return top[1] > box[1] && xSpan(top).overlap(xSpan(box)) > 0
		})
		if at < 0 {
			at = len(blocks)
		}
		blocks = slices.Insert(blocks, at, figure)
	}
	return blocks
}

// textShare is how much of the box is covered by text.
func textShare(stacks []*unit, box document.Box) float64 {
	area := 0.0
	for _, u := range stacks {
		for _, p := range u.pieces {
			area += p.box.Intersect(box).Area()
		}
	}
	return area / box.Area()
}

func piecesOf(units []*unit) []*piece {
	var pieces []*piece
	for _, u := range units {
		pieces = append(pieces, u.pieces...)
	}
	return pieces
}
