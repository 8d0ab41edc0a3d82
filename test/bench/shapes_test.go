package bench

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// alternate runs two things by turns, after once each to warm up, and returns their median times.
func alternate(rounds int, first, second func() time.Duration) (a, b time.Duration) {
	first()
	second()
	var as, bs []time.Duration
	for range rounds {
		as, bs = append(as, first()), append(bs, second())
	}
	slices.Sort(as)
	slices.Sort(bs)
	return as[rounds/2], bs[rounds/2]
}

// posting times one call.
func posting(b *testing.B, server *harness.Server, path string, fields ...string) func() time.Duration {
	return func() time.Duration {
		return inLanes(b, 1, 1, func(int, int) error {
			doc, err := post(server, path, fields...)
			assert.Empty(b, doc.UnreadPages)
			return err
		})
	}
}

func fileOf(b *testing.B, content []byte) string {
	path := filepath.Join(b.TempDir(), "file")
	require.NoError(b, os.WriteFile(path, content, 0o600))
	return path
}

func BenchmarkOneDensePage(b *testing.B) {
	densest := slices.MaxFunc(loadPages(b), func(a, b page) int { return len(a.truth) - len(b.truth) })
	oneCore := harness.Start(b, nil, func(cmd *exec.Cmd) {
		cmd.Path, cmd.Args = "/usr/bin/env", append([]string{"env", "taskset", "--cpu-list", "0"}, cmd.Args...)
	})
	allCores := harness.Start(b, nil)
	for _, quality := range []string{"fast", "balanced"} {
		one, all := alternate(5, posting(b, oneCore, densest.path, "quality", quality), posting(b, allCores, densest.path, "quality", quality))
		say("one dense page, %s: %v on one core, %v on %d: %.2f of the time", quality, one, all, cores, all.Seconds()/one.Seconds())
	}
}

func BenchmarkPagesInOnePDF(b *testing.B) {
	pages := loadPages(b)
	server := harness.Start(b, harness.Settings{"ocr.quality": "fast"})
	// A part at a time, or a change in the machine's speed would fall on one side only.
	const parts = 4
	var asImages, asPDF time.Duration
	for part := range slices.Chunk(pages, (len(pages)+parts-1)/parts) {
		pdf := filepath.Join(b.TempDir(), "pages.pdf")
		args := []string{"--output", pdf}
		for _, p := range part {
			args = append(args, p.path)
		}
		output, err := exec.Command(peerProgram("img2pdf"), args...).CombinedOutput()
		require.NoError(b, err, "%s", output)
		images, wrapped := alternate(3, func() time.Duration {
			return inLanes(b, cores, len(part), func(_, i int) error {
				_, err := post(server, part[i].path)
				return err
			})
		}, posting(b, server, pdf))
		asImages, asPDF = asImages+images, asPDF+wrapped
	}
	say("%d pages: %v as images, %v in PDFs: %.0f%% of the speed", len(pages), asImages, asPDF, 100*asImages.Seconds()/asPDF.Seconds())
}

func BenchmarkBornDigital(b *testing.B) {
	pdf := fileOf(b, testdoc.TextPDF(testdoc.ProsePages(1, 10, testdoc.FullPage)...))
	server := harness.Start(b, nil)
	own, ocr := alternate(7, posting(b, server, pdf), posting(b, server, pdf, "text_layer", "off"))
	say("10 born-digital pages: %v from their own text, %v by OCR: %.0f times as fast", own, ocr, ocr.Seconds()/own.Seconds())
}

func BenchmarkRegion(b *testing.B) {
	pdf := fileOf(b, testdoc.PDF(testdoc.ProsePages(1, 20, testdoc.FullPage)...))
	server := harness.Start(b, nil)
	field, whole := alternate(5, posting(b, server, pdf, "region", "0,0.1,0.5,0.15"), posting(b, server, pdf))
	say("20 dense scans: %v for a field, %v whole: %.1f times as fast", field, whole, whole.Seconds()/field.Seconds())
}

func BenchmarkFirstStreamedPage(b *testing.B) {
	pages := testdoc.ProsePages(1, 200, testdoc.FullPage)
	long := harness.Upload("/v1/ocr", testdoc.PDF(pages...), "format", "ndjson")
	server := harness.Start(b, nil)
	one := posting(b, server, fileOf(b, testdoc.PDF(pages[0])))
	alone, first := alternate(3, func() time.Duration {
		one() // the last hang-up has cost the workers
		return one()
	}, func() time.Duration {
		request, err := server.Build(b.Context(), long)
		require.NoError(b, err)
		start := time.Now()
		response, err := http.DefaultClient.Do(request)
		require.NoError(b, err)
		defer response.Body.Close()
		record, err := bufio.NewReader(response.Body).ReadString('\n')
		require.NoError(b, err)
		require.Contains(b, record, `"type":"page"`)
		return time.Since(start)
	})
	say("the first of 200 ndjson pages: %v, against %v for a one-page request: %.2f times", first, alone, first.Seconds()/alone.Seconds())
}
