package llm

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

// reasoningTokens is added to the cap of a model that reasons, because caps are sized for the answer.
const reasoningTokens = 4096

// reasoningEnd is the tag where a chat template puts it. In the middle of a line it is a document's own text.
var reasoningEnd = regexp.MustCompile(`(?:^|\n)</think>|</think>(?:\n|$)`)

// withoutReasoning is the text after any reasoning that the server has left in it. It is empty if that never ended.
func withoutReasoning(text string) (answer string, reasoned bool) {
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		_, answer, _ = strings.Cut(text, "</think>")
		return strings.TrimLeft(answer, "\n"), true
	}
	// Some templates put the opening tag in the prompt.
	if end := reasoningEnd.FindStringIndex(text); end != nil && !strings.Contains(text[:end[0]], "<think>") {
		return strings.TrimLeft(text[end[1]:], "\n"), true
	}
	return text, false
}

// begin gets a reply's first segment, with room to reason for a model that needs it. It also returns the request as sent.
func (c *Client) begin(ctx context.Context, req Request) (*segment, Request, error) {
	roomy := req
	roomy.MaxTokens += reasoningTokens
	if _, reasons := c.reasoning.Load(req.Model); reasons {
		if first, err := c.exchange(ctx, roomy, ""); !errors.Is(err, ErrTooLong) {
			return first, roomy, err
		}
		first, err := c.exchange(ctx, req, "")
		return first, req, err
	}

	first, err := c.exchange(ctx, req, "")
	if err != nil {
		return nil, req, err
	}
	if _, inText := withoutReasoning(first.text); inText || first.reasoned {
		c.reasoning.Store(req.Model, true)
		if first.capped && !first.looping {
			return c.begin(ctx, req)
		}
	}
	return first, req, nil
}
