package pipeline_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline"
	"quire/internal/resource/budget"
	"quire/internal/testkit/testdoc"
)

func TestTheFlatPictureIsReservedAndOnlyABetterReadingKept(t *testing.T) {
	sheet := testdoc.Prose(1, 8)
	sheet.Height, sheet.DPI = 0, 72
	img := testdoc.Photograph{Page: sheet, Shadow: 0.6}.Image()
	path := filepath.Join(t.TempDir(), "upload")
	require.NoError(t, os.WriteFile(path, testdoc.PNG(img), 0o600))
	var lines []document.Line
	for _, word := range sheet.Words() {
		x, y := float64(img.Width)/6, float64(img.Height)/6 // of the sheet's corner
		quad := document.Transform{1, 0, 0, 1, x, y}.ApplyQuad(word.Box.Quad())
		lines = append(lines, document.Line{Text: word.Text, Quad: quad, Conf: 1, Words: []document.Word{{Text: word.Text, Quad: quad, Conf: 1}}})
	}

	for name, tc := range map[string]struct {
		crowded, kept bool
		second        []document.Line
		err           error
	}{
		"with room":            {kept: true, second: lines},
		"after queueing again": {kept: true, second: lines, crowded: true},
		"a worse reading":      {second: lines[:len(lines)/2]},
		"a failed reading":     {err: errors.New("broken")},
	} {
		t.Run(name, func(t *testing.T) {
			var r *rig
			reads, waited := 0, make(chan struct{})
			r = newRig(t, nil, newEngine("a", func(ctx context.Context, _ int, page *document.Page) error {
				if reads++; reads == 2 {
					assert.Greater(t, r.Stats().PixelBytes, img.Bytes())
					assert.GreaterOrEqual(t, r.memory.Stats().Reserved+1, r.Stats().PixelBytes)
					page.Lines = tc.second
					return tc.err
				}
				if page.Lines = lines; tc.crowded {
					go func() { // it gets its turn only if the page lets go of its pixels
						defer close(waited)
						if all, err := r.memory.Reserve(budget.WithAccount(t.Context(), budget.Interactive), ceiling); err == nil {
							all.Release()
						}
					}()
					eventually(t, func() bool { return r.memory.Stats().Waiting > 0 })
				}
				return ctx.Err()
			}))
			doc, err := r.Open(t.Context(), path, pipeline.Request{})
			require.NoError(t, err)
			defer doc.Close()
			pages, err := readAll(t.Context(), doc)
			require.NoError(t, err)
			if tc.crowded {
				<-waited
			}
			assert.Equal(t, 2, reads)
			assert.Equal(t, tc.kept, pages[0].Meta["flattened"] == true)
			assert.Equal(t, img.Width, pages[0].Width)
			assert.Len(t, pages[0].Lines, len(lines))
		})
	}
}
