package api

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
)

// outcome is a request's writer, the memory that the request holds, and what will be logged of it.
//
// A write never waits for the client. It goes to a buffer, which is sent once the route
// has returned, or at a point where the route holds nothing that the ledgers do not know of.
type outcome struct {
	client http.ResponseWriter
	unsent *spool.Buffer
	status int
	begun  bool // the status has been sent
	// memory pays for what the request keeps until it ends.
	memory *budget.Holding
	// busy, if set, counts the request for as long as it is not waiting for its client.
	busy *atomic.Int64

	failure error
	level   slog.Level
}

type outcomeKey struct{}

func outcomeOf(r *http.Request) *outcome { return r.Context().Value(outcomeKey{}).(*outcome) }

func (s *Server) newOutcome(client http.ResponseWriter) *outcome {
	return &outcome{client: client, unsent: s.opts.Spool.NewBuffer(s.opts.Heap.HoldUnsent()), memory: s.opts.Heap.Hold()}
}

func (o *outcome) Header() http.Header         { return o.client.Header() }
func (o *outcome) WriteHeader(status int)      { o.status = status }
func (o *outcome) Write(p []byte) (int, error) { return o.unsent.Write(p) }

// send waits for the client to take what has been written.
func (o *outcome) send() error {
	if !o.begun {
		o.begun = true
		o.client.WriteHeader(cmp.Or(o.status, http.StatusOK))
	}
	defer o.awaitClient()()
	_, err := o.unsent.WriteTo(o.client)
	return err
}

func (o *outcome) awaitClient() (done func()) {
	o.countBusy(-1)
	return func() { o.countBusy(1) }
}

func (o *outcome) countBusy(n int64) {
	if o.busy != nil {
		o.busy.Add(n)
	}
}

// flush is send, through net/http's own buffer too.
func (o *outcome) flush() error {
	if err := o.send(); err != nil {
		return err
	}
	return http.NewResponseController(o.client).Flush()
}

func (o *outcome) finish() error {
	// With its length known, an early refusal is whole before the upload has ended.
	if size := o.unsent.Len(); !o.begun && size > 0 {
		o.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	}
	return o.send()
}

func (o *outcome) close() {
	o.countBusy(-1)
	o.unsent.Reset()
	o.memory.Release()
}

// sendAbove is how much is worth sending before a reply's end.
const sendAbove = 8 << 10

func (o *outcome) sendSome() error {
	if o.unsent.Len() < sendAbove {
		return nil
	}
	return o.send()
}

// direct is the reply's writer for what comes from disk a piece at a time. It waits for the client.
func direct(r *http.Request) io.Writer { return directWriter{outcomeOf(r)} }

type directWriter struct{ *outcome }

func (d directWriter) Write(p []byte) (int, error) {
	if err := d.send(); err != nil {
		return 0, err
	}
	defer d.awaitClient()()
	return d.client.Write(p)
}

// replyPages loads pages for a reply. What is written of one is sent after it has been
// let go, so a slow client never holds a page.
func (s *Server) replyPages(r *http.Request, pages spool.StoredPages) document.Pages {
	return s.loadBetween(r, pages, outcomeOf(r).sendSome)
}

func (s *Server) loadBetween(r *http.Request, pages spool.StoredPages, send func() error) document.Pages {
	return spool.Load(r.Context(), s.opts.Heap, func(yield func(spool.Stored, error) bool) {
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

// held is a reader whose bytes are kept, and so are charged to the request as they come.
type held struct {
	io.Reader
	memory *budget.Holding
}

// heldFactor allows for the buffer that the bytes are read into, and for what is parsed from them.
const heldFactor = 3

func (h held) Read(p []byte) (int, error) {
	n, err := h.Reader.Read(p)
	return n, cmp.Or(h.memory.Add(heldFactor*int64(n)), err)
}
