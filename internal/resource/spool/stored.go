package spool

import (
	"context"
	"iter"

	"quire/internal/document"
	"quire/internal/resource/budget"
)

// Stored is a finished page that is not in memory.
type Stored struct {
	// Bytes is the memory that it takes to load the page and write it in any format.
	Bytes int64
	Load  func() (*document.Page, error)
}

// StoredPages yields a document's pages in order. It can be ranged over more than
// once, and it ends after the first error.
type StoredPages = iter.Seq2[Stored, error]

// Load yields each page under a reservation, so the loop's body is bound by the
// rules of Heap.Work, and must not keep the page.
func Load(ctx context.Context, heap *budget.Heap, pages StoredPages) document.Pages {
	return func(yield func(*document.Page, error) bool) {
		for stored, err := range pages {
			more := false
			if err == nil {
				err = heap.Work(ctx, stored.Bytes, func() {
					page, err := stored.Load()
					more = yield(page, err) && err == nil
				})
			}
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
		}
	}
}

// LoadText yields pages with only their text and its flaws, for a loop that waits for a model.
func LoadText(ctx context.Context, heap *budget.Heap, pages StoredPages) document.Pages {
	return func(yield func(*document.Page, error) bool) {
		for stored, err := range pages {
			var text *document.Page
			if err == nil {
				text, err = loadText(ctx, heap, stored)
			}
			if !yield(text, err) || err != nil {
				return
			}
		}
	}
}

func loadText(ctx context.Context, heap *budget.Heap, stored Stored) (text *document.Page, err error) {
	if waitErr := heap.Work(ctx, stored.Bytes, func() {
		var page *document.Page
		if page, err = stored.Load(); err == nil {
			text = &document.Page{Index: page.Index, Text: page.Text, Unread: page.Unread, Degraded: page.Degraded}
		}
	}); waitErr != nil {
		return nil, waitErr
	}
	return text, err
}
