//go:build soak

package soak

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func TestMemoryAndTimeDoNotFollowTheDocument(t *testing.T) {
	benchmark(t)
	server := confine(t, 1024, nil)
	forty := repeated(t, scan(1, 10, 4, 250), 4)
	measure := func(file []byte, times int) (peak int64, perPage time.Duration) {
		stop, pages := harness.WatchPeak(server.memory), 0
		took := timed(func() {
			for range times {
				pages += mustRead(t, server.Client, file).NumPages
			}
		})
		return stop(), took / time.Duration(pages)
	}
	measure(forty, 1) // starts the workers
	shortPeak, shortTime := measure(forty, 5)
	longPeak, longTime := measure(repeated(t, forty, 10), 1)

	t.Logf("40 pages: %d MiB, %v a page; 400 pages: %d MiB, %v a page", shortPeak/mib, shortTime, longPeak/mib, longTime)
	assert.LessOrEqual(t, float64(longPeak), 1.1*float64(shortPeak))
	assert.LessOrEqual(t, longTime.Seconds(), 1.1*shortTime.Seconds())
}

func TestMemoryDoesNotCreep(t *testing.T) {
	benchmark(t)
	server := confine(t, 1024, nil)
	random := rand.New(rand.NewPCG(4, 2))
	var settled []int64
	for round := range uint64(10) {
		// No two pages have the same size, since new shapes are what make runtimes grow.
		pages := testdoc.ProsePages(round, 200, 2)
		for i := range pages {
			pages[i].Width, pages[i].Height = 595+random.Float64()*300, 150+random.Float64()*900
			pages[i].DPI, pages[i].FontSize = 120+random.Float64()*130, 9+random.Float64()*3
		}
		mustRead(t, server.Client, testdoc.PDF(pages...))
		time.Sleep(time.Second)
		settled = append(settled, server.memory()/mib)
	}
	t.Logf("MiB after each 200 pages: %v; the most is %d", settled, slices.Max(settled))
	assert.LessOrEqual(t, float64(settled[len(settled)-1]), 1.1*float64(settled[0]))
}
