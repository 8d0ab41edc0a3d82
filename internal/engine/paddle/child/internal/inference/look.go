package inference

import (
	"cmp"
	"image"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

const (
	// largestMap bounds the time and the memory of a closer look.
	largestMap = 12 << 20
	// mostEnlargement is as far as enlarging an image helps.
	mostEnlargement = 1.5
)

// look is a scale at which to run the detector, and the regions that need it.
type look struct {
	scale float64
	// regions are in the page's frame. Without any, the whole page is looked at.
	regions []document.Box
}

// tileArea bounds one run, and so the detector's memory. Small tiles skip more of a page.
func (l look) tileArea() int {
	if l.regions != nil {
		return 200_000
	}
	return 720_000
}

// wants reports whether a rectangle of the map has to be filled.
func (l look) wants(r image.Rectangle) bool {
	box := document.Box{float64(r.Min.X) / l.scale, float64(r.Min.Y) / l.scale, float64(r.Max.X) / l.scale, float64(r.Max.Y) / l.scale}
	return l.regions == nil || l.touches(box)
}

func (l look) touches(box document.Box) bool {
	return slices.ContainsFunc(l.regions, func(region document.Box) bool { return region.Intersect(box).Area() > 0 })
}

func scaleFor(page pixels.Shape, area float64) float64 {
	// A sliver is padded to several steps across, and costs as much.
	return math.Sqrt(area / (float64(max(page.Width, 4*sideStep)) * float64(max(page.Height, 4*sideStep))))
}

func (m *detectorModel) firstLook(page pixels.Shape, coarse bool) look {
	area := m.firstArea
	if coarse {
		area = m.coarseArea
	}
	scale := max(scaleFor(page, area), m.leastWidth/float64(min(page.Width, page.Height)))
	return look{scale: min(scale, 1, scaleFor(page, largestMap))}
}

// fartherLook decides whether the page's print is too large for the first look, as on a till's
// receipt or a sign. If so, it returns the next look, and the smaller lines, which need none.
func fartherLook(last *heatMap, lines []document.Quad) (next look, settled []document.Quad, again bool) {
	model := last.model
	typical := thinLines(lines) * last.scale
	if len(lines) == 0 {
		typical = float64(min(last.width, last.height)) / 2 // the page may be one word
	}
	if typical <= model.thickestLine {
		return next, nil, false
	}
	isLarge := func(q document.Quad) bool { _, short := sides(q); return short*last.scale > typical/2 }
	return look{scale: last.scale * 0.6 * model.thickestLine / typical}, slices.DeleteFunc(slices.Clone(lines), isLarge), true
}

// closerLook decides whether the page has print too small for the last look. If so, it
// returns the next look, and the lines that need none.
func closerLook(img *pixels.Image, last *heatMap, lines []document.Quad) (next look, settled []document.Quad, again bool) {
	thinnestLine, wantedLine, farAway, nearBy := last.model.thinnestLine, last.model.wantedLine, last.model.farAway, last.model.nearBy
	var isDoubtful func(document.Quad) bool
	// Small lines run together into what looks like one, so only headlines are beyond doubt.
	// They are kept, since they would fall apart from close up.
	isHeadline := func(q document.Quad) bool { _, short := sides(q); return short*last.scale >= 4*thinnestLine }
	switch typical := thinLines(lines) * last.scale; {
	case last.scale == 1 && float64(img.Width*img.Height) < last.model.doubledArea && typical < 2*thinnestLine:
		return look{scale: 2}, slices.DeleteFunc(slices.Clone(lines), func(q document.Quad) bool { return !isHeadline(q) }), true
	case typical < thinnestLine:
		next.scale = last.scale * wantedLine / typical
		isDoubtful = func(q document.Quad) bool { return !isHeadline(q) }
	case last.scale < farAway:
		missed := look{nearBy, last.unexplained(lines)}
		next = missed
		doubtful := map[document.Quad]bool{}
		s := strip{lineFormat: ppocrFormat}
		for _, q := range lines {
			long, short := sides(q)
			thin := short*last.scale < thinnestLine && long > 4*short
			if thin || !isHeadline(q) && (missed.touches(q.Box()) || s.holdsSeveralLines(img, q)) {
				doubtful[q], next.regions = true, append(next.regions, q.Box())
			}
		}
		isDoubtful = func(q document.Quad) bool { return doubtful[q] }
		if next.regions == nil {
			return next, nil, false
		}
	case len(lines) == 0 && last.scale == 1:
		next.scale = mostEnlargement
	}
	next.scale = min(next.scale, mostEnlargement, scaleFor(img.Shape, largestMap))
	if next.scale < 1.2*last.scale {
		return next, nil, false
	}
	return next, slices.DeleteFunc(slices.Clone(lines), isDoubtful), true
}

func sides(q document.Quad) (long, short float64) {
	return max(q.Length(), q.Thickness()), min(q.Length(), q.Thickness())
}

// thinLines is the thickness that a fifth of the text is under, or infinity if there is none.
func thinLines(lines []document.Quad) float64 {
	type size struct{ thickness, letters float64 }
	var sizes []size
	total := 0.0
	for _, q := range lines {
		long, short := sides(q)
		sizes, total = append(sizes, size{short, long / short}), total+long/short
	}
	slices.SortFunc(sizes, func(a, b size) int { return cmp.Compare(a.thickness, b.thickness) })
	seen := 0.0
	for _, s := range sizes {
		if seen += s.letters; seen >= total/5 {
			return s.thickness
		}
	}
	return math.Inf(1)
}

// apartFrom drops the found lines that are already among the settled ones, in whole or in part.
func apartFrom(settled, found []document.Quad) []document.Quad {
	return slices.DeleteFunc(found, func(q document.Quad) bool {
		return slices.ContainsFunc(settled, func(s document.Quad) bool { return holds(s, centre(q)) || holds(q, centre(s)) })
	})
}

func centre(q document.Quad) document.Point { return middle(q[0], q[2]) }

// holds reports whether a point is inside a rectangular quad.
func holds(q document.Quad, p document.Point) bool {
	within := func(corner document.Point) bool {
		dx, dy := corner[0]-q[0][0], corner[1]-q[0][1]
		along := (p[0]-q[0][0])*dx + (p[1]-q[0][1])*dy
		return 0 <= along && along <= dx*dx+dy*dy
	}
	return within(q[1]) && within(q[3])
}
