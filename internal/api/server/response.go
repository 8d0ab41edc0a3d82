package server

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"sync/atomic"

	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/team"
)

// response is a request's writer, the memory that the request holds, and what will be logged of it.
//
// A write never waits for the client. It goes to a buffer, which is sent once the route
// has returned, or at a point where the route holds nothing that the ledgers do not know of.
type response struct {
	client http.ResponseWriter
	unsent *spool.Buffer
	status int
	begun  bool // the status has been sent
	// memory is what the request keeps until it ends.
	memory *budget.Holding
	// busy, if set, counts the request for as long as it is not waiting for its client.
	busy *atomic.Int64

	// team is nil until the caller is known.
	team    *team.Team
	failure error
	level   slog.Level
}

type responseKey struct{}

func responseOf(r *http.Request) *response { return r.Context().Value(responseKey{}).(*response) }

// Memory is the request's holding, which is released when the request ends.
func Memory(r *http.Request) *budget.Holding { return responseOf(r).memory }

func (s *Server) newResponse(client http.ResponseWriter) *response {
	return &response{client: client, unsent: s.Spool.NewBuffer(s.Heap.HoldUnsent()), memory: s.Heap.Hold()}
}

func (w *response) Header() http.Header         { return w.client.Header() }
func (w *response) WriteHeader(status int)      { w.status = status }
func (w *response) Write(p []byte) (int, error) { return w.unsent.Write(p) }

// send waits for the client to take what has been written.
func (w *response) send() error {
	if !w.begun {
		w.begun = true
		w.client.WriteHeader(cmp.Or(w.status, http.StatusOK))
	}
	defer w.awaitClient()()
	_, err := w.unsent.WriteTo(w.client)
	return err
}

func (w *response) awaitClient() (done func()) {
	w.countBusy(-1)
	return func() { w.countBusy(1) }
}

func (w *response) countBusy(n int64) {
	if w.busy != nil {
		w.busy.Add(n)
	}
}

// flush is send, through net/http's own buffer too.
func (w *response) flush() error {
	if err := w.send(); err != nil {
		return err
	}
	return http.NewResponseController(w.client).Flush()
}

func (w *response) finish() error {
	// With its length known, an early refusal is whole before the upload has ended.
	if size := w.unsent.Len(); !w.begun && size > 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	}
	return w.send()
}

func (w *response) close() {
	w.countBusy(-1)
	w.unsent.Reset()
	w.memory.Release()
}

// sendAbove is how much is worth sending before a reply's end.
const sendAbove = 8 << 10

func (w *response) sendSome() error {
	if w.unsent.Len() < sendAbove {
		return nil
	}
	return w.send()
}

// Direct is the reply's writer for what comes from disk a piece at a time. It waits for the client.
func Direct(r *http.Request) io.Writer { return directWriter{responseOf(r)} }

type directWriter struct{ *response }

func (d directWriter) Write(p []byte) (int, error) {
	if err := d.send(); err != nil {
		return 0, err
	}
	defer d.awaitClient()()
	return d.client.Write(p)
}

// ReplyPages loads pages for a reply. What is written of one is sent after it has been
// let go, so a slow client never holds a page.
func (s *Server) ReplyPages(r *http.Request, pages spool.StoredPages) document.Pages {
	return s.loadBetween(r, pages, responseOf(r).sendSome)
}

// StreamPages is ReplyPages for pages that are still being read. Each is sent at once.
func (s *Server) StreamPages(r *http.Request, pages spool.StoredPages) document.Pages {
	return s.loadBetween(r, pages, responseOf(r).flush)
}

func (s *Server) loadBetween(r *http.Request, pages spool.StoredPages, send func() error) document.Pages {
	return spool.Load(r.Context(), s.Heap, func(yield func(spool.Stored, error) bool) {
		for page, err := range pages {
			if !yield(page, err) {
				return
			}
			if err := send(); err != nil {
				yield(spool.Stored{}, err)
				return
			}
		}
	})
}

// Reserving is a reader whose bytes are kept, and so are added to Memory as they come.
type Reserving struct {
	io.Reader
	Memory *budget.Holding
}

// parsedFactor allows for the buffer that the bytes are read into, and for what is parsed from them.
const parsedFactor = 3

func (r Reserving) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return n, cmp.Or(r.Memory.Add(parsedFactor*int64(n)), err)
}
