package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	downloadTries = 3
	retryPause    = 500 * time.Millisecond
	stallLimit    = time.Minute
)

var errStalled = errors.New("the server stopped sending")

// statusError is a reply other than 200.
type statusError struct {
	host string
	code int
}

func (e statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
}

// download saves a URL as path, and tries again after a transient failure.
func (in Installer) download(ctx context.Context, name, source, path, sha256 string) error {
	for try := 1; ; try++ {
		err := in.downloadOnce(ctx, name, source, path, sha256)
		if try == downloadTries || !transient(err) {
			return err
		}
		select {
		case <-time.After(time.Duration(try) * retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func transient(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status.code >= http.StatusInternalServerError || status.code == http.StatusTooManyRequests
	}
	// A connection that cannot be made means no network, and the user should hear that at once.
	broken, ok := errors.AsType[*net.OpError](err)
	return ok && broken.Op == "read" || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, errStalled)
}

func (in Installer) downloadOnce(ctx context.Context, name, source, path, sha256 string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer stall.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return withoutURL(err)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return statusError{host: req.URL.Host, code: resp.StatusCode}
	}
	done, total := int64(0), resp.ContentLength
	return writeChecked(path, io.TeeReader(resp.Body, counter(func(n int) {
		stall.Reset(stallLimit)
		done += int64(n)
		in.Progress(name, done, total)
	})), sha256)
}

// withoutURL drops the URL from an error, since a mirror's may hold a token.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// counter is a Writer that only tells how much it was given.
type counter func(n int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}
