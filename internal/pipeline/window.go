package pipeline

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"quire/internal/document"
)

// Save receives a finished page. It is called concurrently and in any order, and
// must not wait for a client.
type Save func(*document.Page) error

// Read reads the pages with these indices. A page that cannot be read is saved as
// unread, with the cause; an error means that the rest could not be read either.
// With RetryOptions.ShortBelow a page can be saved a second time, and the later one stands.
func (d *Document) Read(ctx context.Context, indices []int, save Save) error {
	var mu sync.Mutex
	lengths := map[int]pageLength{}
	err := d.inWindow(ctx, indices, d.readPage, func(page *document.Page) error {
		d.p.opts.Observer.Page(ctx, page) // not in retryShort, which would count the page again
		if measured(page) {
			mu.Lock()
			lengths[page.Index] = pageLength{length: textLength(page), engine: page.Engine}
			mu.Unlock()
		}
		return save(page)
	})
	if err != nil {
		return err
	}
	return d.retryShort(ctx, lengths, save)
}

// ReadOwnText is Read without OCR of whole pages: a page with no text of its own
// that can be trusted is saved empty, with no Source.
func (d *Document) ReadOwnText(ctx context.Context, indices []int, save Save) error {
	return d.inWindow(ctx, indices, func(ctx context.Context, index int) (*document.Page, error) {
		page, err := d.readOwnText(ctx, index)
		if page == nil && err == nil {
			page = &document.Page{Index: index}
		}
		return page, err
	}, func(page *document.Page) error {
		d.p.opts.Observer.Page(ctx, page)
		return save(page)
	})
}

// inWindow runs step on each index, a window at a time, and saves the pages that it
// gives. A page starts as soon as any other ends, so the window has no edge to stall at.
func (d *Document) inWindow(ctx context.Context, indices []int, step func(context.Context, int) (*document.Page, error), save Save) error {
	var started, finished atomic.Int64
	total := int64(len(indices))
	d.p.unfinished.Add(total)
	defer func() { d.p.unfinished.Add(finished.Load() - total) }()

	group, ctx := errgroup.WithContext(ctx)
	for range min(d.window(), len(indices)) {
		group.Go(func() (err error) {
			defer document.Contain(&err)
			for n := started.Add(1); n <= total; n = started.Add(1) {
				page, err := step(ctx, indices[n-1])
				if err == nil && page != nil {
					err = save(page)
				}
				if err != nil {
					return err
				}
				finished.Add(1)
				d.p.unfinished.Add(-1)
			}
			return nil
		})
	}
	return group.Wait()
}

// window looks no further ahead than keeps the document's engine busy.
func (d *Document) window() int {
	useful := d.p.opts.MaxHeld
	if s := d.engines.current(); s.remote() {
		useful += s.info.Instances
	}
	return min(d.p.opts.Window, useful)
}
