package format

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/structure"
)

// markdownChunk is a piece of Markdown that stands alone.
type markdownChunk struct {
	Text string
	// Headings are those that it is under, outermost first.
	Headings []string
	Places   []structure.Place
	// Figures are those of its figures that have a picture, which is not in the text.
	Figures []structure.Block
}

// chunker packs blocks into chunks of limited size. A chunk has one section, or a part of
// one. A block is cut only if it is too large for a chunk of its own.
type chunker struct {
	opts  Options
	limit int
	emit  func(markdownChunk)

	path []pathHeading
	// The rest is the chunk that is being filled.
	writer markdown
	text   strings.Builder
	size   int
	chunk  markdownChunk
	// hasBody means that it has more than headings, captions and comments, which belong with what follows them.
	hasBody, hasHeading bool
}

type pathHeading struct {
	level int
	title string
}

// newChunker gives each chunk to emit.
func newChunker(opts Options, emit func(markdownChunk)) *chunker {
	return &chunker{opts: opts, limit: *cmp.Or(opts.ChunkSize, new(defaultChunkSize)), emit: emit, writer: markdown{Options: opts}}
}

// add takes the next block of a flow from structure.Join.
func (c *chunker) add(b structure.Block) {
	if b.Role == structure.RolePage || b.InMargin() && (c.opts.Margins == MarginsDrop || c.opts.Margins == "" && b.Running) {
		return
	}
	if b.Role == document.RoleHeading {
		c.enter(b)
	}
	figure := b
	if b.Picture = nil; b.Lettering != "" && !c.fitsAlone(b) {
		lettering := structure.Span{Text: b.Lettering, Page: b.Page, Box: b.Box}
		defer c.add(structure.Block{Role: document.RoleMargin, Page: b.Page, Spans: []structure.Span{lettering}})
		b.Lettering = ""
	}
	if !c.fits(b) && (c.hasBody || b.Role == document.RoleFigure) && c.fitsAlone(b) {
		c.flush()
	}
	if c.fits(b) {
		c.put(b)
	} else {
		c.cut(b)
	}
	if figure.Picture != nil { // a picture is large, so it is not kept waiting
		c.chunk.Figures = append(c.chunk.Figures, figure)
		c.flush()
	}
}

// enter starts a section. The heading of one that has only subsections stays with the first of them.
func (c *chunker) enter(b structure.Block) {
	const maxTitleRunes = 200
	if c.hasBody || c.hasHeading && c.path[len(c.path)-1].level >= b.Level {
		c.flush()
	}
	c.path = slices.DeleteFunc(c.path, func(h pathHeading) bool { return h.level >= b.Level })
	title := []rune(strings.Join(strings.Fields(b.Text()), " "))
	if len(title) > maxTitleRunes {
		title = append(title[:maxTitleRunes-1], '…')
	}
	c.path = append(c.path, pathHeading{b.Level, string(title)})
}

func (c *chunker) fits(b structure.Block) bool { return c.size+sizeAfter(c.writer, b) <= c.limit }
func (c *chunker) fitsAlone(b structure.Block) bool {
	return sizeAfter(markdown{Options: c.opts}, b) <= c.limit
}

func sizeAfter(m markdown, b structure.Block) int {
	return utf8.RuneCountInString(m.add(b)) + len(m.end())
}

func (c *chunker) put(b structure.Block) {
	text := c.writer.add(b)
	c.text.WriteString(text)
	c.size += utf8.RuneCountInString(text)
	for _, place := range b.Places() {
		c.chunk.Places = structure.AddPlace(c.chunk.Places, place)
	}
	if b.Role == document.RoleHeading {
		c.hasHeading = true
	} else if !b.InMargin() && (b.Role != document.RoleCaption || c.hasBody) {
		c.hasBody = true
	}
}

// cut spreads a block over as many chunks as it takes.
func (c *chunker) cut(b structure.Block) {
	// Escaping makes up to six characters of one, and a block's own markup needs room too.
	const limitPerPiece = 12
	pieces := b.Pieces(c.limit / limitPerPiece)
	for first := 0; first < pieces.Len(); {
		most := min(pieces.Len()-first, c.limit)
		n := sort.Search(most, func(n int) bool { return !c.fits(pieces.Slice(first, first+n+1)) })
		switch end := pieces.Pause(first, first+n); {
		case n > 0 && (!c.hasBody || b.Table != nil || 2*c.size < c.limit):
			c.put(pieces.Slice(first, end))
			if first = end; first < pieces.Len() {
				c.flush()
			}
		case c.size > 0 && (c.hasBody || b.Table == nil || c.fitsAlone(pieces.Slice(first, first+1))):
			c.flush()
		case b.Table != nil:
			c.cut(pieces.Slice(first, first+1).AsText())
			first++
		default: // a link's target or a listing's language is too long
			piece := pieces.Slice(first, first+1)
			piece.Spans[0].Link, piece.Spans[0].Style, piece.Language = "", 0, ""
			c.put(piece)
			first++
		}
	}
}

// flush ends the chunk that is being filled, if it has anything.
func (c *chunker) flush() {
	chunk := c.chunk
	chunk.Text = c.text.String() + c.writer.end()
	for _, h := range c.path {
		chunk.Headings = append(chunk.Headings, h.title)
	}
	*c = chunker{opts: c.opts, limit: c.limit, emit: c.emit, path: c.path, writer: markdown{Options: c.opts}}
	if chunk.Text != "" {
		c.emit(chunk)
	}
}
