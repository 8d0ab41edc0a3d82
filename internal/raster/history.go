package raster

import (
	"sync"
	"sync/atomic"

	"quire/internal/document"
	"quire/internal/resource/worker"
)

// pageHistory is which of a document's pages have killed a worker or run out of time, so that none does it again.
type pageHistory struct {
	// slow means that a call has run for longer than Options.SlowAfter.
	slow atomic.Bool

	mu    sync.Mutex
	pages map[int]pageRecord
}

type pageRecord struct {
	deaths int
	final  error // what every later call for the page fails with
}

func (h *pageHistory) of(index int) pageRecord {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pages[index]
}

// crashed reports whether the page's last call killed a worker.
func (h *pageHistory) crashed(index int) bool { return h.of(index).deaths > 0 }

// note records how a call ended.
func (h *pageHistory) note(index int, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	page := h.pages[index]
	switch {
	case page.final != nil:
		return
	case err == nil:
		delete(h.pages, index)
		return
	case document.TimedOut(err) > 0:
		page.final = err
	case worker.Died(err) != nil:
		if page.deaths++; page.deaths >= worker.Attempts {
			page.final = err
		}
	default:
		return
	}
	if index == wholeFile {
		page.final = nil // these calls have nothing in common but the file
	}
	if h.pages == nil {
		h.pages = map[int]pageRecord{}
	}
	h.pages[index] = page
}
