package searchable_test

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/testkit/pdftools"
	"quire/internal/testkit/testdoc"
)

// tilted turns what was read of a page clockwise about its centre.
func tilted(page *document.Page, degrees float64) *document.Page {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	centre := page.Box().Centre()
	turn := document.Transform{1, 0, 0, 1, -centre[0], -centre[1]}.Then(document.Transform{cos, sin, -sin, cos, centre[0], centre[1]})
	for i := range page.Lines {
		line := &page.Lines[i]
		line.Quad = turn.ApplyQuad(line.Quad)
		for j, word := range line.Words {
			line.Words[j].Quad = turn.ApplyQuad(word.Quad)
		}
	}
	return page
}

func square() testdoc.Page {
	page := testdoc.Prose(1, 10)
	page.Width, page.Height, page.DPI = 800, 800, 50
	page.Lines = append(make([]string, 12), page.Lines...) // away from the corners
	return page
}

func readSquare(t *testing.T, path string, degrees float64) *document.Page {
	page := read(t, open(t, path, ""), 0, square())
	page.Lines = page.Lines[12:]
	return tilted(page, degrees)
}

func TestEveryViewerFindsPhrasesOnTiltedPages(t *testing.T) {
	path := save(t, testdoc.PDF(square()))
	var names, paths []string
	for _, degrees := range []float64{0.3, -1, 4, 88, 180, 183} {
		for _, straight := range []bool{false, true} {
			out, _ := buildAs(t, open(t, path, ""), ask(document.PDFOptions{RotatePages: straight, Deskew: straight}),
				readSquare(t, path, degrees))
			names, paths = append(names, fmt.Sprint(degrees, "°, straightened: ", straight)), append(paths, out)
		}
	}
	for _, extractor := range pdftools.Extractors {
		for i, text := range pdftools.Texts(t, extractor, paths...) {
			found, all := pdftools.Phrases(square().Lines, text)
			assert.Equal(t, all, found, "%s, %s", extractor, names[i])
			assert.Len(t, strings.Fields(text), len(square().Words()), "%s, %s", extractor, names[i])
		}
	}
}

func TestPagesComeOutUprightAndStraightWithTheirPicturesAsTheyWere(t *testing.T) {
	truth, dir := square(), t.TempDir()
	truth.DPI = 100
	upright := filepath.Join(dir, "upright.jpg")
	run(t, "convert", save(t, truth.PNG()), "-units", "PixelsPerInch", "-density", "100", upright)
	want, _ := buildAs(t, open(t, upright, ""), ask(document.PDFOptions{}))
	for _, degrees := range []float64{3, 92, 180, 267} {
		turned := filepath.Join(dir, "turned.jpg")
		run(t, "convert", upright, "-virtual-pixel", "white", "-distort", "SRT", fmt.Sprint(degrees), turned)
		inPDF, _ := buildAs(t, open(t, turned, ""), ask(document.PDFOptions{}))
		for _, source := range []string{turned, inPDF} {
			out, _ := buildAs(t, open(t, source, ""), ask(document.PDFOptions{RotatePages: true, Deskew: true}), readSquare(t, source, degrees))
			assertPlaced(t, truth.Words(), wordsOf(t, out))
			askew, straight := difference(pixelsOf(t, want), pixelsOf(t, inPDF)), difference(pixelsOf(t, want), pixelsOf(t, out))
			assert.Less(t, straight, askew*0.6, "%v degrees", degrees)
			jpeg := contents(t, turned)
			assert.True(t, bytes.Contains(contents(t, out), jpeg[len(jpeg)/2:]), "the picture was coded anew")
		}
	}
}

func TestStraighteningLosesNoCornerAndMovesLinksAlong(t *testing.T) {
	truth := sheet("A line that is long enough to tell its tilt by, and more", "and another line that is just as long as the first one")
	truth.FontSize = 8
	for annotation, straightened := range map[string]bool{"/Link": true, "/Square": false} {
		doc := open(t, save(t, parts{content: " ", page: "/Annots[<</Subtype" + annotation + "/Rect[0 0 20 10]>>]"}.pdf(t)), "")
		page := tilted(read(t, doc, 0, truth), 10)
		corner := document.Box{0, 0, 90, 24}.Quad()
		page.Lines = append(page.Lines, document.Line{Text: "corner", Quad: corner, Words: []document.Word{{Text: "corner", Quad: corner}}})
		out, _ := buildAs(t, doc, ask(document.PDFOptions{Deskew: true}), page)
		assert.Contains(t, textOf(t, out, "-cropbox"), "corner")
		assert.Equal(t, straightened, !strings.Contains(spelt(t, out), "/Rect [ 0 0 20 10 ]"), annotation)
		assert.Equal(t, straightened, strings.Contains(spelt(t, out), " re W n"), annotation)
	}
}

