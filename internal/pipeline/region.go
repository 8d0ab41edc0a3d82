package pipeline

import (
	"slices"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// parseRegion reads "0.5,0,1,0.25". An empty one is the whole page.
func parseRegion(text string) (region protocol.Region, err error) {
	const leastShare = 0.001
	if text == "" {
		return region, nil
	}
	sides := strings.Split(text, ",")
	valid := len(sides) == len(region)
	for i := 0; i < len(sides) && valid; i++ {
		region[i], err = strconv.ParseFloat(strings.TrimSpace(sides[i]), 64)
		valid = err == nil && region[i] >= 0 && region[i] <= 1
	}
	if !valid || region[2]-region[0] < leastShare || region[3]-region[1] < leastShare {
		return protocol.Region{}, document.Errorf(document.CodeInvalidRequest,
			"region must be left,top,right,bottom, as shares of the page from 0 to 1: 0.5,0,1,0.25 is the right half of its top quarter")
	}
	return region, nil
}

// keepWithin takes out of a page that is not yet arranged, and out of its marks, all whose middle is outside the box.
func keepWithin(page *document.Page, marks *document.Marks, box document.Box) {
	outside := func(b document.Box) bool { return !box.Contains(b.Centre()) }
	for i := range page.Lines {
		line := &page.Lines[i]
		inside := slices.DeleteFunc(slices.Clone(line.Words), func(w document.Word) bool { return outside(w.Quad.Box()) })
		if last := len(inside) - 1; last >= 0 && len(inside) < len(line.Words) {
			first, end := inside[0].Quad, inside[last].Quad
			if first.Box()[0] > end.Box()[0] && first[1][0] > first[0][0] { // right to left
				first, end = end, first
			}
			line.Words, line.Text, line.Quad = inside, document.JoinWords(inside), document.Quad{first[0], end[1], end[2], first[3]}
		} else if last < 0 && len(line.Words) > 0 {
			line.Text = ""
		}
	}
	lineOutside := func(line document.Line) bool { return line.Text == "" || outside(line.Box()) }
	page.Lines, marks.Watermarks = slices.DeleteFunc(page.Lines, lineOutside), slices.DeleteFunc(marks.Watermarks, lineOutside)
	page.Doubts = slices.DeleteFunc(page.Doubts, func(d document.Doubt) bool { return outside(d.Quad.Box()) })
	marks.Rules = slices.DeleteFunc(marks.Rules, func(q document.Quad) bool { return outside(q.Box()) })
	for _, boxes := range []*[]document.Box{&marks.Figures, &marks.Fills, &marks.Stamps, &marks.Signatures} {
		*boxes = slices.DeleteFunc(*boxes, outside)
	}
	keepAnnotationsWithin(page, box)
}

func keepAnnotationsWithin(page *document.Page, box document.Box) {
	page.Comments = slices.DeleteFunc(page.Comments, func(c document.Comment) bool { return !box.Contains(c.Box.Centre()) })
	page.Widgets = slices.DeleteFunc(page.Widgets, func(w document.Widget) bool { return !box.Contains(w.Box.Centre()) })
}

// placeInWhole moves a page that was read from a region's pixels into the frame of all of it.
func placeInWhole(page *document.Page, whole protocol.Geometry) {
	keepAnnotationsWithin(page, page.Box())
	page.Move(page.ToSource.Then(whole.ToSource.Invert()).Apply)
	page.Width, page.Height, page.DPI, page.ToSource = whole.Width, whole.Height, whole.DPI, whole.ToSource
}
