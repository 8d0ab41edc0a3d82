package searchable_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/child/internal/searchable"
	"quire/internal/raster/protocol/overlay"
	"quire/internal/testkit/testdoc"
)

// withText makes a one-page PDF searchable, and checks that it still looks the same.
func withText(t *testing.T, original []byte, truth testdoc.Page, edit func(*document.Page)) string {
	t.Helper()
	before := save(t, original)
	doc := open(t, before, "")
	page := read(t, doc, 0, truth)
	if edit != nil {
		edit(page)
	}
	after := build(t, doc, page)
	assert.True(t, bytes.Equal(pixelsOf(t, before), pixelsOf(t, after)), "the page looks different")
	return after
}

func TestWordsLieOnTheirImagesOnTurnedAndCroppedPages(t *testing.T) {
	for _, rotate := range []int{0, 90, 180, 270} {
		page := sheet()
		page.Rotate, page.Crop = rotate, 25
		original := testdoc.PDF(page)
		out := withText(t, original, page, nil)
		assertPlaced(t, page.Words(), wordsOf(t, out))
		assert.True(t, bytes.HasPrefix(contents(t, out), original))
	}
}

func TestAFullPageCostsLittleMoreThanItsText(t *testing.T) {
	page := testdoc.Prose(1, testdoc.FullPage)
	page.DPI = 50
	original := testdoc.PDF(page)
	out := withText(t, original, page, nil)
	assert.Equal(t, oneLine(page.Truth()), textOf(t, out))
	const font = 2500
	assert.Less(t, len(contents(t, out))-len(original), font+2*len(page.Truth()))
}

func TestEveryScriptComesBackAsItWasRead(t *testing.T) {
	for _, text := range []string{"Perché § 12 costa 5 €", "Привет мир", "日本語の文章 です", "𠮷野家 𝔘𝔫𝔦 😀", `(a) \ <script> %`} {
		out := withText(t, testdoc.PDF(sheet()), sheet(text), nil)
		assert.Equal(t, text, textOf(t, out))
	}
}

func TestRightToLeftTextComesBackInLogicalOrder(t *testing.T) {
	for _, text := range []string{"שלום עולם יפה", "مرحبا بالعالم"} {
		// With no boxes given, the words are spread from the right.
		out := withText(t, testdoc.PDF(sheet()), sheet(text), func(page *document.Page) { page.Lines[0].Words = nil })
		assert.Equal(t, text, textOf(t, out))
	}
}

func TestCharactersThatAnEngineGivesOneByOneGainNoSpaces(t *testing.T) {
	out := withText(t, testdoc.PDF(sheet()), sheet("日 本 語 OCR"), func(page *document.Page) { page.Lines[0].Text = "日本語 OCR" })
	assert.Equal(t, "日本語 OCR", textOf(t, out))
}

func TestTiltedAndSidewaysLinesKeepTheirWordsWhole(t *testing.T) {
	truth := sheet("Extraordinary circumstances")
	truth.Height = truth.Width
	for _, degrees := range []float64{2, -5, 90, 183, 270} {
		out := withText(t, testdoc.PDF(truth), truth, func(page *document.Page) {
			sin, cos := math.Sincos(degrees * math.Pi / 180)
			centre := float64(page.Width) / 2
			turn := document.Transform{1, 0, 0, 1, -centre, -centre}.Then(document.Transform{cos, sin, -sin, cos, centre, centre})
			line := &page.Lines[0]
			line.Quad = turn.ApplyQuad(line.Quad)
			for i, word := range line.Words {
				line.Words[i].Quad = turn.ApplyQuad(word.Quad)
			}
		})
		assert.ElementsMatch(t, strings.Fields(truth.Truth()), strings.Fields(textOf(t, out)), "%v degrees", degrees)
	}
}

func TestTextWithNoBoxesIsStillSearchable(t *testing.T) {
	text := oneLine(testdoc.Prose(2, 6).Truth())
	for name, edit := range map[string]func(*document.Page){
		"no lines": func(page *document.Page) { page.Text, page.Lines = text, nil },
		"a block": func(page *document.Page) {
			page.Lines = []document.Line{{Text: text, Quad: document.Box{20, 20, 380, 180}.Quad()}}
		},
	} {
		assert.Equal(t, text, textOf(t, withText(t, testdoc.PDF(sheet()), sheet(), edit), "-raw"), name)
	}
}

