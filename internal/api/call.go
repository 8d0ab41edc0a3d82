package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"quire/internal/api/server/admission"
	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// call is a request that has been admitted: its ticket, its folder in the spool, and what it sent.
type call struct {
	server  *Server
	request *http.Request
	ticket  *admission.Ticket
	dir     *spool.Dir
	memory  *budget.Holding
	form    *form
	files   []upload

	// waitUntil is when a patient call gives up on getting a place.
	waitUntil time.Time
	// timeout bounds run. 0 is no limit.
	timeout time.Duration

	mu   sync.Mutex
	open []io.Closer
}

// temper is what a route's callers do when the queue is full.
type temper int

const (
	// retrying callers get a 429 at once, before their upload is read.
	retrying temper = iota
	// patient callers would take a 429 for the document's text, so they wait, with their upload on disk.
	patient
)

// admit takes on a request without reading its body. The call must be closed.
func (s *Server) admit(r *http.Request, caller temper) (*call, error) {
	if s.opts.Disabled {
		return nil, document.Errorf(document.CodeNotConfigured, "OCR is switched off: set ocr.enabled")
	}
	c := &call{server: s, request: r, memory: outcomeOf(r).memory, form: queryForm(r), timeout: s.opts.Limits.RequestTimeout}
	enter := s.queue.Admit
	if caller == patient {
		enter, c.waitUntil = s.queue.Join, time.Now().Add(s.opts.Limits.Wait)
	}

	var err error
	if c.ticket, err = enter(); errors.Is(err, admission.ErrFull) {
		return nil, s.overloaded("")
	} else if err != nil {
		return nil, err
	}
	if c.dir, err = s.opts.Spool.NewDir(); err != nil {
		c.ticket.Done()
		return nil, err
	}
	return c, nil
}

func (s *Server) overloaded(more string) error {
	return document.Errorf(document.CodeOverloaded, "the server has its limit of %d requests under way (ocr.max_queued_requests)%s; try again later",
		s.opts.Limits.Requests, more).After(s.queue.RetryAfter())
}

// run waits for the call's place, does its work under an account and a deadline of
// its own, and gives the place up. So a reply is written holding nothing but disk.
func (c *call) run(ctx context.Context, work func(context.Context) error) error {
	defer c.ticket.Done()
	if err := c.awaitPlace(ctx); err != nil {
		return err
	}
	ctx = budget.WithAccount(ctx, budget.Interactive)
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, document.Errorf(document.CodeTimeout,
			"the request took more than the %g s of ocr.request_timeout_s: raise that, or send the document to /v1/jobs", c.timeout.Seconds()))
		defer cancel()
	}
	return explain(ctx, recovering(func() error { return work(ctx) }))
}

func (c *call) awaitPlace(ctx context.Context) error {
	if c.waitUntil.IsZero() {
		return c.ticket.Start(ctx)
	}
	// Each holds a connection, and some of those must be left for other calls and for health checks.
	s := c.server
	defer s.patient.Add(-1)
	if limit := s.opts.Limits.Waiting; s.patient.Add(1) > int64(limit) && limit > 0 {
		if c.ticket.TryStart() {
			return nil
		}
		return s.overloaded(fmt.Sprintf(", and %d more wait, which is half of server.max_connections", limit))
	}
	waiting, cancel := context.WithDeadline(ctx, c.waitUntil)
	defer cancel()
	err := c.ticket.Start(waiting)
	if errors.Is(err, context.DeadlineExceeded) {
		return c.server.overloaded(", and none ended within mistral.wait_s")
	}
	return err
}

// closeLater keeps a file open until the reply has been written from it.
func (c *call) closeLater(file io.Closer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = append(c.open, file)
}

// close gives up the call's place, if run has not, and removes its files. It is safe to call twice.
func (c *call) close() {
	c.ticket.Done()
	c.dir.Remove()
	for _, file := range c.open {
		_ = file.Close() // it has been removed
	}
}
