package rasterworker

import (
	"errors"
	"slices"
	"sync"
	"time"

	"quire/internal/raster/pdfium"
)

const (
	// ShelfBytes is the part of an idle worker's memory that open documents may hold.
	ShelfBytes = 12 << 20
	// shelfLife is how long an unused document stays open. Nobody tells a worker that a
	// document is finished: it may be busy with another.
	shelfLife = 3 * time.Second
)

// shelf keeps the documents that were used last open, without their files, so that a
// page does not pay again for the cross-reference table, the page tree and the fonts.
type shelf struct {
	lock    sync.Locker // the owner's, which is held during every method
	entries []*shelved  // the last one used comes last
}

type shelved struct {
	id     uint64
	doc    *pdfium.Document
	held   int64
	expiry *time.Timer
}

func (s *shelf) held() (bytes int64) {
	for _, e := range s.entries {
		bytes += e.held
	}
	return bytes
}

// take removes a document from the shelf, or returns nil.
func (s *shelf) take(id uint64) *pdfium.Document {
	i := slices.IndexFunc(s.entries, func(e *shelved) bool { return e.id == id })
	if i < 0 {
		return nil
	}
	e := s.entries[i]
	e.expiry.Stop()
	s.entries = slices.Delete(s.entries, i, i+1)
	return e.doc
}

// put shelves a document if it fits, and else closes it.
func (s *shelf) put(id uint64, doc *pdfium.Document) {
	held, ok := doc.Suspend()
	if !ok || held > ShelfBytes {
		doc.Close()
		return
	}
	s.shrink(ShelfBytes - held)
	e := &shelved{id: id, doc: doc, held: held}
	e.expiry = time.AfterFunc(shelfLife, func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		if slices.Contains(s.entries, e) {
			s.take(id).Close()
		}
	})
	s.entries = append(s.entries, e)
}

func (s *shelf) shrink(to int64) {
	for s.held() > to {
		s.take(s.entries[0].id).Close()
	}
}

func (s *shelf) clear() { s.shrink(0) }

// withPDF runs work on the call's document, under the call's grant. If pdfium was refused
// memory or crashed, that is the result, whatever work returned.
func (c *call) withPDF(work func(*pdfium.Document) error) error {
	library, err := c.pdfium()
	if err != nil {
		return err
	}
	// The last try starts afresh, so that its outcome does not depend on earlier calls.
	if c.atCeiling() || c.Grant == 0 {
		c.shelf.clear()
	}
	doc := c.shelf.take(c.Document)
	room := ShelfBytes - c.shelf.held()
	if doc != nil {
		doc.Resume(c.ctx, c.file, room+c.Grant)
	} else if doc, err = library.Open(c.ctx, c.file, c.file.Size(), c.Password, room+c.Grant); err != nil {
		return err
	}
	err = work(doc)
	c.reply.Used = doc.Peak()
	fault := doc.Err()
	if fault == nil {
		c.shelf.put(c.Document, doc)
		return err
	}
	doc.Close()
	if errors.As(fault, new(*pdfium.MemoryError)) {
		return fault
	}
	return errors.Join(unreadableError("the PDF renderer crashed on it"), fault)
}

// withPage is withPDF for the call's page. A flat page has its annotations among its content.
func (c *call) withPage(flat bool, work func(*pdfium.Page) error) error {
	return c.withPDF(func(doc *pdfium.Document) error {
		load := doc.Load
		if flat {
			load = doc.LoadFlat
		}
		page, err := load(c.Index)
		if err != nil {
			return unreadableError("the page is damaged")
		}
		defer page.Close()
		return work(page)
	})
}
