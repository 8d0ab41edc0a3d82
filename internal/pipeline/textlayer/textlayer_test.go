package textlayer_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/engine"
	"quire/internal/engine/paddle"
	paddlechild "quire/internal/engine/paddle/child"
	"quire/internal/pipeline/textlayer"
	"quire/internal/raster"
	rasterchild "quire/internal/raster/child"
	"quire/internal/raster/protocol"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{rasterchild.Kind: rasterchild.New, paddlechild.Kind: paddlechild.New})
	goleak.VerifyTestMain(m)
}

// pageSource is the real renderer and the real engine. It counts what it is asked for.
type pageSource struct {
	doc                     *raster.Document
	engine                  *paddle.Engine
	noRecogniser            bool
	texts, recognises, read atomic.Int64
}

// opener starts the workers that a test's documents share.
func opener(t *testing.T) func(pdf []byte) *pageSource {
	cache := filepath.Join(testenv.Root(), ".cache", "pdfium")
	require.NoError(t, raster.Warm(t.Context(), raster.Options{NewService: rasterchild.NewService, CacheDir: cache}))
	pool := worker.NewPool(worker.PoolOptions{Size: 2})
	t.Cleanup(pool.Close)
	r := raster.New(raster.Options{NewService: rasterchild.NewService, Pool: pool, CacheDir: cache, Ceiling: 256 << 20})
	ocr := paddle.New(paddle.Options{Pool: pool, RuntimeLibrary: testenv.RuntimeLibrary(t), ModelsDir: testenv.ModelsDir(t)})
	return func(pdf []byte) *pageSource {
		path := filepath.Join(t.TempDir(), "upload")
		require.NoError(t, os.WriteFile(path, pdf, 0o600))
		doc, err := r.Open(t.Context(), path, "")
		require.NoError(t, err)
		t.Cleanup(doc.Close)
		return &pageSource{doc: doc, engine: ocr}
	}
}

// reader reads every page.
func (e *pageSource) reader() *textlayer.Reader {
	pages := make([]int, len(e.doc.Info().Pages))
	for i := range pages {
		pages[i] = i
	}
	return textlayer.New(e, pages)
}

var fast = engine.Options{Lang: "auto", Quality: engine.Fast}

func (e *pageSource) Text(ctx context.Context, index int) (*protocol.Layer, error) {
	e.texts.Add(1)
	return e.doc.Text(ctx, index, raster.Target{})
}

func (e *pageSource) Recognise(ctx context.Context, index int, part protocol.Part, quads []document.Quad) ([]document.Line, error) {
	if e.noRecogniser {
		return nil, errors.ErrUnsupported
	}
	e.recognises.Add(1)
	page, err := e.doc.Render(ctx, index, raster.Target{Part: &part}, 0)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	return e.engine.Recognise(ctx, page.Image, quads, fast)
}

func (e *pageSource) Read(ctx context.Context, index int, part protocol.Part) (*document.Page, error) {
	e.read.Add(1)
	page, err := e.doc.Render(ctx, index, raster.Target{Part: &part}, 0)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	return e.engine.Read(ctx, engine.Input{Image: page.Image, DPI: page.DPI}, fast)
}

// lines is a page's lines, or nil if it is sent to OCR.
func lines(t *testing.T, reader *textlayer.Reader, index int, source document.Source) (texts []string) {
	t.Helper()
	page, _, err := reader.Read(t.Context(), index)
	require.NoError(t, err)
	if page == nil {
		return nil
	}
	assert.Equal(t, source, page.Source)
	for _, line := range page.Lines {
		texts = append(texts, line.Text)
	}
	return texts
}

// remapped is a PDF with one line on each page. Its font /T is truthful, and /M maps
// each character as given. A page's content starts with the font's name.
func remapped(t *testing.T, meaning func(rune) rune, pages ...string) []byte {
	var out, cmap bytes.Buffer
	for c := '!'; c <= '~'; c++ {
		fmt.Fprintf(&cmap, "1 beginbfchar <%02x> <%04x> endbfchar\n", c, meaning(c))
	}
	w := pdffile.NewWriter(&out)
	const font = "/Type/Font/Subtype/Type1/BaseFont"
	fonts := w.Add("<</T<<%s/Times-Roman>>/M<<%[1]s/Helvetica/ToUnicode %s>>>>", font, w.AddDeflated("", cmap.Bytes()))
	tree, kids := w.Reserve(), []pdffile.Ref{}
	for _, page := range pages {
		content := w.AddDeflated("", fmt.Appendf(nil, "BT %s 12 Tf 20 20 Td (%s) Tj ET", page[:2], page[3:]))
		kids = append(kids, w.Add("<</Type/Page/Parent %s/Contents %s>>", tree, content))
	}
	w.Put(tree, "<</Type/Pages/Count %d/Kids %v/MediaBox[0 0 400 50]/Resources<</Font %s>>>>", len(kids), kids, fonts)
	require.NoError(t, w.Finish(w.Add("<</Type/Catalog/Pages %s>>", tree)))
	return out.Bytes()
}

const sentence = "The quick brown fox jumps over the lazy dog"

func shifted(by rune) func(rune) rune { return func(r rune) rune { return r + by } }

func TestTrustedTextIsExactAndIsCheckedOnce(t *testing.T) {
	pages := slices.Repeat([]testdoc.Page{testdoc.Text(sentence, "Paid 1,270.50 on 3 June")}, 6)
	pages[4].Lines = []string{"Съешь же ещё этих мягких булок", "Perché 5 € § 3°"}
	e := opener(t)(testdoc.TextPDF(pages...))
	reader := e.reader()
	for i, page := range pages {
		assert.Equal(t, page.Lines, lines(t, reader, i, document.SourceText))
	}
	assert.Equal(t, []int64{6, 2, 0}, []int64{e.texts.Load(), e.recognises.Load(), e.read.Load()}, "one for the font, and one for its digits")
}

