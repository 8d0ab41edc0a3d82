package inference

import (
	"testing"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

func BenchmarkDetectorInput(b *testing.B) {
	for name, channels := range map[string]int{"grey": pixels.Grey, "colour": pixels.RGB} {
		b.Run(name, func(b *testing.B) {
			img := waves(pixels.Shape{Width: 1400, Height: 2000, Channels: channels})
			heat := newHeatMap(&builtinDetector, img.Shape, builtinDetector.firstLook(img.Shape, true).scale)
			seen := tiles(heat.width, heat.height, look{}.tileArea())[0].seen
			var r resampler
			input := make([]uint8, seen.Dx()*seen.Dy())
			for b.Loop() {
				toPlanes(input, r.tile(img, heat, seen, pixels.Grey), turnedView(seen.Dx(), seen.Dy(), 0))
			}
		})
	}
}

func BenchmarkRecogniserInput(b *testing.B) {
	img := waves(pixels.Shape{Width: 1400, Height: 200, Channels: pixels.RGB})
	s := strip{lineFormat: builtinFormat}
	var input tensor[float32]
	var positions []float32
	for b.Loop() {
		s.cut(img, document.Quad{{100, 50}, {1300, 55}, {1300, 100}, {100, 95}}, 0)
		positions = s.columns(positions, 0)
		s.fill(input.shape(s.height, len(positions)), positions, inkLevels(&s))
	}
}
