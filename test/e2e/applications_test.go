package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func dataURI(data []byte) string {
	return "data:application/octet-stream;base64," + base64.StdEncoding.EncodeToString(data)
}

// mistralOCR is Mistral's OCR call. Further keys may follow the document.
func mistralOCR(document string) harness.Request {
	return harness.JSON("/v1/ocr", `{"model":"mistral-ocr-latest","document":`+document+`}`)
}

func process(data []byte, name, contentType string) harness.Request {
	return harness.Request{Method: http.MethodPut, Path: "/process", Body: data}.
		With("X-Filename", url.PathEscape(name)).With("Content-Type", contentType)
}

func TestMistralSDKUploadsReadsAndDeletes(t *testing.T) {
	server := harness.Start(t, harness.Settings{"server.tokens": "sdk-token", "memory.limit_mb": 512})
	args := []string{filepath.Join("testdata", "mistral_client.py"), server.URL, server.Token}
	var want [][]string
	for i := range 30 {
		want = append(want, []string{fmt.Sprintf("Letter %d begins", 20+i), fmt.Sprintf("Letter %d ends", 20+i)})
		args = append(args, writeTemp(t, "letter.pdf", testdoc.PDF(testdoc.Text(want[i][0]), testdoc.Text(want[i][1]))))
	}
	var got [][]string
	require.NoError(t, json.Unmarshal(testenv.Output(t, "python3", args...), &got))
	assert.Equal(t, want, got)
	keys{"total": 0}.check(t, server.Get(t, "/v1/files"))
}

func TestMistralOCR(t *testing.T) {
	three := `{"document_url":"` + dataURI(testdoc.TextPDF(testdoc.Numbered(3)...)) + `"}`
	for _, c := range []clause{
		{
			"a document", mistralOCR(`{"type":"document_url","document_url":"` + dataURI(scan()) + `"},"image_limit":0,"id":"x","pages":null`),
			200,
			keys{
				"model": "mistral-ocr-latest", "usage_info.pages_processed": 1, "usage_info.doc_size_bytes": len(scan()),
				"document_annotation": nil,
				"pages.0.index":       0, "pages.0.markdown": greeting, "pages.0.images.#": 0, "pages.0.dimensions.dpi": 200,
			},
		},
		{"an image", mistralOCR(`{"image_url":{"url":"` + dataURI(picture()) + `"}}`), 200, keys{"pages.0.markdown": greeting}},
		{"pages as a list", mistralOCR(three + `,"pages":[2]`), 200, keys{"pages.#": 1, "pages.0.index": 2}},
		{"pages past the end", mistralOCR(three + `,"pages":[2,3,70]`), 200, keys{"pages.#": 1, "pages.0.blocks.0.type": "text"}},
		{"pages as a string", mistralOCR(three + `,"pages":"1-2"`), 200, keys{"pages.#": 2}},
		{
			"an engine as the model", harness.JSON("/v1/ocr", `{"model":"surya","document":`+three+`}`), 400,
			keys{"message": containing("surya")},
		},
		{"no document", mistralOCR(`null`), 422, keys{"detail.0.loc": []string{"body", "document"}}},
		{"a wrong type", mistralOCR(three + `,"extract_header":"yes"`), 422, keys{"detail.0.loc": []string{"body", "extract_header"}}},
		{"not JSON", mistralOCR(`{`), 422, keys{"detail.0.type": "json_invalid"}},
		{"an empty document", mistralOCR(`{"document_url":"data:;base64,"}`), 400, keys{"object": "error", "message": "empty upload"}},
		{
			"an option that cannot be honoured", mistralOCR(three + `,"bbox_annotation_format":{}`),
			400,
			keys{"message": containing("bbox_annotation_format")},
		},
		{"an unknown file", mistralOCR(`{"file_id":"nope"}`), 404, keys{"code": "not_found"}},
	} {
		c.check(t, shared.Server(t).Client)
	}
}

func storeFile(t *testing.T, client harness.Client, data []byte) (path, signed string) {
	t.Helper()
	file := call(t, client, harness.Upload("/v1/files", data, "purpose", "ocr")).Expect(t, http.StatusOK).Object(t)
	path = fmt.Sprint("/v1/files/", file["id"])
	link := call(t, client, harness.Request{Path: path + "/url?expiry=1"}).Expect(t, http.StatusOK).Object(t)
	return path, fmt.Sprint(link["url"])
}

