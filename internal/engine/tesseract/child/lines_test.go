package child

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

var unmoved = document.Transform{1, 0, 0, 1, 0, 0}

func TestScriptsWithoutSpacesAreJoined(t *testing.T) {
	b := newLineBuilder(1, 0, false)
	for i, text := range []string{"東京", "の", "タワー", "。", "\u200eJR", " ", "線"} {
		b.add(text, document.Box{float64(10 * i), 0, float64(10*i + 8), 10}, 0.9)
	}
	line := b.line(unmoved)
	assert.Equal(t, "東京のタワー。 JR 線", line.Text)
	assert.Equal(t, document.Box{0, 0, 38, 10}, line.Words[0].Quad.Box())
}

func TestTiltedWordsGetTheirOwnOutline(t *testing.T) {
	for _, degrees := range []float64{0, 5, -5, 90, 265} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		want := document.Transform{cos, sin, -sin, cos, 500, 500}.ApplyQuad(document.Box{0, 0, 200, 20}.Quad())
		b := newLineBuilder(cos, sin, false)
		b.add("word", want.Box(), 1)
		for i, corner := range b.line(unmoved).Quad {
			assert.InDeltaSlice(t, want[i][:], corner[:], 0.01, "at %v degrees", degrees)
		}
	}
}
