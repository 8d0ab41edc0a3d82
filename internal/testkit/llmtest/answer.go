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

// PromptTokens is what the server counts for any prompt.
const PromptTokens = 1000

const charsPerToken = 4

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
		_ = json.NewEncoder(w).Encode(object{"choices": []any{choice}, "usage": a.usage()})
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
		send(object{"choices": []any{}, "usage": a.usage()})
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	}
}

func (a Answer) choice(call Call, key, text string) object {
	choice := object{key: object{"content": text}}
	if a.Probability > 0 && call.Fields["logprobs"] == true {
		choice["logprobs"] = object{"content": slices.Repeat([]any{object{"logprob": math.Log(a.Probability)}}, tokens(text))}
	}
	return choice
}

func (a Answer) finishReason() any {
	if a.Finish == "none" {
		return nil
	}
	return cmp.Or(a.Finish, "stop")
}

func (a Answer) usage() object {
	return object{"prompt_tokens": PromptTokens, "completion_tokens": tokens(a.Text)}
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
