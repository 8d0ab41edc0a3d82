package pixels_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
)

func imageOf(width, channels int, pix ...byte) *pixels.Image {
	return &pixels.Image{Shape: pixels.Shape{Width: width, Height: len(pix) / width / channels, Channels: channels}, Pix: pix}
}

func TestInkCountsPixelsDarkerThanPaper(t *testing.T) {
	assert.InDelta(t, 0.5, pixels.Ink(imageOf(2, pixels.Grey, 0, 199, 200, 255)), 0)
	assert.InDelta(t, 0.5, pixels.Ink(imageOf(2, pixels.RGB, 255, 0, 0, 255, 255, 128)), 0)
}

func TestOrientations(t *testing.T) {
	for orientation, want := range map[pixels.Orientation]string{
		0: "abcdef", 1: "abcdef", 2: "cbafed", 3: "fedcba", 4: "defabc",
		5: "adbecf", 6: "daebfc", 7: "fcebda", 8: "cfbead", 9: "abcdef",
	} {
		dst := pixels.New(orientation.Shape(pixels.Shape{Width: 3, Height: 2, Channels: pixels.Grey}))
		orientation.PutRow(dst, 0, []byte("abc"))
		orientation.PutRow(dst, 1, []byte("def"))
		assert.Equal(t, want, string(dst.Pix), "orientation %d", orientation)
	}
	assert.Equal(t, imageOf(1, pixels.RGB, 4, 5, 6, 1, 2, 3), pixels.Rotate(imageOf(2, pixels.RGB, 1, 2, 3, 4, 5, 6), -90))
}

func TestAreaAveragesAndInterpolates(t *testing.T) {
	assert.Equal(t, []byte{20, 200}, pixels.Resize(imageOf(4, pixels.Grey, 0, 40, 200, 200, 10, 30, 200, 200), 2, 1, pixels.Area).Pix)
	assert.Equal(t, []byte{0, 25, 75, 100}, pixels.Resize(imageOf(1, pixels.Grey, 0, 100), 1, 4, pixels.Area).Pix)
}

func TestResizingKeepsAFlatColourAtAnySize(t *testing.T) {
	random, colour := rand.New(rand.NewPCG(1, 1)), []byte{255, 7, 128}
	side := func() int { return 1 + random.IntN(60) }
	for i := range 400 {
		channels, width := []int{pixels.Grey, pixels.RGB}[i%2], side()
		src := imageOf(width, channels, slices.Repeat(colour[:channels], width*side())...)
		dst := pixels.Resize(src, side(), side(), pixels.Filter(i/2%2))
		require.Equal(t, slices.Repeat(colour[:channels], dst.Width*dst.Height), dst.Pix, "%+v to %+v", src.Shape, dst.Shape)
	}
}

func TestEncodersRoundTrip(t *testing.T) {
	for _, channels := range []int{pixels.Grey, pixels.RGB} {
		src := pixels.New(pixels.Shape{Width: 33, Height: 21, Channels: channels})
		for i := range src.Pix {
			src.Pix[i] = byte(i%src.Stride() + i/src.Stride() + i%channels*60)
		}
		var asPNG, asJPEG bytes.Buffer
		require.NoError(t, pixels.EncodePNG(&asPNG, src))
		require.NoError(t, pixels.EncodeJPEG(&asJPEG, src, 95))
		exact, err := png.Decode(&asPNG)
		require.NoError(t, err)
		assertAlike(t, src.Std(), exact, 0)
		lossy, err := jpeg.Decode(&asJPEG)
		require.NoError(t, err)
		assertAlike(t, src.Std(), lossy, 6)
	}
}

func assertAlike(t *testing.T, want, got image.Image, levels float64) {
	t.Helper()
	require.Equal(t, want.Bounds(), got.Bounds())
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			r0, g0, b0, _ := want.At(x, y).RGBA()
			r1, g1, b1, _ := got.At(x, y).RGBA()
			require.InDeltaSlice(t, []uint32{r0, g0, b0}, []uint32{r1, g1, b1}, levels*0x101)
		}
	}
}
