package searchable_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font/gofont/goregular"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster"
	"quire/internal/testkit/pdftools"
	"quire/internal/testkit/testdoc"
)

// parts are the sources of the entries of a one-page PDF. In them, @NAME refers to a stream or an object, and @page to the page.
type parts struct {
	content, resources, page, catalogue string
	objects                             map[string]string
	streams                             map[string][2]string // entries and data
}

const helvetica = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"

func (p parts) pdf(t testing.TB) []byte {
	var file bytes.Buffer
	pdf := pdffile.NewWriter(&file)
	tree, refs := pdf.Reserve(), map[string]pdffile.Ref{"page": pdf.Reserve()}
	for name := range p.objects {
		refs[name] = pdf.Reserve()
	}
	for name := range p.streams {
		refs[name] = pdf.Reserve()
	}
	fill := func(source string) string {
		for name, ref := range refs {
			source = strings.ReplaceAll(source, "@"+name, " "+ref.String()+" ")
		}
		return source
	}
	for name, source := range p.objects {
		pdf.Put(refs[name], "%s", fill(source))
	}
	for name, stream := range p.streams {
		pdf.PutDeflated(refs[name], fill(stream[0]), []byte(stream[1]))
	}
	pdf.Put(refs["page"], "<</Type/Page/Parent %v/Contents %v%s>>", tree,
		pdf.AddDeflated("", []byte(cmp.Or(p.content, begin+"(own words) Tj ET"))), fill(p.page))
	pdf.Put(tree, "<</Type/Pages/Count 1/MediaBox[0 0 288 144]/Kids[%v]/Resources<<%s>>>>", refs["page"],
		fill(cmp.Or(p.resources, helvetica)))
	require.NoError(t, pdf.Finish(pdf.Add("<</Type/Catalog/Pages %v%s>>", tree, fill(p.catalogue))))
	return file.Bytes()
}

func ask(options document.PDFOptions) raster.PDFRequest {
	return raster.PDFRequest{PDFOptions: options, Title: "Größe <1>"}
}

var asPDFA = ask(document.PDFOptions{OutputType: document.OutputPDFA})

func spelt(t testing.TB, path string) string {
	return oneLine(string(run(t, "qpdf", "--qdf", "--object-streams=disable", "--no-original-object-ids", path, "-")))
}

// trueType is the Go font, whose "o" is 556 wide.
func trueType(width int, more string) parts {
	return parts{
		content: begin + "(oo) Tj ET",
		resources: fmt.Sprintf("/Font<</F<</Type/Font/Subtype/TrueType/BaseFont/G#F6/FirstChar 111/LastChar 200/Widths[%d]%s"+
			"/FontDescriptor<</Type/FontDescriptor/FontName/G#F6/Flags 32/FontFile2@program>>>>>>", width, more),
		streams: map[string][2]string{"program": {"", string(goregular.TTF)}},
	}
}

func annotated(annotations string) parts { return parts{page: "/Annots[" + annotations + "]"} }

const place = "/Rect[100 80 250 110]"

