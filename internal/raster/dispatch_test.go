package raster

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
)

func TestConcurrentDocumentsGetTheirOwnPages(t *testing.T) {
	pages := testdoc.Numbered(18)
	local := start(t, Options{InProcess: true})
	reference := open(t, local, testdoc.PDF(pages...))
	pooled := start(t, Options{Pool: worker.NewPool(worker.PoolOptions{Size: 2})})

	var group errgroup.Group
	for first := 0; first < len(pages); first += 3 {
		doc := open(t, pooled, testdoc.PDF(pages[first:first+3]...))
		for i := range 3 {
			want := render(t, reference, first+i, standard).Image.Pix
			group.Go(func() error {
				page, err := tryRender(t, doc, i, standard)
				assert.True(t, err != nil || bytes.Equal(want, page.Image.Pix), "page %d", first+i)
				return err
			})
		}
	}
	require.NoError(t, group.Wait())
	assert.LessOrEqual(t, len(pooled.opts.Pool.Workers()), 2)
	assert.Empty(t, local.opts.Pool.Workers(), "rendering in the server starts no process")
}

func TestAPoolThatCannotStartIsTriedOnce(t *testing.T) {
	var log bytes.Buffer
	r := start(t, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	r.spec.Kind = "nonesuch"
	doc := open(t, r, testdoc.PDF(testdoc.Numbered(2)...))
	render(t, doc, 0, standard)
	render(t, doc, 1, standard)
	assert.Equal(t, 1, strings.Count(log.String(), "raster workers do not start"))
}

// inBackground renders a page until the test ends or stop is called, which gives the outcome.
func inBackground(t *testing.T, doc *Document, index int) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() {
		_, err := doc.renderWithin(ctx, index, standard, ceiling)
		done <- err
	}()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = stop() })
	return stop
}

func TestOnlyQuickCallsPassAPoolOfSlowPages(t *testing.T) {
	ledger := budget.NewLedger(ceiling)
	var spareCalls atomic.Int64
	sparePool := worker.NewPool(worker.PoolOptions{OnCall: func(context.Context, string, string, time.Duration) { spareCalls.Add(1) }})
	r := start(t, Options{Ledger: ledger, SparePool: sparePool})
	slow, alsoSlow := open(t, r, testdoc.Report{Pages: 2, Slow: []int{0, 1}}.PDF()), open(t, r, testdoc.Report{Pages: 1, Slow: []int{0}}.PDF())
	r.opts.SlowAfter = time.Millisecond
	inBackground(t, slow, 0)
	require.Eventually(t, func() bool { return r.slowCalls.Load() == 1 }, time.Minute, time.Millisecond)

	stop := inBackground(t, slow, 1)
	time.Sleep(5 * sparePoll)
	require.ErrorIs(t, stop(), context.Canceled)
	assert.Zero(t, ledger.Stats().Peak, "the slow document's second page waited")

	stop = inBackground(t, alsoSlow, 0)
	require.Eventually(t, func() bool { return alsoSlow.history.slow.Load() && ledger.Stats().Reserved == 0 }, time.Minute, time.Millisecond)
	require.ErrorIs(t, stop(), context.Canceled, "another slow page was put out of the spare worker, and waited")

	r.opts.SlowAfter = time.Hour
	assert.Equal(t, []string{testdoc.ReportLine(0)}, texts(text(t, open(t, r, testdoc.Report{Pages: 1}.PDF()), 0)))
	assert.Equal(t, int64(WorkerBytes), ledger.Stats().Peak)
	assert.Positive(t, spareCalls.Load(), "its owner hears of the spare worker's calls")
	assert.Empty(t, sparePool.Workers(), "it does not outlive its memory")
	assert.Zero(t, ledger.Stats().Reserved)
}

func TestEveryCallIsHeldToItsTime(t *testing.T) {
	for name, opts := range map[string]Options{"in a worker": {}, "in the server": {InProcess: true}} {
		t.Run(name, func(t *testing.T) {
			r := start(t, opts)
			doc := open(t, r, testdoc.Report{Pages: 2, Slow: []int{0}}.PDF())
			r.opts.Timeout = 300 * time.Millisecond
			_, err := r.Open(t.Context(), save(t, testdoc.SlowToOpen()), "")
			assert.Equal(t, document.CodeTimeout, document.CodeOf(err))
			_, err = doc.renderWithin(t.Context(), 0, standard, ceiling)
			require.Positive(t, document.TimedOut(err))

			r.opts.Timeout = 0
			_, err = doc.textWithin(t.Context(), 0, standard, ceiling)
			require.Positive(t, document.TimedOut(err), "the page is remembered")
			render(t, doc, 1, standard)
		})
	}
}

func TestRenderingInTheServerLetsTheCollectorRunAndHearsAHangUp(t *testing.T) {
	r := start(t, Options{InProcess: true})
	stop := inBackground(t, open(t, r, testdoc.Report{Pages: 1, Slow: []int{0}}.PDF()), 0)
	time.Sleep(time.Second) // for it to be drawing
	runtime.GC()
	require.ErrorIs(t, stop(), context.Canceled)
}

func TestWaitingForAWorkerIsNotAPagesTime(t *testing.T) {
	r := start(t, Options{})
	doc := open(t, r, testdoc.Report{Pages: 1}.PDF())
	r.opts.Timeout = 2 * time.Second
	busy, err := r.opts.Pool.Acquire(t.Context(), r.spec)
	require.NoError(t, err)
	time.AfterFunc(r.opts.Timeout+100*time.Millisecond, busy.Release)
	assert.NotEmpty(t, text(t, doc, 0).Lines)
}

func TestAPageGetsToKillTwoWorkersAndNeverEntersTheServer(t *testing.T) {
	r := start(t, Options{})
	doc := open(t, r, testdoc.Report{Pages: 2, Slow: []int{0}}.PDF())
	for deaths := 1; deaths <= worker.Attempts; deaths++ {
		render(t, doc, 1, standard)
		pid := r.opts.Pool.Workers()[0].PID
		if deaths > 1 {
			r.poolFailed.Store(new(time.Now()))
		}
		stop := inBackground(t, doc, 0)
		require.Eventually(t, func() bool { return r.opts.Pool.Workers()[0].Busy }, time.Minute, time.Millisecond)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		require.Eventually(t, func() bool { return doc.history.of(0).deaths == deaths }, time.Minute, time.Millisecond)
		require.ErrorAs(t, stop(), new(*worker.DiedError))
	}
	_, err := doc.textWithin(t.Context(), 0, standard, ceiling)
	require.ErrorAs(t, err, new(*worker.DiedError))
	assert.Empty(t, r.opts.Pool.Workers())
}

func TestTheServerNeverCompilesBeyondTheBudget(t *testing.T) {
	opts := Options{CacheDir: t.TempDir(), Ledger: budget.NewLedger(ceiling)}
	builds, err := filepath.Glob(filepath.Join(cacheDir(), "pdfium-*"))
	require.NoError(t, err)
	for _, build := range builds { // as if left by another release
		require.NoError(t, os.Symlink(build, filepath.Join(opts.CacheDir, filepath.Base(build)+"0")))
	}
	assert.False(t, Compiled(opts))
	r := start(t, opts)
	r.spec.Kind = "nonesuch"
	_, err = r.Open(t.Context(), save(t, testdoc.Report{Pages: 1}.PDF()), "")
	assert.Equal(t, document.CodeUnavailable, document.CodeOf(err))
	assert.False(t, r.poolDown())
}
