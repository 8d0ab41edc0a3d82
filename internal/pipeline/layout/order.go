package layout

import (
	"math"
	"slices"
)

// flows cuts the page at the gutters between its columns, and returns the parts
// in reading order. Each is read row by row.
func (a *arranger) flows(units []*unit) [][]*unit {
	if len(units) == 0 {
		return nil
	}
	bands := bandsOf(units)
	g := a.bestGutter(bands)
	if g == nil {
		g = forcedGutter(bands)
	}
	if g == nil {
		return [][]*unit{units}
	}
	left, right, insets := a.sides(g, bands)
	if isSideNote(left, right) {
		left, right = right, left
	}
	return slices.Concat(
		a.flows(unitsOf(bands[:g.first])),
		a.flows(left), a.flows(right), a.flows(insets),
		a.flows(unitsOf(bands[g.last+1:])),
	)
}

// band is the units between two blank strips that cross the whole area.
type band struct {
	units []*unit
	y     span
	inked []span // along x
}

func bandsOf(units []*unit) []band {
	sortBy(units, func(u *unit) float64 { return u.box[1] })
	var bands []band
	for _, u := range units {
		if len(bands) == 0 || u.box[1] > bands[len(bands)-1].y.to {
			bands = append(bands, band{y: ySpan(u.box)})
		}
		b := &bands[len(bands)-1]
		b.units, b.y, b.inked = append(b.units, u), b.y.union(ySpan(u.box)), append(b.inked, xSpan(u.box))
	}
	for i := range bands {
		bands[i].inked = cover(bands[i].inked)
	}
	return bands
}

func unitsOf(bands []band) []*unit {
	var units []*unit
	for _, b := range bands {
		units = append(units, b.units...)
	}
	return units
}

// widestClear is the widest part of x that the band leaves blank.
func (b band) widestClear(x span) span {
	var widest span
	from := x.from
	for _, ink := range b.inked {
		if gap := (span{from, min(ink.from, x.to)}); gap.length() > widest.length() {
			widest = gap
		}
		from = max(from, ink.to)
	}
	if x.to-from > widest.length() {
		return span{from, x.to}
	}
	return widest
}

// gutter is a blank channel that runs down through the bands from first to last.
type gutter struct {
	x           span
	first, last int
}

func (a *arranger) sides(g *gutter, bands []band) (left, right, insets []*unit) {
	x := g.x.middle()
	for _, b := range bands[g.first : g.last+1] {
		for _, u := range b.units {
			switch {
			case a.isInset(u, b, x):
				insets = append(insets, u)
			case u.box[0] < x:
				left = append(left, u)
			default:
				right = append(right, u)
			}
		}
	}
	return left, right, insets
}

// isInset reports whether u stands in the gutter at x with text flowing round it on
// both sides, as a pull quote or a picture does. A middle column is no inset.
func (a *arranger) isInset(u *unit, b band, x float64) bool {
	const minPullQuoteHeights = 1.2
	if !xSpan(u.box).contains(x) || u.prose() && u.pieces[0].size < minPullQuoteHeights*a.body.height {
		return false
	}
	left, right := false, false
	for _, v := range b.units {
		if v.block == nil && v.pieces[0].wordy() && ySpan(v.box).overlap(ySpan(u.box)) > 0 {
			left, right = left || v.box[2] < x, right || v.box[0] > x
		}
	}
	return left && right
}

// blockedByInsets reports whether only insets stand at x.
func (a *arranger) blockedByInsets(b band, x float64) bool {
	const maxInsets = 6
	blockers, _ := partition(b.units, func(u *unit) bool { return xSpan(u.box).contains(x) })
	return len(blockers) > 0 && len(blockers) <= maxInsets && slices.ContainsFunc(b.units, (*unit).prose) &&
		!slices.ContainsFunc(blockers, func(u *unit) bool { return !a.isInset(u, b, x) })
}

// bestGutter is the longest channel that parts columns rather than cells.
func (a *arranger) bestGutter(bands []band) *gutter {
	var channels []*gutter
	seen := make([][]span, len(bands))
	for i, b := range bands {
		for k := 1; k < len(b.inked); k++ {
			gap := span{b.inked[k-1].to, b.inked[k].from}
			if slices.ContainsFunc(seen[i], func(x span) bool { return x.overlap(gap) > 0 }) {
				continue
			}
			g := a.trace(bands, i, gap)
			for j := g.first; j <= g.last; j++ {
				seen[j] = append(seen[j], g.x)
			}
			a.trim(g, bands, i)
			channels = append(channels, g)
		}
	}
	sortBy(channels, func(g *gutter) float64 { return bands[g.first].y.from - bands[g.last].y.to })
	for _, g := range channels {
		if left, right, _ := a.sides(g, bands); areColumns(left, right, g.x.length()/a.body.height) {
			return g
		}
	}
	return nil
}

