package pipeline_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/testkit/testenv"
)

func TestSearchableLaysTextOverTheSelectedPagesAndKeepsTheOthers(t *testing.T) {
	doc := newRig(t, func(*pipeline.Options) {}, newEngine("a", nil)).open(pipeline.Request{Pages: "0,2"}, inked(3))
	read, err := readAll(t.Context(), doc)
	require.NoError(t, err)
	out, err := os.Create(filepath.Join(t.TempDir(), "out.pdf"))
	require.NoError(t, err)
	defer out.Close()

	_, err = doc.Searchable(budget.WithAccount(t.Context(), budget.Interactive),
		document.PagesOf(read[0], read[2]), raster.PDFRequest{}, out, new(spool.Spool).NewClaim())
	require.NoError(t, err)
	text, err := exec.CommandContext(t.Context(), testenv.Program(t, "pdftotext"), out.Name(), "-").Output()
	require.NoError(t, err)
	assert.Equal(t, "a read 0\f\fa read 2\f", strings.ReplaceAll(string(text), "\n", ""))
}
