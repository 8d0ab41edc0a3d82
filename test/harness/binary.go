// Package harness runs the real quire binary for tests, and talks to it over HTTP.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

// Binary is the path of quire: $QUIRE_TEST_BINARY, or else a build of this checkout.
func Binary(tb testing.TB) string {
	tb.Helper()
	if path := os.Getenv("QUIRE_TEST_BINARY"); path != "" {
		return path
	}
	path, err := buildOnce()
	require.NoError(tb, err)
	return path
}

// keptDir holds what outlives a test run because it is slow to make.
func keptDir() string { return filepath.Join(testenv.Root(), ".cache", "harness") }

var buildOnce = sync.OnceValues(func() (string, error) {
	if err := os.MkdirAll(keptDir(), 0o755); err != nil {
		return "", err
	}
	// Packages are tested in parallel. Those that come second find the binary up to date.
	lock, err := os.Open(keptDir())
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}

	path := filepath.Join(keptDir(), "quire")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/quire")
	build.Dir = testenv.Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build quire: %w\n%s", err, output)
	}
	return path, nil
})
