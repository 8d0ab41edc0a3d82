package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline"
	"quire/internal/resource/worker"
)

var (
	errDied       = fmt.Errorf("detect: %w", &worker.DiedError{Kind: "a", Reason: worker.Crashed})
	errWillNotRun = document.Errorf(document.CodeEngineUnavailable, "a will not load")
)

// failing is an engine that gives err on the listed pages, or on all if none is listed.
func failing(name string, err error, pages ...int) *scripted {
	return newEngine(name, func(_ context.Context, index int, _ *document.Page) error {
		if len(pages) == 0 || slices.Contains(pages, index) {
			return err
		}
		return nil
	})
}

func fallingBackOnB(o *pipeline.Options) { o.Window, o.Fallbacks = 1, []string{"a", "absent", "b"} }

func TestTheFallbackIsStickyAndEarlierPagesStand(t *testing.T) {
	a := failing("a", errWillNotRun, 2)
	r := newRig(t, fallingBackOnB, a, newEngine("b", nil))
	doc := r.open(pipeline.Request{}, inked(5))
	pages, err := readAll(t.Context(), doc)
	require.NoError(t, err)
	assert.Equal(t, []string{"a read 0", "a read 1", "b read 2", "b read 3", "b read 4"}, texts(pages))
	assert.Equal(t, "b", doc.Result(nil).Engine)
	assert.Equal(t, []string{"a to b"}, r.observed.fallbacks)
}

func TestWhenEveryEngineFailsTheFirstFailureIsReported(t *testing.T) {
	r := newRig(t, fallingBackOnB, failing("a", errWillNotRun), remote{failing("b", assert.AnError)})
	_, err := readAll(t.Context(), r.open(pipeline.Request{}, inked(2)))
	assert.Equal(t, errWillNotRun, err)
}

func TestAnEngineThatWillNotLoadCoolsDown(t *testing.T) {
	for cooldown, wantCalls := range map[time.Duration]int{time.Hour: 1, 0: 3} {
		a := failing("a", errWillNotRun)
		r := newRig(t, func(o *pipeline.Options) { o.Cooldown = cooldown }, a)
		for range 3 {
			_, err := readAll(t.Context(), r.open(pipeline.Request{}, inked(1)))
			assert.Equal(t, document.CodeEngineUnavailable, document.CodeOf(err))
		}
		assert.Len(t, a.called(), wantCalls)
	}
}

func TestABusyModelIsTheCallersToRetry(t *testing.T) {
	busy := document.Errorf(document.CodeModelBusy, "busy")
	r := newRig(t, fallingBackOnB, remote{failing("a", busy)}, newEngine("b", nil))
	_, err := readAll(t.Context(), r.open(pipeline.Request{}, inked(1)))
	assert.Equal(t, busy, err)
}

func TestAPageThatKillsItsWorkerIsTriedOnceMoreAndThenReported(t *testing.T) {
	a := failing("a", errDied, 1)
	r := newRig(t, fallingBackOnB, a, newEngine("b", nil))
	pages := r.read(inked(3))
	assert.Equal(t, []string{"a read 0", "", "a read 2"}, texts(pages))
	assert.Equal(t, "the a worker crashed on this page, and again on a second try", pages[1].Unread)
	assert.Equal(t, []int{0, 1, 1, 2}, a.called())
	assert.Empty(t, r.observed.fallbacks)
}

func TestALocalEnginesErrorCostsOnlyThatPage(t *testing.T) {
	pages := newRig(t, fallingBackOnB, failing("a", assert.AnError, 1), newEngine("b", nil)).read(inked(3))
	assert.Equal(t, []string{"a read 0", "", "a read 2"}, texts(pages))
	assert.Contains(t, pages[1].Unread, "a failed on this page")
}

func TestAnEngineThatKeepsDyingIsReplaced(t *testing.T) {
	pages := newRig(t, fallingBackOnB, failing("a", errDied), newEngine("b", nil)).read(inked(4))
	assert.Equal(t, []string{"", "", "b read 2", "b read 3"}, texts(pages))
	assert.NotEmpty(t, pages[0].Unread)
}

func TestASlowPageIsReportedAndAloneIsATimeout(t *testing.T) {
	slow := newEngine("a", func(ctx context.Context, index int, _ *document.Page) error {
		if index == 0 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	r := newRig(t, func(o *pipeline.Options) { o.PageTimeout = 3 * time.Second }, slow)
	wait := readInBackground(t.Context(), r.open(pipeline.Request{}, inked(1)))
	pages := r.read(inked(2))
	assert.Contains(t, pages[0].Unread, "ocr.page_timeout_s")
	assert.Equal(t, "a read 1", pages[1].Text)
	assert.Equal(t, document.CodeTimeout, document.CodeOf(wait()))
}