// Each of these breaks PDF/A in its own way.
var faulty = map[string]struct {
	parts
	rasterized bool
	dropped    string
	// keeps is in the copy's source.
	keeps string
}{
	"a standard font": {keeps: "/FontFile3"},
	"Arial, Symbol and dingbats": {parts: parts{
		content: begin + "(own words) Tj /S 9 Tf (abg) Tj /Z 9 Tf (48) Tj ET",
		resources: "/Font<</F<</Subtype/TrueType/BaseFont/Arial,BoldItalic/Encoding/WinAnsiEncoding>>" +
			"/S<</Subtype/Type1/BaseFont/Symbol>>/Z<</Subtype/Type1/BaseFont/ZapfDingbats>>>>",
	}, keeps: "/Helvetica-BoldOblique"},
	"a font that is not embedded": {parts: parts{resources: "/Font<</F<</Subtype/Type1/BaseFont/Futura>>>>"}, rasterized: true},
	"the same, unseen": {parts: parts{
		content:   begin + "3 Tr (own) Tj ET",
		resources: "/Font<</F<</Subtype/Type1/BaseFont/Futura>>>>",
	}},
	"a glyph that is missing": {parts: parts{content: begin + `(own\001) Tj ET`}, rasterized: true},
	"a TrueType font":         {parts: trueType(556, "/Encoding/WinAnsiEncoding")},
	"other widths":            {parts: trueType(600, "/Encoding/WinAnsiEncoding"), rasterized: true},
	"no encoding":             {parts: trueType(556, ""), rasterized: true},
	"a drawn font": {parts: parts{
		content: begin + "(a) Tj ET", streams: map[string][2]string{"glyph": {"", "9 0 d0 0 0 0 1 k 0 0 8 8 re f"}},
		resources: "/Font<</F<</Subtype/Type3/FontBBox[0 0 9 9]/FontMatrix[.1 0 0 .1 0 0]/FirstChar 97/LastChar 97/Widths[9]" +
			"/Encoding<</Differences[97/a]>>/CharProcs<</a@glyph>>>>>>",
	}},
	"inks, in a form without resources": {parts: parts{
		content: "/X Do", resources: helvetica + "/XObject<</X@form>>", page: "/Group<</S/Transparency/CS/DeviceCMYK>>",
		streams: map[string][2]string{"form": {"/Subtype/Form/BBox[0 0 288 144]/OPI<<>>", "1 0 0 0 k 0 0 9 9 re f" + begin + "(own) Tj ET"}},
	}, keeps: "/DefaultCMYK"},
	"an interpolated image": {parts: parts{
		content: "/G gs" + scan, resources: "/XObject<</Scan@image>>/ExtGState<</G<</TR/Identity/BM[/Odd/Darken]/RI/Odd>>>>",
		streams: map[string][2]string{
			"image": {"/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Interpolate true", "x"},
		},
	}},
	"an unknown operator": {parts: parts{content: "BX 1 odd EX" + begin + "(own words) Tj ET"}, rasterized: true},
	"deep saves":          {parts: parts{content: strings.Repeat("q ", 29) + begin + "(own words) Tj ET"}, rasterized: true},
	"an odd string":       {parts: parts{content: begin + "<6f776e2> Tj ET"}, rasterized: true},
	"a vast page":         {parts: parts{page: "/MediaBox[0 0 20000 144]"}, rasterized: true, keeps: "/UserUnit"},
	"a spot colour without a definition": {parts: parts{
		content:   "/C cs 1 scn 0 0 9 9 re f",
		resources: "/ColorSpace<</C[/DeviceN[/Gold]/DeviceGray<</FunctionType 2/Domain[0 1]/N 1>>]>>",
	}, rasterized: true},
	"links and scripts": {parts: parts{
		page:      "/AA<</O<</S/JavaScript/JS(x)>>>>/Annots[<</Subtype/Link" + place + "/A<</S/URI/URI(https://example.com/kept)>>>>]",
		catalogue: "/OpenAction<</S/Launch/F(x)>>/Outlines<</First@mark/Last@mark>>",
		objects:   map[string]string{"mark": "<</Title(A mark)/A<</S/Named/N/Print>>>>"},
	}, dropped: "actions", keeps: "https://example.com/kept"},
	"an attachment": {parts: parts{
		catalogue: "/Names<</EmbeddedFiles<</Names[(a)@file]>>>>/AF[@file]",
		objects:   map[string]string{"file": "<</Type/Filespec/F(a)/EF<</F@data>>>>"},
		streams:   map[string][2]string{"data": {"/Type/EmbeddedFile", "x"}},
	}, dropped: "attachments"},
	"marks without appearances": {
		parts: annotated("<</Subtype/Highlight/QuadPoints[100 110 250 110 100 80 250 80]" + place + ">>" +
			"<</Subtype/Text/Contents(a note)" + place + ">><</Subtype/FreeText/DA(/Helv 9 Tf)/Contents(typed)" + place + ">>"), keeps: "(a note)",
	},
	"ink without an appearance": {parts: annotated("<</Subtype/Ink/InkList[[100 80 200 100]]" + place + ">>"), rasterized: true},
	"a hidden mark":             {parts: annotated("<</Subtype/Text/F 2" + place + ">>"), dropped: "hidden-annotations"},
	"a film":                    {parts: annotated("<</Subtype/Movie" + place + ">>"), dropped: "media"},
	"a form": {parts: parts{
		page: "/Annots[@field@tick]", catalogue: "/AcroForm<</Fields[@field@tick]/NeedAppearances true/XFA(x)>>",
		objects: map[string]string{
			"field": "<</Subtype/Widget/FT/Tx/T(name)/V(Alice)/DA(/Helv 9 Tf)" + place + ">>",
			"tick":  "<</Subtype/Widget/FT/Btn/T(b)" + place + ">>",
		},
	}, rasterized: true, dropped: "xfa", keeps: "(Alice)"},
	"layers and long values": {parts: parts{
		catalogue: "/OCProperties<</OCGs[@layer]/D<</Order[]/AS[]>>>>/Odd[9999999999<616>/" + strings.Repeat("n", 200) + "]",
		objects:   map[string]string{"layer": "<</Type/OCG/Name(" + strings.Repeat("n", 40000) + ")>>"},
	}, dropped: "overlong-text"},
}

