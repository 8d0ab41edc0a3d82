package format_test

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/testkit/testenv"
)

// awkward has markup for text, a table, a figure, an unread page, and pages from
// engines that give no words or no lines.
func awkward() *document.Result {
	first := pageOf(0, `<script>alert("x")</script> &amp;`, "città 東京")
	first.DPI = 200
	first.Regions[1].Role = document.RoleTable
	first.Regions = append(first.Regions, document.Region{Role: document.RoleFigure, Box: document.Box{100, 200, 300, 400}})
	result := resultOf(
		first,
		&document.Page{Index: 1, Width: 800, Height: 600, Unread: `it is "lost"`},
		&document.Page{Index: 2, Width: 800, Height: 600, Lines: []document.Line{
			{Text: "a whole block", Quad: document.Box{10, 10, 200, 90}.Quad(), Conf: 0.5},
		}},
		&document.Page{Index: 3, Width: 800, Height: 600, Text: "only\x01text"},
	)
	result.Filename = `R&D; "new".pdf`
	return result
}

const awkwardText = `<script>alert("x")</script> &amp; città 東京 a whole block only` + "\uFFFDtext"

// readBy runs an outside program on the result, and returns its words.
func readBy(t *testing.T, f format.Format, program string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result"+f.Extension())
	require.NoError(t, os.WriteFile(path, []byte(written(t, f, awkward())), 0o600))
	command := exec.CommandContext(t.Context(), testenv.Program(t, program), append(args, path)...)
	command.Env = append(os.Environ(), "PYTHONUTF8=1")
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	return strings.Join(strings.Fields(string(output)), " ")
}

func TestHOCRIsReadByHOCRTools(t *testing.T) {
	assert.Equal(t, awkwardText, readBy(t, format.HOCR, "hocr-lines"))
	verdicts := readBy(t, format.HOCR, "hocr-check", "--nooverlap") // that check compares boxes across pages
	assert.Contains(t, verdicts, "ok 1")
	assert.NotContains(t, verdicts, "not ok")
}

func TestALTOIsReadByALTOTools(t *testing.T) {
	assert.Equal(t, awkwardText, readBy(t, format.ALTO, "alto-tools", "--text"))
}

func TestBothAreWellFormedWithUniqueIDs(t *testing.T) {
	for _, f := range []format.Format{format.HOCR, format.ALTO} {
		markup := written(t, f, awkward())
		for decoder := xml.NewDecoder(strings.NewReader(markup)); ; {
			if _, err := decoder.Token(); err != nil {
				require.True(t, errors.Is(err, io.EOF), "%s: %v", f, err)
				break
			}
		}
		seen := map[string]bool{}
		for _, id := range regexp.MustCompile(`(?i) id="[^"]*"`).FindAllString(markup, -1) {
			assert.False(t, seen[id], id)
			seen[id] = true
		}
		assert.NotEmpty(t, seen)
	}
}

func TestHOCRPlacesAndVerdicts(t *testing.T) {
	markup := written(t, format.HOCR, awkward())
	assert.Contains(t, markup, `title="image &#34;R&amp;D%3B %22new%22.pdf&#34;; bbox 0 0 800 600; ppageno 0; scan_res 200 200"`)
	assert.Contains(t, markup, `title="bbox 10 40 70 60; x_wconf 100">città<`)
	assert.Contains(t, markup, `class="ocr_photo" id="block_1_3" title="bbox 100 200 300 400"`)
	assert.Contains(t, markup, `data-unread="it is &#34;lost&#34;"`)

	down := &document.Page{Lines: []document.Line{{Text: "down", Quad: document.Quad{{30, 10}, {30, 90}, {10, 90}, {10, 10}}}}}
	assert.Contains(t, written(t, format.HOCR, resultOf(down)), "bbox 10 10 30 90; textangle 270")
}

func TestHOCRGivesBaselines(t *testing.T) {
	words := []document.Word{{Text: "a"}}
	markup := written(t, format.HOCR, resultOf(&document.Page{Width: 800, Height: 600, Lines: []document.Line{
		{Text: "a", Words: words, Quad: document.Box{10, 10, 210, 30}.Quad()},
		{Text: "a", Words: words, Quad: document.Quad{{10, 100}, {210, 110}, {209, 130}, {9, 120}}},
		{Text: "a whole block", Quad: document.Box{10, 200, 210, 400}.Quad()},
	}}))
	assert.Contains(t, markup, `"bbox 10 10 210 30; baseline 0.000 -4"`)
	assert.Contains(t, markup, `"bbox 9 100 210 130; baseline 0.050 -14"`)
	assert.Contains(t, markup, `"bbox 10 200 210 400">`)
}

func TestHOCRMarksEachChangeOfDirection(t *testing.T) {
	markup := written(t, format.HOCR, resultOf(&document.Page{Text: "שלום לכל העולם 42 PDF\nsee עמוד below"}))
	assert.Equal(t, []string{`"par_1_1" dir="rtl"`, `"word_1_1_1_5" dir="ltr"`, `"line_1_1_2" dir="ltr"`, `"word_1_1_2_2" dir="rtl"`},
		regexp.MustCompile(`"\w+" dir="\w+"`).FindAllString(markup, -1))
}

func TestALTOPlacesAndVerdicts(t *testing.T) {
	markup := written(t, format.ALTO, awkward())
	assert.Contains(t, markup, "</MeasurementUnit>\n<sourceImageInformation><fileName>R&amp;D; &#34;new&#34;.pdf</fileName>")
	assert.Contains(t, markup, `HPOS="10" VPOS="40" WIDTH="60" HEIGHT="20" WC="1.0000" CONTENT="città"`)
	assert.Contains(t, markup, `<Illustration ID="block_1_3" HPOS="100" VPOS="200" WIDTH="200" HEIGHT="200"/>`)
	assert.Contains(t, markup, `TYPE="table"`)
	assert.Contains(t, markup, `QUALITY="Damaged" QUALITY_DETAIL="it is &#34;lost&#34;"`)
}
