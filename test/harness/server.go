package harness

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

// Patience is how long a test waits for what should happen at once. It allows for a loaded machine.
const Patience = 3 * time.Minute

// Settings holds values by key, such as "ocr.page_window": 2. They reach the server as variables.
type Settings map[string]any

// Environ is this process's environment without its QUIRE_* variables, and with the settings.
func (s Settings) Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "QUIRE_") })
	for key, value := range s {
		env = append(env, fmt.Sprintf("QUIRE_%s=%v", strings.ToUpper(strings.ReplaceAll(key, ".", "_")), value))
	}
	return env
}

// Complete adds what a test needs and s leaves out: the test models and runtime, a
// free port and a new data folder. That folder starts with pdfium compiled; to
// start cold, or to keep data over a restart, set data.dir.
func (s Settings) Complete(tb testing.TB) Settings {
	tb.Helper()
	all := Settings{
		"server.listen":   "127.0.0.1:0",
		"models.dir":      testenv.ModelsDir(tb),
		"runtime.library": testenv.RuntimeLibrary(tb),
	}
	maps.Copy(all, s)
	if _, ok := all["data.dir"]; !ok {
		all["data.dir"] = DataDir(tb)
	}
	return all
}

// DataDir makes a data folder that shares its compiled pdfium with all the others.
func DataDir(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, shareCache(dir))
	return dir
}

func shareCache(dataDir string) error {
	cache := filepath.Join(testenv.Root(), ".cache", "pdfium")
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	return os.Symlink(cache, filepath.Join(dataDir, "cache"))
}

// Args adds arguments to `quire serve`.
func Args(args ...string) func(*exec.Cmd) {
	return func(cmd *exec.Cmd) { cmd.Args = append(cmd.Args, args...) }
}

// Server is a running `quire serve`, and a client of it.
type Server struct {
	Client
	DataDir string

	cmd     *exec.Cmd
	log     lockedBuffer
	exited  chan struct{}
	exitErr error
}

// Start runs a server until the test ends, and returns once it is ready. Its
// client has the first of server.tokens. If the test fails, its log is shown.
func Start(tb testing.TB, settings Settings, tweaks ...func(*exec.Cmd)) *Server {
	tb.Helper()
	s := launch(tb, settings.Complete(tb), tweaks)
	tb.Cleanup(func() {
		s.Kill()
		if strings.Contains(s.Log(), "WARNING: DATA RACE") {
			tb.Error("the server has a data race")
		}
		if tb.Failed() {
			tb.Logf("the server's log:\n%s", s.Log())
		}
	})
	return s
}

// Shared is a server that many tests use, to save each the time to start one.
type Shared struct {
	Settings Settings

	mu     sync.Mutex
	server *Server
}

// Server starts the server at the first call.
func (s *Shared) Server(tb testing.TB) *Server {
	tb.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		dir, err := os.MkdirTemp("", "quire-shared-")
		require.NoError(tb, err)
		require.NoError(tb, shareCache(dir))
		settings := Settings{"data.dir": dir}
		maps.Copy(settings, s.Settings)
		s.server = launch(tb, settings.Complete(tb), nil)
	}
	return s.server
}

// Close ends the server, if it was started. TestMain calls it.
func (s *Shared) Close() {
	if s.server != nil {
		s.server.Kill()
		_ = os.RemoveAll(s.server.DataDir)
	}
}

// listening finds the server's address in its log, be that text or JSON.
var listening = regexp.MustCompile(`listening.*address\W+([^\s"]+)["\s]`)

func launch(tb testing.TB, settings Settings, tweaks []func(*exec.Cmd)) *Server {
	tb.Helper()
	s := &Server{DataDir: fmt.Sprint(settings["data.dir"]), cmd: exec.Command(Binary(tb), "serve"), exited: make(chan struct{})}
	s.cmd.Env = settings.Environ()
	s.cmd.Stdout, s.cmd.Stderr = &s.log, &s.log
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.cmd.WaitDelay = 5 * time.Second
	for _, tweak := range tweaks {
		tweak(s.cmd)
	}
	require.NoError(tb, s.cmd.Start())
	go func() {
		s.exitErr = s.cmd.Wait()
		close(s.exited)
	}()

	if tokens, ok := settings["server.tokens"].(string); ok {
		s.Token, _, _ = strings.Cut(tokens, ",")
	}
	scheme := "http://"
	if certificate, ok := settings["server.tls_cert_file"].(string); ok {
		scheme, s.HTTP = "https://", Trusting(tb, certificate)
	}
	if err := s.awaitReady(scheme); err != nil {
		s.Kill()
		tb.Fatalf("%v; its log:\n%s", err, s.Log())
	}
	return s
}

func (s *Server) awaitReady(scheme string) error {
	deadline := time.After(Patience)
	for {
		if match := listening.FindStringSubmatch(s.Log()); match != nil {
			s.URL = scheme + match[1]
			if reply, err := s.Try(Request{Path: "/readyz"}); err == nil && reply.Status == http.StatusOK {
				return nil
			}
		}
		select {
		case <-s.exited:
			return fmt.Errorf("the server ended before it was ready (%s)", s.cmd.ProcessState)
		case <-deadline:
			return errors.New("the server did not become ready")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// PID is the server's process id.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Log is all that the server has written so far.
func (s *Server) Log() string { return s.log.String() }

// Terminate sends SIGTERM and does not wait.
func (s *Server) Terminate() { _ = s.cmd.Process.Signal(syscall.SIGTERM) }

// Wait returns when the server has ended, with an error unless its status was 0.
func (s *Server) Wait() error {
	<-s.exited
	return s.exitErr
}

// Kill sends SIGKILL and waits.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill()
	<-s.exited
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
