package bench

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/pdftools"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// archiver writes searchable PDFs with both programs.
type archiver struct {
	b      *testing.B
	server *harness.Server
	dir    string
}

func newArchiver(b *testing.B) archiver {
	a := archiver{b, harness.Start(b, harness.Settings{"memory.limit_mb": 1024}), b.TempDir()}
	a.server.OCR(b, testdoc.PDF(testdoc.Numbered(4)...)).Expect(b, http.StatusOK)
	return a
}

// quire takes OCRmyPDF's flags, as "--deskew" or "--optimize=2". Its path is empty if it refuses the file.
func (a archiver) quire(source string, flags ...string) (path string, took time.Duration) {
	data, err := os.ReadFile(source)
	require.NoError(a.b, err)
	fields := []string{"format", "pdf", "unlock", "true", "invalidate_signatures", "true"}
	for _, flag := range flags {
		name, value, valued := strings.Cut(strings.ReplaceAll(flag[2:], "-", "_"), "=")
		if !valued {
			value = "true"
		}
		fields = append(fields, name, value)
	}
	start := time.Now()
	reply := a.server.OCR(a.b, data, fields...)
	if took = time.Since(start); reply.Status != http.StatusOK {
		say("%s is refused: %s", filepath.Base(source), reply.Body)
		return "", took
	}
	path = filepath.Join(a.dir, "quire-"+filepath.Base(source)+".pdf")
	require.NoError(a.b, os.WriteFile(path, reply.Body, 0o600))
	return path, took
}

func (a archiver) peer(source string, flags ...string) (path string, took time.Duration) {
	path = filepath.Join(a.dir, "peer-"+filepath.Base(source)+".pdf")
	start := time.Now()
	args := slices.Concat([]string{"--quiet", "--skip-text", "--image-dpi=200"}, flags, []string{source, path})
	if exec.CommandContext(a.b.Context(), testenv.Program(a.b, "ocrmypdf"), args...).Run() != nil {
		path = ""
	}
	return path, time.Since(start)
}

// scanOf is pages of prose as a scanner gives them, at 300 DPI, after some operations of ImageMagick.
func (a archiver) scanOf(name string, pages int, operations ...string) (path string, lines []string) {
	var files []string
	for i, page := range testdoc.ProsePages(7, pages, testdoc.FullPage) {
		page.DPI = 300
		files, lines = append(files, filepath.Join(a.dir, fmt.Sprint(i, ".png"))), append(lines, page.Lines...)
		require.NoError(a.b, os.WriteFile(files[i], page.PNG(), 0o600))
	}
	path = filepath.Join(a.dir, name)
	testenv.Output(a.b, "convert", slices.Concat(files, []string{"-seed", "1", "-background", "white"}, operations,
		[]string{"+repage", "-alpha", "off", "-units", "PixelsPerInch", "-density", "300", path})...)
	return path, lines
}

var (
	straighten = []string{"--rotate-pages", "--deskew"}
	bilevel    = []string{"-threshold", "60%", "-type", "bilevel", "-compress", "group4"}
	onPaper    = []string{
		"-colorspace", "sRGB", "-type", "TrueColor", "+level-colors", "#202038,#f4efe2", "-attenuate", "0.15",
		"+noise", "Gaussian",
	}
)

// BenchmarkArchivePhrases counts the phrases that viewers find in the PDFs of Quire and of OCRmyPDF.
func BenchmarkArchivePhrases(b *testing.B) {
	a := newArchiver(b)
	var table strings.Builder
	table.WriteString("| Pages | Options | " + strings.Join(pdftools.Extractors, " | ") + " |")
	for _, degrees := range []string{"0", "90", "180", "1", "-2", "4"} {
		source, lines := a.scanOf("turned.tif", 2, append([]string{"-rotate", degrees}, bilevel...)...)
		for _, flags := range [][]string{nil, straighten} {
			flags = append([]string{"--output-type=pdfa"}, flags...)
			ours, _ := a.quire(source, flags...)
			theirs, _ := a.peer(source, flags...)
			fmt.Fprintf(&table, "\n| %s° | %s |", degrees, strings.Join(flags[1:], " "))
			for _, extractor := range pdftools.Extractors {
				var shares []any
				for _, text := range pdftools.Texts(b, extractor, ours, theirs) {
					found, all := pdftools.Phrases(lines, text)
					shares = append(shares, 100*float64(found)/float64(all))
				}
				fmt.Fprintf(&table, " %.1f%% / %.1f%% |", shares...)
			}
		}
	}
	say("Quire / OCRmyPDF\n%s", &table)
}

func kilobytes(b *testing.B, path string) float64 {
	info, err := os.Stat(path)
	require.NoError(b, err)
	return float64(info.Size()) / 1000
}

// likeSettings pairs Quire's flags with OCRmyPDF's. Unless it is told otherwise, Ghostscript makes JPEGs at any level.
var likeSettings = []struct{ ours, theirs []string }{
	{[]string{"--optimize=1"}, []string{"--optimize=1", "--pdfa-image-compression=lossless"}},
	{[]string{"--optimize=2"}, []string{"--optimize=2"}},
	{[]string{"--optimize=3"}, []string{"--optimize=3"}},
	{append([]string{"--optimize=2"}, straighten...), straighten}, // each one's usual choice for an archive
}

