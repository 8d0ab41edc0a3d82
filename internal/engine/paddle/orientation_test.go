package paddle_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle"
)

func TestOrientation(t *testing.T) {
	e := paddle.New(options(t, 1))
	lines := []string{"The parties agree to the terms below", "Payment is due within thirty days", "Signed in London"}
	letter := newSheet(t, 640, 300).write(serifFont, 24, 60, 110, lines...)
	upright := read(t, e, letter.Image, fast)
	require.Equal(t, lines, texts(upright))
	assert.Zero(t, upright.Turn)
	assert.InDelta(t, 0, upright.Skew, 0.3)

	w, h := float64(letter.Width), float64(letter.Height)
	for degrees, turn := range map[int]document.Transform{90: {0, 1, -1, 0, h, 0}, 180: {-1, 0, 0, -1, w, h}, 270: {0, -1, 1, 0, 0, w}} {
		t.Run(fmt.Sprint("turned by ", degrees), func(t *testing.T) {
			page := read(t, e, pixels.Rotate(letter.Image, degrees), fast)
			assert.Equal(t, degrees, page.Turn)
			require.ElementsMatch(t, lines, texts(page))
			for _, line := range page.Lines {
				if line.Text != lines[0] {
					continue
				}
				// Corner for corner, the words are where the turn took them.
				for i, corner := range turn.ApplyQuad(upright.Lines[0].Words[1].Quad) {
					assert.InDeltaSlice(t, corner[:], line.Words[1].Quad[i][:], 5)
				}
			}
		})
	}
	for _, degrees := range []float64{-5, 5, 15} {
		t.Run(fmt.Sprint("skewed by ", degrees), func(t *testing.T) {
			page := read(t, e, letter.tilted(degrees).Image, fast)
			assert.ElementsMatch(t, lines, texts(page))
			assert.Zero(t, page.Turn)
			assert.InDelta(t, degrees, page.Skew, 0.5)
		})
	}

	t.Run("lines that go against their page", func(t *testing.T) {
		label := func(text string, degrees int) *pixels.Image {
			return pixels.Rotate(newSheet(t, 280, 40).write(serifFont, 24, 10, 28, text).Image, degrees)
		}
		page := read(t, e, newSheet(t, 800, 420).paste(letter.Image, 60, 0).
			paste(label("Quarterly figures", 270), 10, 40).paste(label("Internal copy", 90), 740, 40).
			paste(label("Return to sender", 180), 200, 340).Image, fast)
		assert.Zero(t, page.Turn)
		angles := map[string]int{}
		for _, line := range page.Lines {
			angles[line.Text] = (int(math.Round(line.Quad.Angle()*2/math.Pi)) + 4) % 4 * 90
		}
		assert.Equal(t, map[string]int{
			lines[0]: 0, lines[1]: 0, lines[2]: 0, "Quarterly figures": 270, "Internal copy": 90, "Return to sender": 180,
		}, angles)
	})

	japanese := []string{"日本語は縦に書くことができます", "新聞や小説は今も縦書きが多い"}
	t.Run("vertical Japanese", func(t *testing.T) {
		page := read(t, e, newSheet(t, 240, 600).writeColumns(32, japanese...).Image, fast)
		assert.ElementsMatch(t, japanese, texts(page))
		assert.Zero(t, page.Turn)
		for _, line := range page.Lines {
			assert.True(t, line.Vertical, line.Text)
		}
	})
	t.Run("horizontal Japanese on its side", func(t *testing.T) {
		page := read(t, e, pixels.Rotate(newSheet(t, 600, 200).write(japaneseFont, 32, 40, 80, japanese...).Image, 90), fast)
		assert.ElementsMatch(t, japanese, strings.Fields(strings.Join(texts(page), " ")))
		assert.Equal(t, 90, page.Turn)
		for _, line := range page.Lines {
			assert.False(t, line.Vertical, line.Text)
		}
	})
}

func TestCloseLinesOnTheirSideStayApart(t *testing.T) {
	const size = 24
	lines := []string{"The parties agree to the terms", "The payment is due in a week", "The goods are sent by railway"}
	letter := newSheet(t, 520, 200)
	for i, line := range lines {
		letter.write(monoFont, size, 40, 70+i*size*11/10, line)
	}
	assert.ElementsMatch(t, lines, texts(read(t, paddle.New(builtinOptions(t, 1)), pixels.Rotate(letter.Image, 90), fast)))
}
