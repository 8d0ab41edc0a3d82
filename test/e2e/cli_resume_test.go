package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

// writeOld writes a PDF that is older than any result, as cp -p would.
func (s *shell) writeOld(name string, texts ...string) {
	var pages []testdoc.Page
	for _, text := range texts {
		pages = append(pages, testdoc.Text(text))
	}
	s.write(name, testdoc.TextPDF(pages...))
	require.NoError(s.t, os.Chtimes(filepath.Join(s.dir, name), time.Time{}, time.Unix(1e9, 0)))
}

func TestCLISkipsOnlyWhatCameFromTheseBytesAndOptions(t *testing.T) {
	sh := remoteShell(t)
	sh.writeOld("a/scan.pdf", "First page", "Second page")
	sh.writeOld("b/scan.pdf", "Another letter")
	leaves := func(want, args string) string {
		t.Helper()
		stderr := sh.run(0, args).stderr
		assert.Contains(t, sh.read("out/scan.txt"), want, args)
		return stderr
	}
	leaves("First page", "ocr a -o out -p 0")
	leaves("Second page", "ocr a -o out")
	assert.Contains(t, leaves("Second page", "ocr a/scan.pdf -o out --password any"), "skipped 1")
	assert.NotContains(t, leaves("Second page", "ocr a -o out --force"), "skipped")
	assert.Contains(t, leaves("Another letter", "ocr b -o out"), "out/scan.txt was the result of another file")
	sh.writeOld("b/scan.pdf", "Another ledger")
	assert.Empty(t, leaves("Another ledger", "ocr b -o out"))
	leaves("First page", "ocr a/scan.pdf -o out/scan.txt")
	leaves("Another ledger", "ocr b -o out")
	require.NoError(t, os.Remove(filepath.Join(sh.dir, "out/scan.txt")))
	leaves("Another ledger", "ocr b -o out")
	assert.Contains(t, sh.run(2, "ocr a -p 0 -F pages=1").stderr, "given twice")
}

func TestCLIReplacesOnlyAFilesOwnResult(t *testing.T) {
	sh := remoteShell(t)
	sh.writeOld("a/scan.pdf", "First page")
	sh.writeOld("b/scan.pdf", "Another letter")
	sh.write("out/scan.txt", []byte("Typed by hand"))
	assert.Contains(t, sh.run(0, "ocr a -o out").stderr, "out/scan.txt.~1~")
	sh.run(0, "ocr b -o out")
	assert.Equal(t, "Typed by hand", sh.read("out/scan.txt.~1~"))
	assert.Contains(t, sh.read("out/scan.txt.~2~"), "First page")

	sh.writeOld("b/scan.pdf", "Another ledger")
	sh.run(0, "ocr b -o out")
	require.NoError(t, os.Remove(filepath.Join(sh.dir, "out/.quire.done")))
	assert.Empty(t, sh.run(0, "ocr b -o out").stderr, "the same result again")
	assert.NoFileExists(t, filepath.Join(sh.dir, "out/scan.txt.~3~"))
}

func TestCLIReadsAgainUnderOtherSettings(t *testing.T) {
	sh := newShell(t, nil)
	sh.writeOld("scan.pdf", "First page")
	sh.run(0, "ocr scan.pdf -o out -f json")
	before := sh.read("out/scan.json")
	assert.Contains(t, sh.run(0, "ocr scan.pdf -o out -f json --ocr.raster_workers=2").stderr, "skipped 1")
	assert.Empty(t, sh.run(0, "ocr scan.pdf -o out -f json --ocr.dpi=100").stderr)
	assert.NotEqual(t, before, sh.read("out/scan.json"))
}

func TestCLIGoesByContentAndNamesWhatItLeaves(t *testing.T) {
	sh := remoteShell(t)
	sh.writeOld("in/letter", "First page")
	sh.write("in/mail.eml", []byte("From: a@example.com\n\nHello"))
	assert.Contains(t, sh.run(0, "ocr in -o in").stderr, "in/mail.eml: the file is plain text")
	assert.Contains(t, sh.read("in/letter.txt"), "First page")
	assert.Contains(t, sh.run(0, "ocr in -o in").stderr, "skipped 1 already finished; passed over 1,")

	assert.Contains(t, sh.run(2, "ocr in -o gs://bucket/x").stderr, "no gs:// address")
	assert.NoDirExists(t, filepath.Join(sh.dir, "gs:"))
}

func TestCLILeavesNothingWhenItIsKilled(t *testing.T) {
	arrived, release := make(chan struct{}, 1), make(chan struct{})
	model := llmtest.New(t, func(llmtest.Call) llmtest.Answer {
		arrived <- struct{}{}
		<-release
		return llmtest.Answer{}
	})
	defer close(release)
	sh, temp := newShell(t, harness.Settings{"vlm.url": model.URL, "vlm.model": "scripted"}), t.TempDir()
	sh.write("a.png", picture())
	cmd := sh.command("ocr a.png -e vlm -o out")
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, "TMPDIR="+temp), &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, cmd.Start())
	select {
	case <-arrived:
	case <-time.After(harness.Patience):
		require.Fail(t, "no page reached the model")
	}
	entries := func(dir string) []os.DirEntry {
		found, err := os.ReadDir(dir)
		assert.NoError(t, err)
		return found
	}
	require.NotEmpty(t, entries(temp))

	require.NoError(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	require.Error(t, cmd.Wait())
	assert.Empty(t, entries(filepath.Join(sh.dir, "out")))
	assert.Eventually(t, func() bool { return len(entries(temp)) == 0 }, harness.Patience, 20*time.Millisecond)
}
