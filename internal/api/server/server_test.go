package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/metrics"
	"quire/internal/pipeline"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/task"
)

// What the routes do is tested against the real binary, in test/e2e.

func bareServer(t *testing.T) (*Server, *chi.Mux) {
	t.Helper()
	s := New(Options{
		Metrics: metrics.New(), Logger: slog.New(slog.DiscardHandler),
		Spool: spool.New(t.TempDir(), 0), Heap: budget.NewHeap(64*budget.MiB, budget.NewLedger(0)),
	})
	return s, s.Handler.(*chi.Mux)
}

func TestAnUnexpectedFailureIsNeverTakenForAResult(t *testing.T) {
	s, router := bareServer(t)
	router.Get("/panic", s.Handle(func(w http.ResponseWriter, _ *http.Request) error {
		_, _ = io.WriteString(w, "a secret that is not sent yet")
		panic("/secret/path")
	}))
	router.Get("/late", s.Handle(func(w http.ResponseWriter, r *http.Request) error {
		_, _ = io.WriteString(w, "the first half")
		assert.NoError(t, responseOf(r).flush())
		return errors.New("the disk failed")
	}))
	server := httptest.NewServer(router)
	defer server.Close()
	get := func(path string) (int, string, error) {
		resp, err := server.Client().Get(server.URL + path)
		require.NoError(t, err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		return resp.StatusCode, string(body), err
	}

	status, body, err := get("/panic")
	require.NoError(t, err)
	assert.Equal(t, http.StatusInternalServerError, status)
	assert.Contains(t, body, `"detail":"OCR failed: `)
	assert.NotContains(t, body, "secret")

	_, _, err = get("/late")
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestBooleansTakeTheContractsSpellings(t *testing.T) {
	for want, spellings := range map[bool]string{true: "true 1 YES On t Y", false: "False 0 no OFF f n"} {
		for spelling := range strings.FieldsSeq(spellings) {
			f := newForm()
			f.set(inBody, "layout", spelling)
			var got *bool
			f.Get("layout", &got)
			assert.Equal(t, &want, got, spelling)
		}
	}
}

func TestEveryOptionIsParsedAndStored(t *testing.T) {
	for _, name := range task.OptionNames {
		if name == "structured" || name == "schema" { // they are stored as a plan
			continue
		}
		f := newForm()
		f.set(inBody, "format", "csv")
		if name != "format" {
			values := map[string]string{"chunk_size": "500", "margins": "drop", "output_type": "pdfa", "table": "1.1", "region": "0,0,0.5,0.5"}
			f.set(inBody, name, cmp.Or(values[name], "1"))
		}
		spec, err := task.Parse(task.OCR, f, "")
		require.NoError(t, err, name)
		stored, err := json.Marshal(spec)
		require.NoError(t, err)
		assert.Contains(t, string(stored), `"`+name+`":`)
	}
}

func TestASchemaIsReadHoweverItWasSaved(t *testing.T) {
	s, _ := bareServer(t)
	for saved, want := range map[string]string{
		"\ufeff\"é\"":                  "é",
		"\xff\xfe\"\x00\xe9\x00\"\x00": "é",
		"\"\xe9\"":                     "",
	} {
		var body string
		ctx := context.WithValue(t.Context(), responseKey{}, s.newResponse(nil))
		err := ReadJSON(httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(saved)), 100, &body)
		f := newForm()
		f.set(inBody, "schema", saved)
		field := f.FileText("schema")
		if want == "" {
			assert.ErrorContains(t, err, "save it as UTF-8")
			assert.ErrorContains(t, f.Err(), "save it as UTF-8")
			continue
		}
		require.NoError(t, errors.Join(err, f.Err()))
		assert.Equal(t, []string{want, `"` + want + `"`}, []string{body, field})
	}
}

func TestAPartIsNamedHoweverItsHeaderWasWritten(t *testing.T) {
	for header, want := range map[string]string{
		`name="files"; filename="a;b.pdf"`:                    "a;b.pdf",
		`name="files"; filename="pipe 3" spec.pdf"`:           `pipe 3" spec.pdf`,
		`name=files; filename=my scan.pdf`:                    "my scan.pdf",
		`filename=my scan.pdf; name=files`:                    "my scan.pdf",
		`name="files"; x="y"; filename="C:\in\"`:              `C:\in\`,
		`name="files"; filename="a.pdf"; filename="b.pdf"`:    "a.pdf",
		`name="files"; filename=Résumé.pdf; size=12`:          "Résumé.pdf",
		`name="files"; filename*=UTF-8''R%C3%A9sum%C3%A9.pdf`: "Résumé.pdf",
		`name="files"; filename*=latin1''a.pdf`:               "latin1''a.pdf",
	} {
		name, filename, isFile := parseDisposition("form-data; " + header)
		assert.Equal(t, []any{"files", want, true}, []any{name, filename, isFile}, header)
	}
}

func FuzzParseDisposition(f *testing.F) {
	f.Add(`pipe 3" spec.pdf`)
	f.Add(`a"; name="b`)
	f.Fuzz(func(t *testing.T, sent string) {
		name, _, isFile := parseDisposition(`form-data; name="files"; filename="` + sent + `"`)
		if !strings.Contains(sent, "*") { // a later name* may stand in for name
			assert.Equal(t, "files", name)
			assert.True(t, isFile)
		}
	})
}

func FuzzARangeIsThatPartOfTheWhole(f *testing.F) {
	for seed := range strings.FieldsSeq("bytes=0- bytes=3-7 bytes=-4 bytes=- bytes=5-99 bytes=26- bytes=7-3 bytes=0-1,4-5 pages=1") {
		f.Add(seed)
	}
	const whole = "abcdefghijklmnopqrstuvwxyz"
	f.Fuzz(func(t *testing.T, asked string) {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Range", asked)
		err := download{etag: "v1", to: w, write: func(to io.Writer) error {
			_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{strings.NewReader(whole)}, make([]byte, 4))
			return err
		}}.send(w, r)
		first, last := 0, len(whole)-1
		if err != nil {
			assert.Equal(t, "bytes */26", w.Header().Get("Content-Range"))
			return
		}
		if w.Code == http.StatusPartialContent {
			_, err := fmt.Sscanf(w.Header().Get("Content-Range"), "bytes %d-%d/26", &first, &last)
			require.NoError(t, err)
		}
		assert.Equal(t, whole[first:last+1], w.Body.String())
	})
}

func TestALongNameIsOfferedShortened(t *testing.T) {
	header := http.Header{}
	OfferAs(header, strings.Repeat("é", 10000)+".pdf")
	_, params, err := mime.ParseMediaType(header.Get("Content-Disposition"))
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("é", 125)+".pdf", params["filename"])
}

