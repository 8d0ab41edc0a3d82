package vision_test

import (
	"bytes"
	"image"
	"image/color"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/engine/enginetest"
	"quire/internal/engine/vision"
	"quire/internal/testkit/llmtest"
)

type answer = llmtest.Answer

func engines(t *testing.T, script llmtest.Script) (map[string]*vision.Engine, *llmtest.Server) {
	server := llmtest.New(t, script)
	opts := vision.Options{
		Client: server.Client(t), Models: []string{"served", "alias"},
		Instances: 2, MaxTokens: 4096, Logprobs: true, JPEGQuality: 90,
	}
	return map[string]*vision.Engine{
		"vlm":     vision.New(opts, 500),
		"olmocr":  vision.NewOlmOCR(opts, vision.OlmOCROptions{LongestSide: 400, RetryRotation: true}),
		"chandra": vision.NewChandra(opts, vision.ChandraOptions{TopP: 0.1, MaxRetries: 2, Layout: true}),
		"surya":   vision.NewSurya(opts, 1),
	}, server
}

// read shows an engine a white page of 800 by 600 whose top left corner is black.
func read(t *testing.T, e *vision.Engine, opts engine.Options) (*document.Page, error) {
	img := pixels.New(pixels.Shape{Width: 800, Height: 600, Channels: pixels.RGB})
	for y := range img.Height {
		for x := range img.Row(y) {
			if y >= 100 || x >= 100*pixels.RGB {
				img.Row(y)[x] = 0xff
			}
		}
	}
	staged, err := e.Stage(img, t.TempDir(), opts)
	require.NoError(t, err)
	return e.Read(t.Context(), engine.Input{Staged: staged}, opts)
}

func TestConformance(t *testing.T) {
	for name, wrap := range map[string][2]string{
		"vlm":     {"", ""},
		"olmocr":  {"---\nprimary_language: en\n---\n", ""},
		"chandra": {`<div data-bbox="10 10 900 900" data-label="Text">`, "</div>"},
	} {
		t.Run(name, func(t *testing.T) {
			var text atomic.Value
			all, _ := engines(t, func(llmtest.Call) answer { return answer{Text: wrap[0] + text.Load().(string) + wrap[1]} })
			enginetest.Run(t, enginetest.Subject{Engine: all[name], Script: func(next string) { text.Store(next) }})
		})
	}
}

func TestEveryModelsTablesHaveCells(t *testing.T) {
	all, _ := engines(t, llmtest.Always(answer{Text: "<table><tr><th>Item<th>Price<tr><td>Tea<td>2</table>", Probability: 0.5}))
	for name, e := range all {
		page, err := read(t, e, engine.Options{})
		require.NoError(t, err)
		require.Len(t, page.Tables, 1, name)
		require.Len(t, page.Tables[0].Cells, 4, name)
		last := page.Tables[0].Cells[3]
		assert.Equal(t, []any{1, 1, "2", true}, []any{last.Row, last.Column, last.Text, page.Tables[0].Cells[0].Header}, name)
		assert.InDelta(t, 0.5, last.Conf, 0.01, name)
	}
}

func TestEachModelGetsItsOwnRequest(t *testing.T) {
	for name, want := range map[string]struct {
		parts       []string
		sent, frame [2]int
	}{
		"vlm":     {[]string{"image", "text"}, [2]int{500, 375}, [2]int{800, 600}},
		"olmocr":  {[]string{"text", "image"}, [2]int{400, 300}, [2]int{800, 600}},
		"chandra": {[]string{"image", "text"}, [2]int{812, 588}, [2]int{812, 588}},
		"surya":   {[]string{"image", "text"}, [2]int{812, 588}, [2]int{812, 588}},
	} {
		all, server := engines(t, llmtest.Always(answer{Text: "Hello", Probability: 0.5}))
		page, err := read(t, all[name], engine.Options{MaxTokens: 77, ImageFormat: "auto"})
		require.NoError(t, err)
		call := server.Calls()[0]
		assert.Equal(t, "ocr."+name, call.Task)
		assert.Equal(t, want.parts, call.Parts, name)
		assert.Equal(t, want.sent, [2]int{call.Images[0].Width, call.Images[0].Height}, name)
		assert.Equal(t, "image/png", call.Images[0].MediaType)
		assert.Subset(t, call.Fields, map[string]any{"model": "served", "max_tokens": 77.0})
		assert.Equal(t, want.frame, [2]int{page.Width, page.Height}, name)
		assert.Subset(t, page.Meta, map[string]any{"confidence": 0.5, "confidence_measured": true, "confidence_scope": "page"})
	}
}

