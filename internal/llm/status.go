package llm

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"quire/internal/document"
)

const (
	maxLoggedBytes = 400
	retryWhenBusy  = 5 * time.Second
	longestRetry   = 10 * time.Minute
)

var (
	// vLLM, llama.cpp, SGLang and OpenAI each word it differently.
	contextFull = regexp.MustCompile(`(?i)context[ _](length|size|window)|max(imum)?[ _]model[ _]len`)
	// Validation errors go on to quote the request, which holds the document.
	quotedRequest = regexp.MustCompile(`(?s)(['"]input['"]|input_value|['"]content['"]|data:image).*`)
)

// statusError is a server's refusal, with the start of what it said.
type statusError struct {
	status     int
	body       string
	retryAfter time.Duration
	// noQuota is OpenAI's 429 for an account without credit, which no wait mends.
	noQuota bool
}

func (e *statusError) Error() string { return fmt.Sprintf("status %d: %s", e.status, e.body) }

func (c *Client) readRefusal(response *http.Response) error {
	said, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status is what matters
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return &statusError{
		status: response.StatusCode, body: c.redact(string(said)),
		retryAfter: min(time.Duration(seconds)*time.Second, longestRetry),
		noQuota:    bytes.Contains(said, []byte("insufficient_quota")),
	}
}

// redact keeps the start of a server's error text, without the key or an echo of the request.
func (c *Client) redact(said string) string {
	if c.opts.APIKey != "" {
		said = strings.ReplaceAll(said, c.opts.APIKey, "[key]")
	}
	said = quotedRequest.ReplaceAllString(said, "")
	return strings.ToValidUTF8(said[:min(len(said), maxLoggedBytes)], "")
}

// unsupported guesses which of the features in use the server would not take, if any.
func (e *statusError) unsupported(use feature) feature {
	said := strings.ToLower(e.body)
	switch e.status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusNotImplemented:
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return use & likelyRoute
	case http.StatusForbidden: // from OpenAI, for some models
		if strings.Contains(said, "logprobs") {
			return use & logprobs
		}
		return 0
	default:
		return 0
	}
	named := strings.Contains(said, "unsupported")
	switch {
	case contextFull.MatchString(said):
		return 0
	case named && strings.Contains(said, "max_completion_tokens"):
		return use & maxTokensField
	case named && (strings.Contains(said, "temperature") || strings.Contains(said, "top_p")):
		return use & sampling
	case use&logprobs != 0 && strings.Contains(said, "logprobs"):
		return logprobs
	case use&responseFormat != 0 && !strings.Contains(said, "stream"):
		return responseFormat
	default:
		return use & streaming
	}
}

func (e *statusError) busy() bool {
	return e.status == http.StatusTooManyRequests && !e.noQuota || e.status == http.StatusServiceUnavailable
}

// transient reports whether the same request may well succeed in a moment.
func (e *statusError) transient() bool { return e.busy() || e.status == http.StatusBadGateway }

func (e *statusError) forCaller() error {
	failure := document.Errorf(document.CodeModelFailed,
		"the model server answered %d %s", e.status, http.StatusText(e.status)).Because(e)
	switch {
	case e.busy():
		failure.Code, failure.RetryAfter = document.CodeModelBusy, cmp.Or(e.retryAfter, retryWhenBusy)
	case e.noQuota:
		failure.Message += ": its account has no quota left"
	case e.status == http.StatusNotFound:
		failure.Message += "; check its URL and the model's name"
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden:
		failure.Message += "; check its API key"
	case contextFull.MatchString(e.body):
		failure.Message += ": the prompt and max_tokens do not fit the model's context"
		failure.Cause = fmt.Errorf("%w: %w", ErrTooLong, e)
	}
	return failure
}
