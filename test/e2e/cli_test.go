package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// shell runs quire commands in a folder of its own.
type shell struct {
	t   testing.TB
	dir string
	env []string
}

type commandOutput struct{ stdout, stderr string }

func newShell(t testing.TB, settings harness.Settings) *shell {
	return &shell{t: t, dir: t.TempDir(), env: settings.Complete(t).Environ()}
}

func (s *shell) write(name string, data []byte) {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, data, 0o644))
}

func (s *shell) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	require.NoError(s.t, err)
	return string(data)
}

func (s *shell) command(args string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), harness.Binary(s.t), strings.Fields(args)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run expects an exit status. The file "stdin", if there is one, is standard input.
func (s *shell) run(status int, args string) commandOutput {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input, err := os.ReadFile(filepath.Join(s.dir, "stdin")); err == nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	_ = cmd.Run()
	require.Equal(s.t, status, cmd.ProcessState.ExitCode(), "quire %s\n%s%s", args, &stdout, &stderr)
	return commandOutput{stdout.String(), stderr.String()}
}

func TestCLIUsage(t *testing.T) {
	sh := newShell(t, nil)
	assert.Regexp(t, `^quire \S+ linux/\w+ go`, sh.run(0, "version").stdout)
	assert.Contains(t, sh.run(2, "serv").stderr, "Did you mean")
	assert.Contains(t, sh.run(2, "serve --port 1").stderr, "quire serve --help")
	assert.Contains(t, sh.run(2, "setup everything").stderr, "everything")
}

func TestCLIConfig(t *testing.T) {
	sh := newShell(t, harness.Settings{"server.tokens": "hunter2", "port": "tcp://10.0.0.1:8776"})
	sh.write("quire.yaml", []byte("\ufeffocr:\r\n  dpi: 150\r\n"))
	out := sh.run(0, "config -c quire.yaml --ocr.page-window 3")
	assert.Regexp(t, `dpi: 150 +# quire.yaml:2`, out.stdout)
	assert.Regexp(t, `page_window: 3 +# --ocr.page_window`, out.stdout)
	assert.NotContains(t, out.stdout, "hunter2")
	assert.Contains(t, out.stderr, "QUIRE_PORT is not a setting")

	sh.write("quire.yaml", []byte("ocr: {dpy: 150, quality: perfect}"))
	out = sh.run(2, "serve -c quire.yaml")
	assert.Contains(t, out.stderr, "did you mean ocr.dpi?")
	assert.Contains(t, out.stderr, "perfect")
}

func TestCLILogSettings(t *testing.T) {
	server := harness.Start(t, harness.Settings{"log.format": "json", "log.level": "debug"})
	assert.Contains(t, server.Log(), `"msg":"listening"`)
	require.Eventually(t, func() bool { return strings.Contains(server.Log(), `"level":"DEBUG"`) }, harness.Patience, 10*time.Millisecond)
}

func TestCLISetupMendsWhatDoctorFinds(t *testing.T) {
	models := testenv.ModelsDir(t)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		parts := strings.Split(r.URL.Path, "/") // /owner/repository/resolve/revision/file
		http.ServeFile(w, r, filepath.Join(models, parts[2], parts[5]))
	}))
	defer hub.Close()
	sh := newShell(t, harness.Settings{"models.dir": ""})
	sh.env = append(sh.env, "HF_ENDPOINT="+hub.URL)

	out := sh.run(0, "doctor")
	assert.Regexp(t, "off +models +reading with the built-in models alone.*run `quire setup`", out.stdout)
	assert.Regexp(t, `ok +paddle +read a test page`, out.stdout)
	assert.Regexp(t, `ok +tesseract +read a test page`, out.stdout)

	assert.Contains(t, sh.run(0, "setup").stderr, "Downloading PP-OCRv6_tiny_det_onnx/inference.onnx")
	assert.Empty(t, sh.run(0, "setup").stderr)
	assert.Regexp(t, `ok +models `, sh.run(0, "doctor").stdout)
	assert.Regexp(t, "FAIL +paddle .*run `quire setup`", sh.run(1, "doctor --runtime.library absent.so").stdout)
}

func TestCLIDoctorNamesTheSettingToChange(t *testing.T) {
	sh := newShell(t, harness.Settings{"memory.limit_mb": 64})
	sh.write("taken", nil)
	out := sh.run(1, "doctor --spool.dir taken/spool --server.listen :8776")
	assert.Regexp(t, `FAIL +settings .*server.tokens`, out.stdout)
	assert.Regexp(t, `FAIL +memory .*memory.limit_mb`, out.stdout)
	assert.Regexp(t, `FAIL +spool.dir +cannot write`, out.stdout)
}
