package paddle_test

import (
	"image"
	"image/color"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/math/fixed"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
)

// Fonts from the packages in test/deps.
const (
	serifFont    = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"
	sansFont     = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
	monoFont     = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"
	boldFont     = "/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf"
	japaneseFont = "/usr/share/fonts/opentype/ipafont-gothic/ipag.ttf"
)

// sheet is white paper to write on anywhere.
type sheet struct {
	*pixels.Image
	t *testing.T
}

func newSheet(t *testing.T, width, height int) sheet {
	img := pixels.New(pixels.Shape{Width: width, Height: height, Channels: pixels.Grey})
	for i := range img.Pix {
		img.Pix[i] = 0xff
	}
	return sheet{img, t}
}

func (s sheet) grey() *image.Gray { return s.Std().(*image.Gray) }

// write sets lines of the given size in pixels, with the first baseline at x, y.
func (s sheet) write(fontPath string, size, x, y int, lines ...string) sheet {
	s.t.Helper()
	return s.set(fontPath, size, func(pen *font.Drawer) {
		for i, line := range lines {
			pen.Dot = fixed.P(x, y+i*size*3/2)
			pen.DrawString(line)
		}
	})
}

// writeColumns sets vertical Japanese, from the top right.
func (s sheet) writeColumns(size int, columns ...string) sheet {
	s.t.Helper()
	return s.set(japaneseFont, size, func(pen *font.Drawer) {
		for i, column := range columns {
			for j, c := range []rune(column) {
				pen.Dot = fixed.P(s.Width-(i+1)*size*2, (j+2)*size)
				pen.DrawString(string(c))
			}
		}
	})
}

func (s sheet) set(fontPath string, size int, use func(*font.Drawer)) sheet {
	s.t.Helper()
	file, err := os.ReadFile(fontPath)
	require.NoError(s.t, err, "run make test-deps")
	parsed, err := opentype.Parse(file)
	require.NoError(s.t, err)
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(size), DPI: 72})
	require.NoError(s.t, err)
	use(&font.Drawer{Dst: s.grey(), Src: image.NewUniform(color.Black), Face: face})
	return s
}

func (s sheet) paste(img *pixels.Image, x, y int) sheet {
	draw.Copy(s.grey(), image.Pt(x, y), img.Std(), img.Std().Bounds(), draw.Src, nil)
	return s
}

// tilted is the sheet turned clockwise about its centre.
func (s sheet) tilted(degrees float64) sheet {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	x, y := float64(s.Width)/2, float64(s.Height)/2
	out := newSheet(s.t, s.Width, s.Height)
	turn := f64.Aff3{cos, -sin, x - cos*x + sin*y, sin, cos, y - sin*x - cos*y}
	draw.BiLinear.Transform(out.grey(), turn, s.grey(), s.grey().Bounds(), draw.Src, nil)
	return out
}

func shared(t *testing.T, img *pixels.Image) *pixels.Image {
	t.Helper()
	copied, err := pixels.NewShared(img.Shape)
	require.NoError(t, err)
	t.Cleanup(copied.Close)
	copy(copied.Pix, img.Pix)
	return copied
}

func read(t *testing.T, e engine.Engine, img *pixels.Image, opts engine.Options) *document.Page {
	t.Helper()
	page, err := e.Read(t.Context(), engine.Input{Image: shared(t, img)}, opts)
	require.NoError(t, err)
	return page
}

func texts(page *document.Page) []string {
	var all []string
	for _, line := range page.Lines {
		all = append(all, line.Text)
	}
	return all
}

// recall is the share of the truth's words that are on the page.
func recall(page *document.Page, truth string) float64 {
	left := map[string]int{}
	for word := range strings.FieldsSeq(strings.Join(texts(page), " ")) {
		left[word]++
	}
	wanted, found := strings.Fields(truth), 0
	for _, word := range wanted {
		if left[word]--; left[word] >= 0 {
			found++
		}
	}
	return float64(found) / float64(len(wanted))
}
