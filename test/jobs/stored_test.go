package jobs_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/test/harness"
)

var newSample = flag.String("sample", "", "write today's stored data to testdata/`name`, for later releases to open")

// forEver keeps what is in a sample from expiring.
const forEver = 876000

// TestSamples opens each data folder that an earlier release left. Samples are added, and never changed.
func TestSamples(t *testing.T) {
	t.Parallel()
	if *newSample != "" {
		writeSample(t, filepath.Join("testdata", *newSample))
	}
	samples, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			u := oneMachine(t)
			require.NoError(t, os.CopyFS(filepath.Dir(u.blobDir), os.DirFS(sample)))
			srv := u.start(t, newModel(t, nil).settings(harness.Settings{"jobs.retention_hours": forEver}))
			checkSample(t, srv.Client)
		})
	}
}

// checkSample finds all that writeSample stored.
func checkSample(t *testing.T, c harness.Client) {
	jobs := listed(t, c, "").Data
	require.Len(t, jobs, 3)
	halfRead, cancelled, done := jobs[0], jobs[1], jobs[2]
	assert.Equal(t, modelTexts(3), texts(result(t, c, halfRead)))
	assert.Equal(t, "cancelled", cancelled.Status)
	assert.Equal(t, "Page 0 of the sample\n\nPage 1 of the sample", result(t, c, done).Text)
	assert.Contains(t, string(c.Get(t, done.path("/result?format=hocr")).Body), ">sample</span>", "words keep their boxes")
	assert.Contains(t, string(c.Get(t, done.path("/result")).Body), "A ledger")
	c.Get(t, done.path("/result?format=pdf")).Expect(t, http.StatusOK)

	var files struct{ Data []struct{ ID string } }
	c.Get(t, "/v1/files").Expect(t, http.StatusOK).Decode(t, &files)
	require.Len(t, files.Data, 1)
	assert.Equal(t, "a file", string(c.Get(t, "/v1/files/"+files.Data[0].ID+"/content").Body))
	c.Get(t, "/v1/ocr/schemas/titled").Expect(t, http.StatusOK)
}

func writeSample(t *testing.T, dir string) {
	u, m := oneMachine(t), newModel(t, nil)
	m.hold(1)
	srv := u.start(t, m.settings(harness.Settings{"files.ttl_hours": forEver}))
	srv.Do(t, harness.JSON("/v1/ocr/schemas", `{"name": "titled", "schema": {"title": ""}}`)).Expect(t, http.StatusOK)
	srv.Do(t, harness.Upload("/v1/files", []byte("a file"))).Expect(t, http.StatusOK)
	await(t, srv.Client, submit(t, srv.Client, scan("the sample", 2), "engine", "paddle", "structured", "true", "schema", "titled"), "done")
	erase(t, srv.Client, submit(t, srv.Client, widening(2))).Expect(t, http.StatusOK)
	awaitPages(t, srv.Client, submit(t, srv.Client, widening(3)), 2)
	srv.Kill()
	// This names the machine. Closing the database also folds its log into the one file.
	u.sql(t, "UPDATE river_job SET attempted_by = NULL", "DELETE FROM river_leader", "VACUUM")

	require.NoError(t, os.CopyFS(filepath.Join(dir, "blobs"), os.DirFS(u.blobDir)))
	database, err := os.ReadFile(filepath.Join(srv.DataDir, "quire.db"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "quire.db"), database, 0o644))
}

func TestNewerDataIsRefused(t *testing.T) {
	t.Parallel()
	u := oneMachine(t)
	srv := u.start(t, nil)
	newerJob := await(t, srv.Client, submit(t, srv.Client, scan("one", 1)), "done")
	newerPage := await(t, srv.Client, submit(t, srv.Client, scan("two", 1)), "done")
	srv.Kill()
	u.sql(t, fmt.Sprintf("UPDATE quire_jobs SET version = 99 WHERE id = '%s'", newerJob.ID), "UPDATE quire_pages SET version = 98")

	srv = u.start(t, nil)
	refused(t, srv.Get(t, newerJob.path("")), http.StatusServiceUnavailable, "unavailable", "newer release of Quire (format 99")
	refused(t, srv.Get(t, newerPage.path("/result")), http.StatusServiceUnavailable, "unavailable", "newer release of Quire (format 98")
	assert.Contains(t, failedStart(t, u.settings), "data.dir is in use")
	srv.Kill()

	u.sql(t, "INSERT INTO quire_schema VALUES (97)")
	assert.Contains(t, failedStart(t, u.settings), "newer release of Quire (schema version 97")
}

func TestSharedDatabaseNeedsSharedStorage(t *testing.T) {
	t.Parallel()
	assert.Contains(t, failedStart(t, harness.Settings{"jobs.database_url": "postgres:///quire?host=" + t.TempDir()}),
		"needs jobs.storage_url")
}

// failedStart is what a server says as it refuses to start.
func failedStart(t *testing.T, settings harness.Settings) string {
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), "serve")
	cmd.Env = settings.Complete(t).Environ()
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	return string(output)
}
