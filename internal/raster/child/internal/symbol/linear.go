package symbol

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
)

// bar is a straight stroke, which may be one of a linear code's.
type bar struct {
	centre, along document.Point // the latter has length 1
	length, width float64
	// joined marks a blob that is many bars, with a frame or a pen stroke across them.
	joined bool
}

func (m *mask) asBar(b *blob) (bar, bool) {
	const shortestPx, leastRatio, leastFill, mostFill = 12, 3, 0.6, 1.5
	if max(b.width(), b.height()) < shortestPx {
		return bar{}, false
	}
	q := b.quad()
	if joined, ok := asJoinedBars(b, q); ok {
		return joined, true
	}
	if q.Length() > q.Thickness() {
		q = document.Quad{q[1], q[2], q[3], q[0]}
	}
	from, to := document.Between(q[0], q[1], 0.5), document.Between(q[3], q[2], 0.5)
	found := bar{centre: document.Between(from, to, 0.5), along: direction(from, to), length: distance(from, to)}
	found.width = float64(b.area) / found.length
	ends := (q.Length() + distance(q[3], q[2])) / 2
	if found.length < max(shortestPx, leastRatio*found.width) || found.width < leastFill*ends || found.width > mostFill*(ends+1) {
		return bar{}, false
	}
	share, _ := m.trace(from, to)
	return found, share >= leastFill
}

// asJoinedBars takes a blob for a whole code if it has many edges, nearly all of which run one way.
func asJoinedBars(b *blob, q document.Quad) (bar, bool) {
	const fewestBars, leastRatio, leastFill, lengthShare = 10, 2, 0.25, 0.6
	upright, level, rows := int(b.runs), int(b.area-b.stacked), b.height()
	if level > upright {
		upright, level, rows, q = level, upright, b.width(), document.Quad{q[1], q[2], q[3], q[0]}
	}
	if upright < fewestBars*rows/2 || upright < leastRatio*level || float64(b.area) < leastFill*b.box().Area() {
		return bar{}, false
	}
	along := clockwise(direction(document.Between(q[0], q[3], 0.5), document.Between(q[1], q[2], 0.5)))
	return bar{centre: document.Between(q[0], q[2], 0.5), along: along, length: lengthShare * q.Thickness(), joined: true}, true
}

// band is a strip of the page that runs across some bars.
type band struct {
	origin, across, along document.Point
	// top and bottom are how far the bars reach along themselves, from the origin.
	top, bottom float64
}

func (b bar) band() band {
	return band{origin: b.centre, along: b.along, across: clockwise(b.along), top: -b.length / 2, bottom: b.length / 2}
}

func (b band) at(across, along float64) document.Point {
	return moved(moved(b.origin, b.across, across), b.along, along)
}

// within is the place that is a share of the way from the band's top to its bottom.
func (b band) within(across, share float64) document.Point {
	return b.at(across, b.top+share*(b.bottom-b.top))
}

func (b band) quad(from, to float64) document.Quad {
	return parallelogram(b.at(from, b.top), b.at(to, b.top), b.at(from, b.bottom))
}

// stripe is ink that the middle of a band crosses.
type stripe struct {
	from, to float64
	// full means that it runs from the band's top to its bottom, and is no rule that goes on beyond both.
	// whole means that the paper on both sides does so too.
	full, whole bool
}

// findLinear starts from the longest bars, since the short ones may be pieces of them.
func (s *search) findLinear() {
	const triesAtOnePlace = 3
	slices.SortStableFunc(s.bars, func(a, b bar) int { return cmp.Compare(b.length, a.length) })
	tries := make([]int, len(s.bars))
	for i, seed := range s.bars {
		if tries[i] >= triesAtOnePlace || !s.isAmongBars(seed) || s.settled(seed.centre) {
			continue
		}
		b := bandAround(seed, s.bars)
		c, found := s.readBand(b)
		box := c.quad.Box()
		for j, other := range s.bars {
			if !box.Contains(other.centre) || !contains(c.quad, other.centre) {
				continue
			}
			tries[j]++
			if found && other.isOverhang(b, c.quad) {
				c.overhangs = append(c.overhangs, other.band().quad(-other.width/2, other.width/2))
			}
		}
		if found {
			s.codes = append(s.codes, c)
		}
	}
}

const (
	parallelCosine = 0.985
	barLengthRatio = 1.6
)

