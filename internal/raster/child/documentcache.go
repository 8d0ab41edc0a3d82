package child

import (
	"slices"
	"sync"
	"time"

	"quire/internal/raster/protocol"
)

// largeBytes is the size of the tables that take as long to read again as some pages do.
const largeBytes = 2 << 20

// documentCache keeps the documents that were used last open, without their files, so that a
// page does not pay again for the cross-reference table, the page tree and the fonts.
type documentCache struct {
	lock    sync.Locker  // the owner's, which is held during every method
	entries []*cachedPDF // the last one used comes last
}

type cachedPDF struct {
	*openPDF
	held   int64
	large  bool
	expiry *time.Timer
}

func (s *documentCache) held() int64 { return s.heldBy(false) + s.heldBy(true) }

func (s *documentCache) heldBy(large bool) (bytes int64) {
	for _, e := range s.entries {
		if e.large == large {
			bytes += e.held
		}
	}
	return bytes
}

// wanted is the Keep that would hold the large documents, with room for them to grow.
func (s *documentCache) wanted() int64 { return s.heldBy(true) * 5 / 4 }

// take removes a document from the cache, or returns nil. A page that has been flattened is of
// no use as it was, so a document may be open twice: once for flat pages, and once for the others.
func (s *documentCache) take(id uint64, how use, index int) *openPDF {
	usable := func(e *cachedPDF) bool {
		return e.id == id && (how != usePage || !e.Flattened(index)) && (how != useFile || e.file.update == nil)
	}
	i := slices.IndexFunc(s.entries, func(e *cachedPDF) bool { return usable(e) && e.Edited() == (how == useFlatPage) })
	if i < 0 {
		i = slices.IndexFunc(s.entries, usable)
	}
	if i < 0 {
		return nil
	}
	return s.remove(i)
}

func (s *documentCache) remove(i int) *openPDF {
	e := s.entries[i]
	e.expiry.Stop()
	s.entries = slices.Delete(s.entries, i, i+1)
	return e.openPDF
}

// put caches a document if it fits, and else closes it. It returns the keep with which all large ones would fit.
func (s *documentCache) put(pdf *openPDF, keep int64) (wanted int64) {
	held, ok := pdf.Suspend()
	pdf.file.ReaderAt = nil
	tables := pdf.TableBytes() + pdf.heapBytes()
	e := &cachedPDF{openPDF: pdf, held: held + pdf.heapBytes(), large: tables > largeBytes}
	// What pages leave behind is shed by opening the document anew. The more that costs, the less often it is done.
	most := int64(protocol.OpenPDFBytes)
	if e.large {
		most += 2 * tables
	}
	if !ok || e.held > most {
		pdf.close()
		if e.large {
			return s.wanted() + 2*tables
		}
		return s.wanted()
	}
	e.expiry = time.AfterFunc(protocol.OpenPDFLife, func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		if i := slices.Index(s.entries, e); i >= 0 {
			s.remove(i).close()
		}
	})
	s.entries = append(s.entries, e)
	wanted = s.wanted()
	if e.held > protocol.OpenPDFBytes+keep {
		s.remove(len(s.entries) - 1).close()
	}
	s.shrinkSmall(protocol.OpenPDFBytes)
	s.shrink(protocol.OpenPDFBytes + keep)
	return wanted
}

func (s *documentCache) shrink(to int64) {
	for s.held() > to {
		s.remove(0).close()
	}
}

func (s *documentCache) shrinkSmall(to int64) {
	for s.heldBy(false) > to {
		s.remove(slices.IndexFunc(s.entries, func(e *cachedPDF) bool { return !e.large })).close()
	}
}

func (s *documentCache) clear() { s.shrink(0) }

// drop closes a document.
func (s *documentCache) drop(id uint64) {
	for i, e := range slices.Backward(s.entries) {
		if e.id == id {
			s.remove(i).close()
		}
	}
}
