package bench

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// BenchmarkLargePDFs sets a page of a large document beside one of a small document of the same
// kind. What opening costs is taken off, and shown apart.
func BenchmarkLargePDFs(b *testing.B) {
	const pages, warmUp = 100, 4
	server := harness.Start(b, harness.Settings{"memory.limit_mb": 512})
	// cost is the raster worker's CPU time, in milliseconds, for a file's last pages.
	cost := func(pdf []byte, total, count int) float64 {
		cpu := func() float64 { return server.Metric(b, "quire_stage_cpu_seconds_total", `stage="raster"`) }
		before := cpu()
		doc := server.OCR(b, pdf, "pages", fmt.Sprintf("%d-", total-count)).Expect(b, http.StatusOK).Document(b)
		require.Empty(b, doc.UnreadPages)
		return 1000 * (cpu() - before)
	}
	measure := func(report testdoc.Report) (opening, page float64) {
		// The difference of two large costs needs many pages to be exact.
		pdf, count := report.PDF(), max(pages, min(report.Pages-warmUp, 2000))
		opening = min(cost(pdf, report.Pages, warmUp), cost(pdf, report.Pages, warmUp))
		return opening, (cost(pdf, report.Pages, warmUp+count) - opening) / float64(count)
	}
	for _, c := range []struct {
		name  string
		large testdoc.Report
	}{
		{"plain", testdoc.Report{Pages: 20_000}},
		{"tagged", testdoc.Report{Pages: 2000, Tags: 150}},
		{"stamped", testdoc.Report{Pages: 2000, Stamp: true}},
		{"filled form", testdoc.Report{Pages: 500, Fields: 50}},
		{"form without appearances", testdoc.Report{Pages: 500, Fields: 50, Bare: true}},
	} {
		small := c.large
		small.Pages = warmUp + pages
		_, few := measure(small)
		opening, many := measure(c.large)
		say("%s: a page costs the raster worker %.2f ms in %d pages and %.2f ms in %d: %.1f times as much, after %.0f ms to open",
			c.name, few, small.Pages, many, c.large.Pages, many/few, opening)
	}
}