func (b bar) isOverhang(in band, code document.Quad) bool {
	return !b.joined && math.Abs(dot(b.along, in.along)) > parallelCosine && alike(b.length, code.Thickness(), barLengthRatio)
}

// isAmongBars is the quick look that tells a code's bar from a letter's stem.
func (m *mask) isAmongBars(seed bar) bool {
	const reachLengths, inARow, inAStackedRow, inAPostalRow, stackedWidthRatio = 2, 5, 3, 12, 3
	b, reach := seed.band(), reachLengths*seed.length
	stripes := m.stripesAlong(b, -reach, reach, 1)
	if len(stripes) < inARow {
		return false
	}
	if len(stripes) >= inAPostalRow && evenlySpaced(stripes[1:len(stripes)-1]) {
		return true
	}
	// Only those near the seed are worth following from end to end.
	at := nearestStripe(stripes)
	stripes = stripes[max(0, at-inARow):min(len(stripes), at+inARow+1)]
	m.markWhole(b, stripes)
	whole, widest := 0, 0.0
	for _, s := range stripes {
		if whole, widest = whole+1, max(widest, s.width()); !s.whole {
			whole, widest = 0, 0
		}
		if whole == inARow || whole >= inAStackedRow && widest >= stackedWidthRatio*seed.width {
			return true
		}
	}
	return false
}

// nearestStripe is the index of the first that does not end before the band's origin.
func nearestStripe(stripes []stripe) int {
	at, _ := slices.BinarySearchFunc(stripes, 0.0, func(s stripe, origin float64) int { return cmp.Compare(s.to, origin) })
	return at
}

// bandAround runs through a bar and those like it on either side.
func bandAround(seed bar, all []bar) band {
	const farLengths, offsetShare, driftShare, sameLengthRatio = 10, 0.2, 0.04, 1.08
	b := seed.band()
	if seed.joined {
		return b
	}
	var mates []bar
	for _, other := range all {
		offset := minus(other.centre, seed.centre)
		if away := math.Abs(dot(offset, b.across)); away < farLengths*seed.length && !other.joined &&
			math.Abs(dot(offset, b.along)) < offsetShare*seed.length+driftShare*away &&
			math.Abs(dot(other.along, seed.along)) > parallelCosine && alike(other.length, seed.length, barLengthRatio) {
			mates = append(mates, other)
		}
	}
	length := median(mates, func(m bar) float64 { return m.length })
	mates = slices.DeleteFunc(mates, func(m bar) bool { return !alike(m.length, length, sameLengthRatio) })
	b.top, b.bottom = -length/2, length/2

	// The bars' own direction is rough if they are short. The line through their centres is not, if they are far apart.
	place := func(m bar) (x, y float64) {
		return dot(minus(m.centre, seed.centre), b.across), dot(minus(m.centre, seed.centre), b.along)
	}
	slices.SortFunc(mates, func(p, q bar) int { return cmp.Compare(dot(p.centre, b.across), dot(q.centre, b.across)) })
	lean := median(mates, func(m bar) float64 { return dot(m.along, b.across) / dot(m.along, b.along) })
	slope, half := -lean, (len(mates)+1)/2
	var slopes []float64
	for i, m := range mates[half:] {
		x0, y0 := place(mates[i])
		if x1, y1 := place(m); x1-x0 > length/2 {
			slopes = append(slopes, (y1-y0)/(x1-x0))
		}
	}
	if len(slopes) > 0 {
		slope = median(slopes, func(v float64) float64 { return v })
	}
	origin := b.at(0, median(mates, func(m bar) float64 { x, y := place(m); return y - slope*x }))
	b.across, b.along = direction(b.origin, b.at(1, slope)), direction(b.origin, b.at(lean, 1))
	b.origin = origin
	return b
}

func median[T any](items []T, measure func(T) float64) float64 { return quantile(items, 0.5, measure) }

func quantile[T any](items []T, rank float64, measure func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = measure(item)
	}
	slices.Sort(values)
	return values[int(rank*float64(len(values)))]
}

