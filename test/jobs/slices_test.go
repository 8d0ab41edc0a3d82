package jobs_test

import (
	"archive/zip"
	"bytes"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func testProgressLimitsAndCancel(t *testing.T, u *setUp) {
	m := newModel(t, nil)
	m.hold(2)
	srv := u.start(t, m.settings(harness.Settings{
		"jobs.slice_pages": 2, "jobs.model_slices": 1, "jobs.max_queued": 2, "jobs.max_mb": 1, "files.max_mb": 1,
	}))
	j := awaitPages(t, srv.Client, submit(t, srv.Client, widening(6)), 3)
	assert.Equal(t, "running", j.Status)
	assert.NotNil(t, j.ETA)
	assert.EqualValues(t, 2, srv.Get(t, j.path("/pages")).Object(t)["next"], "pages stop at the gap")
	refused(t, srv.Get(t, j.path("/result")), http.StatusConflict, "conflict", "3 of 6")
	srv.AwaitMetric(t, 3, "quire_jobs_pages_left")
	assert.Positive(t, srv.Metric(t, "quire_jobs_oldest_age_seconds"))
	assert.EqualValues(t, 1, srv.Metric(t, "quire_stage_duration_seconds_count", `stage="price"`)-1, "two slices, one download")

	padding := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(padding)
	large := append(testdoc.Text("Large").PNG(), padding...)
	refused(t, srv.Do(t, harness.Upload("/v1/jobs", large)), http.StatusInsufficientStorage, "storage_full", "jobs.max_mb")
	refused(t, srv.Do(t, harness.Upload("/v1/files", large)), http.StatusInsufficientStorage, "storage_full", "files.max_mb")

	behind := submit(t, srv.Client, widening(1))
	refused(t, srv.Do(t, harness.Upload("/v1/jobs", widening(1))), http.StatusTooManyRequests, "overloaded", "jobs.max_queued")
	srv.AwaitMetric(t, 2, "quire_jobs_unfinished")
	assert.Equal(t, "queued", status(t, srv.Client, behind).Status, "the lane has one place")

	assert.Equal(t, "cancelled", erase(t, srv.Client, j).Expect(t, http.StatusOK).Object(t)["status"])
	assert.Equal(t, modelTexts(1), texts(result(t, srv.Client, behind)), "the cancelled slice has let go")
	assert.Zero(t, m.callsFor(4))
	assert.Empty(t, await(t, srv.Client, j, "cancelled").Filename)
	assert.Empty(t, srv.Get(t, j.path("/pages")).Object(t)["pages"])
	refused(t, srv.Get(t, j.path("/result")), http.StatusConflict, "conflict", "cancelled")
	assert.Equal(t, 1, u.blobs())

	erase(t, srv.Client, j).Expect(t, http.StatusOK)
	srv.Get(t, j.path("")).Expect(t, http.StatusNotFound)
	srv.AwaitMetric(t, 0, "quire_jobs_oldest_age_seconds")
}

func testQueueIsIdleBetweenJobs(t *testing.T, u *setUp) {
	srv := u.start(t, newModel(t, nil).settings(harness.Settings{"log.level": "debug"}))
	assert.Equal(t, modelText(0), result(t, srv.Client, submit(t, srv.Client, widening(1))).Text)
	until(t, "the queue is idle", func() bool { return strings.Contains(srv.Log(), "the job queue is idle") })

	j := await(t, srv.Client, submit(t, srv.Client, widening(1)), "done")
	assert.Less(t, j.Timers["queued_s"], 20.0, "it was woken, and did not wait for its next look")
}

// traces counts the places where SQLite's files hold text.
func traces(t *testing.T, srv *harness.Server, text string) (count int) {
	files, err := filepath.Glob(filepath.Join(srv.DataDir, "quire.db*"))
	require.NoError(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		count += bytes.Count(data, []byte(text))
	}
	return count
}

func TestErasedJobLeavesNoTrace(t *testing.T) {
	t.Parallel()
	const name = "the-patient-file.pdf"
	srv := oneMachine(t).start(t, nil)
	var j job
	srv.Do(t, harness.Form("/v1/jobs", harness.File("file", name, scan("a letter", 1)))).Expect(t, http.StatusAccepted).Decode(t, &j)
	await(t, srv.Client, j, "done")
	require.Positive(t, traces(t, srv, name))
	erase(t, srv.Client, j).Expect(t, http.StatusOK)
	assert.Zero(t, traces(t, srv, name))
}

func TestShortJobPassesLongOne(t *testing.T) {
	t.Parallel()
	m := newModel(t, nil)
	releaseEarly := m.hold(1)
	m.hold(16)
	srv := oneMachine(t).start(t, m.settings(harness.Settings{"jobs.model_slices": 1}))
	long, short := submit(t, srv.Client, widening(17)), submit(t, srv.Client, widening(1))
	releaseEarly()
	await(t, srv.Client, short, "done")
	assert.Equal(t, 16, status(t, srv.Client, long).PagesDone)
}

func testFailingPages(t *testing.T, u *setUp) {
	var stumbled atomic.Bool
	m := newModel(t, func(page int) *llmtest.Answer {
		if page == 1 || page == 4 && !stumbled.Swap(true) {
			return rejection
		}
		return nil
	})
	srv := u.start(t, m.settings(harness.Settings{"jobs.max_attempts": 2}))

	j := submit(t, srv.Client, widening(5))
	doc, want := result(t, srv.Client, j), modelTexts(5)
	want[1] = ""
	assert.Equal(t, want, texts(doc))
	require.Len(t, doc.UnreadPages, 1)
	assert.Equal(t, 1, doc.UnreadPages[0].Page)
	assert.Contains(t, doc.UnreadPages[0].Why, "kept failing")
	assert.Equal(t, 1, status(t, srv.Client, j).PagesUnread)
	assert.Equal(t, 2, m.callsFor(1))

	j = await(t, srv.Client, submit(t, srv.Client, widening(2), "pages", "1"), "failed")
	assert.Equal(t, "ocr_unread", j.Error.Code)
	refused(t, srv.Get(t, j.path("/result")), http.StatusBadGateway, "ocr_unread", "kept failing")
}

func testBackpressureCostsNoAttempt(t *testing.T, u *setUp) {
	m := newModel(t, nil)
	release := m.hold(0)
	srv := u.start(t, m.settings(harness.Settings{
		"page_memory.gated_prefixes": "ocr.", "page_memory.vlm_max_inflight": 1, "page_memory.vlm_wait_timeout_seconds": 0.01,
		"jobs.max_attempts": 2, "jobs.patience_s": 0, "log.level": "debug",
	}))
	first := submit(t, srv.Client, widening(1))
	until(t, "the gate is full", func() bool { return m.callsFor(0) == 1 })
	second := submit(t, srv.Client, widening(2), "pages", "1")
	until(t, "it has waited more often than it may fail", func() bool { return strings.Count(srv.Log(), "slice waits") > 2 })
	release()
	await(t, srv.Client, first, "done")
	assert.Equal(t, modelText(1), result(t, srv.Client, second).Text)
}

func TestRunsThatTimeOut(t *testing.T) {
	t.Parallel()
	stalled := llmtest.New(t, llmtest.Always(llmtest.Answer{Stall: true}))
	srv := oneMachine(t).start(t, harness.Settings{
		"vlm.url": stalled.URL, "vlm.model": "scripted", "ocr.fallback_engines": "off",
		"jobs.model_slice_timeout_s": 1, "jobs.finish_timeout_s": 1, "jobs.max_attempts": 2, "jobs.patience_s": 0,
	})
	reading := submit(t, srv.Client, widening(1), "engine", "vlm")
	extracting := submit(t, srv.Client, testdoc.TextPDF(testdoc.Text("A letter")), "structured", "true")
	for _, j := range []job{reading, extracting} {
		await(t, srv.Client, j, "failed")
		assert.Contains(t, string(srv.Get(t, j.path("/result")).Body), "longer than one run may")
	}
}

func TestOneSliceAtATime(t *testing.T) {
	t.Parallel()
	srv := oneMachine(t).start(t, harness.Settings{"jobs.slices": 1})
	first, second := submit(t, srv.Client, scan("one", 4)), submit(t, srv.Client, scan("two", 1))
	assert.False(t, await(t, srv.Client, second, "done").Started.Before(await(t, srv.Client, first, "done").Finished))
}

func testFallbackIsSavedOnTheJob(t *testing.T, u *setUp) {
	m := newModel(t, func(page int) *llmtest.Answer {
		if page == 1 {
			return rejection
		}
		return nil
	})
	srv := u.start(t, m.settings(harness.Settings{"ocr.fallback_engines": "paddle", "jobs.slice_pages": 1, "jobs.model_slices": 1}))
	j := submit(t, srv.Client, widening(3))
	doc := result(t, srv.Client, j)
	assert.Equal(t, []string{modelText(0), "Page number 1", "Page number 2"}, texts(doc))
	assert.Equal(t, "paddle", doc.Engine)
	assert.Zero(t, m.callsFor(2))
	j = status(t, srv.Client, j)
	assert.Equal(t, "paddle", j.Engine)
	assert.Equal(t, "vlm", j.Settings["engine"])
}

func testDrainKeepsPagesAndEngine(t *testing.T, u *setUp) {
	m := newModel(t, nil)
	release := m.hold(1)
	settings := m.settings(harness.Settings{"server.shutdown_grace_s": 1, "jobs.model_slice_timeout_s": noRescue.Seconds()})
	srv := u.start(t, settings)
	j := awaitPages(t, srv.Client, submit(t, srv.Client, widening(3)), 2)
	srv.Terminate()
	require.NoError(t, srv.Wait())

	release()
	settings["ocr.default_engine"] = "paddle"
	assert.Equal(t, modelTexts(3), texts(result(t, u.start(t, settings).Client, j)))
	assert.Equal(t, 1, m.callsFor(0), "a saved page is not read again")
}

func testStructured(t *testing.T, u *setUp) {
	m := newModel(t, nil)
	release := m.hold(0)
	srv := u.start(t, m.settings(nil))
	srv.Do(t, harness.JSON("/v1/ocr/schemas", `{"name": "titled", "schema": {"title": ""}}`)).Expect(t, http.StatusOK)
	j := submit(t, srv.Client, widening(2), "structured", "true", "schema", "titled")
	srv.Do(t, harness.Request{Method: http.MethodDelete, Path: "/v1/ocr/schemas/titled"}).Expect(t, http.StatusOK)
	release()

	await(t, srv.Client, j, "done")
	assert.Equal(t, map[string]any{"schema": "titled", "fields": map[string]any{"title": "A ledger"}},
		srv.Get(t, j.path("/result")).Object(t)["structured"], "the job has its own copy of the schema")
}

func testSections(t *testing.T, u *setUp) {
	srv := u.start(t, harness.Settings{"page_memory.max_pages": 8})
	pages := testdoc.Numbered(8)
	pages[0].Bookmark, pages[5].Bookmark = "Beginning", "End"
	pdf := testdoc.TextPDF(pages...)
	rows := func(reply *harness.Reply) (found []struct{ Path, Content string }) {
		reply.Expect(t, http.StatusOK).Decode(t, &struct{ Rows any }{&found})
		return found
	}

	j := await(t, srv.Client, submit(t, srv.Client, pdf, "task", "sections"), "done")
	want := rows(srv.Do(t, harness.Upload("/v1/sections", pdf)))
	require.Len(t, want, 2)
	assert.Equal(t, want, rows(srv.Get(t, j.path("/result"))))
	refused(t, srv.Get(t, j.path("/result?format=zip")), http.StatusBadRequest, "invalid_field", "sent with the job")

	zipped := await(t, srv.Client, submit(t, srv.Client, pdf, "task", "sections", "format", "zip"), "done")
	body := srv.Get(t, zipped.path("/result")).Expect(t, http.StatusOK).Body
	archive, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	require.NoError(t, err)
	assert.Len(t, archive.File, 1+len(pages))
	assert.Equal(t, want, rows(srv.Get(t, zipped.path("/result?format=json"))))

	refused(t, srv.Do(t, harness.Upload("/v1/jobs", scan("too long", 9), "task", "sections")),
		http.StatusRequestEntityTooLarge, "too_large", "page_memory.max_pages")
	erase(t, srv.Client, j).Expect(t, http.StatusOK)
	erase(t, srv.Client, zipped).Expect(t, http.StatusOK)
	assert.Zero(t, u.blobs())
}

func TestSectionsOfNoTextAnswerWithTheirError(t *testing.T) {
	t.Parallel()
	blind := llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
		if call.Task == "page_memory.node_ocr" {
			return llmtest.Answer{Text: "[no text]"}
		}
		return llmtest.Answer{Text: `{"summary": "A page."}`}
	})
	srv := oneMachine(t).start(t, harness.Settings{"vlm.url": blind.URL, "jobs.max_attempts": 2})
	j := await(t, srv.Client, submit(t, srv.Client, widening(1), "task", "sections"), "failed")
	refused(t, srv.Get(t, j.path("/result")), http.StatusBadGateway, "ocr_unread", "page 1")
}

func TestSectionsWhoseModelIsGoneFail(t *testing.T) {
	t.Parallel()
	u, stalled := oneMachine(t), llmtest.New(t, llmtest.Always(llmtest.Answer{Stall: true}))
	srv := u.start(t, harness.Settings{"vlm.url": stalled.URL})
	j := submit(t, srv.Client, scan("a letter", 1), "task", "sections")
	srv.Kill()
	assert.Contains(t, await(t, u.start(t, nil).Client, j, "failed").Error.Message, "vlm.url")
}
