package server

import (
	"bufio"
	"errors"
	"io"
	"math"
	"net/http"

	"quire/internal/api/server/clients"
	"quire/internal/document"
)

// boundedBody is a request's body under a limit. All its errors can be shown to the caller.
type boundedBody struct {
	body     io.Reader
	left     int64
	tooLarge error
	// allowance bounds what a parser may take in to find the next part.
	allowance int64
}

// openBody bounds a body at limit + slack bytes, unless limit is 0, and refuses at
// once one that declares more.
func openBody(r *http.Request, limit, slack int64, tooLarge error) (*boundedBody, error) {
	b := &boundedBody{body: r.Body, left: math.MaxInt64, tooLarge: tooLarge, allowance: math.MaxInt64}
	if limit > 0 {
		b.left = limit + slack
	}
	if r.ContentLength > b.left {
		return nil, tooLarge
	}
	// A form is parsed 4 KiB at a time, and each read of the connection is a system call.
	if r.ContentLength > longBody {
		b.body = bufio.NewReaderSize(r.Body, longBodyBuffer)
	}
	return b, nil
}

const longBody, longBodyBuffer = 4 << 20, 32 << 10

func (b *boundedBody) exceeded() bool { return b.left < 0 }

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.allowance <= 0 {
		return 0, document.Errorf(document.CodeInvalidRequest,
			"the multipart form is malformed: no part starts where one should, or its headers are too long")
	}
	n, err := b.body.Read(p)
	b.left -= int64(n)
	b.allowance -= int64(n)
	switch {
	case b.exceeded():
		return 0, b.tooLarge
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, clients.ErrStalled):
		return n, document.Errorf(codeClientStalled, "the upload stalled for longer than server.read_stall_s").Because(errUploadBroke)
	default:
		return n, document.Errorf(document.CodeInvalidRequest, "the upload was cut short").Because(errUploadBroke)
	}
}

// errUploadBroke marks a failure that also ends the request's context, and says more than that does.
var errUploadBroke = errors.New("the connection failed")