// readBand returns the code that a band crosses at its origin. If there is none, the quad is what was looked at.
func (s *search) readBand(b band) (c code, found bool) {
	const fewestBars, leastWhole = 9, 0.6
	stripes, module := s.stripesAround(b)
	if len(stripes) < fewestBars {
		return code{quad: b.quad(-1, 1)}, false
	}
	from, to := stripes[0].from, stripes[len(stripes)-1].to
	whole := 0.0
	for _, stripe := range stripes {
		if stripe.whole {
			whole += 1 / float64(len(stripes))
		}
	}
	if whole >= leastWhole && mayCarryData(stripes) {
		b.top, b.bottom = -s.reach(b, from, to, -1, -b.top), s.reach(b, from, to, 1, b.bottom)
		c.reading, found = s.decodeLinear(b, from, to, module)
	}
	if !found {
		c.reading = unreadable
		found = isWornCode(stripes, whole) || isStackedCode(stripes) || isPostalCode(stripes, whole) && s.areShort(b, stripes)
	}
	c.quad = b.quad(from, to)
	return c, found
}

// stripesAround lists the stripes between the quiet zones on either side of a band's origin, and gives the width of a narrow one.
func (m *mask) stripesAround(b band) (stripes []stripe, module float64) {
	const nearest, quietModules, smallestModulePx, stridePx, longestHeights = 6, 8.5, 1, 0.5, 40
	reach := min(longestHeights*(b.bottom-b.top), float64(m.width+m.height))
	stripes = m.stripesAlong(b, -reach, reach, stridePx)
	seed := nearestStripe(stripes)
	if seed == len(stripes) || len(stripes) <= nearest {
		return nil, 0
	}
	// A narrow bar and a narrow space make two modules, however much the ink has spread.
	pairs := []float64{}
	for i := max(1, seed-nearest); i < min(len(stripes), seed+nearest+1); i++ {
		pairs = append(pairs, stripes[i].from-stripes[i-1].from, stripes[i].to-stripes[i-1].to)
	}
	module = max(smallestModulePx, quantile(pairs, 0.15, func(v float64) float64 { return v })/2)
	first, last := seed, seed
	for first > 0 && stripes[first].from-stripes[first-1].to < quietModules*module {
		first--
	}
	for last < len(stripes)-1 && stripes[last+1].from-stripes[last].to < quietModules*module {
		last++
	}
	stripes = stripes[first : last+1]
	m.markWhole(b, stripes)
	// Print or a rule beside the code is not a part of it.
	for len(stripes) > 0 && !stripes[0].full {
		stripes = stripes[1:]
	}
	for len(stripes) > 0 && !stripes[len(stripes)-1].full {
		stripes = stripes[:len(stripes)-1]
	}
	return stripes, module
}

// stripesAlong follows a stretch of a band. A speck in a bar or between two is outvoted.
func (m *mask) stripesAlong(b band, from, to, stridePx float64) (stripes []stripe) {
	const apartShare = 0.12
	above, below, inked := b.at(0, -apartShare*(b.bottom-b.top)), b.at(0, apartShare*(b.bottom-b.top)), false
	for x := from; inked || x < to; x += stridePx {
		ink := m.isInk(moved(below, b.across, x))
		if ink != m.isInk(moved(above, b.across, x)) {
			ink = m.isInk(moved(b.origin, b.across, x))
		}
		switch {
		case ink && !inked:
			stripes = append(stripes, stripe{from: x - stridePx/2})
		case inked && !ink:
			stripes[len(stripes)-1].to = x - stridePx/2
		}
		inked = ink
	}
	return stripes
}

// markWhole says which stripes are full, and which are whole.
func (m *mask) markWhole(b band, stripes []stripe) {
	const beyondShare = 0.2
	for i := range stripes {
		s := &stripes[i]
		middle := (s.from + s.to) / 2
		// The stems of n and u are as straight as bars, but joined by an arch.
		isParted := func(other int) bool {
			if other < 0 || other == len(stripes) {
				return true
			}
			return m.runsThrough(b, (stripes[min(i, other)].to+stripes[max(i, other)].from)/2, false, 0, 1)
		}
		s.full = m.runsThrough(b, middle, true, 0, 1) &&
			(!m.runsThrough(b, middle, true, -beyondShare, 0) || !m.runsThrough(b, middle, true, 1, 1+beyondShare))
		s.whole = s.full && isParted(i-1) && isParted(i+1)
	}
}

