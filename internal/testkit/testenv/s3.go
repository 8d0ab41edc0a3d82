package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// The keys that an S3 server of StartS3's asks for.
const (
	S3AccessKey = "quire-test"
	S3SecretKey = "quire-test-secret"
)

// S3 is an S3-compatible server of the test's own, on loopback, with one bucket.
type S3 struct {
	// URL is a jobs.storage_url. It survives a restart.
	URL string
	// Dir is where the bucket's objects lie, as files.
	Dir string

	tb   testing.TB
	addr string
	cmd  *exec.Cmd
}

// StartS3 starts a server that stops when the test ends.
func StartS3(tb testing.TB) *S3 {
	tb.Helper()
	addr := FreeAddr(tb)
	s := &S3{
		URL: "s3://quire?region=us-east-1&use_path_style=true&endpoint=http://" + addr,
		Dir: filepath.Join(tb.TempDir(), "quire"),
		tb:  tb, addr: addr,
	}
	require.NoError(tb, os.Mkdir(s.Dir, 0o700))
	tb.Cleanup(s.Stop)
	s.Start()
	return s
}

// Start starts a stopped server again, with its objects, and waits until it listens.
func (s *S3) Start() {
	s.tb.Helper()
	cmd := exec.Command(Program(s.tb, "rclone"), "serve", "s3", filepath.Dir(s.Dir),
		"--addr", s.addr, "--auth-key", S3AccessKey+","+S3SecretKey, "--config", "")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(s.tb, cmd.Start())
	s.cmd = cmd
	awaitListening(s.tb, s.addr, "rclone")
}

// Stop kills the server, as a crash would.
func (s *S3) Stop() {
	if s.cmd == nil {
		return
	}
	_ = s.cmd.Process.Kill() // fails only if it has already exited
	_ = s.cmd.Wait()         // reports the kill
	s.cmd = nil
}
