package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// remoteShell reads on the shared server.
func remoteShell(t *testing.T) *shell {
	server := shared.Server(t)
	return newShell(t, harness.Settings{"server": server.URL, "token": server.Token})
}

func TestCLIReadsBesideARunningServer(t *testing.T) {
	server := shared.Server(t)
	sh := newShell(t, harness.Settings{"data.dir": server.DataDir, "server.tokens": "not-needed-here"})
	sh.write("stdin", scan())
	sh.env = append(sh.env, "TMPDIR=/dev/shm") // a spool there would count as memory, with a warning

	assert.Equal(t, commandOutput{stdout: greeting + "\n"}, sh.run(0, "ocr -"))
	assert.Equal(t, greeting, server.OCR(t, scan()).Document(t).Text)
}

func TestCLICarriesOnAndResumes(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *shell{
		"by itself":   func(t *testing.T) *shell { return newShell(t, nil) },
		"on a server": remoteShell,
	} {
		t.Run(name, func(t *testing.T) {
			sh := open(t)
			sh.write("in/bad.pdf", []byte("not a PDF"))
			sh.write("in/empty.png", nil)
			sh.write("in/good.pdf", scan())
			sh.write("in/sub/photo.PNG", picture())

			out := sh.run(1, "ocr in -o out")
			assert.Regexp(t, `2 files failed:\n  in/bad.pdf: .+\n  in/empty.png: empty upload`, out.stderr)
			assert.Contains(t, sh.read("out/good.txt"), greeting)
			assert.Contains(t, sh.read("out/sub/photo.txt"), greeting)
			left, err := os.ReadDir(filepath.Join(sh.dir, "out"))
			require.NoError(t, err)
			assert.Len(t, left, 4, "the two, the manifest, and the record of what they were made from")

			sh.write("in/bad.pdf", scan())
			sh.write("in/empty.png", picture())
			sh.write("out/good.txt", []byte("corrected"))
			assert.Regexp(t, `Read 2 files .*skipped 2`, sh.run(0, "ocr in -o out").stderr)
			assert.Equal(t, "corrected", sh.read("out/good.txt"))
			assert.Contains(t, sh.read("out/bad.txt"), greeting, "it has the same bytes, but an edited result is not copied")
			assert.Regexp(t, `Read 0 files .*skipped 4`, sh.run(0, "ocr in -o out").stderr)
		})
	}
}

func TestCLIFormatsAndFields(t *testing.T) {
	sh := remoteShell(t)
	sh.write("a.pdf", testdoc.TextPDF(testdoc.Numbered(3)...))
	sh.write("b.png", picture())

	assert.Equal(t, "Page number 1\n", sh.run(0, "ocr a.pdf -p 1").stdout)
	assert.Contains(t, sh.run(0, "ocr a.pdf -p 0 -f json -F text_layer=off").stdout, `"source":"ocr"`)
	assert.Contains(t, sh.run(0, "ocr a.pdf -f ndjson").stdout, `"type":"summary"`)
	sh.write("stdin", picture())
	assert.Regexp(t, `(?s)^==> - <==\nHello.*==> a.pdf <==\nPage number 0`, sh.run(0, "ocr - a.pdf").stdout)

	var names []string
	for line := range strings.Lines(sh.run(0, "ocr b.png a.pdf -f json").stdout) {
		var doc struct{ Filename string }
		require.NoError(t, json.Unmarshal([]byte(line), &doc))
		names = append(names, doc.Filename)
	}
	assert.Equal(t, []string{"b.png", "a.pdf"}, names)

	sh.run(0, "ocr b.png -o searchable.pdf")
	text, err := exec.Command(testenv.Program(t, "pdftotext"), filepath.Join(sh.dir, "searchable.pdf"), "-").Output()
	require.NoError(t, err)
	assert.Contains(t, string(text), greeting)
}

func TestCLIStopsAtAFaultThatIsNotAFiles(t *testing.T) {
	sh := remoteShell(t)
	sh.write("a.png", picture())
	sh.write("b.png", picture())
	assert.Equal(t, 1, strings.Count(sh.run(1, "ocr . -l klingon").stderr, "not a known language"))
	assert.Contains(t, sh.run(1, "ocr . --server "+testenv.FreeAddr(t)).stderr, "cannot use the server")
	assert.Contains(t, sh.run(2, "ocr . --ocr.dpi=300").stderr, "--ocr.dpi does not reach the server")
	sh.env = append(sh.env, "QUIRE_TOKEN=wrong")
	assert.Contains(t, sh.run(1, "ocr .").stderr, "QUIRE_TOKEN")
}

func TestCLILeavesNothingWhenItsReaderHasGone(t *testing.T) {
	sh, scratch := remoteShell(t), t.TempDir()
	sh.write("a.png", picture())
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	require.NoError(t, reader.Close())

	cmd := sh.command("ocr a.png")
	cmd.Env, cmd.Stdout = append(cmd.Env, "TMPDIR="+scratch), writer
	require.Error(t, cmd.Run())
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestCLIDoesNotPassOffAPartAsFinished(t *testing.T) {
	sh := remoteShell(t)
	sh.write("whole.pdf", testdoc.PDF(testdoc.Numbered(3)...))
	// qpdf puts the page tree first, so that it outlives the cut.
	whole, err := exec.Command(testenv.Program(t, "qpdf"), filepath.Join(sh.dir, "whole.pdf"), "-").Output()
	require.NoError(t, err)
	sh.write("cut.pdf", whole[:bytes.LastIndex(whole, []byte("/DCTDecode"))])

	assert.Contains(t, sh.run(1, "ocr cut.pdf -o out").stderr, "unread pages: 2")
	assert.Contains(t, sh.read("out/cut.partial.txt"), "Page number 0")
	assert.NoFileExists(t, filepath.Join(sh.dir, "out/cut.txt"))
	assert.Regexp(t, `(?s)cut.pdf is damaged.*unread pages: 2`, sh.run(1, "ocr cut.pdf -f ndjson").stderr)
}

func TestCLISendsLongDocumentsAsJobsAndShowsProgress(t *testing.T) {
	server := harness.Start(t, nil)
	sh := newShell(t, harness.Settings{"server": server.URL})
	// Comments make it look long, and leave it quick to read.
	sh.write("long.pdf", slices.Concat(testdoc.PDF(testdoc.Numbered(5)...), []byte(strings.Repeat("% padding\n", 30_000))))

	terminal := exec.Command(testenv.Program(t, "script"), "-qec", `"$BINARY" ocr long.pdf -o long.txt`, "/dev/null")
	terminal.Dir, terminal.Env = sh.dir, append(sh.env, "TERM=xterm", "BINARY="+harness.Binary(t))
	shown, err := terminal.Output()
	require.NoError(t, err, "%s", shown)

	assert.Regexp(t, `\[[= ]+\] 0 of 1 file, \d pages?`, string(shown))
	assert.Contains(t, sh.read("long.txt"), "Page number 4")
	server.AwaitMetric(t, 1, "quire_requests_total", `route="POST /v1/jobs"`)
	assert.Empty(t, server.Get(t, "/v1/jobs").Object(t)["data"], "the job is erased")
}