// runsThrough reports whether ink, or else paper, runs along the bars between two shares of their height,
// but for a flaw away from the ends.
func (m *mask) runsThrough(b band, across float64, ink bool, from, to float64) bool {
	const samples, mostFlaws, endShare, slackPx = 8, 2, 0.08, 0.7
	flaws := 0
	for i := range samples {
		share := from + (to-from)*(endShare+(1-2*endShare)*float64(i)/(samples-1))
		if m.isInk(b.within(across, share)) != ink &&
			m.isInk(b.within(across-slackPx, share)) != ink && m.isInk(b.within(across+slackPx, share)) != ink {
			if flaws++; flaws > mostFlaws || i == 0 || i == samples-1 {
				return false
			}
		}
	}
	return true
}

// reach is how far the bars go on, up or down: as far as a line across them looks like the middle one, and at least so far.
func (m *mask) reach(b band, from, to, sign, least float64) float64 {
	const leastAgreement = 0.75
	for ; ; least++ {
		var inked, both, either float64
		for x := from; x < to; x++ {
			middle, here := m.isInk(b.at(x, 0)), m.isInk(b.at(x, sign*least))
			if middle {
				inked++
			}
			if middle && here {
				both++
			} else if here {
				either++
			}
		}
		if both <= leastAgreement*inked || either >= (to-from-inked)/2 {
			return least
		}
	}
}

// What follows tells codes that could not be decoded from print and drawings. It has to be sure: they are painted over.

func (s stripe) width() float64 { return s.to - s.from }

// mayCarryData reports whether stripes are close together and of several widths, unlike hatching, a comb or a row of ones.
func mayCarryData(stripes []stripe) bool {
	const leastInk, widthRatio = 0.3, 1.5
	ink := 0.0
	for _, s := range stripes {
		ink += s.width()
	}
	return ink >= leastInk*(stripes[len(stripes)-1].to-stripes[0].from) &&
		quantile(stripes, 0.9, stripe.width) >= widthRatio*quantile(stripes, 0.2, stripe.width)
}

// isWornCode reports whether there are many such stripes, and nearly all are whole.
func isWornCode(stripes []stripe, whole float64) bool {
	const fewest, leastWhole = 20, 0.85
	return len(stripes) >= fewest && whole >= leastWhole && mayCarryData(stripes)
}

// isStackedCode reports whether stripes start and stop as those of PDF417 do, whichever way up.
func isStackedCode(stripes []stripe) bool {
	// The modules from each bar's start to the next one's.
	matches := func(stripes []stripe, pitches ...float64) bool {
		const slackModules = 0.9
		total := 0.0
		for _, pitch := range pitches {
			total += pitch
		}
		module := (stripes[len(pitches)].from - stripes[0].from) / total
		for i, pitch := range pitches {
			if !stripes[i].full || math.Abs((stripes[i+1].from-stripes[i].from)/module-pitch) > slackModules {
				return false
			}
		}
		return true
	}
	const fewest, stopBars = 16, 5
	mirrored := make([]stripe, len(stripes))
	for i, s := range stripes {
		mirrored[len(stripes)-1-i] = stripe{-s.to, -s.from, s.full, s.whole}
	}
	isCode := func(s []stripe) bool { return matches(s, 9, 2, 2, 4) && matches(s[len(s)-stopBars:], 8, 4, 2, 3) }
	return len(stripes) >= fewest && (isCode(stripes) || isCode(mirrored))
}

// isPostalCode reports whether stripes are many, and of one width and pitch but of several heights.
func isPostalCode(stripes []stripe, whole float64) bool {
	const fewest, mostWhole = 30, 0.7
	return len(stripes) >= fewest && whole <= mostWhole && evenlySpaced(stripes)
}

// areShort reports whether most stripes end within a few pitches, as a postal code's do. Hatching and the grain of a desk go on.
func (m *mask) areShort(b band, stripes []stripe) bool {
	const mostPitches = 5
	reach, long := mostPitches*(stripes[len(stripes)-1].from-stripes[0].from)/float64(len(stripes)-1), 0
	b.top, b.bottom = -reach, reach
	for _, s := range stripes {
		if middle := (s.from + s.to) / 2; m.runsThrough(b, middle, true, 0, 0.5) || m.runsThrough(b, middle, true, 0.5, 1) {
			long++
		}
	}
	return 2*long < len(stripes)
}

func evenlySpaced(stripes []stripe) bool {
	const pitchRatio = 1.3
	pitch := (stripes[len(stripes)-1].from - stripes[0].from) / float64(len(stripes)-1)
	for i, s := range stripes[1:] {
		if !alike(s.from-stripes[i].from, pitch, pitchRatio) {
			return false
		}
	}
	return true
}
