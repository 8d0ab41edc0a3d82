package pdftext

import (
	"math"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
)

// rectanglePoints counts a rectangle's first corner twice, and the return that closes it.
const rectanglePoints = 6

// shape is a path, as far as it has been followed.
type shape struct {
	// parts are the bounds of its subpaths, if it is plain: all of those are rectangles, or thin with few corners.
	parts []document.Box
	plain bool
	// straight means that it has only level and upright sides.
	straight bool
}

func (a *artwork) addPath(o pdfium.Object, box document.Box) {
	const intricate, widestGap = 60, 24
	filled, stroked := o.Paint()
	clip := a.inFrame(o.Clip())
	if box = box.Intersect(clip); box == (document.Box{}) {
		return
	}
	points, fill := o.Length(), o.Fill()
	if filled && a.rules.thin(box) && (points <= rectanglePoints || length(box) > widestGap*a.point) {
		if a.marksGround(box, fill) || stroked && o.Stroke().Inks() {
			a.rules.add(box)
		}
		return
	}
	pen := 0.0
	if stroked && a.marksGround(box, o.Stroke()) {
		pen = max(1, o.StrokeWidth()*a.point)
	}
	if stroked && o.StrokeWidth() > thickestRule {
		a.backgrounds.add(box, 1, 0)
		a.suspectUnder(box)
	}
	const leastBoxPoints, mostBoxPoints, mostBoxRatio = 5, 24, 1.4
	a.smallOutlines = a.smallOutlines || pen > 0 && thickness(box) > leastBoxPoints*a.point && length(box) < mostBoxPoints*a.point &&
		length(box) < mostBoxRatio*thickness(box)
	s := a.trace(o, clip, pen)
	if !s.straight {
		a.drawings.add(box, 1, 6*a.point)
	}
	if !filled || s.plain && a.addRectangles(s.parts, fill) {
		return
	}
	a.addFill(box, fill)
	// Glyphs are small filled shapes with many corners, or many such shapes in one path.
	if small := length(box) < tallestLetter*a.point; points >= rectanglePoints && (small || points >= intricate) {
		a.outlines.add(box, points, max(3*a.point, min(thickness(box), widestGap*a.point)))
	}
}

// marksGround reports whether a line of a colour shows at a place. Shaded tables have white ones.
func (a *artwork) marksGround(box document.Box, colour pdfium.Colour) bool {
	return colour.Inks() || colour.Opaque() && a.onBackground(box)
}

func (a *artwork) addFill(box document.Box, colour pdfium.Colour) {
	if colour.Inks() {
		a.backgrounds.add(box, 1, 0)
	}
	if colour.Opaque() {
		a.suspectUnder(box)
	}
}

// addRectangles takes the parts of a filled path for rules and tints. It declines if most
// are specks, which is how some printer drivers draw letters.
func (a *artwork) addRectangles(parts []document.Box, colour pdfium.Colour) bool {
	specks := 0
	for _, part := range parts {
		if length(part) < shortestRule*a.point {
			specks++
		}
	}
	if specks > 1 && 3*specks > 2*len(parts) {
		return false
	}
	for i := 0; i < len(parts); i++ {
		box := parts[i]
		switch {
		case i+1 < len(parts) && a.isFrame(box, parts[i+1]):
			if i++; colour.Inks() {
				a.rules.addSides(box)
			}
		case a.rules.thin(box):
			if a.marksGround(box, colour) {
				a.rules.add(box)
			}
		default:
			a.addFill(box, colour)
			a.addTint(box, colour)
		}
	}
	return true
}

// isFrame reports whether filling between two rectangles leaves only a border.
func (a *artwork) isFrame(one, other document.Box) bool {
	for side := range one {
		if math.Abs(one[side]-other[side]) > thickestRule*a.point {
			return false
		}
	}
	return one != other && !a.rules.thin(one)
}

func (a *artwork) addTint(box document.Box, colour pdfium.Colour) {
	if colour.Inks() && len(a.tints) < maxTints {
		a.tints = append(a.tints, tint{box, colour})
	}
}

// trace follows a path. With a pen, which is its width, the path's level and upright sides are rules.
func (a *artwork) trace(o pdfium.Object, clip document.Box, pen float64) shape {
	s := shape{plain: true, straight: true}
	var last document.Point
	var part document.Box
	points, slanted := 0, false
	endPart := func() {
		// The borders of a web page's cells have mitred ends.
		s.plain = s.plain && points <= rectanglePoints && (!slanted || a.rules.thin(part)) && len(s.parts) < maxRules
		s.straight = s.straight && (!slanted || s.plain)
		if shown := part.Intersect(clip); s.plain && points > 2 && shown != (document.Box{}) {
			s.parts = append(s.parts, shown)
		}
	}
	for step, at := range o.Points() {
		at = a.toFrame.Apply(at)
		side := document.Quad{last, at, at, last}.Box()
		switch {
		case step == pdfium.MoveTo:
			endPart()
			part, points, slanted = document.Box{at[0], at[1], at[0], at[1]}, 0, false
		case step == pdfium.CurveTo:
			s.plain, s.straight = false, false
		case thickness(side) >= a.point/2:
			part, slanted = part.Union(side), true
		default:
			part = part.Union(side)
			a.addStroke(side, clip, pen, o)
		}
		if last, points = at, points+1; !s.straight && pen == 0 {
			return s
		}
	}
	endPart()
	return s
}

// addStroke adds a level or upright line. A broad one is also a tint.
func (a *artwork) addStroke(side, clip document.Box, pen float64, o pdfium.Object) {
	if pen == 0 || length(side) == 0 {
		return
	}
	across := func(by float64) document.Box {
		if side.Width() > side.Height() {
			return side.Grow(0, by/2)
		}
		return side.Grow(by/2, 0)
	}
	if shown := across(min(pen, a.point)).Intersect(clip); shown != (document.Box{}) {
		if a.rules.add(shown); pen > thickestRule*a.point {
			a.addTint(across(pen).Intersect(clip), o.Stroke())
		}
	}
}
