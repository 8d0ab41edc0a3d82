package symbol_test

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/datamatrix"
	"github.com/makiuchi-d/gozxing/oned"
	"github.com/makiuchi-d/gozxing/qrcode"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/symbol"
	"quire/internal/testkit/testdoc"
)

// page has four lines of prose, and room under them.
func page() *pixels.Image {
	p := testdoc.Prose(3, 4)
	p.Height, p.DPI = 480, 150
	return p.Image()
}

func TestCodesAreReadAtAnyAngleAndPaintedOver(t *testing.T) {
	for _, c := range []struct {
		kind, value string
		writer      gozxing.Writer
		format      gozxing.BarcodeFormat
		height      int
	}{
		{"qr_code", "https://example.com/claim/7", qrcode.NewQRCodeWriter(), gozxing.BarcodeFormat_QR_CODE, 0},
		{"data_matrix", "LOT 20310517-A", datamatrix.NewDataMatrixWriter(), gozxing.BarcodeFormat_DATA_MATRIX, 0},
		{"code_128", "CLM-7041-X", oned.NewCode128Writer(), gozxing.BarcodeFormat_CODE_128, 30},
		{"code_39", "BOX 12", oned.NewCode39Writer(), gozxing.BarcodeFormat_CODE_39, 30},
		{"ean_13", "4006381333931", oned.NewEAN13Writer(), gozxing.BarcodeFormat_EAN_13, 30},
	} {
		code, err := c.writer.Encode(c.value, c.format, 0, c.height, nil)
		require.NoError(t, err)
		drawn := image.NewGray(code.Bounds())
		draw.Draw(drawn, drawn.Rect, code, image.Point{}, draw.Src)
		for _, degrees := range []float64{0, 7, 90, 200} {
			img, module := page(), 6.0
			if c.height > 0 {
				module = 3
			}
			sin, cos := math.Sincos(degrees * math.Pi / 180)
			sin, cos = module*sin, module*cos
			x, y := float64(code.GetWidth())/2, float64(code.GetHeight())/2
			draw.NearestNeighbor.Transform(img.Std().(*image.Gray),
				f64.Aff3{cos, -sin, 600 - cos*x + sin*y, sin, cos, 650 - sin*x - cos*y}, drawn, drawn.Rect, draw.Src, nil)

			found, err := symbol.Extract(t.Context(), img)
			require.NoError(t, err)
			require.Len(t, found.Barcodes, 1, "%s at %v", c.kind, degrees)
			got := found.Barcodes[0]
			assert.Equal(t, [2]string{c.kind, c.value}, [2]string{got.Kind, got.Value}, degrees)
			assert.True(t, got.Box.Contains(document.Point{600, 650}), "%s at %v", c.kind, degrees)
			assert.InDelta(t, pixels.Ink(page()), pixels.Ink(img), 1e-4, "%s at %v leaves only the prose", c.kind, degrees)
		}
	}
}

func TestTickBoxesAreToldByTheirInk(t *testing.T) {
	img := page()
	fill := func(level uint8, r image.Rectangle) {
		draw.Draw(img.Std().(*image.Gray), r, image.NewUniform(color.Gray{Y: level}), image.Point{}, draw.Src)
	}
	for _, x := range []int{200, 400} {
		fill(0, image.Rect(x, 600, x+26, 626))
		fill(255, image.Rect(x+2, 602, x+24, 624))
	}
	for i := range 20 {
		fill(0, image.Rect(402+i, 602+i, 405+i, 604+i))
	}
	found, err := symbol.Extract(t.Context(), img)
	require.NoError(t, err)
	inks := map[document.Box]bool{}
	for _, shape := range found.Shapes {
		if shape.Box[1] > 500 {
			inks[shape.Box] = shape.Ink > 0.05
		}
	}
	assert.Equal(t, map[document.Box]bool{{200, 600, 226, 626}: false, {400, 600, 426, 626}: true}, inks)
}

func TestAPostalCodeIsFoundThoughNotRead(t *testing.T) {
	img, random := page(), rand.New(rand.NewPCG(3, 4))
	for i := range 65 {
		bar := image.Rect(200+7*i, 606-8*random.IntN(2), 203+7*i, 618+8*random.IntN(2))
		draw.Draw(img.Std().(draw.Image), bar, image.Black, image.Point{}, draw.Src)
	}
	found, err := symbol.Extract(t.Context(), img)
	require.NoError(t, err)
	require.Len(t, found.Barcodes, 1)
	assert.Empty(t, found.Barcodes[0].Value)
}

func TestProseAndNoiseAreLeftAsTheyAre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := pixels.New(pixels.Shape{Width: 301, Height: 257, Channels: pixels.RGB})
	for i := range noise.Pix {
		noise.Pix[i] = byte(random.IntN(256))
	}
	dot := pixels.New(pixels.Shape{Width: 1, Height: 1, Channels: pixels.Grey})
	sheet := testdoc.Prose(5, 12)
	sheet.Height, sheet.DPI = 0, 110
	onStripedDesk := testdoc.Photograph{Page: sheet, Pitch: 0.06, Yaw: 0.1, Roll: 4, Curl: 0.09, Shadow: 0.6}.Image()
	for _, img := range []*pixels.Image{testdoc.Prose(1, testdoc.FullPage).Image(), noise, dot, onStripedDesk} {
		before := string(img.Pix)
		found, err := symbol.Extract(t.Context(), img)
		require.NoError(t, err)
		assert.Empty(t, found.Barcodes)
		assert.True(t, before == string(img.Pix)) //nolint:testifylint // a diff of pixels is of no use
	}
}

func FuzzExtract(f *testing.F) {
	f.Add([]byte("\xff\x81\xbd\xa5\xa5\xbd\x81\xff"), uint8(8), uint8(4))
	f.Fuzz(func(t *testing.T, bits []byte, width, zoom uint8) {
		columns, scale := int(width)+1, int(zoom%6)+1
		img := pixels.New(pixels.Shape{Width: columns * scale, Height: (8*min(len(bits), 4096)/columns + 1) * scale, Channels: pixels.Grey})
		for i := range img.Pix {
			if bit := i/img.Width/scale*columns + i%img.Width/scale; bit/8 >= len(bits) || bits[bit/8]>>(bit%8)&1 == 0 {
				img.Pix[i] = 0xff
			}
		}
		_, err := symbol.Extract(t.Context(), img)
		require.NoError(t, err)
	})
}