func TestWhatIsTrusted(t *testing.T) {
	open := opener(t)
	oldOCR := testdoc.Text(sentence)
	oldOCR.Content = testdoc.ScanWithOldOCR
	for name, c := range map[string]struct {
		pdf     []byte
		trusted bool
	}{
		"a right map":                      {remapped(t, shifted(0), "/M "+sentence), true},
		"a script that the engine lacks":   {testdoc.TextPDF(testdoc.Text("Съешь же ещё этих мягких", "французских булок, да выпей")), true},
		"only a page number":               {remapped(t, shifted(0), "/M - 12 -"), true},
		"a map that is off by one":         {remapped(t, shifted(1), "/M "+sentence), false},
		"a map into Chinese":               {remapped(t, shifted(0x4e00), "/M "+sentence), false},
		"a map into Cyrillic":              {remapped(t, shifted(0x3e0), "/M "+sentence), false},
		"a map into the private use area":  {remapped(t, shifted(0xe000), "/M "+sentence), false},
		"too little text to check":         {remapped(t, shifted(1), "/M abc"), false},
		"a scan":                           {testdoc.PDF(testdoc.Text(sentence)), false},
		"a scan with an old layer of OCR":  {testdoc.PDF(oldOCR), false},
		"a blank page, which OCR confirms": {testdoc.PDF(testdoc.Page{}), false},
	} {
		for _, noRecogniser := range []bool{false, true} {
			e := open(c.pdf)
			e.noRecogniser = noRecogniser
			assert.Equal(t, c.trusted, lines(t, e.reader(), 0, document.SourceText) != nil, "%s, without a recogniser: %v", name, noRecogniser)
		}
	}
}

func TestAWordWithAnUnmappedGlyphIsRead(t *testing.T) {
	e := opener(t)(remapped(t, func(r rune) rune {
		if r == 'z' {
			return 0xe000
		}
		return r
	}, "/M "+sentence))
	assert.Equal(t, []string{sentence}, lines(t, e.reader(), 0, document.SourceMixed))
}

func TestASmallPartInAWrongFontDoesNotCostThePage(t *testing.T) {
	e := opener(t)(remapped(t, shifted(1), "/T "+sentence+" and then ) Tj /M 12 Tf (vanishes"))
	assert.Equal(t, []string{sentence + " and then vanishes"}, lines(t, e.reader(), 0, document.SourceMixed))
}

func TestImagesOfTextAreMergedAndReadOnce(t *testing.T) {
	page := testdoc.Text("This line is digital text", "and so is the second one", "These two lines here are", "no more than a picture")
	page.Content = testdoc.Mixed
	e := opener(t)(testdoc.PDF(page, page, page))
	reader := e.reader()
	for i := range 3 {
		assert.Equal(t, page.Lines, lines(t, reader, i, document.SourceMixed))
	}
	assert.EqualValues(t, 1, e.read.Load())

	read, marks, err := reader.Read(t.Context(), 0)
	require.NoError(t, err)
	last := page.Words()[len(page.Words())-1].Box.Centre()
	assert.True(t, read.Lines[3].Quad.Box().Contains(document.Point{last[0] * read.DPI / 72, last[1] * read.DPI / 72}))
	assert.Empty(t, marks.Figures)
}

// The map is wrong for digits only, so a font's verdict hangs on which page is sampled.
func TestTheOrderOfPagesDoesNotMatter(t *testing.T) {
	open := opener(t)
	wrongDigits := func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r - '0' + 'A'
		}
		return r
	}
	words, digits := "/M "+sentence, "/M 23456789 98765432"
	random := rand.New(rand.NewPCG(3, 4))
	for want, pages := range map[string][]string{
		"tttt": {words, digits, "/T " + sentence, digits},
		"t--t": {"/T " + sentence, digits, words, "/T " + sentence},
	} {
		e := open(remapped(t, wrongDigits, pages...))
		for round := range 4 {
			reader, got := e.reader(), []byte(strings.Repeat("-", len(pages)))
			var group errgroup.Group
			group.SetLimit(1 + round%2*len(pages))
			for _, index := range random.Perm(len(pages)) {
				group.Go(func() error {
					page, _, err := reader.Read(t.Context(), index)
					if page != nil {
						got[index] = 't'
					}
					return err
				})
			}
			require.NoError(t, group.Wait())
			require.Equal(t, want, string(got))
		}
	}
}

func TestALatePageLooksOnlyAShortWayBack(t *testing.T) {
	e := opener(t)(testdoc.TextPDF(testdoc.Numbered(300)...))
	assert.Equal(t, []string{"Page number 299"}, lines(t, e.reader(), 299, document.SourceText))
	assert.EqualValues(t, 2, e.texts.Load())
}

func TestOneCallersFailureIsNotRemembered(t *testing.T) {
	reader := opener(t)(testdoc.TextPDF(testdoc.Text(sentence))).reader()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := reader.Read(ctx, 0)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{sentence}, lines(t, reader, 0, document.SourceText))
}

func TestADigitThatAFontMapsWronglyIsRead(t *testing.T) {
	const amounts = "/M " + sentence + " for 375.00 or 1,270.50"
	e := opener(t)(remapped(t, func(r rune) rune { return map[bool]rune{true: '1', false: r}[r == '7'] }, amounts))
	assert.Equal(t, []string{amounts[3:]}, lines(t, e.reader(), 0, document.SourceMixed))
}
