package pipeline_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline"
)

// saying is an engine with its own text for some pages.
func saying(name string, conf float64, text map[int]string) *scripted {
	return newEngine(name, func(_ context.Context, index int, page *document.Page) error {
		if own, ok := text[index]; ok {
			say(page, own, conf)
		}
		return nil
	})
}

func degrading(how document.Degradation) *scripted {
	return newEngine("a", func(_ context.Context, _ int, page *document.Page) error {
		page.Degraded = how
		return nil
	})
}

func retryingWith(retry pipeline.RetryOptions) func(*pipeline.Options) {
	return func(o *pipeline.Options) { o.Window, o.Retry = 1, retry }
}

func TestBlankAndUnreadPagesAreToldApart(t *testing.T) {
	source := inked(4)
	source[0].Lines = nil
	a := saying("a", 1, map[int]string{0: "", 1: "", 3: strings.Repeat("x", 201)})
	pages := newRig(t, nil, a).read(source)

	assert.Equal(t, []bool{true, false, false, false}, []bool{pages[0].Blank, pages[1].Blank, pages[2].Blank, pages[3].Blank})
	assert.Empty(t, pages[0].Unread)
	assert.Contains(t, pages[1].Unread, "a found no text, but")
	assert.Empty(t, pages[2].Unread)
	assert.Contains(t, pages[2].Meta, "page_ink")
	assert.NotContains(t, pages[3].Meta, "page_ink")

	lenient := newRig(t, func(o *pipeline.Options) { o.Blank.Ink = 0.5 }, a).read(source)
	assert.True(t, lenient[1].Blank)
	unmeasured := newRig(t, func(o *pipeline.Options) { o.Blank.MaxChars = 0 }, a).read(source)
	assert.NotContains(t, unmeasured[0].Meta, "page_ink")
	assert.NotEmpty(t, unmeasured[1].Unread, "ink without text is a failure all the same")
}

func TestADegradedPageIsReadAgainUpToTheLimit(t *testing.T) {
	retry := pipeline.RetryOptions{Engines: []string{"a", "broken", "b"}, MaxPages: 2}
	r := newRig(t, retryingWith(retry), degrading(document.DegradedLooping), failing("broken", assert.AnError), newEngine("b", nil))
	pages := r.read(inked(3))
	assert.Equal(t, []string{"b read 0", "b read 1", "a read 2"}, texts(pages))
	assert.True(t, pages[0].Recovered)
	assert.Equal(t, map[string]any{"from": "a", "to": "b", "reason": document.DegradedLooping, "why": "a's reply was looping"},
		pages[0].Meta["degraded_retry"])
	assert.Equal(t, document.DegradedLooping, pages[2].Degraded)
}

func TestNoiseDoesNotRecoverAnUnreadPage(t *testing.T) {
	a, b := saying("a", 1, map[int]string{0: "", 1: ""}), saying("b", 0.3, map[int]string{0: "~;i"})
	pages := newRig(t, retryingWith(pipeline.RetryOptions{Engines: []string{"b"}}), a, b).read(inked(2))
	assert.Equal(t, []string{"", "b read 1"}, texts(pages))
	assert.NotEmpty(t, pages[0].Unread)
	assert.Empty(t, pages[1].Unread)
}

func TestShortPagesAreReadAgain(t *testing.T) {
	a := saying("a", 1, map[int]string{1: "ab"})
	for minPages, want := range map[int]string{4: "b read 1", 5: "ab"} {
		retry := pipeline.RetryOptions{Engines: []string{"b"}, ShortBelow: 0.5, ShortMinPages: minPages}
		r := newRig(t, retryingWith(retry), a, newEngine("b", nil))
		assert.Equal(t, []string{"a read 0", want, "a read 2", "a read 3"}, texts(r.read(inked(4))))
		assert.EqualValues(t, 4, r.observed.pages.Load(), "a page is counted once")
	}
}

func TestAScriptThatCannotBeSpeltGoesToAnotherEngineOrIsReported(t *testing.T) {
	pages := newRig(t, nil, degrading(document.DegradedScript), newEngine("b", nil)).read(inked(1))
	assert.Equal(t, "b read 0", pages[0].Text)

	pages = newRig(t, nil, degrading(document.DegradedScript)).read(inked(1))
	assert.Empty(t, pages[0].Text)
	require.Contains(t, pages[0].Unread, "cannot read this page's script")
}
