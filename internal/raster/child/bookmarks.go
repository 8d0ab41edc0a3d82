package child

import (
	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
)

// maxBookmarks bounds the outline that a caller can have, and so a reply.
const maxBookmarks = 50_000

// outline is a PDF's bookmarks by page, which tell its headings' levels.
type outline struct {
	byPage map[int][]document.Bookmark
	bytes  int64
}

// readOutline stops at a size past which it would slow every page. Headings then go by their type.
func readOutline(doc *pdfium.Document) *outline {
	const most, perBookmark = 2000, 64
	o := &outline{byPage: map[int][]document.Bookmark{}}
	if doc.Pages() > most {
		return o
	}
	bookmarks, _ := doc.Outline(most) // there are none with an error
	for _, b := range bookmarks {
		o.byPage[b.Page] = append(o.byPage[b.Page], b)
		o.bytes += int64(perBookmark + len(b.Title))
	}
	return o
}

// bookmarks lead to the call's page.
func (c *call) bookmarks() []document.Bookmark {
	if c.pdf.outline == nil {
		c.pdf.outline = readOutline(c.pdf.Document)
	}
	return c.pdf.outline.byPage[c.Index]
}
