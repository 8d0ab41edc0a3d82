package inference

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

// Sizes are in heights of a line's box, of which a capital is about half.
const (
	lowestLetter, highestLetter = 0.28, 1.0
	widestLetters               = 6 // that touch each other
	thickestDash, shortestDash  = 0.17, 0.15
	longestDash                 = 0.85
	letterGap                   = 0.45 // at most, within a mark
	rowSlack                    = 0.25 // how far a mark's middle may be from its row's
	clearAround                 = 0.25 // the paper that a mark has to have on all sides
	neighbourhood               = 1.5  // in which other stray ink tells of dirt or a drawing
	lowestBar                   = 0.45 // of a redaction
)

// mostBlobs is the number of stray blobs beyond which a page is dirt or pictures, and single marks mean nothing.
const mostBlobs = 4000

// blob is connected ink that no line covers, or several side by side.
type blob struct {
	// box is in the mask's pixels, and upright in the frame in which lines run along x.
	box, upright document.Box
	area         float64
	parts        int
}

// markFinder looks among the ink that is left when a page's lines are taken away.
type markFinder struct {
	all, rest *inkMask
	// level takes the page's tilt away, and turned means that its lines then run along y.
	level  document.Transform
	turned bool
	lines  []document.Quad
	// rows are the lines in the upright frame, and height their usual one.
	rows   []document.Box
	height float64
	blobs  []blob
}

// marks finds what the detector passed over: marks of a letter's size that no line, rule or figure covers, and redactions.
func (m *heatMap) marks(lines []document.Quad) (marks []protocol.Mark) {
	if len(lines) == 0 {
		return nil
	}
	sin, cos := math.Sincos(m.tilt)
	f := markFinder{all: m.ink, level: document.Transform{cos, -sin, sin, cos, 0, 0}, turned: m.turned, height: thinLines(lines) * m.scale}
	for _, q := range lines {
		q = document.Transform{m.scale, 0, 0, m.scale, 0, 0}.ApplyQuad(q)
		f.lines = append(f.lines, q)
		if row := f.swapped(f.level.ApplyQuad(q).Box()); row.Height() < 1.5*min(q.Length(), q.Thickness()) {
			f.rows = append(f.rows, row)
		}
	}
	f.rest = m.ink.without(f.lines)
	if !f.findBlobs() {
		return nil
	}
	toPage := f.level.Invert().Then(document.Transform{1 / m.scale, 0, 0, 1 / m.scale, 0, 0})
	add := func(upright document.Box, mark protocol.Mark) {
		mark.Quad = toPage.ApplyQuad(f.swapped(upright).Quad())
		marks = append(marks, mark)
	}
	var letters []blob
	for _, b := range f.blobs {
		if f.isRedaction(b) {
			add(b.upright, protocol.Mark{Redaction: true})
		} else if row, _ := f.rowOf(b); b.isLetter(row.Height()) && !f.touchesLine(b) {
			letters = append(letters, b)
		}
	}
	for _, b := range f.sideBySide(letters) {
		if row, inRow := f.rowOf(b); (inRow || b.parts > 1) && f.standsClear(b, row.Height()) {
			margin := marginEms / lineEms * row.Height()
			add(document.Box{b.upright[0] - margin, row[1], b.upright[2] + margin, row[3]}, protocol.Mark{Blobs: b.parts})
		}
	}
	return marks
}

func (f *markFinder) swapped(b document.Box) document.Box {
	if f.turned {
		return document.Box{b[1], b[0], b[3], b[2]}
	}
	return b
}

// findBlobs reports false if there are too many.
func (f *markFinder) findBlobs() bool {
	for _, runs := range connected(f.rest.height, f.rest.appendRuns) {
		b := blob{parts: 1}
		for _, r := range runs {
			b.box = b.box.Union(document.Box{float64(r.from), float64(r.y), float64(r.to), float64(r.y + 1)})
			b.area += float64(r.to - r.from)
		}
		centre, w, h := f.level.Apply(b.box.Centre()), b.box.Width()/2, b.box.Height()/2
		b.upright = f.swapped(document.Box{centre[0] - w, centre[1] - h, centre[0] + w, centre[1] + h})
		if f.blobs = append(f.blobs, b); len(f.blobs) > mostBlobs {
			return false
		}
	}
	return true
}

