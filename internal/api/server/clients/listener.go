// Package clients keeps slow, stalled and numerous HTTP clients from holding on
// to the server: it bounds the connections, and times the client's side of each.
package clients

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 16 << 10
	// idleTimeout outlasts the usual 60 s of proxies, so that they hang up first
	// and never send a request down a connection that is closing.
	idleTimeout = 75 * time.Second
	// evictAfter is how far a client must be behind to lose its connection to a newcomer.
	evictAfter = time.Second
	evictPoll  = 20 * time.Millisecond
)

// Limits is what the server allows its clients.
type Limits struct {
	// Connections bounds those open, and with them the memory that clients can
	// take. Further clients wait to be accepted.
	Connections int
	// Timeout is how long a client may keep the server waiting.
	Timeout time.Duration
	// TLS, if set, is spoken on every connection.
	TLS *tls.Config
}

// Serve is server.Serve(listener) under the limits. It sets the server's
// timeouts and connection hooks, and wraps its handler.
func Serve(server *http.Server, listener net.Listener, limits Limits) error {
	l := &limitedListener{Listener: listener, limits: limits, open: map[*client]struct{}{}, closed: make(chan struct{})}
	server.MaxHeaderBytes = maxHeaderBytes
	server.ReadHeaderTimeout = limits.Timeout
	server.IdleTimeout = idleTimeout
	server.ConnContext = l.track
	server.ConnState = l.observe
	server.Handler = l.pace(server.Handler)
	return server.Serve(l)
}

type clientKey struct{}

// limitedListener is a listener that knows its connections.
type limitedListener struct {
	net.Listener
	limits    Limits
	closed    chan struct{}
	closeOnce sync.Once

	mu   sync.Mutex
	open map[*client]struct{}
}

// Accept holds a new connection until there is room for it, or room can be made.
func (l *limitedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for l.full() && !l.evict() {
		select {
		case <-l.closed:
			_ = conn.Close()
			return nil, net.ErrClosed
		case <-time.After(evictPoll):
		}
	}
	boundBuffers(conn)
	c := &client{Conn: conn, raw: conn}
	if l.limits.TLS != nil { // its handshake is the start of the first request, and has that one's time
		c.Conn = tls.Server(conn, l.limits.TLS)
	}
	return c, nil
}

func (l *limitedListener) Close() error {
	l.closeOnce.Do(func() { close(l.closed) })
	return l.Listener.Close()
}

func (l *limitedListener) full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.open) >= l.limits.Connections
}

// evict hangs up on one client, if any is slow enough.
func (l *limitedListener) evict() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := cmp.Or(l.furthestBehind(), l.newestSlow())
	if c == nil {
		return false
	}
	delete(l.open, c)
	_ = c.raw.Close() // closing TLS would wait for the client
	return true
}

func (l *limitedListener) furthestBehind() (slowest *client) {
	earliest := time.Now().Add(-evictAfter)
	for c := range l.open {
		if since := c.behind.Load(); since != nil && since.Before(earliest) {
			slowest, earliest = c, *since
		}
	}
	return slowest
}

// newestSlow is for clients that keep up, but take so long that hardly a connection comes
// free. It is the one with the least to lose, so that the others get to their end.
func (l *limitedListener) newestSlow() (newest *client) {
	recent := 0
	for c := range l.open {
		switch waited := c.waited.Load(); {
		case time.Since(c.began) < evictAfter:
			recent++
		case c.behind.Load() == nil || waited < int64(evictAfter):
		case newest == nil || waited < newest.waited.Load():
			newest = c
		}
	}
	if recent > len(l.open)/8 {
		return nil
	}
	return newest
}

func (l *limitedListener) track(ctx context.Context, conn net.Conn) context.Context {
	c, _ := conn.(*client)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[c] = struct{}{}
	return context.WithValue(ctx, clientKey{}, c)
}

func (l *limitedListener) observe(conn net.Conn, state http.ConnState) {
	c, _ := conn.(*client)
	l.mu.Lock()
	defer l.mu.Unlock()
	c.began = time.Now()
	switch state {
	case http.StateNew, http.StateIdle:
		c.behind.Store(new(c.began))
		c.waited.Store(0)
		c.lines = 0
		c.inHead.Store(true)
	case http.StateActive:
		c.behind.Store(nil)
		c.inHead.Store(false)
	case http.StateClosed, http.StateHijacked:
		delete(l.open, c)
	}
}
