package pdftext

import (
	"slices"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfdict"
)

// maxLinkBytes bounds the addresses of a page's words, each of which has a copy of its own in the reply.
const maxLinkBytes = 1 << 20

// lineWriter spells runs out.
type lineWriter struct {
	links     []pdfdict.Link
	linkBytes int
	heading   func(content int) int
}

func (w *lineWriter) line(r run) document.Line {
	line := document.Line{
		Text: spelling(r.glyphs), Quad: r.outline(r.glyphs, 0), Conf: 1, Vertical: r.vertical,
		Heading: w.heading(r.glyphs[len(r.glyphs)/2].content),
	}
	bold, sizes := 0, make([]float64, len(r.glyphs))
	for i, g := range r.glyphs {
		if sizes[i] = g.size; g.look&document.Bold != 0 {
			bold++
		}
	}
	slices.Sort(sizes)
	line.Size, line.Bold = round(sizes[len(sizes)/2]), 10*bold >= 9*len(r.glyphs)
	for glyphs := range r.words() {
		word := document.Word{Text: spelling(glyphs), Quad: r.outline(glyphs, 0), Conf: 1, Style: lookOf(glyphs), Link: w.link(glyphs)}
		if glyphs[0].font == noFont {
			word.Quad = roundBox(glyphs[0].box).Quad()
		}
		line.Words = append(line.Words, word)
	}
	return line
}

func (w *lineWriter) link(word []glyph) string {
	i := slices.IndexFunc(word, func(g glyph) bool { return g.link > 0 })
	if i < 0 {
		return ""
	}
	uri := w.links[word[i].link-1].URI
	if w.linkBytes += len(uri); w.linkBytes > maxLinkBytes {
		return ""
	}
	return uri
}