// rowOf is the nearest line that a blob is level with. If there is none, it is a line of the usual height around the blob.
func (f *markFinder) rowOf(b blob) (row document.Box, found bool) {
	centre, nearest := b.upright.Centre(), math.Inf(1)
	row = document.Box{0, centre[1] - f.height/2, 0, centre[1] + f.height/2}
	for _, r := range f.rows {
		if away := max(r[0]-centre[0], centre[0]-r[2]); away < nearest && math.Abs(r.Centre()[1]-centre[1]) < rowSlack*r.Height() {
			row, nearest, found = r, away, true
		}
	}
	return row, found
}

func (b blob) isDash(height float64) bool {
	w, h := b.upright.Width()/height, b.upright.Height()/height
	return h <= thickestDash && shortestDash <= w && w <= longestDash && w >= 1.5*h && b.area > 0.6*b.box.Area()
}

func (b blob) isLetter(height float64) bool {
	w, h := b.upright.Width()/height, b.upright.Height()/height
	const solid = 0.72 // a bullet, or a punched hole
	return b.isDash(height) || lowestLetter <= h && h <= highestLetter && w <= widestLetters && (b.area < solid*b.box.Area() || 3*w < h)
}

// touchesLine reports whether a blob is what was left of a letter or a rule when a line was taken away.
func (f *markFinder) touchesLine(b blob) bool {
	around := grown(b.box, 1)
	return f.all.count(around) > f.rest.count(around)
}

// isRedaction reports whether a blob is a black bar that is not the page's edge, nor the rest of a band with light print on it.
func (f *markFinder) isRedaction(b blob) bool {
	const solid, mostlyInk = 0.93, 0.45
	w, h, page := b.upright.Width(), b.upright.Height(), document.Box{0, 0, float64(f.all.width), float64(f.all.height)}
	if h < lowestBar*f.height || w < max(1.2*h, f.height) || float64(f.all.count(b.box)) < solid*b.box.Area() ||
		page.Union(grown(b.box, f.height)) != page {
		return false
	}
	if _, inRow := f.rowOf(b); !inRow && h > 2*f.height {
		return false // a part of the design, or of a chart
	}
	bar := f.swapped(b.box)
	for _, beside := range []document.Box{{bar[0] - 2*h, bar[1], bar[0], bar[3]}, {bar[2], bar[1], bar[2] + 2*h, bar[3]}} {
		if float64(f.all.count(f.swapped(beside))) > mostlyInk*beside.Area() {
			return false
		}
	}
	return true
}

// sideBySide joins the blobs that could be letters of one word.
func (f *markFinder) sideBySide(letters []blob) (words []blob) {
	slices.SortFunc(letters, func(a, b blob) int { return cmp.Compare(a.upright[0], b.upright[0]) })
	for _, next := range letters {
		i := slices.IndexFunc(words, func(w blob) bool {
			return next.upright[0]-w.upright[2] < letterGap*f.height && math.Abs(next.upright.Centre()[1]-w.upright.Centre()[1]) < rowSlack*f.height
		})
		if i < 0 {
			words = append(words, next)
			continue
		}
		w := words[i]
		words[i] = blob{w.box.Union(next.box), w.upright.Union(next.upright), w.area + next.area, w.parts + 1}
	}
	return words
}

// standsClear reports whether a mark has paper around it, as print has and dirt, drawings and broken rules have not.
func (f *markFinder) standsClear(mark blob, height float64) bool {
	const mostNeighbours, strayShare = 2, 0.3
	near, within := grown(mark.upright, neighbourhood*height), grown(mark.upright, clearAround*height)
	flat := mark.upright.Height() <= thickestDash*height
	if flat && mark.parts > 1 || float64(f.rest.count(grown(mark.box, clearAround*height))) > (1+strayShare)*mark.area {
		return false
	}
	neighbours := 0
	for _, b := range f.blobs {
		centre := b.upright.Centre()
		switch {
		case within.Contains(centre) || near.Intersect(b.upright).Area() == 0:
		case flat && b.upright.Height() < height && within[1] < centre[1] && centre[1] < within[3]:
			return false // a piece of a broken rule
		case near.Contains(centre):
			neighbours++
		}
	}
	return neighbours <= mostNeighbours+mark.parts/2
}

func grown(b document.Box, by float64) document.Box {
	return document.Box{b[0] - by, b[1] - by, b[2] + by, b[3] + by}
}