func TestEveryKindOfFileBecomesValidPDFA(t *testing.T) {
	dir := t.TempDir()
	var paths []string
	keep := func(name, path string) {
		paths = append(paths, filepath.Join(dir, name+".pdf"))
		require.NoError(t, os.WriteFile(paths[len(paths)-1], contents(t, path), 0o600))
	}
	for name, c := range faulty {
		before := save(t, c.pdf(t))
		out, report := buildAs(t, open(t, before, ""), asPDFA)
		keep(name, out)
		assert.Equal(t, "2b", report.Conformance, name)
		assert.Equal(t, c.rasterized, len(report.Rasterized) == 1, name)
		assert.Equal(t, c.dropped, strings.Join(report.Dropped, ","), name)
		assert.Contains(t, spelt(t, out), c.keeps, name)
		if c.content == "" {
			assert.Contains(t, textOf(t, out), "own words", name)
		}
	}
	picture := save(t, sheet().PNG())
	for name, args := range map[string][]string{
		"cmyk.jpg": {"-colorspace", "CMYK"}, "deep.png": {"-depth", "16", "-define", "png:bit-depth=16"}, "fax.tif": {"-monochrome"},
		"boxed.jp2": nil, "bare.j2k": nil, "lzw.pdf": {"-compress", "lzw", "-strip"},
	} {
		file := filepath.Join(dir, "in-"+name)
		if strings.HasSuffix(name, ".pdf") { // Debian's ImageMagick may not write one
			run(t, "convert", picture, "-compress", "none", file+".tif")
			run(t, "tiff2pdf", "-z", "-o", file, file+".tif")
		} else {
			run(t, "convert", append(append([]string{picture}, args...), file)...)
		}
		doc := open(t, file, "")
		out, _ := buildAs(t, doc, ask(document.ArchivePDF), tilted(read(t, doc, 0, sheet()), 3))
		keep(name, out)
		assert.Equal(t, oneLine(sheet().Truth()), textOf(t, out), name)
	}
	// Ghostscript's fonts are CFF, and the text of a page that stays tilted is in forms.
	distilled := filepath.Join(dir, "distilled")
	run(t, "gs", "-q", "-sDEVICE=pdfwrite", "-dPDFSETTINGS=/prepress", "-o", distilled, save(t, parts{}.pdf(t)))
	doc := open(t, distilled, "")
	out, report := buildAs(t, doc, asPDFA, tilted(read(t, doc, 0, sheet()), 4))
	assert.Empty(t, report.Rasterized)
	keep("distilled", out)

	keep("control", save(t, parts{}.pdf(t)))
	broken := pdftools.NotPDFA(t, paths...)
	assert.NotEmpty(t, broken[paths[len(paths)-1]], "the judge passes anything")
	delete(broken, paths[len(paths)-1])
	assert.Empty(t, broken)
}

func TestAnArchiveCopyKeepsItsMetadataAndGainsWhatItLacks(t *testing.T) {
	described := parts{catalogue: "/Lang(de-CH)/Metadata@xmp", streams: map[string][2]string{"xmp": {"/Type/Metadata/Subtype/XML", `
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="http://purl.org/dc/elements/1.1/"
 xmlns:x="http://ns.adobe.com/xap/1.0/">
<r:Description x:CreateDate="2001-02-03T04:05:06+01:00"><d:title><r:Alt><r:li>Minutes &amp; notes</r:li></r:Alt></d:title>
<d:creator><r:Seq><r:li>First</r:li><r:li>Second</r:li></r:Seq></d:creator></r:Description></r:RDF>`}}}
	for original, wanted := range map[*parts][]string{
		&described: {"Minutes & notes", "First; Second", "2001-02-03T04:05:06+01", "<rdf:li>de-CH<", "<rdf:li>Second<"},
		{}:         {"Größe <1>", "Größe &lt;1&gt;", "<rdf:li>it<", "xmp:CreateDate"},
	} {
		out, _ := buildAs(t, open(t, save(t, original.pdf(t)), ""), asPDFA,
			&document.Page{Source: document.SourceText, Text: "own words", Languages: []string{"it"}})
		info := string(run(t, "pdfinfo", "-isodates", out)) + string(run(t, "pdfinfo", "-meta", out))
		for _, want := range wanted {
			assert.Contains(t, info, want)
		}
	}
}

func TestWithNothingToAddTheOriginalComesBack(t *testing.T) {
	original := testdoc.TextPDF(sheet())
	packed := run(t, "qpdf", "--object-streams=generate", "--recompress-flate", "--compression-level=9", save(t, original), "-")
	for _, options := range []document.PDFOptions{{}, {RotatePages: true, Deskew: true}, {RemoveBlankPages: true}} {
		for _, file := range [][]byte{original, packed} {
			doc := open(t, save(t, file), "")
			own := read(t, doc, 0, sheet())
			own.Source = document.SourceText
			nothing := &document.Page{Source: document.SourceOCR, NoText: true, Width: own.Width, Height: own.Height, ToSource: own.ToSource}
			for _, page := range []*document.Page{own, nothing} {
				out, _ := buildAs(t, doc, ask(options), page)
				assert.True(t, bytes.Equal(file, contents(t, out)), "%+v, %s", options, page.Source)
			}
		}
	}
}

