package paddle_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/enginetest"
	"quire/internal/engine/paddle"
	"quire/internal/engine/paddle/child"
	"quire/internal/engine/paddle/protocol"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{child.Kind: child.New})
	goleak.VerifyTestMain(m)
}

var (
	fast     = engine.Options{Quality: engine.Fast}
	balanced = engine.Options{Quality: engine.Balanced}
	best     = engine.Options{Quality: engine.Best}
)

func options(t *testing.T, workers int) paddle.Options {
	t.Helper()
	pool := worker.NewPool(worker.PoolOptions{Size: workers})
	t.Cleanup(pool.Close)
	return paddle.Options{Pool: pool, RuntimeLibrary: testenv.RuntimeLibrary(t), ModelsDir: testenv.ModelsDir(t)}
}

// builtinOptions has no PP-OCRv6.
func builtinOptions(t *testing.T, workers int) paddle.Options {
	t.Helper()
	opts := options(t, workers)
	opts.ModelsDir = ""
	return opts
}

// withAndWithout runs a test with PP-OCRv6 installed, and with the built-in models alone.
func withAndWithout(t *testing.T, workers int, test func(*testing.T, paddle.Options)) {
	t.Run("with PP-OCRv6", func(t *testing.T) { test(t, options(t, workers)) })
	t.Run("built-in", func(t *testing.T) { test(t, builtinOptions(t, workers)) })
}

// modelsWith is a models folder in which one file has other content.
func modelsWith(t *testing.T, model protocol.Model, content string) string {
	t.Helper()
	from, to := protocol.Setup{ModelsDir: testenv.ModelsDir(t)}, protocol.Setup{ModelsDir: t.TempDir()}
	for _, m := range []protocol.Model{protocol.TinyDetector, protocol.Tiny, protocol.Small} {
		require.NoError(t, os.Mkdir(filepath.Dir(to.Graph(m)), 0o700))
		require.NoError(t, os.Symlink(from.Settings(m), to.Settings(m)))
		if m == model {
			require.NoError(t, os.WriteFile(to.Graph(m), []byte(content), 0o600))
		} else {
			require.NoError(t, os.Symlink(from.Graph(m), to.Graph(m)))
		}
	}
	return to.ModelsDir
}

func TestConformance(t *testing.T) {
	withAndWithout(t, 2, func(t *testing.T, opts paddle.Options) {
		enginetest.Run(t, enginetest.Subject{Engine: paddle.New(opts)})
	})
}

func TestAMissingRuntimeIsNamed(t *testing.T) {
	opts := builtinOptions(t, 1)
	opts.RuntimeLibrary = ""
	e := paddle.New(opts)
	assert.Equal(t, "ONNX Runtime is not installed; run `quire setup`", e.Info().Disabled)
	err := e.Warm(t.Context(), fast)
	require.Equal(t, document.CodeEngineUnavailable, document.CodeOf(err))
	assert.Contains(t, document.AsError(err).Message, "ONNX Runtime")
}

func TestADamagedModelMakesTheEngineUnavailable(t *testing.T) {
	for _, model := range []protocol.Model{protocol.TinyDetector, protocol.Tiny, protocol.Small} {
		opts := options(t, 1)
		opts.ModelsDir = modelsWith(t, model, "<html>Forbidden</html>")
		err := paddle.New(opts).Warm(t.Context(), engine.Options{Lang: "zh"})
		require.Equal(t, document.CodeEngineUnavailable, document.CodeOf(err), model)
		assert.Contains(t, document.AsError(err).Message, "quire setup")
	}
}

func TestQualityAndTheWordListBuyAccuracy(t *testing.T) {
	withAndWithout(t, 1, func(t *testing.T, opts paddle.Options) {
		e := paddle.New(opts)
		img, truth := testdoc.Noisy(30)
		img = pixels.Resize(img, img.Width*85/100, img.Height*85/100, pixels.Area)
		found := func(opts engine.Options) float64 { return recall(read(t, e, img, opts), truth) }
		once := found(fast)
		assert.Greater(t, once, found(engine.Options{Quality: engine.Fast, WordList: new(false)}))
		assert.Greater(t, found(balanced), once)
		assert.Greater(t, found(best), once)
		assert.Equal(t, document.CodeInvalidField, document.CodeOf(e.Check(engine.Options{Quality: "superb"})))
	})
}

func TestTheBuiltinModelsReadFirst(t *testing.T) {
	opts := options(t, 1)
	opts.ModelsDir = t.TempDir() // any of PP-OCRv6's would fail to load
	page := read(t, paddle.New(opts), testdoc.Text("The meeting is on Monday").Image(), balanced)
	assert.Equal(t, []string{"The meeting is on Monday"}, texts(page))
}

func TestWrongWordsAreLessSureThanRightOnes(t *testing.T) {
	img, truth := testdoc.Noisy(20)
	var sum, count [2]float64 // of the wrong words, and of the right
	for _, line := range read(t, paddle.New(builtinOptions(t, 1)), img, fast).Lines {
		for _, w := range line.Words {
			right := 0
			if slices.Contains(strings.Fields(truth), w.Text) {
				right = 1
			}
			sum[right], count[right] = sum[right]+w.Conf, count[right]+1
		}
	}
	require.Positive(t, count[0])
	assert.Less(t, sum[0]/count[0], sum[1]/count[1]-0.1)
	assert.InDelta(t, count[1]/(count[0]+count[1]), (sum[0]+sum[1])/(count[0]+count[1]), 0.1, "the mean conf is the share that is right")
}

