package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func TestOnlyUnlockGivesAnUnlockedCopy(t *testing.T) {
	client, path := shared.Server(t).Client, filepath.Join(t.TempDir(), "file.pdf")
	qpdf := func(input []byte, args ...string) ([]byte, error) {
		require.NoError(t, os.WriteFile(path, input, 0o600))
		return exec.CommandContext(t.Context(), testenv.Program(t, "qpdf"), args...).Output()
	}
	opensFreely := func(request harness.Request) bool {
		pdf := call(t, client, request).Expect(t, http.StatusOK).Body
		_, err := qpdf(pdf, "--password=secret", "--check", path)
		require.NoError(t, err)
		_, err = qpdf(pdf, "--check", path)
		return err == nil
	}
	locked, err := qpdf(testdoc.PDF(testdoc.Text("A letter")), "--encrypt", "secret", "owner", "256", "--", path, "-")
	require.NoError(t, err)

	for _, unlock := range []string{"", "true"} {
		fields := []string{"format", "pdf", "password", "secret", "unlock", unlock}
		assert.Equal(t, unlock != "", opensFreely(ocr(locked, fields...)))

		job := fmt.Sprint("/v1/jobs/", client.Do(t, harness.Upload("/v1/jobs", locked, fields...)).Expect(t, http.StatusAccepted).Object(t)["id"])
		for deadline := time.Now().Add(harness.Patience); client.Get(t, job).Object(t)["status"] != "done"; time.Sleep(50 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the job was not done")
		}
		assert.Equal(t, unlock != "", opensFreely(harness.Request{Path: job + "/result"}))
		assert.Equal(t, unlock == "", opensFreely(harness.Request{Path: job + fmt.Sprint("/result?unlock=", unlock == "")}))
		client.Do(t, del(job)).Expect(t, http.StatusOK)
	}
}

func TestCLITakesAPasswordFromTheEnvironment(t *testing.T) {
	sh := remoteShell(t)
	sh.writeOld("plain.pdf", "A letter")
	lock := exec.CommandContext(t.Context(), testenv.Program(t, "qpdf"),
		"--encrypt", "secret", "owner", "256", "--", "plain.pdf", "locked.pdf")
	lock.Dir = sh.dir
	require.NoError(t, lock.Run())
	for args, password := range map[string]string{"ocr locked.pdf": "secret", "ocr locked.pdf --password secret": "wrong"} {
		cmd := sh.command(args)
		cmd.Env = append(cmd.Env, "QUIRE_PASSWORD="+password)
		out, err := cmd.Output()
		require.NoError(t, err, args)
		assert.Contains(t, string(out), "A letter", args)
	}
}
