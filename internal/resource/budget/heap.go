package budget

import (
	"context"
	"sync"
	"time"

	"quire/internal/document"
)

// Heap shares out the part of the server's own share that callers can make it use.
// It is apart from the ledger of pages, where a reply would wait for slow pages, and
// a document that held bytes could leave its own pages no room.
type Heap struct {
	// Work has two ledgers, so that an ordinary page never queues behind dense ones.
	small, large *Ledger
	pages        *Ledger
	held, unsent *Ledger
	// These are held while a model answers.
	texts, outlines *Ledger
}

// NewHeap divides Plan.Server. Work that is too large for it takes the rest from pages.
func NewHeap(share int64, pages *Ledger) *Heap {
	return &Heap{
		small: NewLedger(share / 16), large: NewLedger(share / 4), pages: pages,
		held: NewLedger(share / 8), unsent: NewLedger(share / 16),
		texts: NewLedger(share / 16), outlines: NewLedger(share / 16),
	}
}

// Reserved is what is in use, besides what was taken from pages.
func (h *Heap) Reserved() int64 {
	var sum int64
	for _, l := range []*Ledger{h.small, h.large, h.held, h.unsent, h.texts, h.outlines} {
		sum += l.Stats().Reserved
	}
	return sum
}

// Work waits for bytes, and runs work under them. Others wait for it in turn, so work
// must not wait for a client, a model or a reservation.
func (h *Heap) Work(ctx context.Context, bytes int64, work func()) error {
	ledger := h.small
	if bytes > ledger.Capacity()/2 {
		ledger = h.large
	}
	own, err := ledger.Reserve(ctx, bytes)
	if err != nil {
		return err
	}
	defer own.Release()
	if rest := bytes - ledger.Capacity(); rest > 0 {
		more, err := h.pages.Reserve(ctx, rest)
		if err != nil {
			return err
		}
		defer more.Release()
	}
	work()
	return nil
}

// freeBytes is what anyone may keep without asking, so that no crowd can shut out an
// ordinary request. The number of connections bounds the sum.
const freeBytes = 16 << 10

// ReserveText waits for room for a prompt. Unlike Work, its holder may wait for anything else.
func (h *Heap) ReserveText(ctx context.Context, bytes int64) (*Reservation, error) {
	return reserveLong(ctx, h.texts, bytes)
}

// ReserveOutline is ReserveText for a document's headings and bookmarks.
func (h *Heap) ReserveOutline(ctx context.Context, bytes int64) (*Reservation, error) {
	return reserveLong(ctx, h.outlines, bytes)
}

// reserveLong admits one very large holder at a time, and leaves room for small ones beside it.
func reserveLong(ctx context.Context, ledger *Ledger, bytes int64) (*Reservation, error) {
	if bytes <= freeBytes {
		return ledger.TryReserve(0), nil
	}
	return ledger.Reserve(ctx, min(bytes, ledger.Capacity()/4*3))
}

// Holding is memory that is kept for as long as a client or a document takes. Nobody
// waits for it, since there is no telling how long that is. It is safe for concurrent use.
type Holding struct {
	mu          sync.Mutex
	bytes       int64
	reservation *Reservation
}

// Hold starts an empty Holding for what a request has sent, or for the lists of a document's pages.
func (h *Heap) Hold() *Holding { return &Holding{reservation: h.held.TryReserve(0)} }

// HoldUnsent starts an empty Holding for reply bytes, which can go to disk when it is refused.
func (h *Heap) HoldUnsent() *Holding { return &Holding{reservation: h.unsent.TryReserve(0)} }

// Add holds more bytes, or fails with CodeOverloaded. One addition may pass the
// capacity while nobody else holds any, so that no document is refused for ever.
func (h *Holding) Add(bytes int64) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	over := bytes > 0 && h.bytes-freeBytes > h.reservation.ledger.Capacity()
	if over || !h.reservation.Resize(h.bytes+bytes-freeBytes) {
		return document.Errorf(document.CodeOverloaded, "large forms and long documents fill the server's share of memory; "+
			"try again later, or raise memory.limit_mb or the container's limit").After(5 * time.Second)
	}
	h.bytes += bytes
	return nil
}

// Remove gives back some of what was added.
func (h *Holding) Remove(bytes int64) { _ = h.Add(-bytes) } // shrinking always works

// Release gives everything back. The Holding can be used again.
func (h *Holding) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bytes = 0
	h.reservation.Release()
}
