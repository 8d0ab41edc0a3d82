// Package testenv gives tests the real parts that `make test-deps` installs.
// A missing part fails the test; it never skips it.
package testenv

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const hint = "run `make test-deps`"

// Root is the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// RuntimeLibrary is the path of ONNX Runtime's shared library.
func RuntimeLibrary(tb testing.TB) string {
	tb.Helper()
	return cached(tb, "runtime", "libonnxruntime.so")
}

// ModelsDir holds the PP-OCRv6 models, laid out as models.dir is.
func ModelsDir(tb testing.TB) string {
	tb.Helper()
	return cached(tb, "models")
}

// Program finds an executable among those that test/deps lists: in the checkout's
// Python environment, in its conda-forge environment, or on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	for _, env := range []string{"venv", "conda"} {
		if path, err := exec.LookPath(filepath.Join(Root(), ".cache", env, "bin", name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	require.NoError(tb, err, hint)
	return path
}

// Output is what a Program prints. It must succeed.
func Output(tb testing.TB, name string, args ...string) []byte {
	tb.Helper()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), Program(tb, name), args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	require.NoError(tb, err, "%s: %s", name, &complaints)
	return output
}

func awaitListening(tb testing.TB, addr, name string) {
	tb.Helper()
	require.Eventually(tb, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond, "%s did not start", name)
}

// FreeAddr is a loopback host:port that nothing listens on just now.
func FreeAddr(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}

func cached(tb testing.TB, parts ...string) string {
	tb.Helper()
	path := filepath.Join(Root(), ".cache", filepath.Join(parts...))
	_, err := os.Stat(path)
	require.NoError(tb, err, hint)
	return path
}
