package inference

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/protocol"
)

// inkedMap is a white page with black rectangles, as the detector has seen it.
func inkedMap(width, height int, inked ...image.Rectangle) *heatMap {
	img := pixels.New(pixels.Shape{Width: width, Height: height, Channels: pixels.Grey})
	for i := range img.Pix {
		img.Pix[i] = 0xff
	}
	for _, r := range inked {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			clear(img.Row(y)[r.Min.X:r.Max.X])
		}
	}
	m, whole := newHeatMap(&builtinDetector, img.Shape, 1), image.Rect(0, 0, width, height)
	m.ink.fill(img, tile{whole, whole})
	return m
}

func TestTheMasksRunsAreItsInk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		from := random.IntN(200)
		r := image.Rect(from, 3, from+1+random.IntN(150), 5)
		ink := inkedMap(351+random.IntN(64), 64, r).ink
		assert.Equal(t, []run{{3, int32(r.Min.X), int32(r.Max.X), 0}}, ink.appendRuns(nil, 3))
		assert.Equal(t, 2*r.Dx(), ink.count(document.Box{-5, -5, 999, 999}))
		assert.Zero(t, ink.without([]document.Quad{document.Box{float64(from), 0, 400, 9}.Quad()}).count(document.Box{0, 0, 999, 999}))
	}
}

func TestMarksAreWhatStandsClearInARow(t *testing.T) {
	lines := []document.Quad{document.Box{20, 100, 200, 124}.Quad()}
	plus := func(x, y int) []image.Rectangle {
		return []image.Rectangle{image.Rect(x-5, y-1, x+5, y+1), image.Rect(x-1, y-5, x+1, y+5)}
	}
	marks := inkedMap(600, 300, plus(400, 112)...).marks(lines)
	require.Len(t, marks, 1)
	assert.InDeltaSlice(t, []float64{388, 100, 412, 124}, func(b document.Box) []float64 { return b[:] }(marks[0].Quad.Box()), 1)

	bar := image.Rect(300, 103, 380, 121)
	assert.Equal(t, []protocol.Mark{{Quad: document.Box{300, 103, 380, 121}.Quad(), Redaction: true}}, inkedMap(600, 300, bar).marks(lines))

	for name, ink := range map[string][]image.Rectangle{
		"covered":       plus(100, 112),
		"in no row":     plus(400, 200),
		"a speck":       {image.Rect(400, 111, 402, 113)},
		"a rule":        {image.Rect(250, 111, 550, 113)},
		"a broken rule": {image.Rect(300, 111, 310, 113), image.Rect(325, 111, 335, 113), image.Rect(350, 111, 360, 113)},
		"a dark band":   {image.Rect(30, 103, 380, 121)},
	} {
		assert.Empty(t, inkedMap(600, 300, ink...).marks(lines), name)
	}
}

func TestADigitThatWasPassedOverIsNoticed(t *testing.T) {
	s := &strip{lineFormat: builtinFormat, width: 200, paper: 255, contrast: make([]uint8, 200)}
	digits := func(middles ...float64) (glyphs []glyph) {
		for _, x := range middles {
			glyphs = append(glyphs, glyph{guess: guess{'0', 1}, from: x, to: x})
		}
		return glyphs
	}
	assert.False(t, skipsDigit(digits(10, 22, 34, 58, 70, 82, 94), s), "bare paper stands there")
	for x := range s.contrast {
		s.contrast[x] = 255
	}
	assert.True(t, skipsDigit(digits(10, 22, 34, 58, 70, 82, 94), s))
	assert.False(t, skipsDigit(digits(10, 22, 34, 49, 60, 72, 84), s))
	assert.False(t, skipsDigit(digits(10, 17, 24, 38), s), "too short to have a pitch")
}
