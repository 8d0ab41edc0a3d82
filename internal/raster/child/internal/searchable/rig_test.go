package searchable_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/raster"
	"quire/internal/raster/child"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

// These tests build their PDFs in a real raster worker, and judge them with other people's tools.
var rasteriser *raster.Rasteriser

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{child.Kind: child.New})
	cache := filepath.Join(testenv.Root(), ".cache", "pdfium")
	if err := raster.Warm(context.Background(), raster.Options{NewService: child.NewService, CacheDir: cache}); err != nil {
		panic(err)
	}
	pool := worker.NewPool(worker.PoolOptions{Size: 1})
	defer pool.Close()
	rasteriser = raster.New(raster.Options{NewService: child.NewService, Pool: pool, CacheDir: cache, Ceiling: 175 << 20})
	m.Run()
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func run(t testing.TB, name string, args ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), testenv.Program(t, name), args...)
	command.Stderr = &complaints
	out, err := command.Output()
	require.NoError(t, err, "%s: %s", name, &complaints)
	require.Empty(t, complaints.String(), name)
	return out
}

func open(t testing.TB, path, password string) *raster.Document {
	t.Helper()
	doc, err := rasteriser.Open(t.Context(), path, password)
	require.NoError(t, err)
	t.Cleanup(doc.Close)
	return doc
}

// read is what a perfect engine would make of a page, in the frame that the renderer gives it.
func read(t testing.TB, doc *raster.Document, index int, truth testdoc.Page) *document.Page {
	t.Helper()
	target := raster.Target{DPI: 200}
	page := &document.Page{Index: index, Source: document.SourceOCR, Text: truth.Truth()}
	rendered, err := doc.Render(t.Context(), index, target, 0)
	require.NoError(t, err)
	defer rendered.Close()
	page.Width, page.Height, page.ToSource = rendered.Image.Width, rendered.Image.Height, rendered.ToSource
	scale, words := float64(page.Width)/truth.Width, truth.Words()
	toFrame := document.Transform{scale, 0, 0, scale, 0, 0}
	for _, text := range truth.Lines {
		line, box := document.Line{Text: text}, document.Box{}
		for range strings.FieldsSeq(text) {
			line.Words = append(line.Words, document.Word{Text: words[0].Text, Quad: toFrame.ApplyQuad(words[0].Box.Quad())})
			box, words = box.Union(words[0].Box), words[1:]
		}
		line.Quad = toFrame.ApplyQuad(box.Quad())
		page.Lines = append(page.Lines, line)
	}
	return page
}

// build makes the searchable PDF, which qpdf must accept, and returns its path.
func build(t testing.TB, doc *raster.Document, pages ...*document.Page) string {
	t.Helper()
	path := buildUnchecked(t, doc, false, pages...)
	run(t, "qpdf", "--check", path)
	return path
}

func buildUnchecked(t testing.TB, doc *raster.Document, unlock bool, pages ...*document.Page) string {
	t.Helper()
	path, _ := buildAs(t, doc, raster.PDFRequest{Unlock: unlock}, pages...)
	return path
}

func buildAs(t testing.TB, doc *raster.Document, asked raster.PDFRequest, pages ...*document.Page) (string, document.PDFReport) {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out.pdf"))
	require.NoError(t, err)
	defer out.Close()
	report, err := doc.Searchable(t.Context(), document.PagesOf(pages...), asked, out, new(spool.Spool).NewClaim())
	require.NoError(t, err)
	return out.Name(), report
}

// sheet is a small page of prose.
func sheet(lines ...string) testdoc.Page {
	if lines == nil {
		lines = []string{"The clerk signed a report", "on 14 May, for the council."}
	}
	return testdoc.Page{Lines: lines, Width: 288, Height: 144, DPI: 100}
}

// textOf is the words that poppler finds, with a space between them.
func textOf(t testing.TB, path string, options ...string) string {
	t.Helper()
	// It marks right-to-left runs with control characters.
	unmarked := strings.NewReplacer("\u202a", "", "\u202b", "", "\u202c",
		"").Replace(string(run(t, "pdftotext", append(options, path, "-")...)))
	return oneLine(unmarked)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func pixelsOf(t testing.TB, path string) []byte {
	t.Helper()
	return run(t, "pdftoppm", "-r", "100", path)
}

// wordsOf is the words of the first page, as poppler places them on the displayed page.
func wordsOf(t testing.TB, path string) (words []testdoc.Word) {
	t.Helper()
	var found struct {
		Words []struct {
			Text   string  `xml:",chardata"`
			Left   float64 `xml:"xMin,attr"`
			Top    float64 `xml:"yMin,attr"`
			Right  float64 `xml:"xMax,attr"`
			Bottom float64 `xml:"yMax,attr"`
		} `xml:"body>doc>page>word"`
	}
	require.NoError(t, xml.Unmarshal(run(t, "pdftotext", "-l", "1", "-bbox", "-cropbox", path, "-"), &found))
	for _, w := range found.Words {
		words = append(words, testdoc.Word{Text: w.Text, Box: document.Box{w.Left, w.Top, w.Right, w.Bottom}})
	}
	return words
}

func assertPlaced(t *testing.T, want, got []testdoc.Word) {
	t.Helper()
	require.Len(t, got, len(want))
	for i, word := range want {
		require.Equal(t, word.Text, got[i].Text)
		require.InDeltaSlice(t, word.Box[:], got[i].Box[:], 0.5, word.Text)
	}
}
