package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

func TestWebPageInChromium(t *testing.T) {
	server := shared.Server(t)
	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"it's a scan.pdf": testdoc.PDF(
			testdoc.Text("Invoice for apples", "<script>alert(1)</script>", "Total due in March"),
			testdoc.Text("More apples follow"),
		),
		"pasted.png": testdoc.Text("From the clipboard").PNG(),
		"long.pdf":   testdoc.TextPDF(testdoc.Numbered(500)...),
		"notes.txt":  []byte("not a document"),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	script := exec.CommandContext(t.Context(), testenv.Program(t, "python"), "testdata/webpage.py",
		testenv.Program(t, "chromium"), server.URL, server.Token, dir)
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
