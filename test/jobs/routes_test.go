package jobs_test

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func testRoutes(t *testing.T, u *setUp) {
	srv := u.start(t, harness.Settings{"jobs.retention_hours": 2})
	for name, test := range map[string]func(*testing.T, *harness.Server){
		"results": testResults, "pages": testPages, "bad input": testBadInput, "password": testPassword,
		"idempotency": testIdempotency, "ownership": testOwnership, "list": testList, "resume": testResume,
	} {
		t.Run(name, func(t *testing.T) {
			test(t, srv)
			for _, owner := range []harness.Client{srv.Client, srv.As("bob")} {
				for _, j := range listed(t, owner, "limit=100").Data {
					erase(t, owner, await(t, owner, j, "done")).Expect(t, http.StatusOK)
					owner.Get(t, j.path("")).Expect(t, http.StatusNotFound)
				}
			}
			assert.Zero(t, u.blobs(), "uploads left behind")
			srv.AwaitMetric(t, 0, "quire_spool_used_bytes")
		})
	}
}

func testResults(t *testing.T, srv *harness.Server) {
	pdf := testdoc.PDF(append(testdoc.Numbered(7), testdoc.Page{})...)
	fields := []string{"pages", "1-2,4-7", "lang", "en-GB", "dpi", "150"}
	accepted := srv.Do(t, harness.Upload("/v1/jobs", pdf, fields...)).Expect(t, http.StatusAccepted)
	var j job
	accepted.Decode(t, &j)
	assert.Equal(t, j.path(""), accepted.Header.Get("Location"))
	assert.Equal(t, "queued", j.Status)
	assert.Equal(t, 6, j.NumPages)
	assert.Subset(t, j.Settings, map[string]any{"engine": "paddle", "dpi": 150.0, "quality": "balanced", "pages": "1-2,4-7"})

	j = await(t, srv.Client, j, "done")
	assert.Equal(t, 2*time.Hour, j.Expires.Sub(j.Finished))
	assert.Positive(t, j.Timers["read_s"])
	assert.InDelta(t, j.Finished.Sub(j.Created).Seconds(), j.Timers["total_s"], 0.002)

	for _, format := range []string{"json", "text", "markdown", "hocr", "alto", "ndjson"} {
		direct := srv.OCR(t, pdf, append(fields, "format", format)...).Expect(t, http.StatusOK)
		stored := srv.Get(t, j.path("/result?format="+format)).Expect(t, http.StatusOK)
		assert.Equal(t, string(direct.Body), string(stored.Body), format)
		assert.Equal(t, direct.Header.Get("Content-Type"), stored.Header.Get("Content-Type"))
	}
	extract := exec.Command(testenv.Program(t, "pdftotext"), "-", "-")
	extract.Stdin = bytes.NewReader(srv.Get(t, j.path("/result?format=pdf")).Expect(t, http.StatusOK).Body)
	text, err := extract.Output()
	require.NoError(t, err)
	assert.Contains(t, string(text), "Page number 4")
	refused(t, srv.Get(t, j.path("/result?format=docx")), http.StatusBadRequest, "invalid_field", "format")

	j = await(t, srv.Client, submit(t, srv.Client, testdoc.Text("A photo").PNG(), "format", "text"), "done")
	assert.Equal(t, "A photo\n", string(srv.Get(t, j.path("/result")).Body), "the format sent with the job is the default")
}

func testPages(t *testing.T, srv *harness.Server) {
	j := await(t, srv.Client, submit(t, srv.Client, testdoc.PDF(testdoc.Numbered(8)...), "pages", "1-7"), "done")
	var some struct {
		Pages []harness.Page
		Next  int
	}
	srv.Get(t, j.path("/pages?from=1&limit=5")).Expect(t, http.StatusOK).Decode(t, &some)
	require.Len(t, some.Pages, 5)
	assert.Equal(t, 6, some.Next)
	page := some.Pages[0]
	assert.Equal(t, "Page number 2", page.Text)
	assert.JSONEq(t, `{"pages": [], "next": 7}`, string(srv.Get(t, j.path("/pages?from=7")).Body))

	picture, err := jpeg.DecodeConfig(bytes.NewReader(srv.Get(t, j.path("/pages/2/image?size=200")).Expect(t, http.StatusOK).Body))
	require.NoError(t, err)
	assert.InDelta(t, 200, picture.Width, 1)
	assert.InDelta(t, 200*page.Height/page.Width, picture.Height, 2)
	for _, index := range []string{"0", "8", "-1", "x"} {
		srv.Get(t, j.path("/pages/"+index+"/image")).Expect(t, http.StatusNotFound)
	}
}

