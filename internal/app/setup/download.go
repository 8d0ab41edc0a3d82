package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	downloadTries = 3
	retryPause    = 500 * time.Millisecond
	stallLimit    = time.Minute
	// longestWait is the window in which the hub counts requests.
	longestWait = 5 * time.Minute
)

var (
	errStalled = errors.New("the server stopped sending")
	// windowLeft finds the seconds in the hub's RateLimit header, as in "resolvers";r=0;t=42.
	windowLeft = regexp.MustCompile(`;\s*t=(\d+)`)
)

// statusError is a reply other than 200.
type statusError struct {
	host string
	code int
	// wait is how long the server asks to be left alone.
	wait time.Duration
}

func newStatusError(resp *http.Response) statusError {
	seconds := resp.Header.Get("Retry-After")
	if left := windowLeft.FindStringSubmatch(resp.Header.Get("RateLimit")); left != nil && resp.StatusCode == http.StatusTooManyRequests {
		seconds = left[1]
	}
	wait, _ := strconv.ParseUint(seconds, 10, 31) // 0 if it names none
	return statusError{host: resp.Request.URL.Host, code: resp.StatusCode, wait: time.Duration(wait) * time.Second}
}

func (e statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
	if e.wait > 0 {
		text += ", and asks for a wait of " + e.wait.String()
	}
	return text
}

// download saves a URL as path, and tries again after a transient failure.
func (in Installer) download(ctx context.Context, name, source, path, sha256 string) error {
	for try := 1; ; try++ {
		err := in.downloadOnce(ctx, name, source, path, sha256)
		if try == downloadTries || !transient(err) {
			return err
		}
		status, _ := errors.AsType[statusError](err)
		if status.wait > 0 {
			in.Waiting(err)
		}
		select {
		case <-time.After(status.wait + time.Duration(try)*retryPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func transient(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return (status.code >= http.StatusInternalServerError || status.code == http.StatusTooManyRequests) && status.wait <= longestWait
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
	if in.Token != "" && strings.HasPrefix(source, in.Endpoint+"/") {
		req.Header.Set("Authorization", "Bearer "+in.Token) // net/http drops it on a redirect to another domain
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return newStatusError(resp)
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
