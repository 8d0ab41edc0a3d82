// Package textlayer decides whether a PDF page's own text can be trusted, and completes
// it with OCR of what that text leaves out.
package textlayer

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// PageSource looks at the pages of one document. No method holds memory or a worker once it has
// returned. Quads and lines are in the pixels of the part. A failure that is only the
// page's own is a *document.PageError.
type PageSource interface {
	Text(ctx context.Context, index int) (*protocol.Layer, error)
	// Recognise returns one line for each quad, or errors.ErrUnsupported.
	Recognise(ctx context.Context, index int, part protocol.Part, quads []document.Quad) ([]document.Line, error)
	// Read finds the lines of a part and reads them.
	Read(ctx context.Context, index int, part protocol.Part) (*document.Page, error)
}

// Reader reads the pages of one document. It is safe for concurrent use, and what it
// makes of a page does not depend on which of the other pages it has read so far.
type Reader struct {
	source PageSource
	pages  []int // in rising order

	fonts    *recent[int, pageFonts]
	pictures *recent[string, once[*document.Page]]
	// confirmed has the glyphs of numbers that were read as what they claim. It only saves reading them again.
	confirmed *recent[uint64, atomic.Bool]
}

// New makes a Reader for some pages of one document. It looks at no others.
func New(source PageSource, pages []int) *Reader {
	return &Reader{
		source:    source,
		pages:     slices.Sorted(slices.Values(pages)),
		fonts:     &recent[int, pageFonts]{size: 4 * groupPages},
		pictures:  &recent[string, once[*document.Page]]{size: 16},
		confirmed: &recent[uint64, atomic.Bool]{size: 512},
	}
}

// Read returns a page whose lines are not yet in reading order, or nil if the whole page
// needs OCR. A page with more text than is allowed has no Source, and says so in Unread.
// It may wait for other pages, so the caller must hold no reservation.
func (r *Reader) Read(ctx context.Context, index int) (*document.Page, document.Marks, error) {
	layer, err := r.layer(ctx, index)
	if err != nil || layer.Doubt != "" {
		return nil, document.Marks{}, err
	}
	page := &document.Page{
		Index: index, Width: layer.Width, Height: layer.Height, DPI: layer.DPI, ToSource: layer.ToSource, Unread: layer.Unread,
	}
	if len(layer.Lines) == 0 {
		return page, document.Marks{}, nil // it was refused
	}
	unmapped, few := findUnmapped(layer.Lines)
	if !few {
		return nil, document.Marks{}, nil
	}
	doubtful, trusted, err := r.trust(ctx, index, layer)
	if err != nil || !trusted {
		return nil, document.Marks{}, err
	}
	misspelt, err := r.misspelt(ctx, index, layer)
	if doubtful = slices.Concat(doubtful, unmapped, misspelt); err != nil || len(doubtful) > maxRereadWords {
		return nil, document.Marks{}, err
	}
	page.Source, page.Lines = document.SourceText, layer.Lines
	layer.Annotations.AddTo(page)
	if err := r.reread(ctx, page, doubtful); err != nil {
		return nil, document.Marks{}, err
	}
	marks, err := r.addPictures(ctx, page, layer)
	if err != nil || len(page.Lines) == 0 {
		return nil, document.Marks{}, err
	}
	return page, marks, nil
}

// recognise reads some parts of a page, rendering no more of it than holds them.
func (r *Reader) recognise(ctx context.Context, index int, frame document.Box, quads []document.Quad) ([]document.Line, error) {
	const margin = 16
	var around document.Box
	for _, q := range quads {
		around = around.Union(q.Box())
	}
	part := protocol.Part{Box: frame.Intersect(document.Box{
		math.Floor(around[0] - margin), math.Floor(around[1] - margin), math.Ceil(around[2] + margin), math.Ceil(around[3] + margin),
	})}
	toPart := shift(-part.Box[0], -part.Box[1])
	moved := make([]document.Quad, len(quads))
	for i, q := range quads {
		moved[i] = toPart.ApplyQuad(q)
	}
	lines, err := r.source.Recognise(ctx, index, part, moved)
	if !errors.Is(err, errors.ErrUnsupported) {
		return lines, err
	}
	read, err := r.source.Read(ctx, index, part)
	if err != nil {
		return nil, err
	}
	lines = make([]document.Line, len(quads))
	for i, q := range moved {
		lines[i] = wordsWithin(read.Lines, q.Box())
	}
	return lines, nil
}

// wordsWithin makes one line of the words that a box touches, in the order that they were read.
func wordsWithin(lines []document.Line, box document.Box) document.Line {
	var words []document.Word
	for _, line := range lines {
		if len(line.Words) == 0 {
			line.Words = []document.Word{{Text: line.Text, Quad: line.Quad, Conf: line.Conf}}
		}
		for _, word := range line.Words {
			b := word.Quad.Box()
			if b.Intersect(box).Area() > 0.4*min(b.Area(), box.Area()) {
				words = append(words, word)
			}
		}
	}
	within := document.Line{Text: document.JoinWords(words)}
	for _, word := range words {
		within.Conf += word.Conf / float64(len(words))
	}
	return within
}

func shift(x, y float64) document.Transform { return document.Transform{1, 0, 0, 1, x, y} }