func testBadInput(t *testing.T, srv *harness.Server) {
	pdf := scan("a letter", 1)
	for _, test := range []struct {
		data   []byte
		fields []string
		status int
		code   string
	}{
		{nil, nil, 400, "empty_upload"},
		{[]byte("only some words"), nil, 400, "unsupported_format"},
		{pdf, []string{"engine", "nonesuch"}, 400, "unknown_engine"},
		{pdf, []string{"task", "translate"}, 400, "invalid_field"},
		{pdf, []string{"structured", "true"}, 400, "not_configured"},
		{pdf, []string{"dpi", "many"}, 422, "validation_failed"},
	} {
		refused(t, srv.Do(t, harness.Upload("/v1/jobs", test.data, test.fields...)), test.status, test.code, "")
	}
	srv.Do(t, harness.Form("/v1/jobs")).Expect(t, http.StatusUnprocessableEntity)
	srv.Get(t, "/v1/jobs?status=lost&limit=0").Expect(t, http.StatusUnprocessableEntity)
	srv.Get(t, "/v1/jobs/%00%ff").Expect(t, http.StatusNotFound)
	assert.Empty(t, listed(t, srv.Client, "").Data)
}

func testPassword(t *testing.T, srv *harness.Server) {
	const password = "open-sesame"
	plain := filepath.Join(t.TempDir(), "plain.pdf")
	require.NoError(t, os.WriteFile(plain, scan("a secret", 1), 0o600))
	locked, err := exec.Command(testenv.Program(t, "qpdf"), "--encrypt", password, "owner", "256", "--", plain, "-").Output()
	require.NoError(t, err)

	refused(t, srv.Do(t, harness.Upload("/v1/jobs", locked)), http.StatusBadRequest, "password_required", "password")
	j := submit(t, srv.Client, locked, "password", password)
	assert.Equal(t, "Page 0 of a secret", result(t, srv.Client, j).Text)
	assert.NotContains(t, fmt.Sprint(j)+string(srv.Get(t, "/v1/jobs").Body)+srv.Log(), password)
	assert.Zero(t, traces(t, srv, password))
	srv.Get(t, j.path("/pages/0/image")).Expect(t, http.StatusOK)
}

func testIdempotency(t *testing.T, srv *harness.Server) {
	pdf := scan("a letter", 1)
	keyed := func(data []byte, fields ...string) harness.Request {
		return harness.Upload("/v1/jobs", data, fields...).With("Idempotency-Key", "first")
	}
	replies := make([]*harness.Reply, 6)
	var senders sync.WaitGroup
	for i := range replies {
		senders.Go(func() {
			var err error
			replies[i], err = srv.Try(keyed(pdf))
			assert.NoError(t, err)
		})
	}
	senders.Wait()
	made := listed(t, srv.Client, "").Data
	require.Len(t, made, 1)
	for _, reply := range append(replies, srv.Do(t, keyed(pdf))) {
		assert.Equal(t, made[0].ID, reply.Expect(t, http.StatusAccepted).Object(t)["id"])
	}

	refused(t, srv.Do(t, keyed(scan("another", 1))), http.StatusConflict, "conflict", "Idempotency-Key")
	refused(t, srv.Do(t, keyed(pdf, "dpi", "100")), http.StatusConflict, "conflict", "Idempotency-Key")
	assert.NotEqual(t, made[0].ID, srv.As("bob").Do(t, keyed(pdf)).Expect(t, http.StatusAccepted).Object(t)["id"])
}

func testOwnership(t *testing.T, srv *harness.Server) {
	j := await(t, srv.Client, submit(t, srv.Client, scan("a letter", 1)), "done")
	for _, path := range []string{"", "/result", "/pages", "/pages/0/image"} {
		srv.As("bob").Get(t, j.path(path)).Expect(t, http.StatusNotFound)
		srv.As("").Get(t, j.path(path)).Expect(t, http.StatusUnauthorized)
	}
	erase(t, srv.As("bob"), j).Expect(t, http.StatusNotFound)
	assert.Empty(t, listed(t, srv.As("bob"), "").Data)
	assert.Equal(t, "Page 0 of a letter", result(t, srv.Client, j).Text)
}

func testList(t *testing.T, srv *harness.Server) {
	var want, got []string
	for range 5 {
		j := submit(t, srv.Client, testdoc.PDF(testdoc.Page{Width: 72, Height: 72}))
		want = slices.Insert(want, 0, await(t, srv.Client, j, "done").ID)
	}
	for page := (list{HasMore: true}); page.HasMore; {
		page = listed(t, srv.Client, "limit=2&status=done&after="+page.Next)
		assert.LessOrEqual(t, len(page.Data), 2)
		for _, j := range page.Data {
			got = append(got, j.ID)
		}
	}
	assert.Equal(t, want, got)
	assert.False(t, listed(t, srv.Client, "limit=5").HasMore)
	assert.Empty(t, listed(t, srv.Client, "status=failed").Data)
}

func testRetention(t *testing.T, u *setUp) {
	srv := u.start(t, harness.Settings{"jobs.retention_hours": 0.0001, "files.ttl_hours": 0.0001})
	file := srv.Do(t, harness.Upload("/v1/files", []byte("a file"))).Expect(t, http.StatusOK).Object(t)
	j := submit(t, srv.Client, scan("a letter", 1))
	until(t, "both expire", func() bool {
		return srv.Get(t, j.path("")).Status == http.StatusNotFound &&
			srv.Get(t, fmt.Sprint("/v1/files/", file["id"])).Status == http.StatusNotFound && u.blobs() == 0
	})
}
