package pipeline

import (
	"slices"
	"strings"

	"quire/internal/document"
)

// reportScript makes a page unread if much of it is in a script that nothing here reads.
func reportScript(page *document.Page) {
	if page.Degraded != document.DegradedScript {
		return
	}
	if names, remedies := page.UnreadScripts(); len(names) > 0 {
		page.Unread = "much of it is in a script that could not be read (" + strings.Join(names, ", ") + ")"
		if len(remedies) > 0 {
			page.Unread += ": " + strings.Join(remedies, "; ")
		}
		return
	}
	// The engine cannot say which lines. Those that it is not sure of would be noise passed off as text.
	const sure = 0.95
	page.Lines = slices.DeleteFunc(page.Lines, func(line document.Line) bool {
		if line.Conf < sure {
			page.LeaveOut(line)
		}
		return line.Conf < sure
	})
	page.Unread = page.Engine + " cannot read this page's script; name its language in the lang field, " +
		"and install that language for Tesseract (`quire setup languages` names the package)"
}

// settleDoubts drops the doubts of an arranged page whose ink is a figure, a code or a tick box.
func settleDoubts(page *document.Page) {
	if page.Unread != "" || len(page.Doubts) == 0 {
		return
	}
	var explained []document.Box
	for _, region := range page.Regions {
		if region.Role == document.RoleFigure && !isWriting(region.Box, page.Doubts) {
			explained = append(explained, region.Box)
		}
	}
	for _, code := range page.Barcodes {
		explained = append(explained, code.Box)
	}
	for _, tick := range page.Checkboxes {
		explained = append(explained, tick.Box)
	}
	page.Doubts = slices.DeleteFunc(page.Doubts, func(d document.Doubt) bool {
		const leastShare, longestLabelHeights = 0.5, 15 // a whole line is writing wherever it is
		box := d.Quad.Box()
		return d.Quad.Length() < longestLabelHeights*d.Quad.Thickness() &&
			slices.ContainsFunc(explained, func(b document.Box) bool { return b.Intersect(box).Area() > leastShare*box.Area() })
	})
}

// isWriting reports whether a figure is only writing that was not read: layout takes all ink without lines for a figure.
func isWriting(figure document.Box, doubts []document.Doubt) bool {
	const leastShare = 0.4
	var covered float64
	for _, d := range doubts {
		covered += d.Quad.Box().Intersect(figure).Area()
	}
	return covered >= leastShare*figure.Area()
}
