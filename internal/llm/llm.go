// Package llm is the client for model servers that speak OpenAI's chat API.
//
// A call gives text that is whole, text that is marked as looping or cut off, or
// an error. Images go from disk to the socket without being held in memory.
package llm

import (
	"errors"
	"io"
	"time"
)

// Causes that callers may need to tell from other failures, with errors.Is.
var (
	ErrEmpty   = errors.New("empty reply")
	ErrTooLong = errors.New("prompt longer than the model's context")
	ErrStalled = errors.New("deadline of the model call passed")
)

// TaskHeader carries Request.Task, for the logs of a server or a proxy.
const TaskHeader = "X-Quire-Task"

// Options describe one model server.
type Options struct {
	// URL is the server's base.
	URL, APIKey string
	// Timeout covers a whole call, with its retries and continuations, once it has been admitted.
	Timeout time.Duration
	// ContextTokens is the model's context length, or 0 if it is not known.
	ContextTokens int
	// ExtraFields, unless empty, is a JSON object whose fields replace a request's own. A null leaves one out.
	ExtraFields []byte
	EarlyLoop   EarlyLoop
	Admission   *Admission
}

// Request is one question to a model.
type Request struct {
	// Task names the work, such as "page_memory.tag". It decides whether the call is gated.
	Task  string
	Model string
	// Parts make up the one user message.
	Parts []Part
	// MaxTokens caps one segment of the reply, and MaxContinuations is how many more may follow.
	MaxTokens, MaxContinuations int
	Temperature                 float64
	// TopP is left to the server if it is 0.
	TopP float64
	// Logprobs asks for what Reply.Confidence is measured from.
	Logprobs bool
	// Schema, if set, is a JSON Schema that servers which can do so hold the reply to.
	Schema any
}

// Part is text or an image.
type Part struct {
	text      string
	mediaType string
	image     *io.SectionReader
}

// Text is a part of a prompt.
func Text(text string) Part { return Part{text: text} }

// Image is an encoded picture, read from data each time that it is sent.
func Image(mediaType string, data *io.SectionReader) Part {
	return Part{mediaType: mediaType, image: data}
}

// Reply is a model's answer. Its text is never empty, and holds none of the model's reasoning.
type Reply struct {
	Text string
	// Confidence is the mean probability of the tokens, if Measured.
	Confidence float64
	Measured   bool
	// Looping means that the text ends in a repetition.
	Looping bool
	// Truncated means that the model had more to say.
	Truncated bool
	// Repaired counts the characters that the server sent as U+FFFD, and that the tokens' bytes gave back.
	Repaired int
	// Attempts is set only if a segment reached its cap.
	Attempts *Attempts
}

// Attempts tells how a reply that reached its cap went on. Its JSON is the API's meta.model_attempts.
type Attempts struct {
	Calls            int    `json:"calls"`
	Tokens           []int  `json:"tokens"`
	Cap              int    `json:"cap"`
	MaxContinuations int    `json:"max_continuations"`
	Why              string `json:"why"`
	Resumed          int    `json:"resumed,omitempty"`
	Truncated        bool   `json:"truncated,omitempty"`
	Complete         *bool  `json:"complete,omitempty"`
}
