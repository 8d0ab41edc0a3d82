package inference

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

func TestWordsAreWorkedOnAByteAtATime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		rows := make(band, bandRows)
		for i := range rows {
			rows[i] = random.Uint64()
		}
		a, b, share := rows[0], rows[1], random.IntN(256)
		columns := slices.Clone(rows)
		columns.transpose()
		highest, lowest := order(a&evenBytes, b&evenBytes)
		for y := range bandRows {
			require.Equal(t, (level(a, y)*(256-share)+level(b, y)*share+128)/256, level(between(a, b, uint64(share)), y))
			require.Equal(t, max(level(a, y&^1), level(b, y&^1)), level(highest, y&^1))
			require.Equal(t, min(level(a, y&^1), level(b, y&^1)), level(lowest, y&^1))
			for x := range columns {
				require.Equal(t, level(rows[y], x), level(columns[x], y))
			}
		}
	}
}

// waves is smooth, so that a sample's level tells where it was taken.
func waves(shape pixels.Shape) *pixels.Image {
	img := pixels.New(shape)
	for i := range img.Pix {
		x, y, c := float64(i/shape.Channels%shape.Width), float64(i/shape.Stride()), float64(i%shape.Channels)
		img.Pix[i] = uint8(128 + 60*math.Sin(x/15+c) + 60*math.Sin(y/6+c))
	}
	return img
}

func TestBothWaysCutALevelLineAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	pages := []*pixels.Image{
		waves(pixels.Shape{Width: 301, Height: 150, Channels: pixels.Grey}),
		waves(pixels.Shape{Width: 299, Height: 151, Channels: pixels.RGB}),
	}
	for i := range 400 {
		img, angle, size := pages[i%2], 0.068*(random.Float64()-0.5), 0.1+1.5*random.Float64()
		sin, cos := size*math.Sin(angle), size*math.Cos(angle)
		// Some hang over an edge.
		g := document.Transform{cos, sin, -sin, cos, 300*random.Float64() - 30, 150*random.Float64() - 30}
		width, channel := 1+random.IntN(300), random.IntN(img.Channels)
		fast, exact := strip{lineFormat: ppocrFormat, width: width}, strip{lineFormat: ppocrFormat, width: width}
		require.True(t, fast.cutLevel(img, channel, g))
		exact.cutAnyWay(img, channel, g, 1)
		worst := 0
		for j := range bandRows * len(fast.pix) {
			difference := level(fast.pix[j/bandRows], j) - level(exact.pix[j/bandRows], j)
			worst = max(worst, difference, -difference)
		}
		// The slant moves the top and bottom rows sideways, across waves that rise by 4 a pixel.
		require.LessOrEqual(t, float64(worst), 3+(4*float64(fast.height)/2*size+40)*math.Abs(angle), "%+v", g)
	}
}

func TestLargePrintIsCutAlikeByHalving(t *testing.T) {
	img := waves(pixels.Shape{Width: 400, Height: 150, Channels: pixels.Grey})
	q := document.Box{20, 30, 320, 110}.Quad()
	fast, exact := strip{lineFormat: builtinFormat, width: 120}, strip{lineFormat: builtinFormat, width: 120}
	require.True(t, fast.cutLevelAndHalve(img, 0, q))
	exact.cutAnyWay(img, 0, exact.toPage(q), 2)
	require.Len(t, fast.pix, len(exact.pix))
	for j := range bandRows * len(fast.pix) {
		require.InDelta(t, level(exact.pix[j/bandRows], j), level(fast.pix[j/bandRows], j), 3)
	}
}

func TestOnlyLevelLinesAreCutTheFastWay(t *testing.T) {
	img := waves(pixels.Shape{Width: 50, Height: 50, Channels: pixels.Grey})
	for _, angle := range []float64{0.05, -0.05, math.Pi / 2, math.Pi, math.NaN()} {
		sin, cos := math.Sincos(angle)
		s := strip{lineFormat: ppocrFormat, width: 1}
		require.False(t, s.cutLevel(img, 0, document.Transform{cos, sin, -sin, cos, 0, 0}), angle)
	}
}