func TestEachPageGainsOnlyWhatItLacks(t *testing.T) {
	pages := []testdoc.Page{
		sheet("own text"), sheet("typed above", "scanned below"), sheet("old scan"), sheet("badly mapped"), sheet("not read"),
	}
	for i, content := range []testdoc.Content{
		testdoc.BornDigital, testdoc.Mixed, testdoc.ScanWithOldOCR, testdoc.BornDigital, testdoc.ScanWithOldOCR,
	} {
		pages[i].Content = content
	}
	before := save(t, testdoc.PDF(pages...))
	path := before
	for range 2 { // the second time, the old layer is our own
		doc := open(t, path, "")
		var results []*document.Page
		for i, page := range pages {
			results = append(results, read(t, doc, i, page))
		}
		results[0].Source, results[4].Unread = document.SourceText, "the engine failed"
		results[1].Source, results[1].Lines[1].InPicture = document.SourceMixed, true
		path = build(t, doc, results...)
		assert.Equal(t, "own text typed above scanned below old scan badly mapped "+testdoc.OldOCRText, textOf(t, path))
	}
	assert.True(t, bytes.Equal(pixelsOf(t, before), pixelsOf(t, path)))
}

// handMade is a page with these content streams, which can use the font /F, the grey image
// /Scan and the form /Form. It inherits them, as pages that were merged often do.
func handMade(t testing.TB, form string, streams ...string) []byte {
	var file bytes.Buffer
	pdf := pdffile.NewWriter(&file)
	tree, fonts := pdf.Reserve(), "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
	var content []pdffile.Ref
	for _, stream := range streams {
		content = append(content, pdf.AddDeflated("", []byte(stream)))
	}
	pdf.Put(tree, "<</Type/Pages/Count 1/MediaBox[0 0 288 144]/Kids[%v]/Resources<<%s/XObject<</Scan %v/Form %v>>>>>>",
		pdf.Add("<</Type/Page/Parent %v/Contents%v>>", tree, content), fonts,
		pdf.AddDeflated("/Subtype/Image/Width 2/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", []byte{200, 240}),
		pdf.AddDeflated("/Subtype/Form/BBox[0 0 288 144]/Resources<<"+fonts+">>", []byte(form)))
	require.NoError(t, pdf.Finish(pdf.Add("<</Type/Catalog/Pages %v>>", tree)))
	return file.Bytes()
}

const (
	scan  = " q 288 0 0 144 0 0 cm /Scan Do Q "
	begin = " BT /F 9 Tf 12 TL 20 30 Td "
)

func TestAnOldLayerIsRemovedWhereverItIs(t *testing.T) {
	for name, original := range map[string][]byte{
		"in a form":          handMade(t, begin+"3 Tr (stale) Tj ET", scan+"/Form Do"),
		"every operator":     handMade(t, "", scan+begin+`3 Tr (stale) Tj [(st) 5 (ale)] TJ (stale) ' 1 2 (stale) " ET`),
		"across streams":     handMade(t, "", scan+"3", "Tr"+begin+"(stale)", "Tj ET"),
		"under the scan":     handMade(t, "", begin+"(stale) Tj ET"+scan),
		"after inline image": handMade(t, "", scan+"BI /W 4 /H 1 /BPC 8 /CS /G ID (((( EI"+begin+"3 Tr (stale) Tj ET"),
		"transform left on":  handMade(t, "", "288 0 0 144 0 0 cm /Scan Do"+begin+"3 Tr (stale) Tj ET"),
	} {
		out := withText(t, original, sheet(), nil)
		assertPlaced(t, sheet().Words(), wordsOf(t, out))
		// Not only hidden, since many extractors ignore /ActualText.
		assert.NotRegexp(t, `stale|\(ale\)|ActualText`, string(run(t, "qpdf", "--qdf", out, "-")), name)
	}
}

func TestVisibleTextStaysWhereItWas(t *testing.T) {
	for name, original := range map[string][]byte{
		"after invisible text":   handMade(t, "", begin+"3 Tr (unseen) Tj 0 Tr (seen) Tj ET"),
		"on the line below":      handMade(t, "", begin+`3 Tr (unseen) ' 3 1 (unseen) " 0 Tr (seen again) ' ET`),
		"once the mode is reset": handMade(t, "", "q 3 Tr Q"+begin+"(seen) Tj ET"),
		"beside a clipped scan":  handMade(t, "", begin+"(seen) Tj ET 100 0 99 99 re W n"+scan),
		"in a form":              handMade(t, begin+"(seen) Tj ET", scan+"/Form Do"),
	} {
		assert.Equal(t, oneLine(sheet().Truth()), textOf(t, withText(t, original, sheet(), nil)), name)
	}
}

