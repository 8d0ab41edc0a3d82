package layout

import (
	"math"
	"slices"
	"sort"

	"quire/internal/document"
)

// rule is a straight line along one axis of the upright frame.
type rule struct {
	at float64 // on the other axis
	span
}

// ruleSet holds parallel rules, sorted by at.
type ruleSet []rule

type rules struct{ across, down ruleSet }

// maxRules bounds the work on a drawing made of countless strokes. The longest are kept.
const maxRules = 1000

func newRules(quads []document.Quad, f frame, textHeight float64) (r rules, all bool) {
	const thicknessesPerHeight, minAspect = 3, 25
	for _, quad := range quads {
		switch box := f.box(quad); {
		case box.Height() < max(textHeight/thicknessesPerHeight, box.Width()/minAspect) && box.Width() > box.Height():
			r.across = append(r.across, rule{ySpan(box).middle(), xSpan(box)})
		case box.Width() < max(textHeight/thicknessesPerHeight, box.Height()/minAspect):
			r.down = append(r.down, rule{xSpan(box).middle(), ySpan(box)})
		}
	}
	across, down := r.across.merge(textHeight), r.down.merge(textHeight)
	return rules{across.longest(), down.longest()}, max(len(across), len(down)) <= maxRules
}

// merge joins the strokes of a rule that was drawn cell by cell, doubled or scanned with gaps.
func (set ruleSet) merge(textHeight float64) ruleSet {
	const minLengthHeights = 0.8
	sortBy(set, func(r rule) float64 { return r.at })
	var merged ruleSet
	for len(set) > 0 {
		n := 1
		for n < len(set) && set[n].at-set[0].at < toleranceHeights*textHeight {
			n++
		}
		spans := make([]span, n)
		for i, r := range set[:n] {
			spans[i] = r.grow(toleranceHeights * textHeight)
		}
		for _, s := range cover(spans) {
			if s = s.grow(-toleranceHeights * textHeight); s.length() >= minLengthHeights*textHeight {
				merged = append(merged, rule{set[n/2].at, s})
			}
		}
		set = set[n:]
	}
	return merged
}

func (set ruleSet) longest() ruleSet {
	if len(set) > maxRules {
		sortBy(set, func(r rule) float64 { return -r.length() })
		set = set[:maxRules]
		sortBy(set, func(r rule) float64 { return r.at })
	}
	return set
}

// within cuts out the rules that lie in between.
func (set ruleSet) within(between span) ruleSet {
	first := sort.Search(len(set), func(i int) bool { return set[i].at >= between.from })
	end := sort.Search(len(set), func(i int) bool { return set[i].at > between.to })
	return set[first:max(first, end)]
}

// crossing lists the rules that lie within between and pass the point along them.
func (set ruleSet) crossing(between span, along float64) ruleSet {
	var found ruleSet
	for _, r := range set.within(between) {
		if r.contains(along) {
			found = append(found, r)
		}
	}
	return found
}

// covered is the length of along that the rules reach.
func (set ruleSet) covered(along span) float64 {
	spans := make([]span, len(set))
	for i, r := range set {
		spans[i] = r.span
	}
	length := 0.0
	for _, s := range cover(spans) {
		length += max(s.overlap(along), 0)
	}
	return length
}

// tintEdges are the tops and bottoms of a PDF's shaded cells and rows, which part rows as rules do.
// A word processor also shades each line inside a cell, and those are left out.
func tintEdges(fills []document.Box, f frame, textHeight float64) ruleSet {
	boxes := make([]document.Box, len(fills))
	for i, fill := range fills {
		boxes[i] = f.box(fill.Quad())
	}
	const maxCellHeights = 12
	var edges ruleSet
	for _, box := range boxes {
		if box.Height() >= textHeight/2 && !slices.ContainsFunc(boxes, func(outer document.Box) bool {
			return outer.Height() > box.Height()+1 && outer.Height() < maxCellHeights*textHeight &&
				outer.Width() < box.Width()+2*textHeight && outer.Grow(1, 1).Union(box) == outer.Grow(1, 1)
		}) {
			edges = append(edges, rule{box[1], xSpan(box)}, rule{box[3], xSpan(box)})
		}
	}
	return edges.merge(textHeight).longest()
}

// lattices groups the rules that meet, where they run both ways.
func (r rules) lattices(slack float64) []rules {
	type stroke struct {
		rule
		down bool
	}
	var strokes []stroke
	for i, one := range slices.Concat(r.across, r.down) {
		strokes = append(strokes, stroke{one, i >= len(r.across)})
	}
	var found []rules
	for _, group := range clusters(strokes, func(a, b stroke) bool {
		return a.down != b.down && a.grow(slack).contains(b.at) && b.grow(slack).contains(a.at)
	}) {
		if len(group) < minTableEdges {
			continue
		}
		sortBy(group, func(s stroke) float64 { return s.at })
		var lattice rules
		for _, s := range group {
			if s.down {
				lattice.down = append(lattice.down, s.rule)
			} else {
				lattice.across = append(lattice.across, s.rule)
			}
		}
		found = append(found, lattice)
	}
	return found
}

// extent is how far the rules reach along their own direction.
func (set ruleSet) extent() span {
	extent := span{math.Inf(1), math.Inf(-1)}
	for _, r := range set {
		extent = extent.union(r.span)
	}
	return extent
}

// edges lists the positions of the rules, at least apart from each other, and adds the
// ends of extent, as a table need not have a border.
func (set ruleSet) edges(extent span, apart float64) []float64 {
	edges := []float64{min(extent.from, set[0].at)}
	for _, r := range set {
		if r.at-edges[len(edges)-1] >= apart {
			edges = append(edges, r.at)
		}
	}
	if extent.to-edges[len(edges)-1] >= apart {
		edges = append(edges, extent.to)
	}
	return edges
}
