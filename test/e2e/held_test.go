package e2e

import (
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/test/harness"
)

const heldText = "Read by the model"

// held is a server whose engine=vlm answers only when the test lets it, so that a
// test can keep requests under way without racing them.
type held struct {
	*harness.Server
	arrived chan struct{}
	release func()
}

func startHeld(t *testing.T, settings harness.Settings) *held {
	t.Helper()
	open := make(chan struct{})
	h := &held{arrived: make(chan struct{}, 1000), release: sync.OnceFunc(func() { close(open) })}
	model := llmtest.New(t, func(llmtest.Call) llmtest.Answer {
		h.arrived <- struct{}{}
		<-open
		return llmtest.Answer{Text: heldText}
	})
	t.Cleanup(h.release)

	all := harness.Settings{"vlm.url": model.URL, "vlm.model": "scripted"}
	maps.Copy(all, settings)
	h.Server = harness.Start(t, all)
	return h
}

// occupy starts a request, and returns once its page is with the model.
func (h *held) occupy(t *testing.T) func() *harness.Reply {
	t.Helper()
	reply := later(t, h.Client, ocr(picture(), "engine", "vlm"))
	h.awaitPage(t)
	return reply
}

func (h *held) awaitPage(t *testing.T) {
	t.Helper()
	select {
	case <-h.arrived:
	case <-time.After(harness.Patience):
		require.Fail(t, "no page reached the model")
	}
}
