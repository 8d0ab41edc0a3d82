package jobs_test

import (
	"fmt"
	"maps"
	"net/http"
	"sync"
	"testing"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// A model server lets a test decide the fate of each page, and when it comes.
// It tells pages apart by their width.
const (
	firstWidth = 144 // points
	widthStep  = 36
	modelDPI   = 200
)

// model reads the pages of widening. Its script says how, and a nil answer is the page's text.
type model struct {
	*llmtest.Server

	mu    sync.Mutex
	calls map[int]int // by page
	holds map[int]chan struct{}
}

func newModel(t *testing.T, script func(page int) *llmtest.Answer) *model {
	m := &model{calls: map[int]int{}, holds: map[int]chan struct{}{}}
	m.Server = llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
		if len(call.Images) == 0 {
			return llmtest.Answer{Text: `{"title": "A ledger"}`}
		}
		page := (call.Images[0].Width*72/modelDPI - firstWidth + widthStep/2) / widthStep
		m.mu.Lock()
		m.calls[page]++
		held := m.holds[page]
		m.mu.Unlock()
		if held != nil {
			select {
			case <-held:
			case <-t.Context().Done():
			}
		}
		if script != nil {
			if answer := script(page); answer != nil {
				return *answer
			}
		}
		return llmtest.Answer{Text: modelText(page)}
	})
	return m
}

func modelText(page int) string { return fmt.Sprintf("The model read page %d", page) }

// hold keeps calls for these pages waiting until release is called.
func (m *model) hold(pages ...int) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	held := make(chan struct{})
	for _, page := range pages {
		m.holds[page] = held
	}
	return func() { close(held) }
}

func (m *model) callsFor(page int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls[page]
}

// settings make the model the only engine that a server uses.
func (m *model) settings(more harness.Settings) harness.Settings {
	settings := harness.Settings{
		"vlm.url": m.URL, "vlm.model": "scripted", "ocr.default_engine": "vlm", "ocr.dpi": modelDPI,
		"ocr.fallback_engines": "off",
	}
	maps.Copy(settings, more)
	return settings
}

func widening(pages int) []byte {
	all := testdoc.Numbered(pages)
	for i := range all {
		all[i].Width, all[i].Height = float64(firstWidth+i*widthStep), 72
	}
	return testdoc.PDF(all...)
}

// rejection is a failure that the model's client does not retry by itself.
var rejection = &llmtest.Answer{Status: http.StatusInternalServerError, Raw: `{"error": {"message": "no"}}`}

func texts(doc harness.Document) []string {
	all := make([]string, len(doc.Pages))
	for i, page := range doc.Pages {
		all[i] = page.Text
	}
	return all
}

func modelTexts(pages int) []string {
	all := make([]string, pages)
	for i := range all {
		all[i] = modelText(i)
	}
	return all
}
