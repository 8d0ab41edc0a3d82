// Package pdftext extracts what a PDF page says of itself: its text as lines and words,
// its rules and figures, and the pictures that may hold more text. It runs in the raster
// worker. Whether the text is true to the page is package textlayer's business.
package pdftext

import (
	"fmt"
	"math"

	"quire/internal/document"
	"quire/internal/raster/pdfium"
)

// Unknown stands for a glyph that has no usable Unicode value.
const Unknown = '\uFFFD'

// A page past these sizes is refused: OCR would take minutes over it, and be less exact. They
// bound the worker's heap, its reply, and what the page takes in the server.
const (
	maxGlyphs = 100_000
	maxWords  = 25_000
)

// Frame is the size of a render of a page, and its place in user space.
type Frame struct {
	Width    int                `json:"width"`
	Height   int                `json:"height"`
	DPI      float64            `json:"dpi,omitempty"`
	ToSource document.Transform `json:"to_source"`
}

func (f Frame) box() document.Box { return document.Box{0, 0, float64(f.Width), float64(f.Height)} }

// Layer is a page's own text. Everything in it is placed in its Frame.
type Layer struct {
	Frame
	// Doubt says why the page has to be read by OCR. If it is set, the rest is empty.
	Doubt string `json:"doubt,omitempty"`
	// Unread says why the page's text is missing, or may not be whole. OCR would not mend that.
	Unread string `json:"unread,omitempty"`
	// Lines are in the order of drawing, not of reading.
	Lines    []document.Line `json:"lines,omitempty"`
	Marks    document.Marks  `json:"marks"`
	Pictures []Picture       `json:"pictures,omitempty"`
	Fonts    []Font          `json:"fonts,omitempty"`
}

// Picture is a part of the page that may show text which is not in the layer: images, or
// letters drawn as outlines.
type Picture struct {
	Box document.Box `json:"box"` // in whole pixels
	// Key, unless empty, is the same for pictures that look the same once the layer's text is hidden.
	Key string `json:"key,omitempty"`
}

// Extract reads a page that is displayed in frame.
func Extract(page *pdfium.Page, frame Frame) *Layer {
	doubt := func(why string) *Layer { return &Layer{Frame: frame, Doubt: why} }
	art := survey(page, frame)
	switch {
	case art.shownText == 0:
		return doubt("the page shows no text of its own")
	case art.invisibleText > art.shownText && len(art.images) > 0:
		return doubt("the text is an invisible layer over a scan")
	case art.buried():
		return doubt("the text is hidden under a scan")
	case art.findPale(page) != nil:
		return doubt("the page's white text cannot be judged")
	}
	glyphs, complete := collect(page, art)
	layer := &Layer{Frame: frame, Marks: art.marks()}
	fonts, words := fontBook{}, 0
	for _, r := range runs(glyphs) {
		line := r.line()
		fonts.add(r, len(layer.Lines))
		layer.Lines, words = append(layer.Lines, line), words+len(line.Words)
	}
	switch {
	case !complete || words > maxWords:
		return &Layer{Frame: frame, Unread: fmt.Sprintf("the page's own text is over the limit of %d words or %d characters: "+
			"split the page, or send text_layer=off to have OCR try it", maxWords, maxGlyphs)}
	case words == 0:
		return doubt("the page shows no text of its own")
	}
	layer.Fonts, layer.Pictures = fonts.list(words), art.pictures(page)
	return layer
}

// tidy rounds to a tenth of a pixel, which keeps JSON short.
func tidy(v float64) float64 { return math.Round(v*10) / 10 }

func tidyBox(b document.Box) document.Box {
	return document.Box{tidy(b[0]), tidy(b[1]), tidy(b[2]), tidy(b[3])}
}

func dot(a, b document.Point) float64 { return a[0]*b[0] + a[1]*b[1] }

// below is the direction from the top of a text to its foot.
func below(along document.Point) document.Point { return document.Point{-along[1], along[0]} }
