package layout

import (
	"math"
	"slices"

	"quire/internal/document"
)

// unit is what reading order moves as a whole: a stack of lines, or a finished block.
type unit struct {
	box    document.Box
	pieces []*piece
	block  *block
}

func (u *unit) prose() bool { return u.block == nil && u.pieces[0].prose }

// maxPitchHeights allows for double spacing.
const maxPitchHeights = 2.6

// stacks chains each piece to the one below it, where neither has another neighbour
// on that side. So a stack ends where text divides into columns.
func (a *arranger) stacks(pieces []*piece) []*unit {
	const maxUnderlineExcessHeights = 2
	sortBy(pieces, (*piece).y)
	below, above := neighbours(pieces)
	linked := func(i int) bool {
		j := below[i]
		if j < 0 || above[j] != i {
			return false
		}
		p, q := pieces[i], pieces[j]
		ruled := a.rules.across.crossing(span{p.y(), q.y()}, p.x())
		return max(p.size, q.size) < titleRatio*min(p.size, q.size) && !slices.ContainsFunc(ruled, func(r rule) bool {
			return r.length() > p.box.Width()+maxUnderlineExcessHeights*p.size
		})
	}
	var units []*unit
	for i := range pieces {
		if above[i] >= 0 && below[above[i]] == i && linked(above[i]) {
			continue
		}
		chain := []*piece{pieces[i]}
		for j := i; linked(j); j = below[j] {
			chain = append(chain, pieces[below[j]])
		}
		units = append(units, partChain(chain)...)
	}
	return units
}

// neighbours gives the index of the only piece right below and right above each
// piece, or a negative number. The pieces are sorted from the top.
func neighbours(pieces []*piece) (below, above []int) {
	const (
		none, several = -1, -2
		lookAhead     = 400 // more than two rows of the widest table

		sameRowHeights, minPitchHeights, minOverlapHeights = 0.6, 0.4, 0.2
	)
	below, above = slices.Repeat([]int{none}, len(pieces)), slices.Repeat([]int{none}, len(pieces))
	for i, p := range pieces {
		nearest, extent := math.Inf(1), xSpan(p.core())
		for j := i + 1; j < min(len(pieces), i+lookAhead); j++ {
			q := pieces[j]
			pitch := q.y() - p.y()
			if pitch > min(maxPitchHeights*p.size, nearest+sameRowHeights*p.size) {
				break
			}
			if pitch < minPitchHeights*p.size || extent.overlap(xSpan(q.box)) <= minOverlapHeights*p.size {
				continue
			}
			if below[i] == none {
				below[i], nearest = j, pitch
			} else {
				below[i] = several
			}
			if above[j] == none || above[j] >= 0 && p.y()-pieces[above[j]].y() > sameRowHeights*p.size {
				above[j] = i
			} else {
				above[j] = several
			}
		}
	}
	return below, above
}

// partChain ends a stack wherever the spacing widens.
func partChain(chain []*piece) []*unit {
	const maxPitchRatio = 1.35
	pitch := func(i int) float64 {
		if i < 1 || i >= len(chain) {
			return math.Inf(1)
		}
		return chain[i].y() - chain[i-1].y()
	}
	var units []*unit
	start := 0
	for i := 1; i <= len(chain); i++ {
		if i == len(chain) || pitch(i) > maxPitchRatio*min(pitch(i-1), pitch(i+1)) {
			stack := chain[start:i:i]
			prose := wrapped(stack)
			for _, p := range stack {
				p.prose = prose
			}
			units, start = append(units, newUnit(stack, nil)), i
		}
	}
	return units
}

// wrapped reports whether the lines are running text rather than a column of entries.
func wrapped(stack []*piece) bool {
	const fullWidthShare, minWordyShare, minFullShare, minRunOnShare = 0.8, 0.6, 0.6, 0.4
	if len(stack) < 2 {
		return false
	}
	width, full := boxOf(stack).Width(), stack[:len(stack)-1]
	wordy := share(full, (*piece).wordy)
	filled := share(full, func(p *piece) bool { return p.box.Width() > fullWidthShare*width })
	runOn := share(stack[1:], func(p *piece) bool { return startsLower(p.text) })
	return wordy >= minWordyShare && (filled >= minFullShare || runOn >= minRunOnShare)
}

func newUnit(pieces []*piece, b *block) *unit {
	u := &unit{pieces: pieces, block: b}
	for _, p := range pieces {
		u.box = u.box.Union(p.core())
	}
	return u
}
