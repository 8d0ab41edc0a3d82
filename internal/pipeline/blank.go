package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

// BlankOptions tells a blank page from one that was not read.
type BlankOptions struct {
	// MaxChars is the longest text of a page whose ink is reported. 0 reports none.
	MaxChars int
	// Ink is the share of dark pixels under which such a page is blank.
	Ink float64
}

// needsInk reports whether a page, arranged or not yet, may be short enough for its ink to matter.
func (o BlankOptions) needsInk(page *document.Page) bool {
	length := 0
	for _, line := range page.Lines {
		length += utf8.RuneCountInString(strings.TrimSpace(line.Text))
	}
	return length <= o.MaxChars || page.Degraded == document.DegradedScript
}

// mark marks a short page as blank, and one with ink but no text as unread. A page
// that had to be shrunk is never blank, since its text may have shrunk away.
func (o BlankOptions) mark(page *document.Page, ink float64, shrunk bool) {
	length := textLength(page)
	if length > o.MaxChars {
		return
	}
	blank := ink < o.Ink && !shrunk && page.Unread == ""
	why := fmt.Sprintf("%.2f%% of the page is ink, and a blank page has under %.2f%%", 100*ink, 100*o.Ink)
	if shrunk {
		why = "the page was read at a reduced resolution, at which small text may not show"
	}
	if o.MaxChars > 0 {
		page.Blank = blank
		page.SetMeta("page_ink", map[string]any{"ink": math.Round(ink*1e5) / 1e5, "threshold": o.Ink, "blank": blank, "why": why})
	}
	if length == 0 && !blank && page.Unread == "" {
		page.Unread, page.Degraded = page.Engine+" found no text, but "+why, document.DegradedUnread
	}
}

func textLength(page *document.Page) int {
	return utf8.RuneCountInString(strings.TrimSpace(page.Text))
}

// dropMisread reports a page whose script its engine cannot spell, and keeps only
// the lines that the engine is sure of: the rest would be noise passed off as text.
func dropMisread(page *document.Page) {
	const sure = 0.95
	page.Lines = slices.DeleteFunc(page.Lines, func(line document.Line) bool { return line.Conf < sure })
	page.Unread = page.Engine + " cannot read this page's script; name its language in the lang field, " +
		"and install that language for Tesseract (tesseract-ocr-<language> on Debian)"
}
