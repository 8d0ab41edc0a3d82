package layout

import (
	"math"
	"slices"
)

// gutterSide is what can be seen from a gutter on one side of it.
type gutterSide struct {
	pieces []*piece // from the top
	prose  int      // how many of them are running text
	blocks int      // figures, ruled tables and sideways text
}

// areColumns tells columns, which are read one after the other, from the cells of a
// table or the labels and values of a form, which are read across.
// The gutter's width is in text heights.
func areColumns(leftUnits, rightUnits []*unit, width float64) bool {
	const (
		minWidthHeights                                    = 1.5
		minLines, minProseLines, maxLinesPerProse          = 4, 2, 3
		longProseLines, certainProseLines, minSidebarLines = 5, 6, 3
		minLabelShare, minWordyShare, maxNumericShare      = 0.4, 0.5, 0.3
		// The share of lines that are level with none on the other side.
		maxFormLooseShare, minSidebarLooseShare, minListLooseShare = 0.4, 0.45, 0.6
	)
	if len(leftUnits) == 0 || len(rightUnits) == 0 {
		return false
	}
	left := sideOf(leftUnits, func(u *unit) float64 { return -u.box[2] })
	right := sideOf(withoutMarkers(rightUnits), func(u *unit) float64 { return u.box[0] })
	text, other := left, right
	if right.prose > left.prose {
		text, other = right, left
	}
	loose := 1 - max(levelShare(text.pieces, other.pieces), levelShare(other.pieces, text.pieces))
	numbers := share(other.pieces, (*piece).numeric)
	switch {
	case width < minWidthHeights && left.blocks+right.blocks == 0 && min(len(left.pieces), len(right.pieces)) < minLines:
		return false // spaces between words that happen to line up
	case share(left.pieces, func(p *piece) bool { return isLabel(p.text) }) >= minLabelShare && loose < maxFormLooseShare:
		return false
	case other.prose >= minProseLines && maxLinesPerProse*other.prose >= len(other.pieces), other.prose >= certainProseLines:
		return true
	case other.blocks > 0 && text.prose >= minProseLines, len(left.pieces) == 0, len(right.pieces) == 0:
		return text.prose >= minProseLines || left.blocks > 0 && right.blocks > 0
	case text.prose >= longProseLines && len(other.pieces) >= minSidebarLines && loose >= minSidebarLooseShare:
		return true // a sidebar keeps its own spacing
	case text.prose >= longProseLines:
		return share(other.pieces, (*piece).wordy) >= minWordyShare
	default:
		return min(len(left.pieces), len(right.pieces)) >= minLines && loose >= minListLooseShare &&
			max(numbers, share(text.pieces, (*piece).numeric)) < maxNumericShare
	}
}

// withoutMarkers leaves out the bullets and line numbers that stand before running text.
func withoutMarkers(units []*unit) []*unit {
	const maxGapHeights, maxLetters = 4, 4
	start := math.Inf(1)
	for _, u := range units {
		if u.prose() {
			start = min(start, u.box[0])
		}
	}
	_, rest := partition(units, func(u *unit) bool {
		return u.block == nil && u.box[2] <= start && start-u.box[2] < maxGapHeights*u.pieces[0].size &&
			!slices.ContainsFunc(u.pieces, func(p *piece) bool { return p.letters > maxLetters })
	})
	return rest
}

// isSideNote reports whether left is only a caption or a note, low down beside the text that a reader starts with.
func isSideNote(left, right []*unit) bool {
	const maxLines, minTextRatio = 5, 4
	note, text := piecesOf(left), piecesOf(right)
	return len(note) > 0 && len(note) <= maxLines && len(text) >= minTextRatio*len(note) && boxOf(note)[1] > ySpan(boxOf(text)).middle()
}

// sideOf looks sideways from the gutter: nearer units hide those behind them.
func sideOf(units []*unit, distance func(*unit) float64) gutterSide {
	const slots = 1024
	units = slices.Clone(units)
	sortBy(units, distance)
	extent := span{math.Inf(1), math.Inf(-1)}
	for _, u := range units {
		extent = extent.union(ySpan(u.box))
	}
	slot := func(y float64) int { return min(max(int((y-extent.from)/(extent.length()+1)*slots), 0), slots-1) }

	var f gutterSide
	var hidden [slots]bool
	for _, u := range units {
		if u.block != nil && !hidden[slot(ySpan(u.box).middle())] {
			f.blocks++
		}
		for _, p := range u.pieces {
			if u.block == nil && !hidden[slot(p.y())] {
				f.pieces = append(f.pieces, p)
			}
		}
		for i := slot(u.box[1]); i <= slot(u.box[3]); i++ {
			hidden[i] = true
		}
	}
	sortBy(f.pieces, (*piece).y)
	f.prose = count(f.pieces, func(p *piece) bool { return p.prose })
	return f
}

// levelShare is the share of pieces that are level with one of others, which are sorted from the top.
func levelShare(pieces, others []*piece) float64 {
	return share(pieces, func(p *piece) bool {
		return len(within(others, span{p.y(), p.y()}.grow(toleranceHeights*p.size))) > 0
	})
}