// trace follows a gap in one band up and down for as long as it stays open.
func (a *arranger) trace(bands []band, start int, gap span) *gutter {
	const minWidthHeights, sectionGapHeights = 0.4, 3.5 // columns do not continue across a blank strip of more
	g := &gutter{gap, start, start}
	enter := func(from, to int) bool {
		strip := stripAbove(bands, max(from, to))
		x := bands[to].widestClear(g.x)
		if a.blockedByInsets(bands[to], g.x.middle()) {
			x = g.x
		}
		if x.length() < min(g.x.length(), minWidthHeights*a.body.height) || strip.length() > sectionGapHeights*a.body.height ||
			len(a.rules.across.crossing(strip, x.middle())) > 0 || a.opensSection(bands, to, x.middle()) {
			return false
		}
		g.x = x
		return true
	}
	for g.last+1 < len(bands) && enter(g.last, g.last+1) {
		g.last++
	}
	for g.first > 0 && enter(g.first, g.first-1) {
		g.first--
	}
	return g
}

// opensSection reports whether band i is a heading under the columns that meet at x, though short
// enough to fit in the first. What follows it runs across the gutter, or starts on both sides at once.
func (a *arranger) opensSection(bands []band, i int, x float64) bool {
	if i == 0 || i+1 == len(bands) || stripAbove(bands, i).length() < a.body.height {
		return false
	}
	rows := a.frame.rowsOf(piecesOf(bands[i].units))
	text := textOf(rows, " ")
	if len(rows) == 0 || len(rows) > 2 || startsLower(text) || endsWith(text, ".,:;。：") || caption.MatchString(text) ||
		slices.ContainsFunc(bands[i].units, func(u *unit) bool { return u.block != nil || u.box[2] > x }) {
		return false
	}
	next := bands[i+1]
	starts := func(where func(span) bool) bool {
		return slices.ContainsFunc(next.units, func(u *unit) bool {
			return u.prose() && where(xSpan(u.box)) && u.box[1] < next.y.from+a.body.height/2
		})
	}
	twoSided := slices.ContainsFunc(bands[i-1].units, func(u *unit) bool { return u.prose() && u.box[0] > x })
	return starts(func(u span) bool { return u.contains(x) }) ||
		twoSided && starts(func(u span) bool { return u.to < x }) && starts(func(u span) bool { return u.from > x })
}

// stripAbove is the blank strip above band i. There is no end to it outside the bands.
func stripAbove(bands []band, i int) span {
	if i == 0 || i == len(bands) {
		return span{0, math.Inf(1)}
	}
	return span{bands[i-1].y.to, bands[i].y.from}
}

// trim gives up the lone lines at the gutter's ends that belong with what lies beyond:
// a dateline over the columns, or the heading of the next section.
func (a *arranger) trim(g *gutter, bands []band, keep int) {
	const maxLines, minGapRatio, certainGapHeights = 2, 1.2, 2
	stray := func(i, inner, outer int) bool {
		gap := stripAbove(bands, inner).length()
		return !slices.ContainsFunc(bands[i].units, func(u *unit) bool { return u.block != nil || len(u.pieces) > maxLines }) &&
			gap > min(minGapRatio*stripAbove(bands, outer).length(), certainGapHeights*a.body.height)
	}
	for g.first < keep && stray(g.first, g.first+1, g.first) {
		g.first++
	}
	for g.last > keep && stray(g.last, g.last, g.last+1) {
		g.last--
	}
}

// forcedGutter parts paragraphs that stand side by side although something, such as the
// headline of an interlocking article, blocks every channel. It picks the x that
// crosses the least.
func forcedGutter(bands []band) *gutter {
	const tries, minLines = 64, 3
	for i, b := range bands {
		prose, _ := partition(b.units, func(u *unit) bool { return u.prose() && len(u.pieces) >= minLines })
		sortBy(prose, func(u *unit) float64 { return -u.box.Height() })
		prose = prose[:min(len(prose), tries)]

		var best *gutter
		fewest := math.Inf(1)
		for _, u := range prose {
			if !slices.ContainsFunc(prose, func(v *unit) bool { return isBeside(v, u) }) {
				continue
			}
			x, crossed := u.box[0]-toleranceHeights*u.pieces[0].size, 0.0
			for _, v := range b.units {
				if xSpan(v.box).contains(x) {
					crossed += v.box.Height()
				}
			}
			if crossed < fewest {
				best, fewest = &gutter{span{x, x}, i, i}, crossed
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// isBeside reports whether left starts well before right, with several rows level with it.
func isBeside(left, right *unit) bool {
	const minOffsetHeights, minOverlapHeights = 4, 2
	size := right.pieces[0].size
	return left.box[0] < right.box[0]-minOffsetHeights*size && ySpan(left.box).overlap(ySpan(right.box)) > minOverlapHeights*size
}
