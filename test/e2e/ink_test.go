package e2e

import (
	"encoding/base64"
	"fmt"
	"image"
	"math"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"quire/internal/document/pixels"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func mistralCall(file []byte, options string) harness.Request {
	return harness.JSON("/v1/ocr", fmt.Sprintf(`{"document":{"document_url":"data:application/pdf;base64,%s"},%s}`,
		base64.StdEncoding.EncodeToString(file), options))
}

// painted is a page whose every pixel is given by its place, and by its level in a page of prose.
func painted(level func(x, y int, prose *pixels.Image) float64) []byte {
	page := testdoc.Prose(2, 30)
	page.DPI = 100
	prose := page.Image()
	img := pixels.New(prose.Shape)
	for i := range img.Pix {
		img.Pix[i] = byte(level(i%img.Width, i/img.Width, prose))
	}
	return testdoc.PNG(img)
}

func TestAPageWithoutTextSaysWhatItIs(t *testing.T) {
	from := func(x, y, cx, cy int) float64 { return math.Hypot(float64(x-cx), float64(y-cy)) }
	back := painted(func(x, y int, prose *pixels.Image) float64 {
		if min(from(x, y, 45, 420), from(x, y, 45, 740)) < 12 {
			return 0 // punch holes
		}
		return 255 - 0.15*float64(255-prose.Row(y)[prose.Width-1-x])
	})
	blackedOut := painted(func(x, y int, _ *pixels.Image) float64 {
		return map[bool]float64{true: 0, false: 255}[image.Pt(x, y).In(image.Rect(60, 80, 760, 1080))]
	})
	cup := painted(func(x, y int, _ *pixels.Image) float64 {
		if r := from(x, y, 400, 560); r < 260 {
			return map[bool]float64{true: 50, false: 235}[r < 200]
		}
		return 110 + 30*math.Sin(float64(x)/90) + float64(y)/30
	})
	for _, c := range []clause{
		{"a blank back", ocr(back), 200, keys{"text": "", "blank_pages": []int{0}, "unread_pages": absent{}}},
		{"a page that is blacked out", ocr(blackedOut), 200, keys{"text": "█", "blank_pages": absent{}}},
		{"a photograph", ocr(cup), 200, keys{"text": "", "no_text_pages": []int{0}, "blank_pages": absent{}}},
		{"one short word", ocr(testdoc.PDF(testdoc.Page{Lines: []string{"Otters"}, Width: 595, Height: 842})), 200, keys{
			"text": "Otters", "blank_pages": absent{},
		}},
	} {
		c.check(t, shared.Server(t).Client)
	}
}

// withHebrew is a letter whose last line ends in Hebrew, which needs no shaping but its direction.
func withHebrew(t *testing.T) []byte {
	page := testdoc.Text(notice...)
	page.Height = 200
	img, hebrew := page.Image(), []rune(hebrewName)
	slices.Reverse(hebrew)
	file, err := os.ReadFile("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
	require.NoError(t, err, "run make test-deps")
	parsed, err := opentype.Parse(file)
	require.NoError(t, err)
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 34, DPI: 72})
	require.NoError(t, err)
	pen := font.Drawer{Dst: img.Std().(*image.Gray), Src: image.Black, Face: face, Dot: fixed.P(100, 450)}
	pen.DrawString("Buyer: " + string(hebrew))
	return testdoc.PNG(img)
}

const hebrewName = "משרד הנמל החדש"

func TestAnotherScriptIsReadOrReported(t *testing.T) {
	clause{"with its data", ocr(withHebrew(t)), 200, keys{
		"text": containing("Buyer: " + hebrewName), "pages.0.lines.4.script": "hebrew", "pages.0.languages": []string{"en", "he"},
		"doubtful_pages": absent{},
	}}.check(t, shared.Server(t).Client)

	bare := harness.Start(t, nil, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "TESSDATA_PREFIX="+t.TempDir()) })
	clause{"without", ocr(withHebrew(t)), 200, keys{
		"pages.0.lines.4.text": "Buyer:", "doubtful_pages": []int{0}, "pages.0.doubts.0.script": "hebrew",
		"pages.0.doubts.0.remedy": containing("tesseract-ocr-heb"),
	}}.check(t, bare.Client)
	const marker = "[Page 1 was not read in full: writing in another script (hebrew) is left out]"
	text := bare.OCR(t, withHebrew(t), "format", "text").Expect(t, http.StatusOK)
	assert.Equal(t, "0", text.Header.Get("X-OCR-Doubtful-Pages"))
	assert.Contains(t, string(text.Body), marker)
	clause{"in Mistral's reply", mistralCall(withHebrew(t), `"model":"x"`), 200, keys{
		"pages.0.markdown": containing(marker),
	}}.check(t, bare.Client)
}

func TestAFormGivesItsTicksCodesAndFields(t *testing.T) {
	client := shared.Server(t).Client
	code, err := qrcode.NewQRCodeWriter().Encode("CLAIM 7041", gozxing.BarcodeFormat_QR_CODE, 0, 0, nil)
	require.NoError(t, err)
	content := set("R", 12, 72, 760, "Date: 17/05/2031", "Total: EUR 1,250.50") + set("R", 12, 72, 720, "Smoker:") +
		"130 719 10 10 re 190 719 10 10 re S 191 720 m 199 728 l 191 728 m 199 720 l S\n" + set("R", 12, 146, 720, "Yes") + set("R", 12, 206,
		720, "No")
	var modules []byte
	for i := range code.GetWidth() * code.GetHeight() {
		if x, y := i%code.GetWidth(), i/code.GetWidth(); code.Get(x, y) {
			modules = fmt.Appendf(modules, "%d %d 3 3 re f\n", 400+3*x, 760-3*y)
		}
	}
	content += string(modules)
	for _, layer := range []string{"auto", "off"} {
		clause{"with text_layer=" + layer, ocr(drawn(t, content), "text_layer", layer, "barcodes", "true", "fields", "true"), 200, keys{
			"text": "Date: 17/05/2031\nTotal: EUR 1,250.50\nSmoker: ☐ Yes ☑ No", "pages.0.checkboxes.1.checked": true,
			"pages.0.barcodes.0.value": "CLAIM 7041", "pages.0.fields.0.date": "2031-05-17", "pages.0.fields.1.amount": "1250.50",
			"pages.0.fields.1.currency": "EUR", "pages.0.fields.2.value": "No",
		}}.check(t, client)
	}
	clause{"asked for, and not there", ocr(picture(), "barcodes", "true", "fields", "true"), 200, keys{
		"pages.0.barcodes.#": 0, "pages.0.fields.#": 0,
	}}.check(t, client)
	clause{"not asked for", ocr(drawn(t, content)), 200, keys{"pages.0.barcodes": absent{}, "pages.0.fields": absent{}}}.check(t, client)
}