// BenchmarkArchiveSizes compares the sizes of PDF/A files, and the time that they take.
func BenchmarkArchiveSizes(b *testing.B) {
	const pages = 4
	a := newArchiver(b)
	var table strings.Builder
	table.WriteString("| Input | -O 1 | -O 2 | -O 3 | --archive | Pages a second, with --archive |")
	for _, input := range []struct {
		name       string
		pages      int
		operations []string
	}{
		{"bilevel.tif", pages, slices.Concat([]string{"-rotate", "1"}, bilevel)},
		{"grey.pdf", pages, []string{"-attenuate", "0.15", "+noise", "Gaussian", "-colorspace", "Gray", "-compress", "jpeg", "-quality", "85"}},
		{"colour.tif", 2, slices.Concat(onPaper, []string{"-compress", "zip"})},
		{"phone.jpg", 1, slices.Concat([]string{"-rotate", "-2"}, onPaper, []string{"-quality", "92"})},
	} {
		source, _ := a.scanOf(strings.Replace(input.name, ".pdf", ".jpg.tif", 1), input.pages, input.operations...)
		if strings.HasSuffix(input.name, ".pdf") {
			testenv.Output(b, "tiff2pdf", "-j", "-q", "85", "-n", "-o", source+".pdf", source)
			source += ".pdf"
		}
		fmt.Fprintf(&table, "\n| %s, %d pages, %.0f KB |", input.name, input.pages, kilobytes(b, source))
		var ourTime, theirTime time.Duration
		for _, like := range likeSettings {
			var ours, theirs string
			ours, ourTime = a.quire(source, append([]string{"--output-type=pdfa"}, like.ours...)...)
			theirs, theirTime = a.peer(source, like.theirs...)
			fmt.Fprintf(&table, " %.0f / %.0f |", kilobytes(b, ours), kilobytes(b, theirs))
		}
		n := float64(input.pages)
		fmt.Fprintf(&table, " %.2f / %.2f (%.1f×) |", n/ourTime.Seconds(), n/theirTime.Seconds(), theirTime.Seconds()/ourTime.Seconds())
	}
	say("KB, Quire / OCRmyPDF\n%s", &table)
}

// BenchmarkArchiveFiles makes archive copies of the files in the folder BENCH_FILES, and has veraPDF judge them.
func BenchmarkArchiveFiles(b *testing.B) {
	sources, err := filepath.Glob(filepath.Join(os.Getenv("BENCH_FILES"), "*"))
	if os.Getenv("BENCH_FILES") == "" || err != nil {
		b.Skip("name a folder of PDFs and images with FILES=")
	}
	a, like := newArchiver(b), likeSettings[len(likeSettings)-1]
	var ours, theirs, larger []string
	var ourTime, theirTime time.Duration
	var ourSize, theirSize, ratios, both float64
	for _, source := range sources {
		our, ourTook := a.quire(source, append([]string{"--output-type=pdfa"}, like.ours...)...)
		their, theirTook := a.peer(source, like.theirs...)
		ours, theirs = append(ours, our), append(theirs, their)
		if our == "" || their == "" {
			continue
		}
		p, q := kilobytes(b, our), kilobytes(b, their)
		ourTime, theirTime = ourTime+ourTook, theirTime+theirTook
		ourSize, theirSize, ratios, both = ourSize+p, theirSize+q, ratios+math.Log(p/q), both+1
		if p > q {
			larger = append(larger, fmt.Sprintf("%s (%.0f / %.0f KB)", filepath.Base(source), p, q))
		}
	}
	for name, paths := range map[string][]string{"Quire": ours, "OCRmyPDF": theirs} {
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
		broken := pdftools.NotPDFA(b, paths...)
		say("%s wrote %d of %d files, and %d are valid PDF/A-2b %v", name, len(paths), len(sources), len(paths)-len(broken), broken)
	}
	say("The %.0f that both wrote: %.0f / %.0f KB, a geometric mean of %.2f, in %.0f / %.0f s (%.1f×).\nQuire's are larger for %d: %v",
		both, ourSize, theirSize, math.Exp(ratios/both), ourTime.Seconds(), theirTime.Seconds(),
		theirTime.Seconds()/ourTime.Seconds(), len(larger), larger)
}

// BenchmarkArchiveLong makes the archive copy of a long scan in a job, and watches the memory of the server and its workers.
func BenchmarkArchiveLong(b *testing.B) {
	const pages, lines, limitMB = 2000, 6, 512
	server := harness.Start(b, harness.Settings{"memory.limit_mb": limitMB, "ocr.max_upload_mb": 1024})
	scan := testdoc.ProsePages(3, pages, lines)
	for i := range scan {
		scan[i].Width, scan[i].Height = 595, 842
	}
	pdf := testdoc.PDF(scan...)
	peak, start := harness.WatchPeak(func() int64 { return harness.TreeUsage(server.PID()).Bytes }), time.Now()
	path := server.Do(b, harness.Upload("/v1/jobs", pdf, "format", "pdf", "output_type", "pdfa", "rotate_pages", "true", "deskew", "true",
		"optimize", "2")).Expect(b, http.StatusAccepted).Header.Get("Location")
	job := server.Get(b, path).Object(b)
	for ; job["finished_at"] == nil; job = server.Get(b, path).Object(b) {
		time.Sleep(time.Second)
	}
	reply := server.Get(b, path+"/result").Expect(b, http.StatusOK)
	took, most := time.Since(start), peak()
	out := filepath.Join(b.TempDir(), "long.pdf")
	require.NoError(b, os.WriteFile(out, reply.Body, 0o600))
	require.Empty(b, pdftools.NotPDFA(b, out))
	say("%d pages, %d MB, became %d MB of valid PDF/A in %.0f s (%v), at a peak of %d MiB under a limit of %d",
		pages, len(pdf)/1e6, len(reply.Body)/1e6, took.Seconds(), job["timers"], most>>20, limitMB)
}
