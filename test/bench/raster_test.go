package bench

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/raster"
	rasterchild "quire/internal/raster/child"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// rasteriser stands where the server does: this process lends the workers and maps their pixels.
func rasteriser(b *testing.B, cacheDir string, workers int) (*raster.Rasteriser, *worker.Pool) {
	pool := worker.NewPool(worker.PoolOptions{Size: workers})
	b.Cleanup(pool.Close)
	return raster.New(raster.Options{
		NewService: rasterchild.NewService, Pool: pool, CacheDir: cacheDir,
		Ceiling: 512 << 20, Logger: slog.Default(),
	}), pool
}

func BenchmarkRaster(b *testing.B) {
	const documents, pages = 12, 47
	pdf, cacheDir := fileOf(b, testdoc.PDF(testdoc.ProsePages(1, pages, testdoc.FullPage)...)), b.TempDir()
	require.NoError(b, raster.Warm(b.Context(), raster.Options{NewService: rasterchild.NewService, CacheDir: cacheDir}))
	one, pool := rasteriser(b, cacheDir, 1)
	two, _ := rasteriser(b, cacheDir, 2)

	open := func(int, int) error {
		doc, err := one.Open(b.Context(), pdf, "")
		if err == nil {
			doc.Close()
		}
		return err
	}
	cold := inLanes(b, 1, 1, open)
	const opens = 50
	say("a raster worker starts and prices its first PDF in %v, and idles in %d MiB; pricing %d pages takes %v",
		cold, pool.Workers()[0].PrivateBytes>>20, pages, inLanes(b, 1, opens, open)/opens)

	target := raster.Target{DPI: 150, MaxDPIFactor: 1}
	rendering := func(r *raster.Rasteriser) func() time.Duration {
		return func() time.Duration {
			return inLanes(b, documents, documents, func(int, int) error {
				doc, err := r.Open(b.Context(), pdf, "")
				if err != nil {
					return err
				}
				defer doc.Close()
				for i := range pages {
					page, err := doc.Render(b.Context(), i, target, 0)
					if err != nil {
						return err
					}
					page.Close()
				}
				return nil
			})
		}
	}
	before := harness.TreeUsage(os.Getpid())
	onOne, onTwo := alternate(1, rendering(one), rendering(two))
	after := harness.TreeUsage(os.Getpid())
	say("%d PDFs of %d pages at 150 DPI: %v on 1 worker, %v on 2: %.2f times as fast, with %.1f%% of the CPU time in the server",
		documents, pages, onOne, onTwo, onOne.Seconds()/onTwo.Seconds(),
		100*(after.OwnCPU-before.OwnCPU).Seconds()/(after.CPU-before.CPU).Seconds())
}
