// Package llmtest is a scripted OpenAI-compatible model server, for tests.
package llmtest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	_ "image/jpeg" // for the sizes of the images that are sent
	_ "image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"quire/internal/llm"
)

// Script decides how to answer a call. It is called concurrently, and may block.
type Script func(call Call) Answer

// Always gives every call the same answer.
func Always(answer Answer) Script { return func(Call) Answer { return answer } }

// InTurn gives the answers in order, and then the last one again.
func InTurn(answers ...Answer) Script {
	return func(call Call) Answer { return answers[min(call.Number, len(answers)-1)] }
}

// Call is a request that the server got.
type Call struct {
	Number int // from 0
	Task   string
	Header http.Header
	// Fields are the request's own, such as "model" and "max_tokens", without "messages".
	Fields map[string]any
	// Parts lists the types of the user message's parts, in order.
	Parts  []string
	Prompt string
	Images []Image
	// SoFar is the assistant's message, in a continuation.
	SoFar string
}

// Image is a picture in a call.
type Image struct {
	MediaType     string
	Width, Height int
	Data          []byte
}

// Server answers POST /v1/chat/completions on loopback.
type Server struct {
	URL string

	http   *httptest.Server
	script Script

	mu       sync.Mutex
	calls    []Call
	inFlight int
	changed  time.Time
	spentAt  []time.Duration // by the number of calls in flight
}

// New starts a server that stops when the test ends.
func New(tb testing.TB, script Script) *Server {
	s := &Server{script: script, spentAt: []time.Duration{0}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", s.complete)
	s.http = httptest.NewServer(routes)
	s.URL = s.http.URL
	tb.Cleanup(s.Close)
	return s
}

// Close stops the server and hangs up on its callers.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Calls lists the calls so far, in the order they came.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// InFlight is how many calls are being answered now.
func (s *Server) InFlight() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inFlight
}

// Peak is the most calls that were ever in flight at once.
func (s *Server) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.spentAt) - 1
}

// ShareAt is the share of the time, from the first call to the last, that had exactly n in flight.
func (s *Server) ShareAt(n int) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n >= len(s.spentAt) {
		return 0
	}
	var total time.Duration
	for _, spent := range s.spentAt {
		total += spent
	}
	return float64(s.spentAt[n]) / float64(total)
}

func (s *Server) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if !s.changed.IsZero() {
		s.spentAt[s.inFlight] += now.Sub(s.changed)
	}
	s.changed = now
	s.inFlight += change
	if s.inFlight == len(s.spentAt) {
		s.spentAt = append(s.spentAt, 0)
	}
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	s.count(+1)
	// The call is over before its last bytes go out, or the caller's next one could overtake it.
	finish := sync.OnceFunc(func() { s.count(-1) })
	defer finish()

	call, err := parseCall(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	call.Number = len(s.calls)
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	s.script(call).write(r.Context(), w, call, finish)
}

func parseCall(r *http.Request) (Call, error) {
	call := Call{Task: r.Header.Get(llm.TaskHeader), Header: r.Header}
	var chat struct {
		Messages []struct {
			Role    string
			Content json.RawMessage // a string, or a list of parts
		}
	}
	body, err := io.ReadAll(r.Body)
	if err := errors.Join(err, json.Unmarshal(body, &call.Fields), json.Unmarshal(body, &chat)); err != nil {
		return call, err
	}
	delete(call.Fields, "messages")
	for _, message := range chat.Messages {
		var parts []part
		switch {
		case message.Role == "assistant":
			err = errors.Join(err, json.Unmarshal(message.Content, &call.SoFar))
		case json.Unmarshal(message.Content, &parts) != nil:
			err = errors.Join(err, json.Unmarshal(message.Content, &call.Prompt))
		}
		for _, p := range parts {
			err = errors.Join(err, call.addPart(p))
		}
	}
	return call, err
}

type part struct {
	Type, Text string
	Image      struct{ URL string } `json:"image_url"`
}

func (c *Call) addPart(p part) error {
	if p.Type == "text" {
		c.Parts, c.Prompt = append(c.Parts, "text"), c.Prompt+p.Text
		return nil
	}
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(p.Image.URL, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return err
	}
	size, _, _ := image.DecodeConfig(bytes.NewReader(data)) // 0 by 0 for what is not a picture
	c.Parts = append(c.Parts, "image")
	c.Images = append(c.Images, Image{MediaType: mediaType, Width: size.Width, Height: size.Height, Data: data})
	return nil
}
