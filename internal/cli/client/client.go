// Package client calls Quire's HTTP API, on a server or in this process.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"quire/internal/document"
)

const (
	// maxBusyWait is how long a call keeps coming back to a full queue.
	maxBusyWait = time.Hour
	// maxOutageWait is how long it waits for a server that is restarting.
	maxOutageWait = 2 * time.Minute
)

var routeSuffix = regexp.MustCompile(`(/v1(/ocr)?)?/*$`)

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	base, token string
	http        *http.Client
}

// New makes a client of the server at base, which may leave out "http://". Its path is a prefix
// for every route, less a "/v1" or "/v1/ocr" at its end.
func New(base, token string) (*Client, error) {
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("the server's address is not an http or https URL")
	}
	if strings.ContainsAny(base, "?#") {
		return nil, errors.New("the server's address cannot have a query or a fragment")
	}
	prefix := routeSuffix.ReplaceAllString(u.EscapedPath(), "")
	u.Path, u.RawPath = "", ""
	base = u.String() + prefix
	// Following a redirect would turn a POST into a GET, or fetch a login page.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, token: token, http: &http.Client{CheckRedirect: noRedirect}}, nil
}

// Address is the server's, without credentials.
func (c *Client) Address() string {
	u, _ := url.Parse(c.base) // New has checked it
	return u.Host + u.Path
}

// Engine is a row of the server's catalogue.
type Engine struct {
	ID      string `json:"id"`
	Enabled bool   `json:"enabled"`
	Reason  string `json:"reason"`
}

// Engines lists the catalogue. It does not wait for a server that is down, so it suits a first call.
func (c *Client) Engines(ctx context.Context) ([]Engine, error) {
	resp, err := c.once(ctx, call{method: http.MethodGet, path: "/v1/ocr/engines"})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var catalogue struct{ Data []Engine }
	err = decode(resp, &catalogue)
	return catalogue.Data, err
}

// call is a request that can be sent more than once.
type call struct {
	method, path   string
	idempotencyKey string
	upload         *Upload
}

// send makes a call, and again while the server is busy or briefly away.
func (c *Client) send(ctx context.Context, call call) (*http.Response, error) {
	start := time.Now()
	var outage time.Duration
	for {
		resp, err := c.once(ctx, call)
		if err == nil {
			return resp, nil
		}
		wait := time.Second
		failure, refused := errors.AsType[*document.Error](err)
		if refused {
			wait = max(wait, failure.RetryAfter)
		}
		switch _, unreachable := errors.AsType[*url.Error](err); {
		case refused && (failure.Code == document.CodeOverloaded || failure.Code == document.CodeModelBusy):
		case refused && failure.Code == document.CodeUnavailable, unreachable:
			outage += wait
		default:
			return nil, err
		}
		if outage > maxOutageWait || time.Since(start) > maxBusyWait {
			return nil, err
		}
		if err := sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// once makes a call. A refusal is a *document.Error.
func (c *Client) once(ctx context.Context, call call) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, call.method, c.base+call.path, nil)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	if call.idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", call.idempotencyKey)
	}
	if call.upload != nil {
		if err := call.upload.attach(req); err != nil {
			return nil, err
		}
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, refusal(resp)
	}
	if ignored := resp.Header.Get("X-OCR-Ignored-Fields"); ignored != "" {
		defer resp.Body.Close()
		return nil, document.Errorf(document.CodeNotConfigured, "the server would ignore these fields: %s", ignored)
	}
	return resp, nil
}

// refusal reads an error reply, which may be a proxy's and not Quire's.
func refusal(resp *http.Response) *document.Error {
	var body struct {
		Code   document.Code
		Detail json.RawMessage
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&body) // the status is enough
	failure := &document.Error{Code: body.Code, Message: cmp.Or(detailText(body.Detail), "the server answered "+resp.Status)}
	if failure.Code == "" {
		failure.Code = map[int]document.Code{
			http.StatusNotFound:           document.CodeNotFound,
			http.StatusTooManyRequests:    document.CodeOverloaded,
			http.StatusBadGateway:         document.CodeUnavailable,
			http.StatusServiceUnavailable: document.CodeUnavailable,
		}[resp.StatusCode]
	}
	if to, err := resp.Location(); err == nil {
		failure.Code = document.CodeNotConfigured
		failure.Message = fmt.Sprintf("the address redirects to %s://%s: give the server's own address", to.Scheme, to.Host)
	}
	if resp.StatusCode == http.StatusUnauthorized {
		failure.Message = "the server wants a valid token: set QUIRE_TOKEN"
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}

// detailText is an error's detail, which is a sentence or a list of wrong fields.
func detailText(detail json.RawMessage) (text string) {
	if json.Unmarshal(detail, &text) == nil {
		return text
	}
	var fields []struct {
		Loc []string
		Msg string
	}
	_ = json.Unmarshal(detail, &fields) // anything else says nothing
	sentences := make([]string, len(fields))
	for i, field := range fields {
		sentences[i] = strings.TrimPrefix(strings.Join(field.Loc, "."), "body.") + ": " + field.Msg
	}
	return strings.Join(sentences, "; ")
}

func decode(resp *http.Response, value any) error {
	if err := json.NewDecoder(resp.Body).Decode(value); err != nil {
		return fmt.Errorf("the reply is not Quire's: %w", err)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
