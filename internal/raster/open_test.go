package raster

import (
	"bytes"
	"compress/zlib"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

func TestOpenListsPagesAndBookmarks(t *testing.T) {
	pages := []testdoc.Page{
		{Width: 200, Height: 300, Bookmark: "Première partie"},
		{Width: 400, Height: 100, Rotate: 90, Crop: 20, Bookmark: "Details", BookmarkDepth: 1},
	}
	r := start(t, Options{})
	doc := open(t, r, testdoc.TextPDF(pages...))
	assert.Equal(t, Info{Kind: KindPDF, Pages: []protocol.PageInfo{{Width: 200, Height: 300}, {Width: 400, Height: 100}}}, doc.Info())
	outline, err := doc.Outline(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []document.Bookmark{{Title: "Première partie", Level: 1, Page: 0}, {Title: "Details", Level: 2, Page: 1}}, outline)

	picture := pages[0].Image()
	assert.Equal(t, Info{Kind: "png", Pages: []protocol.PageInfo{{Width: float64(picture.Width), Height: float64(picture.Height)}}},
		open(t, r, testdoc.PNG(picture)).Info())
}

func TestRefusalsNameTheCause(t *testing.T) {
	sound := testdoc.PDF(testdoc.Numbered(2)...)
	locked := qpdf(t, sound, "--encrypt", "secret", "owner", "256")
	xfa := newSheet(300, 300)
	xfa.catalog = fmt.Sprintf("/NeedsRendering true/AcroForm<</Fields[]/XFA %s>>", xfa.AddDeflated("", []byte("<xdp/>")))
	portfolio := newSheet(300, 300)
	portfolio.catalog = "/Collection<<>>/Names<</EmbeddedFiles<</Names[(a.pdf)<</Type/Filespec/F(a.pdf)>>]>>>>"

	r := start(t, Options{MaxPixels: 1e6})
	for name, c := range map[string]struct {
		data     []byte
		password string
		code     document.Code
		says     string
	}{
		"empty":             {nil, "", document.CodeEmptyUpload, "empty"},
		"prose":             {[]byte("Dear reader, this object is no document."), "", document.CodeUnsupportedFormat, ""},
		"only a header":     {sound[:12], "", document.CodeCorruptDocument, "cut short"},
		"hopelessly cut":    {sound[:600], "", document.CodeCorruptDocument, "cut short"},
		"no password":       {locked, "", document.CodePasswordRequired, "password field"},
		"wrong password":    {locked, "guess", document.CodePasswordRequired, "password field"},
		"encrypted and cut": {locked[:bytes.LastIndex(locked, []byte("\nxref"))], "secret", document.CodeCorruptDocument, "encrypted"},
		"XFA":               {xfa.draw(t), "", document.CodeUnsupportedFormat, "XFA"},
		"a portfolio":       {portfolio.draw(t), "", document.CodeUnsupportedFormat, "portfolio"},
		"a PDF in a ZIP":    {append([]byte("PK\x03\x04"), sound...), "", document.CodeUnsupportedFormat, "ZIP"},
		"too many pixels":   {testdoc.Prose(1, 1).PNG(), "", document.CodeTooLarge, "ocr.max_image_megapixels"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := r.Open(t.Context(), save(t, c.data), c.password)
			require.Equal(t, c.code, document.CodeOf(err), err)
			assert.Contains(t, document.AsError(err).Message, c.says)
		})
	}
	render(t, open(t, r, sound), 1, standard)

	_, err := tryRender(t, open(t, r, testdoc.PDF(testdoc.Prose(1, 1))), 0, standard)
	assert.ErrorContains(t, err, "ocr.max_image_megapixels", "the limit holds inside a PDF too")
}

func TestEncryptedFilesOpenWithTheirPassword(t *testing.T) {
	plain := testdoc.TextPDF(testdoc.Text("Strictly private"))
	r := start(t, Options{})
	for password, options := range map[string][]string{
		"":       {"--encrypt", "", "owner", "256", "--extract=n"},
		"secret": {"--object-streams=generate", "--encrypt", "secret", "owner", "256"},
		"clé":    {"--allow-weak-crypto", "--encrypt", "clé", "owner", "128"},
	} {
		locked := qpdf(t, plain, options...)
		for _, data := range [][]byte{locked, append([]byte("junk\n"), locked...)} {
			doc, err := r.Open(t.Context(), save(t, data), password)
			require.NoError(t, err, password)
			assert.Equal(t, []string{"Strictly private"}, texts(text(t, doc, 0)))
			doc.Close()
		}
	}
}