func TestUprightColumnsOfCharactersAreNotTurned(t *testing.T) {
	doc := open(t, save(t, testdoc.PDF(square())), "")
	page := readSquare(t, save(t, testdoc.PDF(square())), 90)
	for i := range page.Lines {
		page.Lines[i].Vertical = true
	}
	out, _ := buildAs(t, doc, ask(document.PDFOptions{RotatePages: true}), page)
	assert.Regexp(t, `Page rot: +0`, string(run(t, "pdfinfo", out)))
}

// says is a line that OCR has read where begin puts text.
func says(text string) func(*document.Page) {
	return func(page *document.Page) {
		toFrame, line, x := page.ToSource.Invert(), document.Line{Text: text}, 20.0
		for word := range strings.FieldsSeq(text) {
			width := 4.6 * float64(len(word))
			line.Words = append(line.Words, document.Word{
				Text: word,
				Quad: toFrame.ApplyQuad(document.Box{x, 28, x + width, 38}.Quad()).Box().Quad(),
			})
			x += width + 2.5
		}
		line.Quad = line.Words[0].Quad.Box().Union(line.Words[len(line.Words)-1].Quad.Box()).Quad()
		page.Lines = append(page.Lines, line)
	}
}

func tagged(content, resources string) parts {
	return parts{
		content: "/H1<</MCID 0>>BDC" + content + " EMC", resources: resources, page: "/StructParents 0",
		catalogue: "/MarkInfo<</Marked true>>/StructTreeRoot@tree",
		objects: map[string]string{
			"tree": "<</Type/StructTreeRoot/K[@all]/ParentTree<</Nums[0[@heading]]>>>>", "all": "<</S/Document/P@tree/K[@heading]>>",
			"heading": "<</S/H1/P@all/Pg@page/K 0>>",
		},
	}
}

func TestATaggedPageKeepsItsAccessibleText(t *testing.T) {
	for name, original := range map[string]parts{
		"shown":        tagged(begin+"(Yearly report) Tj ET", ""),
		"an OCR layer": tagged(begin+"3 Tr (Yearly report) Tj ET", ""),
		"as a picture": tagged(" odd"+begin+"(Yearly report) Tj ET", ""),
	} {
		doc := open(t, save(t, original.pdf(t)), "")
		page := read(t, doc, 0, sheet("new words"))
		says("Yearly report")(page)
		out, report := buildAs(t, doc, asPDFA, page)
		assert.Equal(t, name == "as a picture", len(report.Rasterized) > 0, name)
		assert.Regexp(t, `^Document H1 \(block\) "Yearly report ?"$`, oneLine(string(run(t, "pdfinfo", "-struct-text", out))), name)
		assert.Equal(t, "new words Yearly report", textOf(t, out), name)
	}
}

func TestTheTextOfAnnotationsAndFieldsIsFoundOnce(t *testing.T) {
	const over = "/Rect[0 0 288 144]/F 4"
	appearance := map[string][2]string{"look": {
		"/Subtype/Form/BBox[0 0 288 144]/Resources<<" + helvetica + ">>",
		begin + "(Paid 2024) Tj ET",
	}}
	for name, annotation := range map[string]string{
		"a stamp":                   "/Subtype/Stamp/AP<</N@look>>" + over,
		"a field":                   "/Subtype/Widget/FT/Tx/T(a)/V(Paid 2024)/AP<</N@look>>" + over,
		"typed, with no appearance": "/Subtype/FreeText/Contents(Paid 2024)/DA(/Helv 9 Tf)/Rect[20 20 200 38]/F 4",
	} {
		original := parts{
			content: " ", page: "/Annots[@mark]", objects: map[string]string{"mark": "<<" + annotation + ">>"},
			streams: appearance,
		}
		doc := open(t, save(t, original.pdf(t)), "")
		page := read(t, doc, 0, sheet("Paid under it"))
		says("Pa1d 2024")(page)
		out, _ := buildAs(t, doc, ask(document.PDFOptions{}), page)
		require.Equal(t, "Paid under it Paid 2024", textOf(t, out, "-q"), name)
	}
}
