package testdoc_test

import (
	"bytes"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
)

func run(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).Output()
	require.NoError(t, err, "%s: %s", name, out)
	return out
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.pdf")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestPDFHoldsTheTextThatItsContentPromises(t *testing.T) {
	lines := []string{"Perché § 12 costa 5 €", "Второй ряд"}
	for content, want := range map[testdoc.Content]string{
		testdoc.Scan:           "",
		testdoc.BornDigital:    strings.Join(lines, " "),
		testdoc.Mixed:          lines[0],
		testdoc.ScanWithOldOCR: testdoc.OldOCRText + " " + testdoc.OldOCRText,
	} {
		path := save(t, testdoc.PDF(testdoc.Page{Lines: lines, Content: content, Bookmark: "One"},
			testdoc.Page{Bookmark: "Two", BookmarkDepth: 1}))
		run(t, "qpdf", "--check", path)
		assert.Equal(t, strings.Fields(want), strings.Fields(string(run(t, "pdftotext", path, "-"))))
	}
}

func TestInkLiesInTheWordsBoxesOnTurnedAndCroppedPages(t *testing.T) {
	for i, rotate := range []int{0, 90, 180, 270} {
		page := testdoc.Page{Lines: []string{"A long first line", "end"}, Rotate: rotate, Crop: 30, Content: testdoc.Content(i)}
		shown, err := png.Decode(bytes.NewReader(run(t, "pdftoppm", "-png", "-cropbox", "-r", "72", save(t, testdoc.PDF(page)))))
		require.NoError(t, err)
		inked := map[string]bool{}
		for y := range shown.Bounds().Dy() - 1 {
			for x := range shown.Bounds().Dx() - 1 {
				if level, _, _, _ := shown.At(x, y).RGBA(); level < 0x8000 {
					inked[wordNear(page, float64(x), float64(y))] = true
				}
			}
		}
		assert.Equal(t, map[string]bool{"A": true, "long": true, "first": true, "line": true, "end": true}, inked, "rotate %d", rotate)
	}
}

func wordNear(page testdoc.Page, x, y float64) string {
	const slack = 1.5
	for _, word := range page.Words() {
		if b := word.Box; b[0]-slack <= x && x <= b[2]+slack && b[1]-slack <= y && y <= b[3]+slack {
			return word.Text
		}
	}
	return "outside"
}

func TestProseFollowsItsSeedAndFitsThePage(t *testing.T) {
	page := testdoc.Prose(1, testdoc.FullPage)
	assert.Equal(t, page, testdoc.Prose(1, testdoc.FullPage))
	assert.NotEqual(t, page.Truth(), testdoc.Prose(2, testdoc.FullPage).Truth())
	for _, word := range page.Words() {
		require.Less(t, word.Box[2], page.Width)
		require.Less(t, word.Box[3], page.Height)
	}
}
