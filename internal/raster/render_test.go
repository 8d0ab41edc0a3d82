package raster

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
	"quire/internal/testkit/testdoc"
)

// scanAt is a page of two inches by one that is one grey image.
func scanAt(t *testing.T, dpi int) []byte {
	s := newSheet(144, 72).image(2*dpi, dpi, grey8, ruled(2*dpi, dpi))
	return s.draw(t, s.fill())
}

func TestResolution(t *testing.T) {
	fax := newSheet(144, 72).image(400, 100, grey8, ruled(400, 100))
	stamped := newSheet(144, 72).image(600, 300, grey8, ruled(600, 300))
	r := start(t, Options{})
	for name, c := range map[string]struct {
		data   []byte
		target Target
		width  int
	}{
		"text is drawn at the target":         {newSheet(144, 72).draw(t, "BT /F 9 Tf 9 9 Td (a) Tj ET"), Target{DPI: 150}, 300},
		"a scan keeps its own":                {scanAt(t, 300), standard, 600},
		"a coarse scan is not blown up":       {scanAt(t, 100), standard, 200},
		"unless that is asked for":            {scanAt(t, 100), Target{DPI: 200, Enlarge: true}, 400},
		"a scan past the factor is reduced":   {scanAt(t, 300), Target{DPI: 200, MaxDPIFactor: 1.2}, 400},
		"unless native_dpi is set":            {scanAt(t, 300), Target{DPI: 200, MaxDPIFactor: 1.2, NativeDPI: true}, 600},
		"a tiny page keeps a sheet's worth":   {scanAt(t, 2400), standard, 2200},
		"a fax gets square pixels":            {fax.draw(t, fax.fill()), standard, 400},
		"a small, stamped scan keeps its own": {stamped.draw(t, stamped.fill(), "BT /F 9 Tf 9 9 Td (a) Tj ET"), standard, 600},
		"the longest side is kept to":         {scanAt(t, 300), Target{DPI: 200, LongestSide: 250}, 250},
		"in an image too":                     {testdoc.Page{Width: 144, Height: 72}.PNG(), Target{LongestSide: 250}, 250},
	} {
		t.Run(name, func(t *testing.T) {
			page := render(t, open(t, r, c.data), 0, c.target)
			assert.Equal(t, pixels.Shape{Width: c.width, Height: c.width / 2, Channels: pixels.Grey}, page.Image.Shape)
			assert.False(t, page.Reduced)
		})
	}
}

func TestOnlyPagesWithColourComeBackInColour(t *testing.T) {
	r := start(t, Options{})
	red := render(t, open(t, r, newSheet(72, 72).draw(t, "1 0 0 rg 0 0 72 72 re f")), 0, standard)
	assert.Equal(t, []byte{0xff, 0, 0}, red.Image.Pix[:3])

	s := newSheet(72, 72).image(200, 200, rgb8, ruled(600, 200))
	assert.Equal(t, pixels.Grey, render(t, open(t, r, s.draw(t, s.fill())), 0, standard).Image.Channels)
}

// Drawing is the reference: a clear mark in a corner makes pdfium draw the page.
func TestADecodedScanIsWhatDrawingGives(t *testing.T) {
	const width, height = 160, 120
	r := start(t, Options{})
	for name, kind := range map[string]struct {
		entries  string
		rowBytes int
	}{
		"grey": {grey8, width}, "colour": {rgb8, 3 * width}, "bitmap": {bitmap, width / 8},
		"stencil":          {"/ImageMask true", width / 8},
		"palette":          {"/ColorSpace[/Indexed/DeviceRGB 1<cc0000ffffff>]/BitsPerComponent 1", width / 8},
		"inverted stencil": {"/ImageMask true/Decode[1 0]", width / 8},
	} {
		data := bytes.Repeat([]byte{0xff}, kind.rowBytes*height)
		for y := range height / 3 {
			clear(data[y*kind.rowBytes:][:kind.rowBytes/4+1])
		}
		for _, matrix := range []string{"160 0 0 120 0 0", "160 0 0 -120 0 120", "160 0 0 120 16 -8", "160 0 0 120 -16 8"} {
			for rotate := 0; rotate < 360; rotate += 90 {
				page := func(extra string) *pixels.Image {
					s := newSheet(width, height).image(width, height, kind.entries, data)
					s.entries = fmt.Sprintf("/Rotate %d", rotate)
					return render(t, open(t, r, s.draw(t, extra, matrix+" cm /Im Do")), 0, Target{DPI: 72}).Image
				}
				decoded, drawn := page(""), page("q 1 G 0 0 m 0 1 l S Q")
				require.Equal(t, drawn.Shape, decoded.Shape)
				assert.True(t, bytes.Equal(drawn.Pix, decoded.Pix), "%s, %s, turned by %d", name, matrix, rotate)
			}
		}
	}
}