func TestBlankPagesGoAndWhatLedToThemStillLeadsSomewhere(t *testing.T) {
	pages := []testdoc.Page{sheet("first"), sheet(" "), sheet("third"), sheet(" ")}
	for i := range pages {
		pages[i].Bookmark = fmt.Sprint("Mark ", i)
	}
	labelled := filepath.Join(t.TempDir(), "labelled.pdf")
	in, err := pdffile.Open(section(testdoc.PDF(pages...)), "", 1<<20)
	require.NoError(t, err)
	in.Edit(in.Trailer["/Root"], func(root pdffile.Dict) { root["/PageLabels"] = pdffile.Parse("<</Nums[0<</S/r>>]>>") })
	var file bytes.Buffer
	require.NoError(t, new(pdffile.Copier).Copy(&file, in))
	require.NoError(t, os.WriteFile(labelled, file.Bytes(), 0o600))

	doc := open(t, labelled, "")
	var results []*document.Page
	for i, truth := range pages {
		results = append(results, read(t, doc, i, truth))
		results[i].Blank = i%2 == 1
	}
	out, report := buildAs(t, doc, ask(document.PDFOptions{RemoveBlankPages: true}), results...)
	assert.Equal(t, []int{1, 3}, report.Removed)
	assert.Equal(t, "first\n\n\fthird\n\n\f", string(run(t, "pdftotext", out, "-")))
	assert.Contains(t, spelt(t, out), "/Nums [ 0 << /S /r /St 1 >> 1 << /S /r /St 3 >> ]")
	outline, err := open(t, out, "").Outline(t.Context())
	require.NoError(t, err)
	var targets []int
	for _, mark := range outline {
		targets = append(targets, mark.Page)
	}
	assert.Equal(t, []int{0, 1, 1, 1}, targets)

	results[0].Blank, results[2].Blank = true, true
	_, report = buildAs(t, doc, ask(document.PDFOptions{RemoveBlankPages: true}), results...)
	assert.Equal(t, []int{1, 2, 3}, report.Removed, "a PDF must have a page")
}

func TestOptimizingShrinksAndAtFirstChangesNoPixel(t *testing.T) {
	dir, page := t.TempDir(), testdoc.Prose(1, 5)
	page.Width, page.Height, page.DPI = 400, 150, 150
	picture := save(t, page.PNG())
	noisy := []string{"-seed", "1", "-type", "TrueColor", "+level-colors", "navy,wheat", "-attenuate", "0.2", "+noise", "Gaussian"}
	for name, c := range map[string]struct {
		args []string
		// shrinksAt are the levels that gain on the one before.
		shrinksAt string
	}{
		"fax.tif":     {[]string{"-threshold", "50%", "-compress", "group4"}, "1"},
		"bilevel.png": {[]string{"-threshold", "50%", "-type", "bilevel"}, "1"},
		"colour.tif":  {noisy, "23"},
		"colour.png":  {append(noisy, "-depth", "8"), "23"},
		"grey.jpg":    {append(noisy, "-colorspace", "Gray", "-quality", "95"), "23"},
	} {
		file := filepath.Join(dir, name)
		run(t, "convert", append(append([]string{picture}, c.args...), file)...)
		plain, _ := buildAs(t, open(t, file, ""), ask(document.PDFOptions{}))
		// The image itself, the same in a PDF, and that locked.
		for i, source := range []string{file, plain, save(t, locked(t, contents(t, plain), "", ciphers["AES-256"]))} {
			doc, size := open(t, source, ""), len(contents(t, plain))+i*1000
			for level := document.OptimizeLossless; level <= document.OptimizeSmall; level++ {
				if level > document.OptimizeLossless && !strings.Contains(c.shrinksAt, fmt.Sprint(level)) {
					continue
				}
				out, _ := buildAs(t, doc, ask(document.PDFOptions{Optimize: level}))
				if strings.Contains(c.shrinksAt, fmt.Sprint(level)) {
					assert.Less(t, len(contents(t, out)), size*9/10, "%s at %d", name, level)
				}
				size = len(contents(t, out))
				assert.Equal(t, i == 2, bytes.Contains(contents(t, out), []byte("/Encrypt")), name)
				assert.LessOrEqual(t, difference(pixelsOf(t, plain), pixelsOf(t, out)), 6*float64(level-1), "%s at %d", name, level)
			}
		}
	}
}

// difference is the mean over two renders' samples.
func difference(a, b []byte) (sum float64) {
	for i := range a {
		sum += float64(max(a[i], b[i]) - min(a[i], b[i]))
	}
	return sum / float64(len(a))
}