func TestOnePageUsesIdleWorkersAndReadsTheSame(t *testing.T) {
	img, _ := testdoc.Noisy(7)
	alone := read(t, paddle.New(options(t, 1)), img, balanced)
	opts := options(t, 2)
	assert.Equal(t, alone, read(t, paddle.New(opts), img, balanced))
	assert.Greater(t, len(opts.Pool.Workers()), 1)
	for _, w := range opts.Pool.Workers() {
		assert.False(t, w.Busy)
	}
}

func TestADeadWorkerFailsOnePageOnly(t *testing.T) {
	opts := options(t, 1)
	var once sync.Once
	opts.OnCPU = func(string, time.Duration) {
		once.Do(func() { assert.NoError(t, syscall.Kill(opts.Pool.Workers()[0].PID, syscall.SIGKILL)) })
	}
	e, img := paddle.New(opts), testdoc.Text("Still here").Image()
	_, err := e.Read(t.Context(), engine.Input{Image: shared(t, img)}, fast)
	var died *worker.DiedError
	require.ErrorAs(t, err, &died)
	assert.Equal(t, []string{"Still here"}, texts(read(t, e, img, fast)))
}

func TestCPUTimeIsReportedByStage(t *testing.T) {
	opts, spent := options(t, 1), map[string]time.Duration{}
	opts.OnCPU = func(stage string, d time.Duration) { spent[stage] += d }
	read(t, paddle.New(opts), testdoc.Text("Time flies").Image(), fast)
	for _, stage := range []string{paddle.StageDetect, paddle.StageRecognise, paddle.StageOther} {
		assert.Positive(t, spent[stage], stage)
	}
}

// TestHardPages reads them all in one worker, which the pool would end if it passed its allowance.
func TestHardPages(t *testing.T) { withAndWithout(t, 1, hardPages) }

func hardPages(t *testing.T, opts paddle.Options) {
	e := paddle.New(opts)
	require.NoError(t, e.Warm(t.Context(), balanced))
	first := opts.Pool.Workers()[0].PID

	t.Run("small print on a big sheet", func(t *testing.T) {
		notes := []string{"All dimensions are in millimetres", "Do not scale from this drawing"}
		drawing := newSheet(t, 6000, 4200).write(sansFont, 200, 400, 500, "Ground floor").write(sansFont, 20, 5200, 3900, notes...)
		page := read(t, e, drawing.Image, fast)
		assert.ElementsMatch(t, append(notes, "Ground floor"), texts(page))
	})
	t.Run("a long receipt", func(t *testing.T) {
		var items []string
		for i := range 90 {
			items = append(items, []string{"Bread 2.40", "Milk 1.15", "Apples 3.99"}[i%3])
		}
		page := read(t, e, newSheet(t, 400, 4200).write(sansFont, 30, 20, 60, items...).Image, fast)
		assert.Equal(t, items, texts(page))
	})
	t.Run("a line longer than one run", func(t *testing.T) {
		line := strings.TrimSpace(strings.Repeat("the road goes ever on and on ", 9))
		page := read(t, e, newSheet(t, 3400, 120).write(serifFont, 22, 20, 70, line).Image, best)
		assert.Equal(t, []string{line}, texts(page))
	})
	t.Run("huge letters", func(t *testing.T) {
		page := read(t, e, newSheet(t, 3000, 1200).write(sansFont, 1000, 200, 980, "SALE").Image, balanced)
		assert.Equal(t, []string{"SALE"}, texts(page))
	})
	t.Run("a tiny image", func(t *testing.T) {
		page := read(t, e, newSheet(t, 62, 14).write(sansFont, 11, 1, 11, "Price 42").Image, balanced)
		assert.Equal(t, []string{"Price 42"}, texts(page))
	})
	t.Run("light on dark, and faint", func(t *testing.T) {
		img := testdoc.Text("Emergency exit only").Image()
		for i, v := range img.Pix {
			img.Pix[i] = 90 - v/6
		}
		assert.Equal(t, []string{"Emergency exit only"}, texts(read(t, e, img, balanced)))
	})
	t.Run("noise", func(t *testing.T) {
		img := pixels.New(pixels.Shape{Width: 600, Height: 600, Channels: pixels.RGB})
		_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
		assert.Less(t, len(strings.Join(texts(read(t, e, img, balanced)), "")), 5)
	})

	last := opts.Pool.Workers()[0]
	assert.Equal(t, first, last.PID, "the worker was replaced")
	allowance := int64(paddle.PPOCRWorkerBytes)
	if opts.ModelsDir == "" {
		allowance = paddle.BuiltinWorkerBytes
	}
	assert.Less(t, last.PrivateBytes, allowance)
}

func TestColumnsAreNotBridged(t *testing.T) {
	left := []string{"nineteen hundred", "nineteen hundred", "nineteen hundred", "nineteen hundred", "nineteen hundred"}
	right := []string{"and then some more", "and then some more", "and then some more", "and then some more", "and then some more"}
	// The gutter is two ems.
	img := newSheet(t, 1700, 2200).write(serifFont, 22, 100, 200, left...).write(serifFont, 22, 344, 200, right...).Image
	assert.ElementsMatch(t, append(left, right...), texts(read(t, paddle.New(options(t, 1)), img, fast)))
}