func TestWhichNamesAreServedWithoutTokens(t *testing.T) {
	const loopback = "localhost LOCALHOST.:80 app.localhost 127.0.0.9:1 [::1]:8776"
	const private = "quire:8776 10.0.0.7 quire.ocr.svc.cluster.local host.docker.internal"
	const foreign = "rebound.example localhost.example 127.0.0.1.example local.example"
	for _, test := range []struct {
		opts            Options
		served, refused string
	}{
		{Options{}, "", private + " 0.0.0.0"},
		{Options{PrivateHosts: true}, private, ""},
		{
			Options{PublicURL: "https://OCR.example/ocr", Hosts: []string{"a.example", "b.example:81"}},
			"ocr.example a.example:9 b.example:81", "b.example " + private,
		},
	} {
		s := &Server{Options: test.opts}
		for host := range strings.FieldsSeq(loopback + " " + test.served) {
			assert.True(t, s.serves(host), host)
		}
		for host := range strings.FieldsSeq(foreign + " " + test.refused) {
			assert.False(t, s.serves(host), host)
		}
	}
}

func TestOnlyDownloadsThatWaitForTheServerCountAgainstTheirLimit(t *testing.T) {
	s, router := bareServer(t)
	s.Limits.Downloads, s.Pipeline = 1, pipeline.New(pipeline.Options{})
	router.With(s.LimitDownloads).Get("/other", func(http.ResponseWriter, *http.Request) {})
	var statuses []int
	tryOther := func() {
		w := httptest.NewRecorder()
		router.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/other", nil))
		statuses = append(statuses, w.Code)
	}
	router.With(s.LimitDownloads).Get("/first", func(w http.ResponseWriter, _ *http.Request) {
		tryOther()
		_, _ = io.WriteString(w, "a result")
	})
	router.ServeHTTP(slowClient{httptest.NewRecorder(), tryOther}, httptest.NewRequest(http.MethodGet, "/first", nil))
	assert.Equal(t, []int{http.StatusTooManyRequests, http.StatusOK}, statuses)
	assert.Zero(t, s.downloads.Load())
}

// slowClient does something else before it takes each write.
type slowClient struct {
	http.ResponseWriter
	meanwhile func()
}

func (c slowClient) Write(p []byte) (int, error) {
	c.meanwhile()
	return c.ResponseWriter.Write(p)
}