func TestOnlyAFilledSignatureFieldCountsAsSigned(t *testing.T) {
	r := start(t, Options{})
	for value, signed := range map[string]bool{"": false, "/V<</Type/Sig/Contents<3082>>>": true} {
		s := newSheet(100, 100)
		s.catalog = fmt.Sprintf("/AcroForm<</Fields[%s]>>", s.Add("<</FT/Sig/T(s)%s>>", value))
		assert.Equal(t, signed, open(t, r, s.draw(t)).Info().Signed)
	}
}

func envelope(t *testing.T, content []byte) []byte {
	type data struct {
		Type    asn1.ObjectIdentifier
		Content []byte `asn1:"explicit,tag:0"`
	}
	type signed struct {
		Version int
		Digests []int `asn1:"set"`
		Data    data
	}
	der, err := asn1.Marshal(struct {
		Type   asn1.ObjectIdentifier
		Signed signed `asn1:"explicit,tag:0"`
	}{asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2}, signed{1, nil, data{asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}, content}}})
	require.NoError(t, err)
	return der
}

func TestNestedEnvelopesAreOpenedAndLeaveNoFile(t *testing.T) {
	inner := envelope(t, testdoc.TextPDF(testdoc.Text("Firmato digitalmente")))
	path := save(t, pem.EncodeToMemory(&pem.Block{Type: "PKCS7", Bytes: envelope(t, inner)}))
	doc, err := start(t, Options{}).Open(t.Context(), path, "")
	require.NoError(t, err)
	defer doc.Close()
	assert.True(t, doc.Info().Signed)
	assert.Empty(t, doc.Info().Repaired)
	assert.Equal(t, []string{"Firmato digitalmente"}, texts(text(t, doc, 0)))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestTooManyEnvelopesAreRefused(t *testing.T) {
	data := testdoc.Report{Pages: 1}.PDF()
	for range 9 {
		data = envelope(t, data)
	}
	_, err := start(t, Options{}).Open(t.Context(), save(t, data), "")
	assert.ErrorContains(t, err, "over 8 signed envelopes")
}

// layouts is one document in the three ways that a PDF can be laid out.
func layouts(t *testing.T, pdf []byte) map[string][]byte {
	return map[string][]byte{
		"plain":          qpdf(t, pdf, "--object-streams=disable"),
		"object streams": qpdf(t, pdf, "--object-streams=generate"),
		"linearised":     qpdf(t, pdf, "--linearize"),
	}
}

func renderAll(t *testing.T, doc *Document) (pages [][]byte) {
	for i := range doc.Info().Pages {
		page, err := tryRender(t, doc, i, Target{DPI: 50})
		if errors.As(err, new(*document.PageError)) {
			pages = append(pages, nil)
			continue
		}
		require.NoError(t, err)
		pages = append(pages, page.Image.Pix)
	}
	return pages
}

func TestDamageThatCostsNoPageIsRepaired(t *testing.T) {
	r := start(t, Options{})
	for layout, sound := range layouts(t, testdoc.PDF(testdoc.Numbered(3)...)) {
		intact := open(t, r, sound)
		assert.Empty(t, intact.Info().Repaired, layout)
		want := renderAll(t, intact)
		for says, damaged := range map[string][]byte{
			"junk in front":     append(bytes.Repeat([]byte("X-Mailer: 1 0\r\n"), 300), sound...),
			"header is missing": sound[9:],
			"end of the file":   sound[:bytes.LastIndex(sound, []byte("startxref"))],
			"cross-reference":   bytes.Replace(sound, []byte("endobj\n"), []byte("endobj\n% a comment\n"), 1),
		} {
			doc := open(t, r, damaged)
			assert.Contains(t, doc.Info().Repaired, says, layout)
			assert.InEpsilon(t, len(sound), doc.size, 0.1, layout)
			assert.Equal(t, want, renderAll(t, doc), "%s: %s", layout, says)
		}
	}
}

func TestAPageOfACutFileIsWholeOrLost(t *testing.T) {
	pages := testdoc.Numbered(5)
	pages[3].Content = testdoc.BornDigital
	r, random := start(t, Options{}), rand.New(rand.NewPCG(1, 2))
	for layout, sound := range layouts(t, testdoc.PDF(pages...)) {
		want, partial := renderAll(t, open(t, r, sound)), 0
		for range 12 {
			cut := random.IntN(len(sound))
			doc, err := r.Open(t.Context(), save(t, sound[:cut]), "")
			if err != nil {
				require.Equal(t, document.CodeCorruptDocument, document.CodeOf(err), "%s at %d: %v", layout, cut, err)
				continue
			}
			assert.NotEmpty(t, doc.Info().Repaired)
			got := renderAll(t, doc)
			require.Len(t, got, len(want), "%s at %d", layout, cut)
			for i := range got {
				assert.Equal(t, got[i] == nil, doc.Info().Pages[i].Lost != "")
				assert.True(t, got[i] == nil || bytes.Equal(want[i], got[i]), "%s at %d, page %d", layout, cut, i)
			}
			if slices.ContainsFunc(got, func(pix []byte) bool { return pix == nil }) {
				partial++
			}
			doc.Close()
		}
		assert.Positive(t, partial, layout)
	}
}

func TestAnObjectLostFromTheMiddleCostsOnlyItsPage(t *testing.T) {
	data := qpdf(t, testdoc.PDF(testdoc.Numbered(3)...), "--object-streams=disable")
	image := bytes.Index(data, []byte("/DCTDecode"))
	clear(data[bytes.LastIndex(data[:image], []byte("endobj"))+7 : image])
	info := open(t, start(t, Options{}), data).Info()
	assert.Equal(t, []bool{true, false, false}, []bool{info.Pages[0].Lost != "", info.Pages[1].Lost != "", info.Pages[2].Lost != ""})
}

func TestADamagedScanIsNotPassedOffAsAPage(t *testing.T) {
	img, r := testdoc.Prose(1, 20).Image(), start(t, Options{})
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, err := w.Write(img.Pix)
	require.NoError(t, errors.Join(err, w.Close()))

	for codec, data := range map[string][]byte{"DCTDecode": testdoc.JPEG(img), "FlateDecode": deflated.Bytes()} {
		for name, c := range map[string]struct {
			data []byte
			want error
		}{
			"without its last bytes": {data[:len(data)-4], nil},
			"cut":                    {data[:len(data)/2], &document.PageError{Why: "the page's image is damaged"}},
			"wiped":                  {make([]byte, len(data)), &document.PageError{Why: "the page's image is damaged"}},
		} {
			for _, stamp := range []string{"", show(9, 9, "Received")} {
				s := newSheet(float64(img.Width)/4, float64(img.Height)/4)
				s.xobjects = "/Im " + s.AddStream(fmt.Sprintf("/Subtype/Image/Width %d/Height %d/Filter/%s%s", img.Width, img.Height, codec, grey8),
					func(w io.Writer) error {
						_, err := w.Write(c.data)
						return err
					}).String()
				target := Target{DPI: 100}
				if stamp != "" {
					target.Part = &protocol.Part{Box: document.Box{0, 0, 50, 50}, WithoutText: true}
				}
				_, err := tryRender(t, open(t, r, s.draw(t, s.fill(), stamp)), 0, target)
				assert.Equal(t, c.want, err, "%s, %s, %s", codec, name, stamp)
			}
		}
	}
}

func TestAJPEG2000ImageKeepsItsTransparency(t *testing.T) {
	path := filepath.Join(t.TempDir(), "o.jp2")
	out, err := exec.Command(testenv.Program(t, "convert"), "-size", "64x64", "xc:rgba(90,0,0,0)", "-fill", "rgb(90,0,0)",
		"-draw", "rectangle 0,0 63,15", "-type", "TrueColorAlpha", path).CombinedOutput()
	require.NoError(t, err, "%s", out)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.InDelta(t, 0.25, pixels.Ink(render(t, open(t, start(t, Options{}), data), 0, standard).Image), 0.02)
}

func TestAPageWhoseContentIsWipedIsNotBlank(t *testing.T) {
	r := start(t, Options{})
	sound := qpdf(t, testdoc.TextPDF(testdoc.Numbered(2)...), "--object-streams=generate")
	stream := regexp.MustCompile(`(?s)\d+ 0 obj\n<< /Filter /FlateDecode /Length \d+ >>\nstream\n(.*?)endstream`).FindAllSubmatchIndex(sound,
		2)[1]
	for name, c := range map[string]struct {
		from  int
		front string
	}{"the object": {stream[0], ""}, "its data": {stream[2], ""}, "its data, in a damaged file": {stream[2], "junk\n"}} {
		data := slices.Clone(sound)
		clear(data[c.from:stream[3]])
		pages := renderAll(t, open(t, r, append([]byte(c.front), data...)))
		assert.ElementsMatch(t, []bool{false, true}, []bool{pages[0] == nil, pages[1] == nil}, name)
	}
}
