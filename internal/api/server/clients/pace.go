package clients

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"
)

// ErrStalled is what reading a body gives once its sender has fallen too far behind.
var ErrStalled = errors.New("the client stalled")

const (
	// minRate, in bytes a second, is the slowest that a client may go for long.
	// A plain timeout would start again with every byte of a trickle.
	minRate = 4 << 10
	// writeChunk keeps a large write from being judged by one deadline.
	writeChunk = 32 << 10
	// maxDiscard bounds the work spent on the rest of a refused upload.
	maxDiscard = 1 << 30
)

// pace times the client's side of each request.
func (l *limitedListener) pace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c, _ := r.Context().Value(clientKey{}).(*client)
		x := &exchange{
			ResponseWriter: w, control: http.NewResponseController(w), listener: l,
			client: c, body: r.Body, unread: r.ContentLength != 0,
			unsent: r.Header.Get("Expect") != "",
		}
		// Without this, net/http reads on at the first write, with no deadline.
		_ = x.control.EnableFullDuplex()
		paced := *r
		paced.Body = x
		next.ServeHTTP(x, &paced)
		x.finish()
	})
}

// exchange is both the body and the writer of one request. They share a lag:
// time spent waiting for the client adds to it, and bytes reduce it.
type exchange struct {
	http.ResponseWriter
	control  *http.ResponseController
	listener *limitedListener
	client   *client
	lag      time.Duration

	body     io.Reader
	unread   bool // some of the body is still to come
	unsent   bool // the client waits for "100 Continue" before it sends any
	stalled  bool
	answered bool
}

// await runs one transfer under what is left of the client's time.
func (x *exchange) await(setDeadline func(time.Time) error, transfer func() (int, error)) (int, error) {
	start := time.Now()
	since := start.Add(-x.lag)
	if err := setDeadline(since.Add(x.listener.limits.Timeout)); err != nil {
		return 0, err
	}
	x.client.behind.Store(&since)
	n, err := transfer()
	x.client.behind.Store(nil)
	x.client.waited.Add(int64(time.Since(start)))
	x.lag = max(0, time.Since(since)-time.Duration(n)*time.Second/minRate)
	return n, err
}

func (x *exchange) Read(p []byte) (int, error) {
	// After the body, net/http reads the connection to notice a hang-up, and would take a deadline for one.
	if !x.unread {
		return 0, io.EOF
	}
	if x.stalled {
		return 0, ErrStalled
	}
	x.unsent = false
	n, err := x.await(x.control.SetReadDeadline, func() (int, error) { return x.body.Read(p) })
	switch {
	case errors.Is(err, io.EOF):
		x.unread, x.lag = false, 0
		x.client.waited.Store(0)
	case errors.Is(err, os.ErrDeadlineExceeded):
		x.stalled, x.lag = true, 0
		err = ErrStalled
	}
	return n, err
}

// Close leaves the body to finish.
func (x *exchange) Close() error { return nil }

func (x *exchange) WriteHeader(status int) {
	x.answered = true
	// On a full server, connections that are used again and again would keep newcomers waiting.
	if x.unread || x.listener.full() {
		x.Header().Set("Connection", "close")
	}
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (int, error) {
	if !x.answered {
		x.WriteHeader(http.StatusOK)
	}
	written := 0
	for chunk := range slices.Chunk(p, writeChunk) {
		n, err := x.await(x.control.SetWriteDeadline, func() (int, error) { return x.ResponseWriter.Write(chunk) })
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// FlushError is what http.ResponseController calls to flush.
func (x *exchange) FlushError() error {
	if !x.answered {
		x.WriteHeader(http.StatusOK)
	}
	_, err := x.await(x.control.SetWriteDeadline, func() (int, error) { return 0, x.control.Flush() })
	return err
}

// finish lets a client that is still sending see an early answer. Many read
// nothing until they have sent everything, and closing the connection on unread
// bytes resets it, so the rest is taken and thrown away.
func (x *exchange) finish() {
	now := time.Now()
	deadline := now.Add(x.listener.limits.Timeout)
	if x.unread {
		if x.FlushError() == nil && !x.unsent && !x.stalled {
			x.client.behind.Store(&now)
			_ = x.control.SetReadDeadline(deadline)
			_, _ = io.CopyN(io.Discard, x.body, maxDiscard)
		}
		_ = x.control.SetReadDeadline(now)
	}
	// What is left in net/http's buffer is sent after the handler returns.
	x.client.behind.Store(&now)
	_ = x.control.SetWriteDeadline(deadline)
}
