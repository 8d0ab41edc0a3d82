// Package jobs_test holds the real binary to what docs/jobs.md promises, on SQLite
// with a folder and on Postgres with an S3 bucket.
package jobs_test

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/jobs/store"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// setUp is where servers keep their jobs.
type setUp struct {
	settings harness.Settings
	blobDir  string
	db       *testenv.Postgres
	bucket   *testenv.S3
}

func oneMachine(tb testing.TB) *setUp {
	dir := harness.DataDir(tb)
	return &setUp{settings: harness.Settings{"data.dir": dir}, blobDir: filepath.Join(dir, "blobs")}
}

func cluster(tb testing.TB) *setUp { return clusterOn(tb, testenv.StartPostgres(tb)) }

func clusterOn(tb testing.TB, db *testenv.Postgres) *setUp {
	bucket := testenv.StartS3(tb)
	return &setUp{
		settings: harness.Settings{"jobs.database_url": db.NewDatabase(tb), "jobs.storage_url": bucket.URL},
		blobDir:  bucket.Dir, db: db, bucket: bucket,
	}
}

func TestBothSetUps(t *testing.T) {
	t.Parallel()
	db := testenv.StartPostgres(t)
	for name, test := range map[string]func(*testing.T, *setUp){
		"killed":                        testKilledServer,
		"routes":                        testRoutes,
		"members":                       testMembers,
		"damaged rows":                  testDamagedRows,
		"retention":                     testRetention,
		"queue is idle between jobs":    testQueueIsIdleBetweenJobs,
		"progress limits and cancel":    testProgressLimitsAndCancel,
		"failing pages":                 testFailingPages,
		"backpressure costs no attempt": testBackpressureCostsNoAttempt,
		"fallback is saved on the job":  testFallbackIsSavedOnTheJob,
		"drain keeps pages and engine":  testDrainKeepsPagesAndEngine,
		"structured":                    testStructured,
		"token replaced under load":     testTokenReplacedUnderLoad,
		"upload across a move":          testUploadAcrossAMove,
		"teams take turns":              testTeamsTakeTurnsAndAreCounted,
		"webhook":                       testWebhook,
		"sections":                      testSections,
	} {
		t.Run(name+"/sqlite", func(t *testing.T) {
			t.Parallel()
			test(t, oneMachine(t))
		})
		t.Run(name+"/postgres", func(t *testing.T) {
			t.Parallel()
			test(t, clusterOn(t, db))
		})
	}
	t.Run("routes/pgbouncer", func(t *testing.T) {
		t.Parallel()
		pooled := clusterOn(t, db)
		pooled.settings["jobs.database_url"] = db.StartPooler(t, fmt.Sprint(pooled.settings["jobs.database_url"]))
		testRoutes(t, pooled)
	})
}

// start starts a server, or in a cluster one more replica. Its client has the token "ann".
func (u *setUp) start(tb testing.TB, more harness.Settings, tweaks ...func(*exec.Cmd)) *harness.Server {
	tb.Helper()
	settings := harness.Settings{"server.tokens": "ann,bob"}
	maps.Copy(settings, u.settings)
	maps.Copy(settings, more)
	return harness.Start(tb, settings, append(tweaks, func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "AWS_ACCESS_KEY_ID="+testenv.S3AccessKey, "AWS_SECRET_ACCESS_KEY="+testenv.S3SecretKey)
	})...)
}

// sql runs statements on the database. With SQLite, no server may be running.
func (u *setUp) sql(tb testing.TB, statements ...string) {
	tb.Helper()
	opts := store.Options{DataDir: filepath.Dir(u.blobDir), Logger: slog.New(slog.DiscardHandler)}
	if u.db != nil {
		opts.DataDir, opts.DatabaseURL = tb.TempDir(), fmt.Sprint(u.settings["jobs.database_url"])
	}
	db, err := store.Open(tb.Context(), opts)
	require.NoError(tb, err)
	defer db.Close()
	for _, statement := range statements {
		_, err := db.Exec(tb.Context(), statement)
		require.NoError(tb, err)
	}
}

func (u *setUp) blobs() int {
	entries, _ := os.ReadDir(u.blobDir) // there is no folder before the first
	return len(entries)
}

type job struct {
	ID, Status, Task, Engine, Filename string

	NumPages    int      `json:"num_pages"`
	PagesDone   int      `json:"pages_done"`
	PagesUnread int      `json:"pages_unread"`
	ETA         *float64 `json:"eta_s"`

	Created  time.Time `json:"created_at"`
	Started  time.Time `json:"started_at"`
	Finished time.Time `json:"finished_at"`
	Expires  time.Time `json:"expires_at"`

	Timers   map[string]float64
	Settings map[string]any
	Error    struct{ Code, Message string }
}

type list struct {
	Data    []job
	HasMore bool `json:"has_more"`
	Next    string
}

func (j job) path(more string) string { return "/v1/jobs/" + j.ID + more }

func submit(tb testing.TB, c harness.Client, data []byte, fields ...string) (j job) {
	tb.Helper()
	c.Do(tb, harness.Upload("/v1/jobs", data, fields...)).Expect(tb, http.StatusAccepted).Decode(tb, &j)
	return j
}

func status(tb testing.TB, c harness.Client, j job) (now job) {
	tb.Helper()
	c.Get(tb, j.path("")).Expect(tb, http.StatusOK).Decode(tb, &now)
	return now
}

func listed(tb testing.TB, c harness.Client, query string) (page list) {
	tb.Helper()
	c.Get(tb, "/v1/jobs?"+query).Expect(tb, http.StatusOK).Decode(tb, &page)
	return page
}

func erase(tb testing.TB, c harness.Client, j job) *harness.Reply {
	tb.Helper()
	return c.Do(tb, harness.Request{Method: http.MethodDelete, Path: j.path("")})
}

// until polls on the test's own goroutine, so that done may use require.
func until(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(harness.Patience); !done(); time.Sleep(50 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// await waits for a job to end, and checks how it did.
func await(tb testing.TB, c harness.Client, j job, want string) job {
	tb.Helper()
	until(tb, "the job ends", func() bool {
		j = status(tb, c, j)
		return !j.Finished.IsZero()
	})
	require.Equal(tb, want, j.Status, "%+v", j)
	return j
}

func awaitPages(tb testing.TB, c harness.Client, j job, pages int) job {
	tb.Helper()
	until(tb, fmt.Sprintf("%d pages are done", pages), func() bool {
		j = status(tb, c, j)
		return j.PagesDone >= pages
	})
	return j
}

// result is the document of a job, once it is done.
func result(tb testing.TB, c harness.Client, j job) harness.Document {
	tb.Helper()
	j = await(tb, c, j, "done")
	doc := c.Get(tb, j.path("/result")).Document(tb)
	require.Equal(tb, j.NumPages, j.PagesDone, "every page is counted once")
	require.Len(tb, doc.Pages, j.NumPages)
	return doc
}

// refused checks an error reply.
func refused(tb testing.TB, reply *harness.Reply, status int, code, mentions string) {
	tb.Helper()
	require.Equal(tb, code, reply.Expect(tb, status).Object(tb)["code"])
	require.Contains(tb, string(reply.Body), mentions)
}

// scan is a PDF of small scanned pages, each with a text of its own.
func scan(name string, pages int) []byte {
	all := make([]testdoc.Page, pages)
	for i := range all {
		all[i] = testdoc.Text(fmt.Sprintf("Page %d of %s", i, name))
	}
	return testdoc.PDF(all...)
}
