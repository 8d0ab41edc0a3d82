package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
)

func TestAPhotographIsReadAsItsPageInItsOwnFrame(t *testing.T) {
	page := testdoc.Prose(5, 12)
	page.Height, page.DPI = 0, 110
	shot := testdoc.Photograph{Page: page, Pitch: 0.06, Yaw: 0.1, Roll: 4, Curl: 0.09, Shadow: 0.5}
	img, toPage, truth := shot.Image(), shot.ToPage(), page.Words()
	upload, server := testdoc.JPEG(img), shared.Server(t)
	isInPlace := func(text string, box document.Box) bool {
		return slices.ContainsFunc(truth, func(w testdoc.Word) bool { return w.Text == text && w.Box.Contains(toPage(box.Centre())) })
	}
	most := len(truth) * 9 / 10

	type placed struct {
		Text  string
		BBox  document.Box
		Words []placed
	}
	var read struct {
		Pages []struct {
			Width, Height  int
			Lines, Regions []placed
			Meta           struct{ Flattened bool }
		}
	}
	call(t, server.Client, ocr(upload, "quality", "fast")).Expect(t, http.StatusOK).Decode(t, &read)
	got, right := read.Pages[0], 0
	assert.True(t, got.Meta.Flattened)
	assert.Equal(t, [2]int{img.Width, img.Height}, [2]int{got.Width, got.Height})
	require.Len(t, got.Lines, len(page.Lines))
	for i, line := range got.Lines {
		assert.Equal(t, strings.Fields(page.Lines[i])[2], line.Words[2].Text)
		for _, word := range line.Words {
			assert.Equal(t, line.BBox, line.BBox.Union(word.BBox))
			if isInPlace(word.Text, word.BBox) {
				right++
			}
		}
	}
	assert.Greater(t, right, most)
	assert.Len(t, got.Regions, 1, "the desk is no figure")

	t.Run("searchable", func(t *testing.T) {
		pdf := server.OCR(t, upload, "quality", "fast", "format", "pdf").Expect(t, http.StatusOK).Body
		// Poppler gives a tilted line one box, so the words' places are PDFium's.
		const script = `
import json, re, sys, pypdfium2
page = pypdfium2.PdfDocument(sys.argv[1])[0]
text, (width, height), words = page.get_textpage(), page.get_size(), []
for word in re.finditer(r"\S+", text.get_text_range()):
    left, bottom, right, top = text.get_charbox((word.start() + word.end()) // 2, loose=True)
    words.append({"text": word[0], "bbox": [side / width for side in (left, height - top, right, height - bottom)]})
print(json.dumps(words))`
		var words []placed
		require.NoError(t, json.Unmarshal(testenv.Output(t, "python3", "-c", script, writeTemp(t, "out.pdf", pdf)), &words))
		right, scale := 0, document.Transform{float64(img.Width), 0, 0, float64(img.Width), 0, 0}
		for _, w := range words {
			if isInPlace(w.Text, scale.ApplyQuad(w.BBox.Quad()).Box()) {
				right++
			}
		}
		assert.Greater(t, right, most)
	})
	clause{"left as it is", ocr(upload, "quality", "fast", "flatten", "false"), 200, keys{
		"pages.0.meta.flattened": absent{},
	}}.check(t, server.Client)
	awaitIdle(t, server)
}
