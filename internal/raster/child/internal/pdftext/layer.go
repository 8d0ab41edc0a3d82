// Package pdftext extracts what a PDF page says of itself: its text as lines and words,
// its rules and figures, and the pictures that may hold more text. It runs in the raster
// worker. Whether the text is true to the page is package textlayer's business.
package pdftext

import (
	"fmt"
	"math"

	"quire/internal/document"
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
func Extract(page *pdfium.Page, frame protocol.Geometry) *protocol.Layer {
	doubt := func(why string) *protocol.Layer { return &protocol.Layer{Geometry: frame, Doubt: why} }
	art := survey(page, frame)
	switch {
	case art.shownText == 0:
		return doubt("the page shows no text of its own")
	case art.invisibleText > art.shownText && len(art.images) > 0:
		return doubt("the text is an invisible layer over a scan")
	case art.hiddenUnderScan():
		return doubt("the text is hidden under a scan")
	case art.findPale(page) != nil:
		return doubt("the page's white text cannot be judged")
	}
	glyphs, complete := collect(page, art)
	layer := &protocol.Layer{Geometry: frame, Marks: art.marks()}
	fonts, words := fontList{}, 0
	for _, r := range runs(glyphs) {
		line := r.line()
		fonts.add(r, len(layer.Lines))
		layer.Lines, words = append(layer.Lines, line), words+len(line.Words)
	}
	switch {
	case !complete || words > maxWords:
		return &protocol.Layer{Geometry: frame, Unread: fmt.Sprintf("the page's own text is over the limit of %d words or %d characters: "+
			"split the page, or send text_layer=off to have OCR try it", maxWords, maxGlyphs)}
	case words == 0:
		return doubt("the page shows no text of its own")
	}
	layer.Fonts, layer.Pictures = fonts.list(words), art.pictures(page)
	return layer
}

// round rounds to a tenth of a pixel, which keeps JSON short.
func round(v float64) float64 { return math.Round(v*10) / 10 }

func roundBox(b document.Box) document.Box {
	return document.Box{round(b[0]), round(b[1]), round(b[2]), round(b[3])}
}

func dot(a, b document.Point) float64 { return a[0]*b[0] + a[1]*b[1] }

// below is the direction from the top of a text to its foot.
func below(along document.Point) document.Point { return document.Point{-along[1], along[0]} }
