package e2e

import (
	"encoding/base64"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// analyze posts a file to a model. A query may follow the model's name.
func analyze(model string, data []byte) harness.Request {
	model, query, _ := strings.Cut(model, "?")
	path := "/documentintelligence/documentModels/" + model + ":analyze?api-version=2024-11-30&" + query
	return harness.Request{Method: http.MethodPost, Path: path, Body: data}.With("Content-Type", "application/octet-stream")
}

func awaitAnalysis(t *testing.T, client harness.Client, request harness.Request) *harness.Reply {
	t.Helper()
	path := strings.TrimPrefix(client.Do(t, request).Expect(t, http.StatusAccepted).Header.Get("Operation-Location"), client.URL)
	for deadline := time.Now().Add(harness.Patience); ; time.Sleep(50 * time.Millisecond) {
		if reply := call(t, client, harness.Request{Path: path}).Expect(t, http.StatusOK); reply.Header.Get("Retry-After") == "" {
			return reply
		}
		require.True(t, time.Now().Before(deadline), "the analysis did not end")
	}
}

// orderForm has a heading, a paragraph, tick boxes and a ruled table.
const orderForm = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Count 2/Kids[3 0 R 5 0 R]/MediaBox[0 0 360 288]/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica/Encoding
/WinAnsiEncoding>>>>>>>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Annots[<</Subtype/Widget/FT/Btn/T(a)/V/Yes/AS/Yes/Rect[30 189 40 199]>>]>>endobj
4 0 obj<</Length 0>>stream
BT/F 20 Tf 30 250 Td(Order form)Tj/F 10 Tf 0 -30 Td(Please send these goods to the caf\351 by Friday, as agreed.)Tj 15 -30 Td(Express)Tj
-10 -44 Td(Item)Tj 100 0 Td(Count)Tj -100 -20 Td(Nails)Tj 100 0 Td(200)Tj -100 -20 Td(Screws)Tj 100 0 Td(35)Tj ET
30 100 200 60 re 30 120 200 20 re 130 100 m 130 160 l S
endstream endobj
5 0 obj<</Type/Page/Parent 2 0 R/Contents 6 0 R>>endobj
6 0 obj<</Length 0>>stream
BT/F 10 Tf 30 150 Td(The terms are on this second page.)Tj ET
endstream endobj
trailer<</Root 1 0 R>>`

func TestAzuresSDKAsPaperlessAndLangChainUseIt(t *testing.T) {
	server := shared.Server(t)
	restricted := testenv.Output(t, "qpdf", "--encrypt", "", "owner", "256", "--extract=n", "--", writeTemp(t, "a.pdf", scan()), "-")
	files := []string{
		writeTemp(t, "scan.pdf", scan()), writeTemp(t, "photo.png", picture()), writeTemp(t, "restricted.pdf", restricted),
		writeTemp(t, "signed.pdf", []byte(signedPDF)), writeTemp(t, "notes.txt", []byte("plain text")),
	}
	args := []string{filepath.Join("testdata", "azure_client.py"), server.URL, server.Token, writeTemp(t, "form.pdf", []byte(orderForm))}
	got := &harness.Reply{Status: http.StatusOK, Body: testenv.Output(t, "python3", append(args, files...)...)}
	keys{
		"stranger": "refused", "paperless.0": greeting, "paperless.1": greeting, "paperless.2": greeting,
		"paperless.4": containing("not a PDF"),
		"markdown.content": "# Order form\n\nPlease send these goods to the café by Friday, as agreed.\n\n☒ Express\n\n<table><tr><th>Item</th>" +
			"<th>Count</th></tr><tr><td>Nails</td><td>200</td></tr><tr><td>Screws</td><td>35</td></tr></table>\n\n<!-- PageBreak -->\n\n" +
			"The terms are on this second page.",
		"markdown.paragraphs.0.role": "title", "markdown.paragraphs.0.spans.0.offset": 2, "markdown.paragraphs.0.spans.0.length": 10,
		"text.content": containing(":selected: Express"), "text.pages.0.selectionMarks.0.state": "selected",
		"text.pages.0.unit": "inch", "text.pages.0.width": 5, "text.pages.1.pageNumber": 2, "text.pages.0.lines.0.content": "Order form",
		"text.tables.0.rowCount": 3, "text.tables.0.columnCount": 2, "text.tables.0.cells.0.kind": "columnHeader",
		"text.tables.0.cells.3.content": "200", "text.tables.0.cells.3.spans.0.length": 3,
	}.check(t, got)

	for i, file := range files[:4] {
		archive := strings.TrimSuffix(file, filepath.Ext(file)) + ".archive"
		if i == 2 {
			assert.Regexp(t, `Encrypted: +yes`, string(testenv.Output(t, "pdfinfo", archive)), "nobody asked to unlock it")
		} else {
			assert.Contains(t, string(testenv.Output(t, "pdfinfo", "-meta", archive)), "<pdfaid:part>2<", file)
		}
	}
}

func TestAzuresOptionsAndRefusals(t *testing.T) {
	client, three := shared.Server(t).Client, testdoc.TextPDF(testdoc.Numbered(3)...)
	keys{"analyzeResult.content": "Page number 1\nPage number 2", "analyzeResult.pages.0.pageNumber": 2, "analyzeResult.tables": absent{}}.
		check(t, awaitAnalysis(t, client, analyze("prebuilt-read?pages=2-9", three)))
	keys{"analyzeResult.pages.0.unit": "pixel", "analyzeResult.languages.0.locale": "en", "analyzeResult.pages.0.barcodes.#": 0}.
		check(t, awaitAnalysis(t, client, analyze("prebuilt-layout?locale=en-US&features=languages,barcodes", picture())))

	inJSON := func(body string) harness.Request { return harness.JSON(analyze("prebuilt-read", nil).Path, body) }
	coded := base64.StdEncoding.EncodeToString(three)
	for cause, request := range map[string]harness.Request{
		"prebuilt-layout":       analyze("prebuilt-invoice", three),
		"no feature":            analyze("prebuilt-layout?features=formulas", three),
		"output must be":        analyze("prebuilt-read?output=figures", three),
		"from 1":                analyze("prebuilt-read?pages=0", three),
		"empty upload":          analyze("prebuilt-read", nil),
		"not valid base64":      inJSON(`{"base64Source":"***"}`),
		"either urlSource":      inJSON(`{"urlSource":"` + client.URL + `","base64Source":"` + coded + `"}`),
		"mistral.allowed_hosts": inJSON(`{"urlSource":"` + client.URL + `"}`),
	} {
		reply := client.Do(t, request)
		assert.Equal(t, 4, reply.Status/100, cause)
		keys{"error.message": containing(cause), "error.innererror.code": present{}}.check(t, reply)
	}

	path := strings.TrimPrefix(client.Do(t, analyze("prebuilt-read", three)).Header.Get("Operation-Location"), client.URL)
	keys{"error.code": "NotFound"}.check(t, call(t, client.As(otherToken), harness.Request{Path: path}))
	client.Do(t, del(path)).Expect(t, http.StatusNoContent)
}
