package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func TestEachFormatByFieldQueryOrAccept(t *testing.T) {
	server := shared.Server(t)
	for name, c := range map[string]struct{ mediaType, holds string }{
		"json":     {"application/json", `"text":"` + greeting},
		"text":     {"text/plain", greeting + "\n"},
		"markdown": {"text/markdown", greeting + "\n"},
		"hocr":     {"text/vnd.hocr+html", "ocrx_word"},
		"alto":     {"application/alto+xml", `CONTENT="Hello"`},
		"pdf":      {"application/pdf", "%PDF-"},
		"ndjson":   {"application/x-ndjson", `{"type":"summary"`},
	} {
		for _, request := range []harness.Request{
			ocr(scan(), "format", strings.ToUpper(name)).With("Accept", "text/plain"),
			harness.Upload("/v1/ocr?format="+name, scan()),
			ocr(scan()).With("Accept", c.mediaType),
		} {
			reply := call(t, server.Client, request).Expect(t, http.StatusOK)
			assert.Contains(t, reply.Header.Get("Content-Type"), c.mediaType)
			assert.Contains(t, string(reply.Body), c.holds, name)
			assert.Empty(t, reply.Header.Get("X-OCR-Unread-Pages"))
		}
	}
	named := harness.Upload("/v1/ocr?format=alto", scan())
	assert.Regexp(t, `<fileName>[^<]+</fileName>`, string(call(t, server.Client, named).Expect(t, http.StatusOK).Body))
	refused(t, call(t, server.Client, ocr(scan(), "format", "docx")), http.StatusBadRequest, "invalid_field", "markdown")
	refused(t, call(t, server.Client, ocr(scan(), "format", "text", "structured", "true")),
		http.StatusBadRequest, "invalid_field", "structured")
	refused(t, call(t, server.Client, batch([][]byte{scan()}, harness.Field("format", "pdf"))), http.StatusBadRequest,
		"invalid_field", "JSON")
	refused(t, call(t, server.Client, ocr([]byte("junk"), "format", "ndjson")), http.StatusBadRequest, "unsupported_format", "PDF")
	awaitIdle(t, server)
}

func TestARepairIsReportedInAnyFormat(t *testing.T) {
	cut := scan()[:bytes.LastIndex(scan(), []byte("endobj"))+len("endobj")]
	reply := call(t, shared.Server(t).Client, ocr(cut, "format", "text")).Expect(t, http.StatusOK)
	assert.Contains(t, string(reply.Body), greeting)
	assert.NotEmpty(t, reply.Header.Get("X-OCR-Repaired"))
}

func pdfText(t *testing.T, path string) string {
	t.Helper()
	testenv.Output(t, "qpdf", "--check", path)
	return strings.Join(strings.Fields(string(testenv.Output(t, "pdftotext", path, "-"))), " ")
}

func TestAScanOrAnImageBecomesASearchablePDF(t *testing.T) {
	for _, upload := range [][]byte{scan(), picture()} {
		request := harness.Form("/v1/ocr?format=pdf", harness.File("file", "in/März.scan", upload))
		reply := shared.Server(t).Do(t, request).Expect(t, http.StatusOK)
		assert.Equal(t, "attachment; filename*=utf-8''M%C3%A4rz.pdf", reply.Header.Get("Content-Disposition"))
		assert.Equal(t, greeting, pdfText(t, writeTemp(t, "out.pdf", reply.Body)))
	}
}

// signedPDF has one empty page, and a signature field that has been signed.
const signedPDF = `%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/SigFlags 3>>>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]/Annots[4 0 R]>> endobj
4 0 obj <</Type/Annot/Subtype/Widget/FT/Sig/T(Signature)/Rect[0 0 0 0]/V 5 0 R>> endobj
5 0 obj <</Type/Sig/Filter/Adobe.PPKLite/SubFilter/adbe.pkcs7.detached/ByteRange[0 1 2 3]/Contents<3000>>> endobj
trailer <</Root 1 0 R>>
%%EOF
`

func TestASignedPDFIsChangedOnlyOnRequest(t *testing.T) {
	server, signed := shared.Server(t), []byte(signedPDF)
	refused(t, call(t, server.Client, ocr(signed, "format", "pdf")), http.StatusBadRequest, "signed_document", "invalidate_signatures")
	server.OCR(t, signed, "format", "pdf", "invalidate_signatures", "true").Expect(t, http.StatusOK)
	server.OCR(t, signed).Expect(t, http.StatusOK)
}

