package client

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// InProcess makes a client of a handler in this process. No port is opened, so
// nobody else can call it. stop returns once the handler's calls have ended.
func InProcess(handler http.Handler) (c *Client, stop func()) {
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it ends only when it is shut down
	transport := &http.Transport{DialContext: listener.dial, DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}
	c = &Client{base: "http://localhost", http: &http.Client{Transport: transport}}
	return c, func() { _ = server.Shutdown(context.Background()) }
}

// pipeListener accepts connections that exist only in memory.
type pipeListener struct {
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	select {
	case l.conns <- theirs:
		return ours, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "in-process", Net: "pipe"} }
