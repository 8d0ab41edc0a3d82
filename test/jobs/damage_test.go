package jobs_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func testDamagedRows(t *testing.T, u *setUp) {
	m := newModel(t, nil)
	m.hold(0)
	srv := u.start(t, m.settings(nil))
	pdf := testdoc.TextPDF(testdoc.Text("A letter"))
	withProduct := func() job {
		j := await(t, srv.Client, submit(t, srv.Client, pdf, "engine", "paddle"), "done")
		srv.Get(t, j.path("/result?format=pdf")).Expect(t, http.StatusOK)
		return j
	}
	damages := []string{"outcome = substr(outcome, 1, 9)", "spec = 'null'", "status = 'failed'"}
	if u.db == nil {
		damages = append(damages, "num_pages = 'many'", "finished_at = 'late'")
	}
	var damaged []job
	var statements []string
	for _, damage := range damages {
		damaged = append(damaged, withProduct())
		statements = append(statements, fmt.Sprintf("UPDATE quire_jobs SET %s WHERE id = '%s'", damage, damaged[len(damaged)-1].ID))
	}
	sound, unfinished := withProduct(), submit(t, srv.Client, widening(1))
	srv.Kill()
	u.sql(t, append(statements, fmt.Sprintf("UPDATE quire_jobs SET spec = '{' WHERE id = '%s'", unfinished.ID),
		"UPDATE river_job SET state = 'available' WHERE state = 'running'")...)

	srv = u.start(t, nil)
	assert.Len(t, listed(t, srv.Client, "").Data, len(damaged)+2)
	for _, j := range append(damaged, unfinished) {
		assert.Contains(t, await(t, srv.Client, j, "failed").Error.Message, "damaged")
		refused(t, srv.Get(t, j.path("/result")), http.StatusInternalServerError, "internal", "damaged")
	}
	blobs := u.blobs()
	erase(t, srv.Client, damaged[0]).Expect(t, http.StatusOK)
	assert.Equal(t, blobs-2, u.blobs(), "its upload, and the PDF that its row no longer names")
	srv.Get(t, sound.path("/result?format=pdf")).Expect(t, http.StatusOK)
	srv.Kill()

	srv = u.start(t, harness.Settings{"jobs.retention_hours": 0.0001})
	until(t, "all have expired", func() bool { return len(listed(t, srv.Client, "").Data) == 0 && u.blobs() == 0 })
}

func TestAFullDiskIsNotReadyAndCanBeEmptied(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=32m"); err != nil {
		t.Skipf("no small file system can be mounted here: %v", err)
	}
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	cache, err := os.Readlink(filepath.Join(harness.DataDir(t), "cache"))
	require.NoError(t, err)
	require.NoError(t, os.Symlink(cache, filepath.Join(dir, "cache")))
	srv := harness.Start(t, harness.Settings{"data.dir": dir})

	// Their pages take more room than their uploads.
	pdf := testdoc.TextPDF(testdoc.ProsePages(1, 20, testdoc.FullPage)...)
	remove := func(path string) harness.Request { return harness.Request{Method: http.MethodDelete, Path: path} }
	deletions := []harness.Request{
		remove(await(t, srv.Client, submit(t, srv.Client, pdf), "done").path("")),
		remove(await(t, srv.Client, submit(t, srv.Client, pdf), "done").path("")),
		remove(fmt.Sprint("/v1/files/", srv.Do(t, harness.Upload("/v1/files", []byte("a"))).Object(t)["id"])),
	}
	// A deletion empties the write-ahead log, which would otherwise have room of its own.
	srv.Do(t, remove(fmt.Sprint("/v1/files/", srv.Do(t, harness.Upload("/v1/files", []byte("a"))).Object(t)["id"]))).Expect(t, http.StatusOK)

	for i, deletion := range deletions {
		require.ErrorIs(t, os.WriteFile(filepath.Join(dir, fmt.Sprint("filler", i)), make([]byte, 32<<20), 0o600), unix.ENOSPC)
		if i == 0 {
			refused(t, srv.Get(t, "/readyz"), http.StatusServiceUnavailable, "unavailable", "full")
			srv.Get(t, deletion.Path+"/result").Expect(t, http.StatusOK)
		}
		srv.Do(t, deletion).Expect(t, http.StatusOK)
		srv.Get(t, deletion.Path).Expect(t, http.StatusNotFound)
	}
	require.NoError(t, os.Remove(filepath.Join(dir, "filler0")))
	srv.Get(t, "/readyz").Expect(t, http.StatusOK)
}