func TestAPageWithInkIsNeverQuietlyEmpty(t *testing.T) {
	all, _ := engines(t, llmtest.Always(answer{}))
	_, err := read(t, all["olmocr"], engine.Options{})
	assert.Equal(t, document.CodeModelFailed, document.CodeOf(err))
	for _, name := range []string{"vlm", "chandra"} {
		page, err := read(t, all[name], engine.Options{})
		require.NoError(t, err)
		assert.Equal(t, document.DegradedUnread, page.Degraded)
	}
}

func TestAModelsReasoningIsNotThePagesText(t *testing.T) {
	all, _ := engines(t, llmtest.Always(answer{Text: "<think>It is a greeting.</think>\n\nHello"}))
	for name, e := range all {
		page, err := read(t, e, engine.Options{})
		require.NoError(t, err)
		assert.Equal(t, "Hello", page.Text, name)
	}
}

func TestSuryasAccentsAreRepaired(t *testing.T) {
	const blocks = `<div data-bbox="0 0 500 500" data-label="Text">perché è</div><div data-bbox="0 500 500 900" data-label="Text">no</div>`
	all, _ := engines(t, llmtest.Always(answer{Text: blocks, ByteTokens: true, Probability: 0.9}))
	page, err := read(t, all["surya"], engine.Options{})
	require.NoError(t, err)
	assert.Equal(t, "perché è\n\nno", page.Text)
	assert.Equal(t, document.Box{0, 0, 406, 294}, page.Regions[0].Box)
	assert.Subset(t, page.Meta["accents_repaired"], map[string]any{"blocks": 1, "recovered": 2})
}

func TestOlmOCRReadsATurnedPageAgain(t *testing.T) {
	sideways := answer{Text: "---\nis_rotation_valid: False\nrotation_correction: 90\n---\nnoise"}
	all, server := engines(t, llmtest.InTurn(sideways, answer{Text: "---\nrotation_correction: 180\n---\nUpright"},
		sideways, answer{Text: "---\nis_table: false\n---"}))
	page, err := read(t, all["olmocr"], engine.Options{})
	require.NoError(t, err)
	assert.Equal(t, "Upright", page.Text)
	assert.Equal(t, []any{600, 800, 90}, []any{page.Width, page.Height, page.Meta["rotation_applied"]})

	require.Len(t, server.Calls(), 2, "it asks only once more")
	turned, _, err := image.Decode(bytes.NewReader(server.Calls()[1].Images[0].Data))
	require.NoError(t, err)
	assert.Less(t, color.GrayModel.Convert(turned.At(10, 390)).(color.Gray).Y, uint8(50), "anticlockwise, the corner is at the bottom left")

	page, err = read(t, all["olmocr"], engine.Options{})
	require.NoError(t, err)
	assert.Equal(t, "noise", page.Text, "a second reply without text is not kept")
	assert.NotContains(t, page.Meta, "rotation_applied")
}

func TestChandraRetriesALoopAtAHigherTemperature(t *testing.T) {
	loop := answer{Text: strings.Repeat("again ", 50)}
	all, server := engines(t, llmtest.InTurn(loop, answer{Text: "<p>Fine</p>"}, loop))
	page, err := read(t, all["chandra"], engine.Options{})
	require.NoError(t, err)
	assert.Equal(t, []any{"Fine", 1, nil, []int{800, 600}},
		[]any{page.Text, page.Meta["retries"], page.Meta["repeat_detected"], page.Meta["source_size"]})

	page, err = read(t, all["chandra"], engine.Options{})
	require.NoError(t, err)
	assert.Equal(t, []any{document.DegradedLooping, 2, true}, []any{page.Degraded, page.Meta["retries"], page.Meta["repeat_detected"]})
	var sampling [][2]any
	for _, call := range server.Calls()[2:] {
		sampling = append(sampling, [2]any{call.Fields["temperature"], call.Fields["top_p"]})
	}
	assert.Equal(t, [][2]any{{0.0, 0.1}, {0.2, 0.95}, {0.4, 0.95}}, sampling)
}

func TestLayoutIsRefusedWhereThereAreNoRegions(t *testing.T) {
	all, _ := engines(t, nil)
	opts := engine.Options{Layout: new(true)}
	require.NoError(t, all["chandra"].Check(opts))
	assert.Equal(t, document.CodeInvalidRequest, document.CodeOf(all["olmocr"].Check(opts)))
}
