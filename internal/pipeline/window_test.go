package pipeline_test

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline"
	"quire/internal/resource/budget"
)

// gated is an engine whose pages all wait until open is called.
func gated(name string) (e *scripted, open func()) {
	gate := make(chan struct{})
	return newEngine(name, func(ctx context.Context, _ int, _ *document.Page) error {
		select {
		case <-gate:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}), sync.OnceFunc(func() { close(gate) })
}

// readInBackground returns the function that waits for the reading's outcome.
func readInBackground(ctx context.Context, doc *pipeline.Document) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		_, err := readAll(ctx, doc)
		done <- err
	}()
	return func() error { return <-done }
}

func TestEachLimitBoundsThePagesInHand(t *testing.T) {
	for name, limit := range map[string]func(*pipeline.Options, *scripted){
		"window":          func(o *pipeline.Options, _ *scripted) { o.Window = 3 },
		"pages held":      func(o *pipeline.Options, _ *scripted) { o.MaxHeld = 3 },
		"max concurrency": func(o *pipeline.Options, _ *scripted) { o.MaxConcurrency = 3 },
		"instances":       func(_ *pipeline.Options, e *scripted) { e.info.Instances = 3 },
	} {
		t.Run(name, func(t *testing.T) {
			e, open := gated("a")
			r := newRig(t, func(o *pipeline.Options) { limit(o, e) }, e)
			wait := readInBackground(t.Context(), r.open(pipeline.Request{}, inked(10)))
			eventually(t, func() bool { return len(e.called()) == 3 })
			time.Sleep(200 * time.Millisecond) // for a fourth to show itself
			assert.Equal(t, 7, r.Stats().Waiting)
			open()
			require.NoError(t, wait())
			assert.Equal(t, 3, e.peak)
		})
	}
}

func TestWidthIsWhatTheEnginesCanReadAtOnce(t *testing.T) {
	sized := func(name string, instances int) *scripted {
		e := newEngine(name, nil)
		e.info.Instances = instances
		return e
	}
	two, three, off := sized("two", 2), sized("three", 3), sized("off", 7)
	off.info.Disabled = "it is not installed"
	assert.Equal(t, 2, newRig(t, nil, two, off).Stats().Width)
	assert.Equal(t, 3, newRig(t, nil, two, three).Stats().Width, "local engines share their workers")
	assert.Equal(t, 5, newRig(t, nil, two, remote{three}).Stats().Width)
	assert.Equal(t, 4, newRig(t, func(o *pipeline.Options) { o.MaxConcurrency = 4 }, two, remote{three}).Stats().Width)
	assert.Equal(t, 1, newRig(t, func(o *pipeline.Options) { o.MaxHeld = 1 }, three).Stats().Width)
}

func TestASlowPageDoesNotStallTheWindow(t *testing.T) {
	lastStarted := make(chan struct{})
	e := newEngine("a", func(_ context.Context, index int, _ *document.Page) error {
		switch index {
		case 0:
			<-lastStarted
		case 5:
			close(lastStarted)
		}
		return nil
	})
	pages := newRig(t, func(o *pipeline.Options) { o.Window = 2 }, e).read(inked(6))
	assert.Equal(t, []string{"a read 0", "a read 1", "a read 2", "a read 3", "a read 4", "a read 5"}, texts(pages))
}

func TestABudgetSmallerThanOnePageStillRuns(t *testing.T) {
	e := newEngine("a", nil)
	memory := budget.NewLedger(1000)
	r := newRig(t, func(o *pipeline.Options) { o.Raster = rasteriser(memory) }, e)
	assert.Len(t, r.read(inked(4)), 4)
	assert.Equal(t, 1, e.peak)
	assert.Equal(t, budget.Stats{Capacity: 1000, Peak: 1000}, memory.Stats())
}

func TestCancellingGivesEverythingBack(t *testing.T) {
	e, _ := gated("a")
	r := newRig(t, nil, e)
	ctx, cancel := context.WithCancelCause(t.Context())
	wait := readInBackground(ctx, r.open(pipeline.Request{}, inked(20)))
	eventually(t, func() bool { return len(e.called()) > 2 })
	assert.Positive(t, r.memory.Stats().Reserved)
	cancel(assert.AnError)
	require.ErrorIs(t, wait(), assert.AnError)
}

func TestAPageThatWaitsForAModelHoldsNoPixels(t *testing.T) {
	e, open := gated("model")
	e.info.Instances = 5
	r := newRig(t, func(o *pipeline.Options) { o.MaxHeld, o.Window = 1, 5 }, remote{e})
	wait := readInBackground(t.Context(), r.open(pipeline.Request{}, inked(5)))
	eventually(t, func() bool { return len(e.called()) == 5 })
	assert.Zero(t, r.memory.Stats().Reserved)
	assert.Zero(t, r.Stats().PixelBytes)
	open()
	require.NoError(t, wait())
}

func TestAFailureToSaveOrAPanicEndsOnlyThatRequest(t *testing.T) {
	r := newRig(t, nil, newEngine("a", func(_ context.Context, index int, _ *document.Page) error {
		if index == 3 {
			panic("a bug")
		}
		return nil
	}))
	doc := r.open(pipeline.Request{}, inked(4))
	require.ErrorIs(t, doc.Read(t.Context(), []int{0, 1}, func(*document.Page) error { return os.ErrClosed }), os.ErrClosed)
	_, err := readAll(t.Context(), doc)
	require.ErrorContains(t, err, "a bug")
	assert.Len(t, r.read(inked(2)), 2)
}
