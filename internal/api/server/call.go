package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"quire/internal/api/server/admission"
	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/team"
)

// Call is a request that has been admitted: its ticket, its folder in the spool, and what it sent.
type Call struct {
	Request *http.Request
	Ticket  *admission.Ticket
	Dir     *spool.Dir
	Memory  *budget.Holding
	Form    *Form
	Files   []Upload
	// Timeout bounds Run. 0 is no limit.
	Timeout time.Duration

	server *Server
	// waitUntil is when a call that may Wait gives up on getting a slot.
	waitUntil time.Time
	open      []io.Closer
}

// WhenFull is what becomes of a route's callers when the queue is full.
type WhenFull int

const (
	// Refuse answers with a 429 at once, before the upload is read.
	Refuse WhenFull = iota
	// Wait is for callers that would take a 429 for the document's text. They wait with their upload on disk.
	Wait
)

// Admit takes on a request without reading its body. The call must be closed.
func (s *Server) Admit(r *http.Request, whenFull WhenFull) (*Call, error) {
	if s.Disabled {
		return nil, document.Errorf(document.CodeNotConfigured, "OCR is switched off: set ocr.enabled")
	}
	c := &Call{server: s, Request: r, Memory: Memory(r), Form: QueryForm(r), Timeout: s.Limits.RequestTimeout}
	enter := s.Queue.Admit
	if whenFull == Wait {
		enter, c.waitUntil = s.Queue.Join, time.Now().Add(s.Limits.Wait)
	}

	var err error
	if c.Ticket, err = enter(team.Of(r.Context())); errors.Is(err, admission.ErrFull) || errors.Is(err, admission.ErrTeamFull) {
		return nil, c.overloaded(err, "")
	} else if err != nil {
		return nil, err
	}
	if c.Dir, err = s.Spool.NewDir(); err != nil {
		c.Ticket.Done()
		return nil, err
	}
	return c, nil
}

func (c *Call) overloaded(why error, more string) error {
	s := c.server
	if caller := team.Of(c.Request.Context()); errors.Is(why, admission.ErrTeamFull) {
		return document.Errorf(document.CodeOverloaded, "the team %s has its limit of %d requests under way (max_requests)%s; try again later",
			caller.Name, caller.Requests, more).After(s.Queue.RetryAfter())
	}
	return document.Errorf(document.CodeOverloaded,
		"the server has its limit of %d requests under way (ocr.max_queued_requests)%s; try again later",
		s.Limits.Requests, more).After(s.Queue.RetryAfter())
}

// Run waits for the call's slot, does its work under an account and a deadline of
// its own, and gives the slot up. So a reply is written holding nothing but disk.
func (c *Call) Run(ctx context.Context, work func(context.Context) error) (err error) {
	defer c.Ticket.Done()
	if err := c.awaitSlot(ctx); err != nil {
		return err
	}
	ctx = budget.WithAccount(ctx, budget.Interactive)
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, document.Errorf(document.CodeTimeout,
			"the request took more than the %g s of ocr.request_timeout_s: raise that, or send the document to /v1/jobs", c.Timeout.Seconds()))
		defer cancel()
	}
	defer document.Contain(&err)
	return explain(ctx, work(ctx))
}

func (c *Call) awaitSlot(ctx context.Context) error {
	if c.waitUntil.IsZero() {
		return c.Ticket.Start(ctx)
	}
	// Each holds a connection, and some of those must be left for other calls and for health checks.
	s, until, why := c.server, c.waitUntil, ", and none ended within mistral.wait_s"
	defer s.waiting.Add(-1)
	if limit := s.Limits.Waiting; s.waiting.Add(1) > int64(limit) && limit > 0 {
		until, why = time.Now(), fmt.Sprintf(", and %d more wait, which is half of server.max_connections", limit)
	}
	waiting, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	err := c.Ticket.Start(waiting)
	if errors.Is(err, context.DeadlineExceeded) {
		return c.overloaded(err, why)
	}
	return err
}

// CloseLater keeps a file open until the reply has been written from it. It is not for concurrent use.
func (c *Call) CloseLater(file io.Closer) { c.open = append(c.open, file) }

// Close gives up the call's slot, if Run has not, and removes its files. It is safe to call twice.
func (c *Call) Close() {
	if c.Ticket != nil { // else a kept read has both
		c.Ticket.Done()
		c.Dir.Remove()
	}
	for _, file := range c.open {
		_ = file.Close() // it has been removed
	}
	c.open = nil
}
