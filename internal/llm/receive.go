package llm

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"quire/internal/document"
)

// segment is the text of one request, or of several joined.
type segment struct {
	text                 string
	spelt                []byte // the bytes of the tokens that were scored
	tokens, promptTokens int
	reasoned             bool    // in fields of the reply other than its text
	contextUsed          int     // tokens of the prompt and the text
	probability          float64 // summed over the tokens that were scored
	scored               int
	capped, looping      bool
}

func (s *segment) append(next *segment) {
	s.text, s.spelt = s.text+next.text, append(s.spelt, next.spelt...)
	s.contextUsed = max(next.contextUsed, s.contextUsed+next.tokens)
	s.probability += next.probability
	s.scored += next.scored
	s.capped, s.looping = next.capped, next.looping
}

// message is a streamed chunk or a whole completion.
type message struct {
	Choices []struct {
		Delta, Message content
		FinishReason   string `json:"finish_reason"`
		Logprobs       struct{ Content []token }
	}
	Usage struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
		Details          struct {
			ReasoningTokens int `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
	}
	Error any
}

// content has a model's reasoning under either of two names.
type content struct {
	Content          string
	Reasoning        any
	ReasoningContent any `json:"reasoning_content"`
}

func (c content) reasoned() bool {
	return c.Reasoning != nil && c.Reasoning != "" || c.ReasoningContent != nil && c.ReasoningContent != ""
}

type token struct {
	Logprob float64
	Bytes   []byte
}

// receiver builds a segment from a server's messages.
type receiver struct {
	client *Client
	segment
	all    strings.Builder // the text so far, earlier segments included
	watch  loopWatch
	pieces int
	finish string
}

func (c *Client) receive(ctx context.Context, response *http.Response, maxTokens int, soFar string) (*segment, error) {
	r := &receiver{client: c, watch: loopWatch{EarlyLoop: c.opts.EarlyLoop}}
	r.all.WriteString(soFar)

	const (
		baseBytes, maxCountedTokens = 256 << 10, 16 << 10
		tokenBytes                  = 192  // with its logprob, a token takes some 100 bytes of JSON
		cappedShare                 = 0.98 // of max_tokens, for a server that gives no finish reason
	)
	body := &boundedReader{Reader: response.Body, limit: baseBytes + tokenBytes*min(maxTokens, maxCountedTokens)}
	var err error
	if strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		err = r.readStream(body)
	} else {
		err = r.readWhole(body)
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil, c.stalled(ctx)
		}
		return nil, err
	}

	r.text = r.all.String()[len(soFar):]
	if r.tokens == 0 {
		r.tokens = max(r.scored, r.pieces)
		r.contextUsed += r.tokens
	}
	switch r.finish {
	case "length":
		r.capped = true
	case "":
		r.capped = !r.looping && float64(r.tokens) >= cappedShare*float64(maxTokens)
	case "abort", "error", "content_filter":
		return nil, badReply("stopped its reply (finish_reason "+r.finish+")", nil)
	}
	minSpan := shortestEndedLoop
	if r.capped {
		minSpan = 0
	}
	r.looping = r.looping || endsInLoop(r.all.String(), minSpan)
	return &r.segment, nil
}

func badReply(what string, cause error) error {
	return document.Errorf(document.CodeModelFailed, "the model server %s", what).Because(cause)
}

func (r *receiver) readWhole(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return incomplete(err)
	}
	return r.take(data)
}

// readStream decodes server-sent events. It also reads the non-standard "error:" field, in which
// llama.cpp up to September 2025 reports a failure before it ends the stream as if all were well.
func (r *receiver) readStream(body *boundedReader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, math.MaxInt) // body has the limit
	var data []byte
	failed := false
	for lines.Scan() {
		field, value, _ := strings.Cut(lines.Text(), ":")
		value = strings.TrimSpace(value)
		failed = failed || field == "error" || field == "event" && value == "error"
		if field == "data" || field == "error" {
			data = append(data, value...)
		}
		switch {
		case len(lines.Bytes()) > 0 || len(data) == 0:
			continue
		case failed:
			return r.reported(data)
		case string(data) == "[DONE]":
			return nil
		}
		if err := r.take(data); err != nil || r.looping {
			return err
		}
		data, body.read = data[:0], 0 // the limit is on one event
	}
	if r.finish == "" || failed {
		return incomplete(lines.Err())
	}
	return nil
}

func (r *receiver) reported(said []byte) error {
	return badReply("reported an error in its reply", errors.New(r.client.redact(string(said))))
}

func incomplete(cause error) error {
	if errors.Is(cause, errOversized) {
		return badReply("sent a reply far longer than max_tokens allows", nil)
	}
	return badReply("broke off in the middle of its reply", cause)
}

func (r *receiver) take(data []byte) error {
	var m message
	if err := json.Unmarshal(data, &m); err != nil {
		return badReply("sent something other than a chat completion in JSON", err)
	}
	if m.Error != nil {
		said, _ := json.Marshal(m.Error) // it came from JSON
		return r.reported(said)
	}
	if m.Usage.CompletionTokens > 0 {
		r.tokens, r.contextUsed = m.Usage.CompletionTokens, m.Usage.PromptTokens+m.Usage.CompletionTokens
	}
	r.promptTokens, r.reasoned = cmp.Or(m.Usage.PromptTokens, r.promptTokens), r.reasoned || m.Usage.Details.ReasoningTokens > 0
	if len(m.Choices) == 0 {
		return nil
	}

	choice := m.Choices[0]
	if choice.FinishReason != "" {
		r.finish = choice.FinishReason
	}
	r.reasoned = r.reasoned || choice.Delta.reasoned() || choice.Message.reasoned()
	for _, token := range choice.Logprobs.Content {
		r.probability += math.Exp(min(0, token.Logprob))
		r.scored++
		if len(r.spelt) < maxReplyBytes {
			r.spelt = append(r.spelt, token.Bytes...)
		}
	}
	if piece := choice.Delta.Content + choice.Message.Content; piece != "" {
		if r.all.Len()+len(piece) > maxReplyBytes {
			return incomplete(errOversized)
		}
		r.all.WriteString(piece)
		r.pieces++
		r.looping = r.watch.looping(r.all.String(), piece)
	}
	return nil
}

var errOversized = errors.New("oversized reply")

// boundedReader fails, where io.LimitReader would report a normal end.
type boundedReader struct {
	io.Reader
	read, limit int
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if b.read > b.limit {
		return 0, errOversized
	}
	n, err := b.Reader.Read(p)
	b.read += n
	return n, err
}
