package raster

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
	"quire/internal/testkit/testdoc"
)

// heavyScan is a small page, whose price is low, with an image that takes 27 MB to decode.
func heavyScan(t *testing.T) []byte {
	s := newSheet(360, 360).image(3000, 3000, rgb8, ruled(9000, 3000))
	return s.draw(t, s.fill())
}

func idleBytes(t testing.TB, r *Rasteriser) int64 {
	workers := r.opts.Pool.Workers()
	require.Len(t, workers, 1, "the worker was not recycled")
	return workers[0].PrivateBytes
}

func TestTooSmallAReservationVoidsTheRender(t *testing.T) {
	for name, opts := range map[string]Options{"in a worker": {}, "in the server": {InProcess: true}} {
		t.Run(name, func(t *testing.T) {
			doc := open(t, start(t, opts), heavyScan(t))
			first := doc.price(0, standard)
			_, err := doc.renderWithin(t.Context(), 0, standard, first)
			require.ErrorAs(t, err, new(*needsMoreError))

			page := render(t, doc, 0, standard)
			assert.InDelta(t, 0.125, pixels.Ink(page.Image), 0.01)
			assert.False(t, page.Reduced)

			again, err := doc.renderWithin(t.Context(), 0, standard, doc.price(0, standard))
			require.NoError(t, err, "the price has learnt")
			defer again.Image.Close()
			assert.True(t, bytes.Equal(page.Image.Pix, again.Image.Pix))
		})
	}
}

func TestMemoryIsBackWhenACallReturns(t *testing.T) {
	var picture bytes.Buffer
	require.NoError(t, gif.Encode(&picture, image.NewPaletted(image.Rect(0, 0, 5000, 5000), []color.Color{color.White, color.Black}), nil))
	r := start(t, Options{})
	for _, data := range [][]byte{heavyScan(t), picture.Bytes(), heavyScan(t)} {
		render(t, open(t, r, data), 0, standard)
		assert.LessOrEqual(t, idleBytes(t, r), int64(WorkerBytes))
	}
}

func TestAWorkerKeepsNothingOfAFinishedDocument(t *testing.T) {
	r := start(t, Options{})
	doc := open(t, r, testdoc.PDF(testdoc.Numbered(1)...))
	render(t, doc, 0, standard)
	proc := fmt.Sprintf("/proc/%d", r.opts.Pool.Workers()[0].PID)
	links, err := filepath.Glob(proc + "/fd/*")
	require.NoError(t, err)
	for _, link := range links {
		target, _ := os.Readlink(link)
		assert.NotEqual(t, doc.file.Name(), target)
	}

	// Each open document has gigabytes of addresses to itself.
	addresses := func() (pages int64) {
		statm, _ := os.ReadFile(proc + "/statm")
		_, _ = fmt.Sscan(string(statm), &pages)
		return pages * int64(os.Getpagesize())
	}
	text(t, doc, 0)
	whileOpen := addresses()
	assert.Eventually(t, func() bool { return addresses() < whileOpen-1<<30 }, time.Minute, 50*time.Millisecond)
}

func TestPagesAboveTheCeilingAreReducedOrReported(t *testing.T) {
	r := start(t, Options{Ceiling: 24 * mib})
	tall := newSheet(864, 1728).image(2400, 24000, bitmap, ruled(300, 24000))
	for name, data := range map[string][]byte{
		"a poster": newSheet(2000, 3000).draw(t, "0 0 2000 375 re f"),
		"an image file": testdoc.PNG(&pixels.Image{
			Shape: pixels.Shape{Width: 4000, Height: 3000, Channels: 1}, Pix: ruled(4000, 3000),
		}),
		"a scan that is hard to fit": tall.draw(t, tall.fill()),
	} {
		t.Run(name, func(t *testing.T) {
			page := render(t, open(t, r, data), 0, standard)
			assert.True(t, page.Reduced)
			assert.Contains(t, page.Meta, "downscaled")
			assert.InDelta(t, 0.2, pixels.Ink(page.Image), 0.1)
		})
	}

	// A content stream is inflated whole, whatever the resolution.
	_, err := tryRender(t, open(t, r, newSheet(600, 800).draw(t, string(bytes.Repeat([]byte(" "), 48*mib)), "0 0 9 9 re f")), 0, standard)
	bad := new(document.PageError)
	require.ErrorAs(t, err, &bad)
	assert.Contains(t, bad.Why, "memory.limit_mb")
}

func TestOpeningAGiantFileIsPaidFromTheLedger(t *testing.T) {
	s := newSheet(100, 100)
	s.entries = "/Ballast[" + string(bytes.Repeat([]byte("/a "), protocol.OpenPDFBytes/16)) + "]"
	data := s.draw(t)
	ledger := budget.NewLedger(ceiling)
	open(t, start(t, Options{Ledger: ledger}), data)
	assert.Positive(t, ledger.Stats().Peak)
	assert.Zero(t, ledger.Stats().Reserved)

	_, err := start(t, Options{Ceiling: mib}).Open(t.Context(), save(t, data), "")
	assert.Equal(t, document.CodeTooLarge, document.CodeOf(err))
}

func TestAnEmptiedCacheIsNotRefilledBeyondTheBudget(t *testing.T) {
	r := start(t, Options{CacheDir: t.TempDir(), Ledger: budget.NewLedger(ceiling)})
	_, err := r.Open(t.Context(), save(t, testdoc.PDF(testdoc.Page{})), "")
	assert.Equal(t, document.CodeUnavailable, document.CodeOf(err))
	render(t, open(t, r, testdoc.Text("Images need no pdfium").PNG()), 0, standard)
}
