package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

const describedPDF = `%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R/Metadata 6 0 R/PageLabels<</Nums[0<</S/r/St 4>>1<</S/D/P(A-)/St 3>>]>>>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 595.28 100]>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 72 144]/Rotate 90/UserUnit 2>> endobj
5 0 obj <</Title<FEFF004D00E40072007A>/CreationDate(D:20260303093000+01'00')>> endobj
6 0 obj <</Length 67>> stream
<c:creator xmlns:c="http://purl.org/dc/elements/1.1/">A</c:creator>
endstream endobj
trailer <</Root 1 0 R/Info 5 0 R>>
%%EOF
`

func TestWhatACitationNeeds(t *testing.T) {
	client := shared.Server(t).Client
	for _, c := range []clause{
		{"a PDF", ocr(testenv.Output(t, "qpdf", "--warning-exit-0", writeTemp(t, "a.pdf", []byte(describedPDF)), "-")), 200, keys{
			"metadata.title": "März", "metadata.author": "A", "metadata.created": "2026-03-03T09:30:00+01:00", "metadata.modified": absent{},
			"pages.0.label": "iv", "pages.0.width_pt": 595.28, "pages.0.height_pt": 100, "pages.0.dpi": 200,
			"pages.1.label": "A-3", "pages.1.width_pt": 288, "pages.1.height_pt": 144,
		}},
		{"an image that states nothing", ocr(picture()), 200, keys{"metadata": absent{}, "pages.0.label": absent{}, "pages.0.dpi": absent{}}},
		{"a region in pixels", ocr(picture(), "region", "0,0,300,200"), 400, keys{"detail": containing("from 0 to 1")}},
		{"a region that is empty", ocr(picture(), "region", "0.5,0,0.5,1"), 400, keys{"detail": containing("region")}},
	} {
		c.check(t, client)
	}
	text := call(t, client, ocr(testdoc.TextPDF(testdoc.Numbered(2)...), "format", "text", "form_feeds", "true"))
	assert.Equal(t, "Page number 0\n\fPage number 1\n\f", string(text.Body))
}

func TestARegionIsReadAloneAndKeepsItsPlace(t *testing.T) {
	page := testdoc.Text("Invoice from March", "Customer number 4711", "Total due in April")
	words := page.Words()
	for name, data := range map[string][]byte{"own text": testdoc.TextPDF(page), "scan": testdoc.PDF(page), "image": page.PNG()} {
		var whole, part struct {
			Text  string
			Pages []struct {
				Width, Height float64
				Lines         []struct{ Words []struct{ BBox [4]float64 } }
			}
		}
		client := shared.Server(t).Client
		call(t, client, ocr(data)).Expect(t, http.StatusOK).Decode(t, &whole)
		frame, scale := whole.Pages[0], whole.Pages[0].Width/(72*float64(page.Image().Width)/200)
		box := words[4].Box.Union(words[5].Box).Grow(2, 1)
		region := fmt.Sprint(scale*box[0]/frame.Width, ",", scale*box[1]/frame.Height, ",1,", scale*box[3]/frame.Height)
		call(t, client, ocr(data, "region", region)).Expect(t, http.StatusOK).Decode(t, &part)
		require.Equal(t, "number 4711", part.Text, name)
		assert.InDelta(t, frame.Width, part.Pages[0].Width, 0, name)
		assert.InDeltaSlice(t, frame.Lines[1].Words[2].BBox[:], part.Pages[0].Lines[0].Words[1].BBox[:], 10, name)
		assert.Equal(t, []int{0}, client.OCR(t, data, "region", "0.95,0.9,1,1").Document(t).BlankPages, name)
	}
}
