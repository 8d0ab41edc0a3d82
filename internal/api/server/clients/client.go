package clients

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// maxHeaderLines matters because a short header takes ten times its size once it is parsed.
const maxHeaderLines = 200

var errTooManyHeaders = errors.New("too many headers")

// client is a connection, and what the listener knows of its current request.
type client struct {
	net.Conn
	// raw is what lies under any TLS.
	raw net.Conn
	// behind says since when the server has been waiting for the client. It is nil while it is the server's turn.
	behind atomic.Pointer[time.Time]
	// waited is the time that the current upload or reply has taken so far.
	waited atomic.Int64
	// began is when the connection was made, or its last request began or ended. The listener's lock covers it.
	began time.Time

	inHead atomic.Bool
	lines  int
}

// Read refuses to go on with a head of too many lines. It is checked before each
// read, because the read that ends a head may hold lines of the body.
func (c *client) Read(p []byte) (int, error) {
	if !c.inHead.Load() {
		return c.Conn.Read(p)
	}
	if c.lines > maxHeaderLines {
		return 0, errTooManyHeaders
	}
	n, err := c.Conn.Read(p)
	if wrong, ok := errors.AsType[tls.RecordHeaderError](err); ok && wrong.Conn != nil {
		_, _ = io.WriteString(c.raw, "HTTP/1.0 400 Bad Request\r\n\r\nThis server speaks HTTPS.\n") // it is about to be closed
	}
	c.lines += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}

// CloseWrite is how net/http lets a client see a refusal before the connection is reset.
func (c *client) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