func lastRecord(t *testing.T, reply *harness.Reply) *harness.Reply {
	t.Helper()
	records := bytes.Split(bytes.TrimSpace(reply.Expect(t, http.StatusOK).Body), []byte("\n"))
	return &harness.Reply{Body: records[len(records)-1]}
}

func TestNDJSONSendsAPageBeforeTheNextIsRead(t *testing.T) {
	server := startHeld(t, nil)
	typed := testdoc.Page{Lines: []string{greeting}, Content: testdoc.BornDigital}
	req, err := server.Build(t.Context(), ocr(testdoc.PDF(typed, testdoc.Text("A scan")), "engine", "vlm", "format", "ndjson"))
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()

	records := bufio.NewScanner(resp.Body)
	next := func() (record struct{ Type, Text string }) {
		require.True(t, records.Scan())
		require.NoError(t, json.Unmarshal(records.Bytes(), &record))
		return record
	}
	assert.Equal(t, greeting, next().Text)
	server.release()
	assert.Equal(t, heldText, next().Text)
	assert.Equal(t, "summary", next().Type)
	assert.False(t, records.Scan())
}

func TestNoFormatHidesAFailure(t *testing.T) {
	var answer atomic.Pointer[llmtest.Answer]
	answer.Store(&llmtest.Answer{})
	model := llmtest.New(t, func(llmtest.Call) llmtest.Answer { return *answer.Load() })
	server := harness.Start(t, harness.Settings{
		"vlm.url": model.URL, "vlm.model": "scripted", "ocr.default_engine": "vlm", "ocr.fallback_engines": "off", "ocr.page_window": 1,
	})
	typed, scanned := testdoc.Page{Lines: []string{greeting}, Content: testdoc.BornDigital}, testdoc.Text(greeting)
	partly := testdoc.PDF(typed, scanned, scanned, typed, scanned)

	for _, format := range []string{"text", "markdown", "hocr", "alto", "pdf"} {
		reply := call(t, server.Client, ocr(partly, "format", format)).Expect(t, http.StatusOK)
		assert.Equal(t, "1-2,4", reply.Header.Get("X-OCR-Unread-Pages"), format)
		refused(t, call(t, server.Client, ocr(scan(), "format", format)), http.StatusBadGateway, "ocr_unread", "page 0")
	}
	keys{"type": "summary", "unread_pages.#": 3}.check(t, lastRecord(t, server.OCR(t, partly, "format", "ndjson")))
	keys{"type": "error", "code": "ocr_unread"}.check(t, lastRecord(t, server.OCR(t, scan(), "format", "ndjson")))

	for _, c := range []clause{
		{
			"Mistral, in part", mistralOCR(`{"document_url":"` + dataURI(partly) + `"}`), 200,
			keys{"unread_pages.#": 3, "pages.1.unread": present{}},
		},
		{"Mistral, in all", mistralOCR(`{"document_url":"` + dataURI(scan()) + `"}`), 502, keys{"type": "ocr_unread", "pages": absent{}}},
		{"the loader, in part", process(partly, "a.pdf", ""), 200, keys{"0.metadata.unread": absent{}, "1.metadata.unread": present{}}},
		{"the loader, in all", process(scan(), "a.pdf", ""), 502, keys{"code": "ocr_unread"}},
	} {
		c.check(t, server.Client)
	}

	analysis := awaitAnalysis(t, server.Client, analyze("prebuilt-read", partly))
	keys{"status": "succeeded", "analyzeResult.warnings.#": 3, "analyzeResult.warnings.0.target": "page 2"}.check(t, analysis)
	analysis = awaitAnalysis(t, server.Client, analyze("prebuilt-read", scan()))
	keys{"status": "failed", "error.innererror.code": "ocr_unread", "analyzeResult": absent{}}.check(t, analysis)

	answer.Store(&llmtest.Answer{Status: http.StatusNotFound})
	keys{"type": "error", "code": "model_failed"}.check(t, lastRecord(t, server.OCR(t, partly, "format", "ndjson")))
}