func TestAJPEGGivesTheSamePixelsInAPDF(t *testing.T) {
	page, r := testdoc.Text("One scan, two wrappings"), start(t, Options{})
	alone := render(t, open(t, r, page.JPEG()), 0, standard).Image
	for _, c := range []struct{ margin, rotate int }{{0, 0}, {0, 90}, {30, 0}, {30, 270}} {
		s := newSheet(float64(alone.Width+c.margin), float64(alone.Height))
		s.entries = fmt.Sprintf("/Rotate %d", c.rotate)
		s.xobjects = "/Im " + s.AddStream(fmt.Sprintf("/Subtype/Image/Width %d/Height %d/Filter/DCTDecode%s", alone.Width, alone.Height, grey8),
			func(w io.Writer) error {
				_, err := w.Write(page.JPEG())
				return err
			}).String()
		want := pixels.New(pixels.Shape{Width: alone.Width + c.margin, Height: alone.Height, Channels: pixels.Grey})
		for y := range want.Height {
			copy(want.Row(y), append(bytes.Repeat([]byte{0xff}, c.margin), alone.Row(y)...))
		}
		content := fmt.Sprintf("%d 0 0 %d %d 0 cm /Im Do", alone.Width, alone.Height, c.margin)
		assert.True(t, bytes.Equal(pixels.Rotate(want, c.rotate).Pix, render(t, open(t, r, s.draw(t, content)), 0, standard).Image.Pix), c)
	}
}

func TestFilteredRowsAreDecodedOnlyIfTheyAreAsGuessed(t *testing.T) {
	const width, height = 120, 120
	r := start(t, Options{})
	for name, kind := range map[string]struct {
		space string
		paper []byte
		want  byte
	}{
		"grey":   {"/DeviceGray", []byte{200}, 200},
		"tinted": {"/DeviceRGB", []byte{220, 200, 180}, pixels.Luma(220, 200, 180)}, // pdfium would keep the colour
		"cmyk":   {"/DeviceCMYK", []byte{0, 0, 0, 0}, 0xff},
	} {
		entries := fmt.Sprintf("/ColorSpace%s/BitsPerComponent 8/DecodeParms<</Predictor 15/Colors %d/Columns %d>>",
			kind.space, len(kind.paper), width)
		s := newSheet(width, height).image(width, height, entries, bytes.Repeat(append([]byte{0}, bytes.Repeat(kind.paper, width)...), height))
		assert.Equal(t, bytes.Repeat([]byte{kind.want}, width*height),
			render(t, open(t, r, s.draw(t, s.fill())), 0, Target{DPI: 72}).Image.Pix, name)
	}
}

func TestAScanThatIsAllMaskIsDrawn(t *testing.T) {
	s := newSheet(72, 72)
	mask := s.AddDeflated("/Subtype/Image/Width 128/Height 128/Decode[1 0]"+grey8, ruled(128, 128))
	s.image(128, 128, grey8+"/SMask "+mask.String(), make([]byte, 128*128))
	assert.InDelta(t, 0.125, pixels.Ink(render(t, open(t, start(t, Options{}), s.draw(t, s.fill())), 0, standard).Image), 0.01)
}

func TestCropAndRotationAgreeWithToSource(t *testing.T) {
	r := start(t, Options{})
	for rotate := 0; rotate < 360; rotate += 90 {
		s := newSheet(300, 200)
		s.entries = fmt.Sprintf("/CropBox[50 20 250 120]/Rotate %d", rotate)
		page := render(t, open(t, r, s.draw(t, "60 30 10 10 re f")), 0, Target{DPI: 144})
		assert.Equal(t, 400*200, page.Image.Width*page.Image.Height)
		at := page.ToSource.Invert().Apply(document.Point{65, 35})
		assert.Zero(t, page.Image.Row(int(at[1]))[int(at[0])], "turned by %d", rotate)
		assert.InDelta(t, 100.0/20000, pixels.Ink(page.Image), 0.001)
	}
}

func TestAPartIsAWindowOnThePage(t *testing.T) {
	doc := open(t, start(t, Options{}), newSheet(144, 72).draw(t, "BT /F 30 Tf 80 20 Td (M) Tj ET 130 0 14 72 re f"))
	whole := render(t, doc, 0, standard).Image
	part := render(t, doc, 0, Target{DPI: 200, Part: &protocol.Part{Box: document.Box{200, 50, 400, 180}}}).Image
	for y := range part.Height {
		require.Equal(t, whole.Row(y + 50)[200:], part.Row(y))
	}
	bare := render(t, doc, 0, Target{DPI: 200, Part: &protocol.Part{Box: document.Box{200, 50, 400, 180}, WithoutText: true}}).Image
	assert.InDelta(t, 14.0/72, pixels.Ink(bare), 0.006, "only the bar is left")
	assert.Equal(t, whole.Pix, render(t, doc, 0, standard).Image.Pix, "the text is back")
}
