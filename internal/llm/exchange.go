package llm

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"quire/internal/document"
	"quire/internal/resource/tracing"
)

// feature is a set of the parts of the API that not every server has.
type feature uint32

const (
	streaming feature = 1 << iota
	logprobs
	responseFormat
	// OpenAI's reasoning models take neither a temperature nor top_p, and want max_completion_tokens.
	sampling
	maxTokensField
	// likelyRoute is the first of the two places that a base URL with a path may stand for.
	likelyRoute
)

const (
	maxRetries   = 2
	firstBackoff = 200 * time.Millisecond
	// longestBackoff is the most that a call waits while it holds a slot. A server
	// that asks for more has its Retry-After passed on to the caller.
	longestBackoff = 2 * time.Second
)

// exchange gets one segment, which goes on from soFar. It sends the request again
// only if no text has arrived and the failure was quick.
func (c *Client) exchange(ctx context.Context, req Request, soFar string) (*segment, error) {
	use := streaming | sampling | maxTokensField
	if len(c.routes) > 1 {
		use |= likelyRoute
	}
	if req.Logprobs {
		use |= logprobs
	}
	if req.Schema != nil {
		use |= responseFormat
	}
	use &^= feature(c.refused.Load())

	var dropped feature
	for retries := 0; ; {
		response, reused, err := c.send(ctx, req, soFar, use&^dropped)
		if err == nil {
			defer response.Body.Close()
			c.refused.Or(uint32(dropped &^ responseFormat)) // it may have been only this caller's schema
			return c.receive(ctx, response, req.MaxTokens, soFar)
		}

		refusal, answered := errors.AsType[*statusError](err)
		switch {
		case ctx.Err() != nil:
			return nil, c.stalled(ctx)
		case !answered && reused && retries < maxRetries:
			// A keep-alive socket that the server has closed says nothing about the server.
			c.http.CloseIdleConnections()
			retries++
		case !answered:
			return nil, document.Errorf(document.CodeEngineUnavailable, "the model server cannot be reached").Because(err)
		case refusal.unsupported(use&^dropped) != 0:
			dropped |= refusal.unsupported(use &^ dropped)
		case refusal.transient() && retries < maxRetries && refusal.retryAfter <= longestBackoff:
			select {
			case <-time.After(max(refusal.retryAfter, firstBackoff<<retries)):
			case <-ctx.Done():
			}
			retries++
		default:
			return nil, refusal.forCaller()
		}
	}
}

func (c *Client) stalled(ctx context.Context) error {
	return document.Errorf(document.CodeModelFailed,
		"the model server did not finish within its timeout setting of %s", c.opts.Timeout).Because(context.Cause(ctx))
}

// send posts the request. It also reports whether it went over a connection that had been used before.
func (c *Client) send(ctx context.Context, req Request, soFar string, use feature) (*http.Response, bool, error) {
	var reused atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { reused.Store(info.Reused) },
	})

	post, err := c.newPost(ctx, req, soFar, use)
	if err != nil {
		return nil, false, err
	}
	response, err := c.http.Do(post)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		failed.URL, _, _ = strings.Cut(failed.URL, "?") // a query may hold a key
	}
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, reused.Load(), c.readRefusal(response)
	}
	return response, reused.Load(), err
}

// versioned matches a path such as /v1beta/openai or /api/paas/v4.
var versioned = regexp.MustCompile(`/v\d[^/]*(/|$)`)

// chatRoutes completes a server's URL, and keeps its query. A path may be the API's
// base or a proxy's prefix, and then there are two routes, the likelier first.
func chatRoutes(server string) []*url.URL {
	const route = "/chat/completions"
	u, err := url.Parse(server)
	if err != nil {
		return nil
	}
	asGiven, withVersion := u.JoinPath(route), u.JoinPath("/v1", route)
	switch path := strings.TrimRight(u.Path, "/"); {
	case strings.HasSuffix(path, route):
		return []*url.URL{u}
	case path == "":
		return []*url.URL{withVersion}
	case strings.HasSuffix(path, "/v1"):
		return []*url.URL{asGiven}
	case versioned.MatchString(path):
		return []*url.URL{asGiven, withVersion}
	default:
		return []*url.URL{withVersion, asGiven}
	}
}

func (c *Client) newPost(ctx context.Context, req Request, soFar string, use feature) (*http.Request, error) {
	if len(c.routes) == 0 {
		return nil, errors.New("its URL is not valid")
	}
	endpoint := c.routes[len(c.routes)-1]
	if use&likelyRoute != 0 {
		endpoint = c.routes[0]
	}
	body, length, err := newBody(req, soFar, use, c.opts.ExtraFields)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), body)
	if err != nil {
		return nil, err
	}
	post.ContentLength = length // not every server takes a chunked body
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/json")
	post.Header.Set("User-Agent", "quire")
	post.Header.Set(TaskHeader, req.Task)
	tracing.ToHeader(ctx, post.Header)
	if c.opts.APIKey != "" {
		post.Header.Set("Authorization", "Bearer "+c.opts.APIKey)
	}
	return post, nil
}
