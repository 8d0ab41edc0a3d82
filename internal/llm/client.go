package llm

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"quire/internal/document"

	"go.opentelemetry.io/otel/attribute"

	"quire/internal/resource/tracing"
)

const (
	// minFreeTokens is the fewest tokens of context that are worth another segment.
	minFreeTokens = 256
	// maxReplyBytes is over a hundred dense pages, and bounds what a server can make us hold.
	maxReplyBytes  = 512 << 10
	maxHeaderBytes = 64 << 10
	maxIdleConns   = 16
)

// Client calls one model server. It is safe for concurrent use.
type Client struct {
	opts      Options
	http      *http.Client
	routes    []*url.URL
	refused   atomic.Uint32 // the features that this server turned out not to have
	reasoning sync.Map      // the names of its models that were seen to reason
}

// New makes a client. It does not contact the server.
func New(opts Options) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.MaxResponseHeaderBytes = maxIdleConns, maxHeaderBytes
	return &Client{opts: opts, routes: chatRoutes(opts.URL), http: &http.Client{
		Transport: transport,
		// Documents go to the server that was configured, and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Complete asks the model, and resumes a reply that reaches its cap. Failures are
// CodeModelBusy for overload, CodeEngineUnavailable for a server that cannot be
// reached, and CodeModelFailed for one that answers badly or not in time.
func (c *Client) Complete(ctx context.Context, req Request) (*Reply, error) {
	var reply *Reply
	ctx, span := tracing.Start(ctx, "model call", trace.SpanKindClient,
		attribute.String("quire.task", req.Task), attribute.String("gen_ai.request.model", req.Model))
	err := c.opts.Admission.run(ctx, req.Task, func() (err error) {
		call, cancel := context.WithTimeoutCause(ctx, c.opts.Timeout, ErrStalled)
		defer cancel()
		reply, err = c.completeAdmitted(call, req)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	})
	tracing.End(span, err)
	if err != nil {
		return nil, err
	}
	return reply, nil
}

func (c *Client) completeAdmitted(ctx context.Context, req Request) (*Reply, error) {
	whole, req, err := c.begin(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := c.checkPromptWhole(ctx, req, whole.promptTokens); err != nil {
		return nil, err
	}
	var attempts *Attempts
	if whole.capped && strings.TrimSpace(whole.text) != "" {
		attempts = c.resume(ctx, req, whole)
	}
	text, repaired := repair(whole.text, whole.spelt)
	text, reasoned := withoutReasoning(text)
	switch {
	case strings.TrimSpace(text) != "":
	case (reasoned || whole.reasoned) && (whole.capped || whole.looping):
		return nil, badReply("gave no answer: the model used up its tokens on reasoning, which the setting extra_fields can turn off", nil)
	default:
		return nil, badReply("gave an empty reply", ErrEmpty)
	}
	reply := &Reply{Text: text, Looping: whole.looping, Truncated: whole.capped, Repaired: repaired, Attempts: attempts}
	if whole.scored > 0 {
		reply.Confidence = math.Round(whole.probability/float64(whole.scored)*1e4) / 1e4
		reply.Measured = true
	}
	return reply, nil
}

// resume adds segments to whole for as long as that is of use.
func (c *Client) resume(ctx context.Context, req Request, whole *segment) *Attempts {
	attempts := &Attempts{Calls: 1, Tokens: []int{whole.tokens}, Cap: req.MaxTokens, MaxContinuations: req.MaxContinuations}
	for whole.capped && attempts.Why == "" {
		attempts.Why = c.extend(ctx, req, whole, attempts)
	}
	if whole.capped {
		attempts.Truncated, attempts.Complete = true, new(false)
		attempts.Why = "the reply reached its token cap, and " + attempts.Why
	} else {
		attempts.Why = "the reply reached its token cap, and was resumed"
	}
	return attempts
}

// extend adds one segment to whole, or says why it cannot.
func (c *Client) extend(ctx context.Context, req Request, whole *segment, attempts *Attempts) (why string) {
	if c.opts.ContextTokens > 0 {
		room := c.opts.ContextTokens - whole.contextUsed
		if room < minFreeTokens {
			return "the model's context is full"
		}
		req.MaxTokens = min(req.MaxTokens, room)
	}
	switch {
	case whole.looping:
		return "it was looping"
	case attempts.Resumed >= req.MaxContinuations:
		return fmt.Sprintf("max_continuations (%d) allows no more", req.MaxContinuations)
	}

	attempts.Calls++
	next, err := c.exchange(ctx, req, whole.text)
	if err != nil {
		return "resuming it failed: " + document.AsError(err).Message
	}
	attempts.Tokens = append(attempts.Tokens, next.tokens)
	switch {
	case strings.TrimSpace(next.text) == "":
		return "resuming it gave no text"
	case repeats(whole.text, next.text):
		return "resuming it gave the same text again; the server may not honour continue_final_message"
	}
	attempts.Resumed++
	whole.append(next)
	return ""
}

// repeats reports whether next starts the reply afresh, or only says its end again.
func repeats(soFar, next string) bool {
	const minBytes = 64 // shorter runs recur in ordinary text
	soFar, next = strings.TrimSpace(soFar), strings.TrimSpace(next)
	return strings.HasPrefix(next, soFar[:min(len(soFar), minBytes)]) || len(next) >= minBytes && strings.HasSuffix(soFar, next)
}
