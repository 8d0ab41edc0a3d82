package e2e

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// clause is one promise of coderai's OCR API.
type clause struct {
	name    string
	request harness.Request
	status  int
	want    keys
}

// keys says what is in a JSON reply, by paths such as "pages.0.text". "pages.#" is a length.
type keys map[string]any

// Besides a value, a key may be wanted as one of these.
type (
	absent     struct{}
	present    struct{}
	containing string
)

func (c clause) check(t *testing.T, client harness.Client) {
	t.Run(c.name, func(t *testing.T) { c.want.check(t, call(t, client, c.request).Expect(t, c.status)) })
}

func (k keys) check(t *testing.T, reply *harness.Reply) {
	t.Helper()
	var body any
	reply.Decode(t, &body)
	for path, want := range k {
		got, found := lookUp(body, path)
		if !assert.Equal(t, want != absent{}, found, "is %s in %.1500s", path, reply.Body) {
			continue
		}
		switch want := want.(type) {
		case absent, present:
		case containing:
			assert.Contains(t, got, string(want), path)
		default:
			wantJSON, err := json.Marshal(want)
			require.NoError(t, err)
			gotJSON, err := json.Marshal(got)
			require.NoError(t, err)
			assert.JSONEq(t, string(wantJSON), string(gotJSON), path)
		}
	}
}

