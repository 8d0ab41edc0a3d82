package tesseract_test

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/testkit/testdoc"
)

// scanned is a page as a scanner with this transform would give it, on a sheet of this size.
func scanned(page *pixels.Image, m document.Transform, width, height int) *pixels.Image {
	img := pixels.New(pixels.Shape{Width: width, Height: height, Channels: pixels.Grey})
	for i := range img.Pix {
		img.Pix[i] = 0xff
	}
	move := f64.Aff3{m[0], m[2], m[4], m[1], m[3], m[5]}
	draw.BiLinear.Transform(img.Std().(*image.Gray), move, page.Std(), page.Std().Bounds(), draw.Src, nil)
	return img
}

// shareFound is the share of the page's words that were read, each at its place.
func shareFound(truth testdoc.Page, pointsToScan document.Transform, page *document.Page) float64 {
	found := 0
	for _, want := range truth.Words() {
		same := func(got document.Word) bool {
			return got.Text == want.Text && got.Quad.Box().Contains(pointsToScan.Apply(want.Box.Centre()))
		}
		if slices.ContainsFunc(page.Lines, func(line document.Line) bool { return slices.ContainsFunc(line.Words, same) }) {
			found++
		}
	}
	return float64(found) / float64(len(strings.Fields(truth.Truth())))
}

func prose() (truth testdoc.Page, img *pixels.Image, pointsToPixels document.Transform) {
	truth = testdoc.Prose(1, 8)
	truth.Width, truth.Height, truth.DPI = 600, 200, 200
	return truth, truth.Image(), document.Transform{200.0 / 72, 0, 0, 200.0 / 72, 0, 0}
}

func TestATiltedPageKeepsItsLinesAndWordsWhole(t *testing.T) {
	e := newEngine(t)
	truth, img, toPixels := prose()
	for _, degrees := range []float64{3, -9} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		tilt := document.Transform{cos, sin, -sin, cos, 30, 260}
		page := read(t, e, scanned(img, tilt, img.Width+120, img.Height+360), "en")
		assert.Greater(t, shareFound(truth, toPixels.Then(tilt), page), 0.95, degrees)
		require.Len(t, page.Lines, len(truth.Lines), degrees)
		assert.InDelta(t, degrees, page.Lines[0].Quad.Angle()*180/math.Pi, 0.5)
	}
}

func TestSmallPrintIsRead(t *testing.T) {
	const scale = 0.25
	truth, img, toPixels := prose()
	shrink := document.Transform{scale, 0, 0, scale, 0, 0}
	page := read(t, newEngine(t), scanned(img, shrink, int(scale*float64(img.Width)), int(scale*float64(img.Height))), "en")
	assert.Empty(t, page.Degraded)
	assert.Greater(t, shareFound(truth, toPixels.Then(shrink), page), 0.8)
}
