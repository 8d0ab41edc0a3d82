package pdftext

import (
	"math"
	"slices"
	"strings"
)

const (
	// paleLevels is the darkest that a level watermark is, out of 255.
	paleLevels = 130
	// maxWatermarks bounds the different texts. A page with more is a map or a drawing.
	maxWatermarks = 8
)

// takeWatermarks separates the pale or slanted text that lies across other text, and its repeats on
// the rest of the page. It gives one of each watermark.
func takeWatermarks(lines []run) (text, watermarks []run) {
	if !slices.ContainsFunc(lines, run.faint) {
		return lines, nil
	}
	var others [][]glyph
	for _, line := range lines {
		if !line.faint() {
			others = append(others, line.glyphs)
		}
	}
	x := newIndex(others...)
	for _, line := range lines {
		if !line.faint() {
			continue
		}
		if i := slices.IndexFunc(watermarks, line.repeats); i >= 0 && len(line.glyphs) > len(watermarks[i].glyphs) {
			watermarks[i] = line // the page's edge cut the other off
		} else if i < 0 && line.crosses(x) {
			if watermarks = append(watermarks, line); len(watermarks) > maxWatermarks {
				return lines, nil
			}
		}
	}
	return slices.DeleteFunc(lines, func(line run) bool { return line.faint() && slices.ContainsFunc(watermarks, line.repeats) }), watermarks
}

// faint reports whether a line is set as a watermark might be.
func (r run) faint() bool {
	const leastSine = 0.14 // 8 degrees
	return min(math.Abs(r.along[0]), math.Abs(r.along[1])) > leastSine || r.glyphs[0].colour.Darkness() < paleLevels
}

func (r run) repeats(other run) bool {
	a, b := r.glyphs[0], other.glyphs[0]
	if a.font != b.font || a.colour != b.colour || dot(a.along, b.along) < parallel || math.Abs(a.size-b.size) > 1 {
		return false
	}
	one, another := spelling(r.glyphs), spelling(other.glyphs)
	return strings.Contains(one, another) || strings.Contains(another, one)
}

func (r run) crosses(x index) bool {
	const leastGlyphs, marginEms = 3, -0.15
	quad, toLine := r.outline(r.glyphs, marginEms), turned(r.along).Invert()
	box, crossed := toLine.ApplyQuad(quad).Box(), 0
	return x.has(quad.Box(), func(g *glyph) bool {
		if box.Contains(toLine.Apply(g.middle())) {
			crossed++
		}
		return crossed >= leastGlyphs
	})
}
