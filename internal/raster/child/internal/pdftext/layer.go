// Package pdftext extracts what a PDF page says of itself: its text as lines and words,
// its rules and figures, and the pictures that may hold more text. It runs in the raster
// worker. Whether the text is true to the page is package textlayer's business.
package pdftext

import (
	"fmt"
	"math"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfdict"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// A page past these sizes is refused: OCR would take minutes over it, and be less exact. They
// bound the worker's heap, its reply, and what the page takes in the server.
const (
	maxGlyphs = 100_000
	maxWords  = 25_000
)

// Extract reads a page that is displayed in frame.
func Extract(page *pdfium.Page, dict pdfdict.Page, frame protocol.Geometry) *protocol.Layer {
	doubt := func(why string) *protocol.Layer { return &protocol.Layer{Geometry: frame, Doubt: why} }
	tooLong := &protocol.Layer{Geometry: frame, Unread: fmt.Sprintf("the page's own text is over the limit of %d words or %d characters: "+
		"split the page, or send text_layer=off to have OCR try it", maxWords, maxGlyphs)}
	art := survey(page, frame)
	switch {
	case art.shownText == 0:
		return doubt("the page shows no text of its own")
	case art.invisibleText > art.shownText && len(art.images) > 0:
		return doubt("the text is an invisible layer over a scan")
	case art.hiddenUnderScan():
		return doubt("the text is hidden under a scan")
	}
	annotations := dict.Annotations()
	art.settleSuspects(art.allInFrame(annotations.Covers), dict.Layered())
	glyphs, probes, complete := collect(page, art)
	if !complete {
		return tooLong
	}
	if art.findHidden(page, glyphs, outside(art.allInFrame(annotations.Icons), probes)) != nil {
		return doubt("the page cannot be drawn, to see which of its text shows")
	}
	lines, watermarks := takeWatermarks(art.lines(glyphs, annotations))

	layer := &protocol.Layer{Geometry: frame, Marks: art.marks(), Annotations: annotations.Annotations}
	w, fonts, words := lineWriter{links: annotations.Links, heading: dict.Headings()}, fontList{}, 0
	for _, r := range lines {
		line := w.line(r)
		fonts.add(r, len(layer.Lines))
		layer.Lines, words = append(layer.Lines, line), words+len(line.Words)
	}
	switch {
	case words > maxWords:
		return tooLong
	case words == 0:
		return doubt("the page shows no text of its own")
	}
	for _, r := range watermarks {
		layer.Marks.Watermarks = append(layer.Marks.Watermarks, w.line(r))
	}
	layer.Annotations.Partial = annotations.Partial || w.linkBytes > maxLinkBytes
	layer.Fonts, layer.Numbers, layer.Pictures = fonts.list(words), sampleNumbers(lines), art.pictures(page)
	return layer
}

// lines makes lines of the glyphs that show, and of what annotations and shapes add to them.
func (a *artwork) lines(glyphs []glyph, annotations pdfdict.Annotations) []run {
	for _, line := range annotations.TypedLines(a.frame.ToSource) {
		for _, word := range line.Words {
			glyphs = append(glyphs, standIn(word.Text, word.Quad.Box()))
		}
	}
	mergeCopies(glyphs)
	markMonospace(glyphs)
	x, blackouts := newIndex(glyphs), a.allInFrame(annotations.Blackouts)
	for _, box := range blackouts {
		for g := range x.in(box) {
			g.fate = blackedOut // pdfium does not draw an annotation that has lost its appearance
		}
	}
	mergeAccents(glyphs, x)
	insets := append(a.ticks(annotations.Widgets, x), a.redactions(glyphs, blackouts, x)...)
	hideFilledBlanks(glyphs, x)
	a.markStruck(a.allInFrame(annotations.Strikes), x)
	a.markLinks(annotations.Links, x)
	return runs(keepShown(glyphs), inOrder(insets))
}

// round rounds to a tenth of a pixel, which keeps JSON short.
func round(v float64) float64 { return math.Round(v*10) / 10 }

func roundBox(b document.Box) document.Box {
	return document.Box{round(b[0]), round(b[1]), round(b[2]), round(b[3])}
}

func dot(a, b document.Point) float64 { return a[0]*b[0] + a[1]*b[1] }

// below is the direction from the top of a text to its foot.
func below(along document.Point) document.Point { return document.Point{-along[1], along[0]} }
