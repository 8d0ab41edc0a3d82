package searchable_test

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
)

// converted is the sheet in another format, at 100 DPI. The last option names the file.
func converted(t *testing.T, options string) string {
	t.Helper()
	args := append([]string{save(t, sheet().PNG()), "-units", "PixelsPerInch", "-density", "100"}, strings.Fields(options)...)
	path := filepath.Join(t.TempDir(), args[len(args)-1])
	run(t, "convert", append(args[:len(args)-1], path)...)
	return path
}

func decodePNG(t *testing.T, data []byte) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return img
}

// unlikeness is the mean difference in red, green and blue, in levels.
func unlikeness(a, b image.Image) float64 {
	var total float64
	area := a.Bounds().Intersect(b.Bounds())
	for y := range area.Dy() {
		for x := range area.Dx() {
			r0, g0, b0, _ := a.At(x, y).RGBA()
			r1, g1, b1, _ := b.At(x, y).RGBA()
			total += float64(max(r0, r1) - min(r0, r1) + max(g0, g1) - min(g0, g1) + max(b0, b1) - min(b0, b1))
		}
	}
	return total / 0x101 / 3 / float64(area.Dx()*area.Dy())
}

const tinted = "-colorspace sRGB +level-colors navy,ivory -type truecolor "

func TestAnImageGoesIntoItsPDFUnchanged(t *testing.T) {
	const exact, lossy, overhead = 0, 1.5, 3500
	for options, tolerance := range map[string]float64{
		tinted + "o.jpg":           exact,
		tinted + "o.jp2":           exact,
		"o.png":                    exact,
		tinted + "-colors 9 o.png": exact,
		tinted + "-define png:color-type=6 o.png":                                                       exact,
		tinted + "-blur 0x1 ( +clone -flop -channel R -negate +channel ) -average -interlace png o.png": exact,
		"-monochrome -compress fax o.tif":                                                               exact,
		"-compress lzw o.tif":                                                                           exact,
		"-quality 95 " + tinted + "-compress jpeg o.tif":                                                lossy,
		tinted + "-quality 95 o.webp":                                                                   lossy,
	} {
		path := converted(t, options)
		doc := open(t, path, "")
		out := build(t, doc, read(t, doc, 0, sheet()))
		assert.Equal(t, oneLine(sheet().Truth()), textOf(t, out), options)

		prefix := filepath.Join(t.TempDir(), "image")
		run(t, "pdfimages", "-png", out, prefix)
		want := decodePNG(t, run(t, "convert", path, "png24:-"))
		assert.LessOrEqual(t, unlikeness(want, decodePNG(t, contents(t, prefix+"-000.png"))), tolerance, options)
		if !strings.HasSuffix(options, "webp") { // which a PDF has no codec as good as
			assert.Less(t, len(contents(t, out)), len(contents(t, path))+overhead, options)
		}
		if strings.HasSuffix(options, "jpg") {
			_, scan, _ := bytes.Cut(contents(t, path), []byte(startOfScan))
			assert.True(t, bytes.Contains(contents(t, out), scan))
		}
	}
}

func TestAnImageIsShownUprightAtItsTrueSizeUnderItsWords(t *testing.T) {
	upright := sheet().Image().Std()
	for _, options := range []string{
		"-rotate 270 -orient right-top o.tif", "-transpose -orient left-top o.tif", "-rotate 180 -orient bottom-right o.tif",
		"-sample 100%x50% -density 100x50 o.tif", "o.bmp", "-colorspace cmyk o.jpg", "-compress jpeg -define tiff:tile-geometry=128x128 o.tif",
	} {
		doc := open(t, converted(t, options), "")
		out := build(t, doc, read(t, doc, 0, sheet()))
		assertPlaced(t, sheet().Words(), wordsOf(t, out))
		shown := decodePNG(t, run(t, "pdftoppm", "-png", "-r", "100", out))
		assert.InDelta(t, upright.Bounds().Dx(), shown.Bounds().Dx(), 1, options)
		assert.Less(t, unlikeness(upright, shown), 4.0, options) // about 9 if the text were elsewhere
	}
}

func TestAnImageOfTwoColoursKeepsThem(t *testing.T) {
	path := converted(t, "-monochrome +level-colors yellow,maroon o.gif")
	shown := decodePNG(t, run(t, "pdftoppm", "-png", "-r", "200", build(t, open(t, path, ""))))
	assert.Less(t, unlikeness(decodePNG(t, run(t, "convert", path, "png24:-")), shown), 3.0)
}

func TestAFrameThatIsLostBecomesAPageThatSaysSo(t *testing.T) {
	path := converted(t, "( +clone ) ( +clone ) o.tif")
	run(t, "tiffset", "-d", "1", "-s", "259", "5", path) // it is not LZW
	doc := open(t, path, "")
	out := build(t, doc, read(t, doc, 0, sheet("first")), read(t, doc, 2, testdoc.Page{Lines: []string{"third"}, Width: sheet().Width}))
	assert.Regexp(t, "^first This page is missing: the TIFF image is .* third$", textOf(t, out))
}

func TestAPDFKeepsItsIDAndEachVersionGetsAnother(t *testing.T) {
	withText := func(source, text string) (path string, id []string) {
		doc := open(t, source, "")
		path = build(t, doc, read(t, doc, 0, sheet(text)))
		trailer := run(t, "qpdf", "--show-object=trailer", path)
		id = regexp.MustCompile(`/ID \[ <(\w{32})> <(\w{32})> \]`).FindStringSubmatch(string(trailer))
		require.NotNil(t, id, string(trailer))
		return path, id[1:]
	}
	scan := save(t, sheet().PNG())
	path, first := withText(scan, "first")
	assert.Equal(t, first[0], first[1])
	_, other := withText(scan, "other")
	assert.NotEqual(t, first[0], other[0])
	_, updated := withText(path, "again")
	assert.Equal(t, first[0], updated[0])
	assert.NotEqual(t, first[1], updated[1])
}