func lookUp(value any, path string) (any, bool) {
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[step]
		case []any:
			if step == "#" {
				return len(parent), true
			}
			i, err := strconv.Atoi(step)
			if found = err == nil && i < len(parent); found {
				value = parent[i]
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

func wrongType(field, kind, input string) clause {
	return clause{field + " of the wrong type", ocr(scan(), field, input), 422, keys{
		"detail.#": 1, "detail.0.type": kind, "detail.0.loc": []string{"body", field}, "detail.0.input": input, "detail.0.msg": present{},
	}}
}

func missing(field string) keys {
	return keys{"detail": []any{map[string]any{"type": "missing", "loc": []string{"body", field}, "msg": "Field required", "input": nil}}}
}

func TestContractOfTheDocument(t *testing.T) {
	page := testdoc.Page{Lines: []string{greeting}, Width: 288, Height: 72, Content: testdoc.BornDigital}
	typed, fine := testdoc.PDF(page), testdoc.Page{Lines: page.Lines, Width: 288, Height: 72, DPI: 400}
	none := []any{}

	for _, c := range []clause{
		{"keys that are always there", ocr(scan()), 200, keys{
			"engine": "paddle", "lang": "auto", "lang_applied": true, "num_pages": 1, "text": greeting,
			"stamps": none, "signatures": none, "structured": nil,
			"blank_pages": absent{}, "unreadable": absent{}, "unread_pages": absent{}, "recovered_pages": absent{},
			"pages.0.index": 0, "pages.0.text": greeting, "pages.0.tables": none, "pages.0.unreadable": absent{},
			"pages.0.lines.0.text": greeting, "pages.0.lines.0.bbox.#": 4, "pages.0.lines.0.words.#": 4, "pages.0.regions.0.order": 0,
			"pages.0.meta.page_ink.threshold": 0.005, "pages.0.meta.page_ink.ink": present{}, "pages.0.meta.page_ink.why": present{},
		}},
		{"a blank page", ocr(testdoc.PDF(testdoc.Page{}, testdoc.Text(greeting))), 200, keys{
			"text": "\n\n" + greeting, "blank_pages.0": 0, "pages.0.lines": none, "pages.0.meta.page_ink.blank": true, "unread_pages": absent{},
		}},
		{"a blank document", ocr(testdoc.PDF(testdoc.Page{})), 200, keys{"text": "", "blank_pages": []int{0}}},
		{"an image by its content", harness.Form("/v1/ocr", harness.File("file", "scan.pdf", picture())), 200, keys{"text": greeting}},
		{
			"fields before the file", harness.Form("/v1/ocr", harness.Field("lang", "de"), harness.File("file", "a", typed)),
			200,
			keys{"lang": "de"},
		},

		{"the default dpi", ocr(typed), 200, keys{"pages.0.width": 800, "pages.0.height": 200}},
		{"dpi", ocr(typed, "dpi", "100"), 200, keys{"pages.0.width": 400}},
		{"dpi of 0", ocr(typed, "dpi", "0"), 200, keys{"pages.0.width": 800}},
		{"dpi under half a pixel a point", ocr(typed, "dpi", "1"), 200, keys{"pages.0.width": 144}},
		{"a scan at its own size", ocr(testdoc.PDF(fine)), 200, keys{"pages.0.width": 1600}},
		{"max_dpi_factor", ocr(testdoc.PDF(fine), "max_dpi_factor", "1.5"), 200, keys{"pages.0.width": 800}},
		{"native_dpi", ocr(testdoc.PDF(fine), "max_dpi_factor", "1.5", "native_dpi", "Yes"), 200, keys{"pages.0.width": 1600}},
		{"engine, trimmed and in any case", ocr(scan(), "engine", " TESSERACT "), 200, keys{"engine": "tesseract", "text": greeting}},
		{"lang is normalised", ocr(typed, "lang", " DE_de "), 200, keys{"lang": "de-de"}},
		{"lang's names for auto", ocr(typed, "lang", "Multilingual"), 200, keys{"lang": "auto"}},
		{"lang as Paddle names it", ocr(typed, "lang", "latin"), 200, keys{"lang": "latin"}},
		{"detect", ocr(scan(), "detect", " Layout "), 200, keys{"stamps": none, "signatures": none}},
		{"pages", ocr(testdoc.TextPDF(testdoc.Numbered(4)...), "pages", "1,3"), 200, keys{"num_pages": 2, "pages.1.index": 3}},
		{"schema without structured", ocr(typed, "schema", "{not JSON", "structured", "OFF"), 200, keys{"structured": nil}},
		{"negative caps", ocr(typed, "max_tokens", "-1", "max_continuations", "-1"), 200, keys{"text": greeting}},
		{"empty and unknown fields", ocr(typed, "dpi", "", "engine", "", "layout", "", "colour", "blue"), 200, keys{"engine": "paddle"}},

		{"an empty file", ocr(nil), 400, keys{"detail": "empty upload"}},
		{"an unknown engine", ocr(typed, "engine", "nope"), 400, keys{"detail": containing("nope"), "code": "unknown_engine"}},
		{"a disabled engine", ocr(typed, "engine", "surya"), 400, keys{"detail": containing("disabled")}},
		{"an unknown language", ocr(typed, "lang", "gibberish"), 400, keys{"code": "unsupported_language"}},
		{"a bad detect", ocr(typed, "detect", "maybe"), 400, keys{"detail": containing("detect")}},
		{"detect=detector", ocr(typed, "detect", "detector"), 200, keys{"stamps.#": 0, "signatures.#": 0}},
		{"detect=both", ocr(typed, "detect", "both"), 200, keys{"stamps.#": 0, "signatures.#": 0}},
		{"a bad page_image_format", ocr(typed, "page_image_format", "gif"), 400, keys{"detail": containing("page_image_format")}},
		{"a bad max_dpi_factor", ocr(typed, "max_dpi_factor", "0"), 400, keys{"detail": containing("max_dpi_factor")}},
		{"extraction without a model", ocr(typed, "structured", "true"), 400, keys{"detail": containing("vlm.url")}},
		{"fields go before the file's faults", ocr([]byte("junk"), "detect", "maybe"), 400, keys{"detail": containing("detect")}},

		{"no file", harness.Form("/v1/ocr", harness.File("files", "a", typed)), 422, missing("file")},
		{"no body", harness.Request{Method: http.MethodPost, Path: "/v1/ocr"}, 422, missing("file")},
		{"a plain field for the file", harness.Form("/v1/ocr", harness.Field("file", "scan.pdf")), 422, keys{"detail.0.type": "value_error"}},
		{"all wrong types together", ocr(typed, "dpi", "x", "layout", "x"), 422, keys{"detail.#": 2}},
		wrongType("dpi", "int_parsing", "1.5"),
		wrongType("max_tokens", "int_parsing", "many"),
		wrongType("max_continuations", "int_parsing", "few"),
		wrongType("structured", "bool_parsing", "2"),
		wrongType("layout", "bool_parsing", "maybe"),
		wrongType("native_dpi", "bool_parsing", "tru"),
		wrongType("max_dpi_factor", "float_parsing", "high"),
	} {
		c.check(t, shared.Server(t).Client)
	}
}

func batch(files [][]byte, fields ...harness.Part) harness.Request {
	for i, data := range files {
		fields = append(fields, harness.File("files", "in/"+strconv.Itoa(i), data))
	}
	return harness.Form("/v1/ocr/batch", fields...)
}

func TestContractOfTheOtherRoutes(t *testing.T) {
	server := shared.Server(t)
	get := func(path string) harness.Request { return harness.Request{Path: path} }
	const schemas = "/v1/ocr/schemas"
	mine := map[string]any{
		"name": "invoice", "description": "", "language": "", "type": "template",
		"prompt_hint": "", "schema": map[string]any{},
	}

	for _, c := range []clause{
		{"batch", batch([][]byte{scan(), nil, []byte("junk"), picture()}), 200, keys{
			"num_files": 4, "num_ok": 2,
			"results.0.filename": "in/0", "results.0.text": greeting, "results.0.error": absent{},
			"results.1.filename": "in/1", "results.1.error": "empty upload", "results.1.status": absent{},
			"results.2.filename": "in/2", "results.2.status": 400,
			"results.3.filename": "in/3", "results.3.text": greeting,
		}},
		{"batch with a bad engine", batch([][]byte{scan(), scan()}, harness.Field("engine", "nope")), 200, keys{
			"num_ok": 0, "results.0.status": 400, "results.1.error": containing("nope"),
		}},
		{"batch with a wrong type", batch([][]byte{scan()}, harness.Field("dpi", "x")), 422, keys{"detail.0.type": "int_parsing"}},
		{"batch without files", harness.Upload("/v1/ocr/batch", scan()), 422, missing("files")},

		{"catalogue", get("/v1/ocr/engines"), 200, keys{
			"object": "list", "default": "paddle", "default_engine": "paddle",
			"data.0.id": "chandra", "data.0.kind": "pipeline", "data.0.model": "datalab-to/chandra-ocr-2", "data.0.serve": "server",
			"data.1.id": "doctr", "data.1.enabled": false, "data.1.reason": present{},
			"data.2.id": "olmocr", "data.2.aliases": []string{"allenai/olmOCR-2-7B-1025-FP8"}, "data.2.confidence.scope": "page",
			"data.3.id": "paddle", "data.3.kind": "engine", "data.3.enabled": true, "data.3.reason": absent{}, "data.3.instances": present{},
			"data.3.language_aware": true, "data.3.lang": "auto", "data.3.returns.boxes": true, "data.3.returns.tables": true,
			"data.3.confidence": map[string]any{"measured": true, "scope": "line", "source": "recogniser score"},
			"data.4.id":         "surya", "data.4.enabled": false,
		}},

		{"built-in schemas", get(schemas), 200, keys{
			"schemas.0.name": "generic_document", "schemas.1.name": "invoice", "schemas.1.type": "jsonschema",
			"schemas.2.name": "italian_sentenza", "schemas.2.language": "it", "schemas.2.source": "builtin",
		}},
		{"a schema", get(schemas + "/invoice"), 200, keys{"schema.properties.total": present{}, "prompt_hint": present{}, "source": absent{}}},
		{"an unknown schema", get(schemas + "/nope"), 400, keys{"detail": containing("nope")}},
		{"storing a schema", harness.JSON(schemas, `{"name":"invoice","extra":1}`), 200, keys{"type": "template", "extra": absent{}}},
		{"which hides the built-in", get(schemas), 200, keys{"schemas.#": 3, "schemas.1.source": "user"}},
		{"and has the defaults", get(schemas + "/invoice"), 200, mine},
		{"deleting it", del(schemas + "/invoice"), 200, keys{"deleted": "invoice"}},
		{"deleting a built-in", del(schemas + "/invoice"), 404, keys{"detail": present{}}},
		{"a schema without a name", harness.JSON(schemas, `{}`), 400, keys{"detail": containing("name")}},
		{"a schema with a bad name", harness.JSON(schemas, `{"name":"../a"}`), 400, keys{"detail": containing("name")}},
		{"a schema that is no object", harness.JSON(schemas, `{"name":"a","schema":[]}`), 422, keys{"detail.0.loc": []string{"body", "schema"}}},
		{"a body that is not JSON", harness.JSON(schemas, `{`), 422, keys{"detail.0.type": "json_invalid"}},

		{"the scheme in any case", get("/v1/ocr/engines").With("Authorization", "bEARER "+otherToken), 200, nil},
	} {
		c.check(t, server.Client)
	}

	alive := keys{"ok": true, "pid": server.PID()}
	unauthorised := keys{"error.type": "invalid_request_error", "error.code": "invalid_api_key", "error.message": present{}}
	for _, c := range []clause{
		{"/healthz", get("/healthz"), 200, alive},
		{"/health", get("/health"), 200, alive},
		{"/v1/health", get("/v1/health"), 200, alive},
		{"/readyz", get("/readyz"), 200, nil},
		{"no token", ocr(scan()), 401, unauthorised},
		{"a wrong token", get(schemas).With("Authorization", "Bearer "+server.Token+"x"), 401, unauthorised},
		{"a wrong scheme", get(schemas).With("Authorization", "Basic "+server.Token), 401, unauthorised},
	} {
		c.check(t, server.As(""))
	}

	keys{"detail": "Not Found"}.check(t, server.Get(t, "/v1/nothing").Expect(t, http.StatusNotFound))
	wrongMethod := server.Get(t, "/v1/ocr").Expect(t, http.StatusMethodNotAllowed)
	keys{"detail": "Method Not Allowed"}.check(t, wrongMethod)
	assert.Equal(t, http.MethodPost, wrongMethod.Header.Get("Allow"))
}