func TestAnyKindOfPDFFileCanBeUpdated(t *testing.T) {
	plain := testdoc.PDF(sheet())
	rewritten := func(options ...string) []byte { return run(t, "qpdf", append(options, "--", save(t, plain), "-")...) }
	for name, original := range map[string][]byte{
		"object streams": rewritten("--object-streams=generate"),
		"linearised":     rewritten("--linearize", "--object-streams=generate"),
		"junk in front":  append([]byte("HTTP/1.1 200 OK\r\n\r\n"), plain...),
		"no tables":      plain[:bytes.LastIndex(plain, []byte("\nxref"))+1],
	} {
		doc := open(t, save(t, original), "")
		out := build(t, doc, read(t, doc, 0, sheet()))
		assert.Equal(t, oneLine(sheet().Truth()), textOf(t, out), name)
		assert.True(t, bytes.Equal(pixelsOf(t, save(t, plain)), pixelsOf(t, out)), name)
	}
}

func TestTextWithMoreCharactersThanAFontHoldsIsRefused(t *testing.T) {
	var text strings.Builder
	for r := range rune(1 << 16) {
		text.WriteRune(0x20000 + r)
	}
	var layers bytes.Buffer
	page := &document.Page{Width: 288, Height: 144, Text: text.String(), ToSource: document.Transform{1, 0, 0, -1, 0, 144}}
	_, err := overlay.Write(&layers, document.PagesOf(page), document.PDFOptions{})
	require.NoError(t, err)
	err = searchable.Update(io.Discard, searchable.Original{File: section(handMade(t, "", scan)), Pages: 1}, &layers, 16<<20)
	assert.Equal(t, document.CodeTooLarge, document.CodeOf(err))
}

func TestOCRmyPDFKeepsTheText(t *testing.T) {
	truth := sheet("words that the scan does not show")
	kept := filepath.Join(t.TempDir(), "kept.pdf")
	run(t, "ocrmypdf", "--quiet", "--skip-text", "--optimize", "0", withText(t, testdoc.PDF(sheet()), truth, nil), kept)
	assert.Equal(t, truth.Truth(), textOf(t, kept))
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// heapWatcher notes the largest live heap at any write.
type heapWatcher struct{ peak int64 }

func (w *heapWatcher) Write(p []byte) (int, error) {
	w.peak = max(w.peak, liveHeap())
	return len(p), nil
}

func TestMemoryDoesNotFollowTheDocument(t *testing.T) {
	const count = 600
	original := testdoc.PDF(slices.Repeat([]testdoc.Page{sheet()}, count)...)
	result := read(t, open(t, save(t, testdoc.PDF(sheet())), ""), 0, sheet())
	var layers bytes.Buffer
	for result.Index = range count {
		_, err := overlay.Write(&layers, document.PagesOf(result), document.PDFOptions{})
		require.NoError(t, err)
	}
	before, watcher := liveHeap(), &heapWatcher{}
	require.NoError(t, searchable.Update(watcher, searchable.Original{File: section(original), Pages: count}, &layers, 16<<20))
	assert.Less(t, watcher.peak-before, int64(len(original)/2))
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func TestContentThatOutgrowsItsReservationGetsALargerOne(t *testing.T) {
	original := handMade(t, "", scan+strings.Repeat(" ", 5<<20)+begin+"3 Tr (stale) Tj ET")
	assert.Equal(t, oneLine(sheet().Truth()), textOf(t, withText(t, original, sheet(), nil)))
}

func FuzzUpdate(f *testing.F) {
	plain := handMade(f, begin+"3 Tr (stale) Tj ET", scan+"/Form Do BI /W 1 ID x EI"+begin+`3 Tr [(a)] TJ 1 2 (b) " ET`)
	f.Add(plain)
	f.Add(run(f, "qpdf", "--stream-data=uncompress", save(f, plain), "-"))
	f.Add(run(f, "qpdf", "--stream-data=uncompress", "--object-streams=generate", save(f, plain), "-"))
	f.Add(run(f, "qpdf", "--object-streams=generate", save(f, plain), "-"))
	for _, cipher := range ciphers {
		f.Add(locked(f, plain, "", cipher))
	}
	var layers bytes.Buffer
	page := &document.Page{Width: 288, Height: 144, Text: "new", ToSource: document.Transform{1, 0, 0, -1, 0, 144}}
	_, err := overlay.Write(&layers, document.PagesOf(page), document.PDFOptions{})
	require.NoError(f, err)
	noText := func(int, document.Transform) ([]pdftext.Run, error) { return nil, nil }
	f.Fuzz(func(t *testing.T, original []byte) {
		var out bytes.Buffer
		if err := searchable.Update(&out, searchable.Original{File: section(original), Pages: 1, Text: noText},
			bytes.NewReader(layers.Bytes()), 1<<20); err == nil {
			require.True(t, bytes.HasSuffix(out.Bytes(), []byte("%%EOF\n")))
		} else {
			require.Contains(t, fmt.Sprint(err), "the PDF")
		}
	})
}
