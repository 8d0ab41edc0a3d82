package raster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
)

// metered is a Rasteriser, and the CPU time that its workers have used.
func metered(b *testing.B) (*Rasteriser, *atomic.Int64) {
	var cpu atomic.Int64
	pool := worker.NewPool(worker.PoolOptions{OnCall: func(_ context.Context, _, _ string, took time.Duration) { cpu.Add(int64(took)) }})
	return start(b, Options{Pool: pool}), &cpu
}

func reportCPU(b *testing.B, cpu *atomic.Int64) {
	b.ReportMetric(float64(cpu.Load())/1e6/float64(b.N), "worker-ms/op")
}

func residentKiB(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	size, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return size
}

// BenchmarkPrice sets the first price of typical A4 pages beside the most that the worker
// grew by, the page's pixels included, and counts the tries that the page took.
func BenchmarkPrice(b *testing.B) {
	scan := func(dpi float64) testdoc.Page {
		page := testdoc.Prose(1, testdoc.FullPage)
		page.DPI = dpi
		return page
	}
	grey := scan(300).Image()
	cream := pixels.New(pixels.Shape{Width: grey.Width, Height: grey.Height, Channels: pixels.RGB})
	for i, level := range grey.Pix {
		cream.Pix[3*i], cream.Pix[3*i+1], cream.Pix[3*i+2] = level, level, level-level/8
	}
	colour := func(extra string) []byte {
		s := newSheet(testdoc.A4Width, testdoc.A4Height)
		s.xobjects = "/Im " + s.AddStream(fmt.Sprintf("/Subtype/Image/Width %d/Height %d/Filter/DCTDecode%s", cream.Width, cream.Height, rgb8),
			func(w io.Writer) error { return pixels.EncodeJPEG(w, cream, 85) }).String()
		return s.draw(b, s.fill(), extra)
	}
	for _, c := range []struct {
		name string
		data []byte
	}{
		{"text", testdoc.TextPDF(scan(0))},
		{"grey-200", testdoc.PDF(scan(200))},
		{"grey-300", testdoc.PDF(scan(300))},
		{"grey-600", testdoc.PDF(scan(600))},
		{"colour-300", colour("")},
		{"colour-300-stamped", colour(show(9, 9, "Exhibit 1"))},
		{"grey-300-as-JPEG-file", testdoc.JPEG(grey)},
		{"colour-300-as-JPEG-file", testdoc.JPEG(cream)},
	} {
		b.Run(c.name, func(b *testing.B) {
			r, cpu := metered(b)
			doc := open(b, r, c.data)
			pid, price, tries := r.opts.Pool.Workers()[0].PID, doc.price(0, standard), 1
			require.NoError(b, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)) // resets the peak
			before := residentKiB(b, pid, "VmRSS")
			if page, err := doc.renderWithin(b.Context(), 0, standard, price); errors.As(err, new(*needsMoreError)) {
				tries++
			} else {
				page.Image.Close()
			}
			cpu.Store(0)
			for b.Loop() {
				render(b, doc, 0, standard).Image.Close()
			}
			reportCPU(b, cpu)
			b.ReportMetric(float64(price)/mib, "price-MiB")
			b.ReportMetric((residentKiB(b, pid, "VmHWM")-before)/1024, "peak-MiB")
			b.ReportMetric(float64(tries), "tries")
			b.ReportMetric(float64(idleBytes(b, r))/mib, "idle-MiB")
		})
	}
}

// BenchmarkLength shows what the length of a document does to opening it, and to a page's text.
func BenchmarkLength(b *testing.B) {
	for _, count := range []int{47, 400, 3000} {
		r, cpu := metered(b)
		data := testdoc.TextPDF(testdoc.ProsePages(1, count, testdoc.FullPage)...)
		doc, path := open(b, r, data), save(b, data)
		b.Run(fmt.Sprintf("open-%d", count), func(b *testing.B) {
			for cpu.Store(0); b.Loop(); {
				doc, err := r.Open(b.Context(), path, "")
				require.NoError(b, err)
				doc.Close()
			}
			reportCPU(b, cpu)
		})
		b.Run(fmt.Sprintf("text-%d", count), func(b *testing.B) {
			cpu.Store(0)
			for i := 0; b.Loop(); i++ {
				text(b, doc, count-1-i%count)
			}
			reportCPU(b, cpu)
		})
	}
}
