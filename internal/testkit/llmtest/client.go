package llmtest

import (
	"log/slog"
	"testing"
	"time"

	"quire/internal/llm"
	"quire/internal/llm/gate"
)

// Client is a client of the server with the service's defaults, as changed by adjust.
func (s *Server) Client(tb testing.TB, adjust ...func(*llm.Options)) *llm.Client {
	opts := llm.Options{
		URL: s.URL, Timeout: time.Minute,
		EarlyLoop: llm.EarlyLoop{Abort: true, MinChars: 2000, Step: 400, Persistence: 2},
		Admission: &llm.Admission{Ungated: gate.NewLocal(gate.Options{Limit: 64}), Logger: slog.New(slog.DiscardHandler)},
	}
	for _, change := range adjust {
		change(&opts)
	}
	client := llm.New(opts)
	tb.Cleanup(client.Close)
	return client
}
