//go:build soak

package soak

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

// scan is a PDF of A4 scans. Memory follows a page's size and time follows its text,
// so a few lines a page load the first without waiting for the second.
func scan(seed uint64, pages, lines int, dpi float64) []byte {
	all := testdoc.ProsePages(seed, pages, lines)
	for i := range all {
		all[i].DPI = dpi
	}
	return testdoc.PDF(all...)
}

// repeated is a PDF with the pages of another, many times over. It is quicker to make than a new one.
func repeated(t *testing.T, pdf []byte, times int) []byte {
	t.Helper()
	dir := t.TempDir()
	args := []string{"--empty", "--pages"}
	for range times {
		// qpdf shares the images of a file that is named twice, and real scans share none.
		file, err := os.CreateTemp(dir, "*.pdf")
		require.NoError(t, err)
		_, err = file.Write(pdf)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		args = append(args, file.Name())
	}
	return run(t, nil, "qpdf", append(args, "--", "-")...)
}

func run(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	require.NoError(t, err, "%s %v", program, args)
	return output
}

const giantPhrase = "Giant pages must fit"

func sign(width, height, dpi float64) testdoc.Page {
	page := testdoc.Text(slices.Repeat([]string{giantPhrase}, 4)...) // enough ink not to count as blank
	page.Width, page.Height, page.DPI, page.FontSize = width, height, dpi, width/20
	return page
}

// photo is a colour JPEG of 4:3, made by ImageMagick with these further options.
func photo(t *testing.T, width int, options ...string) []byte {
	t.Helper()
	page := sign(576, 432, float64(width)/8)
	args := append([]string{"png:-", "+level-colors", "navy,wheat", "-type", "TrueColor", "-sampling-factor", "4:2:0"}, options...)
	return run(t, page.PNG(), "convert", append(args, "jpg:-")...)
}

var made struct {
	sync.Once
	giants map[string][]byte
}

// giants are files that are small on disk and huge in memory.
func giants(t *testing.T) map[string][]byte {
	t.Helper()
	made.Do(func() {
		progressive := photo(t, 8000, "-interlace", "Plane")
		made.giants = map[string][]byte{
			"a 48-megapixel progressive JPEG": progressive,
			"a 140-megapixel scan in a PDF":   testdoc.PDF(sign(testdoc.A4Width, testdoc.A4Height, 1200)),
			"a 200-inch PDF page":             testdoc.TextPDF(sign(14400, 14400, 0)),
			"a 70-megapixel PNG":              sign(2*testdoc.A4Width, testdoc.A4Height, 600).PNG(),
		}
	})
	return made.giants
}

// ownFiles are the files in the folder that SOAK_FILES names, if any.
func ownFiles(t *testing.T) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	dir := os.Getenv("SOAK_FILES")
	if dir == "" {
		return files
	}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
			require.NoError(t, err)
		}
	}
	return files
}
