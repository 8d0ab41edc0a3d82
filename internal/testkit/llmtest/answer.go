package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"
)

const charsPerToken = 4

// PromptTokens is what the server counts for a call's prompt, with its template and its images.
func (c Call) PromptTokens() int {
	const template, image = 20, 700
	return template + image*len(c.Images) + tokens(c.Prompt+c.SoFar)
}

// Answer is how the server replies to one call. Only Text is needed for a good reply.
type Answer struct {
	Text string
	// Finish is the finish reason: "stop" if empty, and left out if "none".
	Finish string
	// Probability is every token's. At 0 no logprobs are sent.
	Probability float64
	// Delay comes before the reply.
	Delay time.Duration
	// Unstreamed replies in one body, even if the call asked for a stream.
	Unstreamed bool

	// Reasoning comes before Text, in a field of its own. Like Text, it then ends at the call's max_tokens.
	Reasoning string
	// Context, unless 0, is the length that a longer prompt is cut to without an error, as by Ollama.
	Context int
	// ByteTokens makes each byte a token that is decoded by itself, as some servers do with Surya's.
	ByteTokens bool

	// Status and Raw, if either is set, are sent as they are, with Header.
	Status int
	Raw    string
	Header http.Header

	// After Text, a stream can go on with Loop until the caller hangs up, Stall with
	// only keep-alive comments, or Break off.
	Loop         string
	Stall, Break bool
}

// Faults are the ways in which a model server fails, by name. None gives whole text.
func Faults() map[string]Answer {
	return map[string]Answer{
		"404":        {Status: http.StatusNotFound, Raw: `{"error":{"message":"no such model"}}`},
		"429":        {Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"7"}}},
		"no quota":   {Status: http.StatusTooManyRequests, Raw: `{"error":{"type":"insufficient_quota","code":"insufficient_quota"}}`},
		"500":        {Status: http.StatusInternalServerError, Raw: "oops"},
		"bad JSON":   {Raw: `{"choices": [`},
		"empty":      {},
		"loop":       {Text: "It begins well ", Loop: "and on and on "},
		"cut off":    {Text: "The first half of", Finish: "length"},
		"broken off": {Text: "The first half of", Break: true},
		"stall":      {Text: "The first half of", Stall: true},
	}
}

type object = map[string]any

func (a Answer) write(ctx context.Context, w http.ResponseWriter, call Call, finish func()) {
	if !sleep(ctx, a.Delay) {
		return
	}
	if limit, _ := call.Fields["max_tokens"].(float64); a.Reasoning != "" && tokens(a.Reasoning+a.Text) > int(limit) {
		a.Text, a.Finish = a.Text[:max(0, int(limit)*charsPerToken-len(a.Reasoning))], "length"
	}
	switch {
	case a.Status != 0 || a.Raw != "":
		maps.Copy(w.Header(), a.Header)
		finish()
		w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
		_, _ = io.WriteString(w, a.Raw) // here and below: the caller may have hung up
	case a.Unstreamed || call.Fields["stream"] != true:
		finish()
		w.Header().Set("Content-Type", "application/json")
		choice := a.choice(call, "message", a.Text)
		choice["finish_reason"] = a.finishReason()
		_ = json.NewEncoder(w).Encode(object{"choices": []any{choice}, "usage": a.usage(call)})
	default:
		a.stream(ctx, w, call, finish)
	}
}

func (a Answer) stream(ctx context.Context, w http.ResponseWriter, call Call, finish func()) {
	w.Header().Set("Content-Type", "text/event-stream")
	flush := func() { _ = http.NewResponseController(w).Flush() }
	send := func(event object) {
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	say := func(text string) {
		for token := range slices.Chunk([]rune(text), charsPerToken) {
			send(object{"choices": []any{a.choice(call, "delta", string(token))}})
		}
	}

	if a.Reasoning != "" {
		send(object{"choices": []any{object{"delta": object{"reasoning_content": a.Reasoning}}}})
	}
	say(a.Text)
	switch {
	case a.Loop != "":
		for ctx.Err() == nil {
			say(a.Loop)
		}
	case a.Stall:
		for sleep(ctx, 20*time.Millisecond) {
			_, _ = io.WriteString(w, ": still here\n\n")
			flush()
		}
	case a.Break:
		flush()
	default:
		finish()
		send(object{"choices": []any{object{"delta": object{}, "finish_reason": a.finishReason()}}})
		send(object{"choices": []any{}, "usage": a.usage(call)})
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	}
}

func (a Answer) choice(call Call, key, text string) object {
	scored := slices.Repeat([]any{object{"logprob": math.Log(a.Probability)}}, tokens(text))
	if a.ByteTokens {
		var decoded []rune
		scored = nil
		for _, b := range []byte(text) {
			decoded = append(decoded, []rune(string([]byte{b}))...)
			scored = append(scored, object{"logprob": math.Log(a.Probability), "bytes": []int{int(b)}})
		}
		text = string(decoded)
	}
	choice := object{key: object{"content": text}}
	if a.Probability > 0 && call.Fields["logprobs"] == true {
		choice["logprobs"] = object{"content": scored}
	}
	return choice
}

func (a Answer) finishReason() any {
	if a.Finish == "none" {
		return nil
	}
	return cmp.Or(a.Finish, "stop")
}

func (a Answer) usage(call Call) object {
	return object{
		"prompt_tokens": min(call.PromptTokens(), cmp.Or(a.Context, math.MaxInt)), "completion_tokens": tokens(a.Reasoning + a.Text),
	}
}

func tokens(text string) int { return (len([]rune(text)) + charsPerToken - 1) / charsPerToken }

// sleep reports whether the caller is still there afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