func TestAFileBelongsToItsTokenOrItsSignature(t *testing.T) {
	server := shared.Server(t)
	path, signed := storeFile(t, server.Client, scan())
	byID := mistralOCR(`{"file_id":"` + filepath.Base(path) + `"}`)

	other := server.As(otherToken)
	for _, request := range []harness.Request{{Path: path}, {Path: path + "/url"}, {Path: path + "/content"}, del(path), byID} {
		call(t, other, request).Expect(t, http.StatusNotFound)
	}
	keys{"total": 0}.check(t, call(t, other, harness.Request{Path: "/v1/files"}))
	keys{"total": 1, "data.0.bytes": len(scan())}.check(t, call(t, server.Client, harness.Request{Path: "/v1/files"}))
	keys{"pages.0.markdown": greeting}.check(t, call(t, server.Client, byID))
	call(t, server.Client, harness.Request{Path: path + "/url?expiry=169"}).Expect(t, http.StatusUnprocessableEntity)

	link := harness.Request{Path: strings.TrimPrefix(signed, server.URL)}
	assert.Equal(t, scan(), call(t, server.As(""), link).Expect(t, http.StatusOK).Body)
	prolonged := strings.Replace(link.Path, "expires=", "expires=1", 1)
	call(t, server.As(""), harness.Request{Path: prolonged}).Expect(t, http.StatusNotFound)

	call(t, server.Client, del(path)).Expect(t, http.StatusOK)
	call(t, server.Client, mistralOCR(`{"document_url":"`+signed+`"}`)).Expect(t, http.StatusNotFound)
}

func TestFilesExpireAndHaveALimit(t *testing.T) {
	server := harness.Start(t, harness.Settings{"files.max_mb": 1, "files.ttl_hours": 0.001})
	path, _ := storeFile(t, server.Client, padded(600<<10))
	refused(t, call(t, server.Client, harness.Upload("/v1/files", padded(2<<20))),
		http.StatusInsufficientStorage, "storage_full", "files.max_mb")
	require.Eventually(t, func() bool { return server.Get(t, path).Status == http.StatusNotFound }, harness.Patience, 200*time.Millisecond)
	storeFile(t, server.Client, padded(600<<10))
}

func TestAFileExpiresWhenItsSenderAsksUnlessThatIsLater(t *testing.T) {
	client := shared.Server(t).Client
	for expiry, hours := range map[string]float64{"2": 2, "9000": 24} {
		file := call(t, client, harness.Upload("/v1/files", scan(), "expiry", expiry)).Expect(t, http.StatusOK).Object(t)
		assert.InDelta(t, file["created_at"].(float64)+hours*3600, file["expires_at"], 1)
		call(t, client, del(fmt.Sprint("/v1/files/", file["id"]))).Expect(t, http.StatusOK)
	}
}

func TestOnlyListedHostsAreFetchedFrom(t *testing.T) {
	var trespasses atomic.Int32
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { trespasses.Add(1) }))
	defer unlisted.Close()
	listed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(scan()) }))
	defer listed.Close()
	server := harness.Start(t,
		harness.Settings{"mistral.allowed_hosts": listed.Listener.Addr(), "server.public_url": unlisted.URL + "/quire/"})

	_, signed := storeFile(t, server.Client, scan())
	assert.Contains(t, signed, unlisted.URL+"/quire/v1/")
	for _, c := range []clause{
		{"a listed host", mistralOCR(`{"document_url":"` + listed.URL + `"}`), 200, keys{"pages.0.markdown": greeting}},
		{"its own URL", mistralOCR(`{"document_url":"` + signed + `"}`), 200, keys{"pages.0.markdown": greeting}},
		{"another host", mistralOCR(`{"document_url":"` + unlisted.URL + `"}`), 400, keys{"message": containing("mistral.allowed_hosts")}},
	} {
		c.check(t, server.Client)
	}
	assert.Zero(t, trespasses.Load())
}

func TestOpenWebUILoader(t *testing.T) {
	const notes = "# Café \"notes\"\r\n\t<b>as is</b>\n"

	for _, c := range []clause{
		{"a PDF", process(testdoc.PDF(testdoc.Numbered(2)...), "März 1.pdf", "application/pdf"), 200, keys{
			"#": 2, "1.page_content": "Page number 1", "1.metadata.page": 1, "1.metadata.source": "März 1.pdf",
		}},
		{"an image with no type", process(picture(), "", ""), 200, keys{"0.page_content": greeting}},
		{"text", process([]byte(notes), "notes.md", "text/markdown"), 200, keys{"#": 1, "0.page_content": notes}},
		{"an archive", process(testdoc.ZIP(file{Name: "a.txt"}), "a.zip", ""), 415, keys{"detail": containing("MISTRAL_OCR_API_BASE_URL")}},
		{"nothing", process(nil, "a.txt", "text/plain"), 400, keys{"code": "empty_upload"}},
	} {
		c.check(t, shared.Server(t).Client)
	}
	call(t, shared.Server(t).As(""), process(scan(), "a.pdf", "")).Expect(t, http.StatusUnauthorized)
}
