package decode_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/raster/child/internal/decode"
)

const (
	bilevel = "convert in.png -threshold 50% -type bilevel -depth 1 -compress none -define quantum:polarity=min-is-white b.tif; "
	colour  = "convert in.png -compress none c.tif; "
	deep    = "convert in.png -depth 16 -gamma 1.1 -compress none d.tif; "
	// masked makes the red patch transparent, and the rest opaque.
	masked = "convert in.png -transparent rgb(220,30,40) "
)

// variant is a file made by real encoders, and how far from ImageMagick's our reading of it may be.
type variant struct {
	commands  string
	tolerance float64
}

func variants() []variant {
	const exact, rounding, lossy = 0, 0.6, 2.5
	return []variant{
		{"convert in.png -sampling-factor 1x1 o.jpg", rounding},
		{"convert in.png -sampling-factor 2x2 o.jpg", lossy},
		{"convert in.png -sampling-factor 4x1 o.jpg", lossy},
		{"convert in.png -sampling-factor 1x2 -interlace plane o.jpg", lossy},
		{"convert in.png -sampling-factor 2x2 -interlace plane o.jpg", lossy},
		{"convert in.png -sampling-factor 1x1 -interlace plane -quality 100 o.jpg", rounding},
		{"convert in.png -colorspace gray -interlace plane -quality 30 o.jpg", rounding},
		{"convert in.png -colorspace cmyk -sampling-factor 1x1 o.jpg", rounding},
		{"convert in.png -sampling-factor 1x1 a.jpg; jpegtran -restart 5B -outfile o.jpg a.jpg; touch o.jpg", rounding},
		{"convert in.png a.ppm; cjpeg -rgb -progressive -restart 1 -outfile o.jpg a.ppm; touch o.jpg", rounding},

		{"convert in.png png24:o.png", exact},
		{"convert in.png -interlace png png24:o.png", exact},
		{"convert in.png -quality 91 png32:o.png", exact},
		{"convert in.png -define png:compression-filter=4 png24:o.png", exact},
		{"convert in.png -gamma 1.1 png48:o.png", rounding},
		{"convert in.png -threshold 50% -type bilevel -interlace png o.png", exact},
		{"convert in.png -colorspace gray -depth 2 o.png", exact},
		{"convert in.png -colorspace gray -define png:bit-depth=16 o.png", rounding},
		{"convert in.png -colors 12 o.png", exact},
		{masked + "png8:o.png", exact},
		{masked + "png24:o.png", exact},
		{masked + "-interlace png png64:o.png", rounding},
		{masked + "-colorspace gray -define png:color-type=4 o.png", rounding},
		{"convert in.png -alpha set -channel A -evaluate set 60% png32:o.png", rounding},

		{bilevel + "tiffcp -c none b.tif o.tif", exact},
		{bilevel + "tiffcp -c g3 b.tif o.tif", exact},
		{bilevel + "tiffcp -c g3:1d:fill -f lsb2msb b.tif o.tif", exact},
		{bilevel + "tiffcp -c g3:2d -r 16 b.tif o.tif", exact},
		{bilevel + "tiffcp -c g3:2d:fill b.tif o.tif", exact},
		{bilevel + "tiffcp -c g4 -B -r 7 b.tif o.tif", exact},
		{bilevel + "tiffcp -c g4 -t -w 64 -l 48 b.tif o.tif", exact},
		{bilevel + "tiffcp -c packbits -f lsb2msb b.tif o.tif", exact},
		{"convert in.png -threshold 50% -type bilevel -define quantum:polarity=min-is-black -compress group4 o.tif", exact},
		{colour + "tiffcp -c lzw c.tif o.tif", exact},
		{colour + "tiffcp -c lzw:2 -t -w 32 -l 32 c.tif o.tif", exact},
		{colour + "tiffcp -c zip:2 -p separate -r 9 c.tif o.tif", exact},
		{colour + "tiffcp -c packbits -p separate -t c.tif o.tif", exact},
		{colour + "tiffcp -8 -B -c zip c.tif o.tif", exact},
		{colour + "tiffcp -c jpeg -r 16 c.tif o.tif", lossy},
		{colour + "tiffcp -c jpeg:r -t -w 64 -l 64 c.tif o.tif", rounding},
		{deep + "tiffcp -c lzw:2 -B d.tif o.tif", rounding},
		{deep + "tiffcp -c zip:2 -L d.tif o.tif", rounding},
		{"convert in.png -colorspace gray -depth 4 o.tif", exact},
		{"convert in.png -colorspace gray -depth 12 -compress none o.tif", rounding},
		{"convert in.png -colors 50 -type palette o.tif", 1},
		{"convert in.png -colorspace cmyk o.tif", rounding},
		{masked + "o.tif", exact},
		{"convert in.png -alpha set -channel A -evaluate set 60% -define tiff:alpha=associated o.tif", 1},

		{"convert in.png o.bmp", exact},
		{"convert in.png bmp2:o.bmp", exact},
		{"convert in.png -colors 200 -compress rle bmp3:o.bmp", exact},
		{"convert in.png -colors 12 bmp3:o.bmp", exact},
		{"convert in.png -monochrome bmp3:o.bmp", exact},
		{"convert in.png -define bmp:subtype=RGB565 o.bmp", 1},
		{masked + "o.bmp", exact},

		{"convert in.png o.ppm", exact},
		{"convert in.png -depth 10 o.pgm", rounding},
		{"convert in.png -depth 4 -compress none o.ppm", exact},
		{"convert in.png o.pbm", exact},
		{"convert in.png -compress none o.pbm", exact},

		{"convert in.png o.gif", exact},
		{masked + "-interlace gif o.gif", exact},

		{"convert in.png o.webp", lossy},
		{masked + "o.webp", lossy},
		{"convert in.png -define webp:lossless=true o.webp", exact},

		{"convert in.png o.heic", lossy},
		{masked + "o.heic", lossy},
		{"convert in.png -colorspace gray g.png; heif-enc -q 90 g.png -o o.heic", lossy},
		{"convert in.png -crop 100x70+0+0 png48:d.png; heif-enc -b 10 -q 90 d.png -o o.heic", lossy},
		{"convert in.png o.avif", lossy},
		{masked + "o.avif", lossy},
	}
}

func (v variant) make(t testing.TB) string { return made(t, strings.Split(v.commands, "; ")...) }

func (v variant) name(i int) string {
	return fmt.Sprint(i, v.commands[strings.LastIndex(v.commands, "."):])
}

func TestEveryVariantReadsAsImageMagickReadsItAndIsRefusedWhenCut(t *testing.T) {
	for i, v := range variants() {
		t.Run(v.name(i), func(t *testing.T) {
			path := v.make(t)
			data := contents(t, path)
			got := decodeOne(t, data, decode.Options{})
			assert.LessOrEqual(t, distance(t, reference(t, path), got), v.tolerance, v.commands)

			for _, kept := range []int{30, len(data) / 2, len(data) * 7 / 10} {
				_, err := decodeAll(t, data[:kept], decode.Options{})
				require.Equal(t, document.CodeCorruptDocument, document.CodeOf(err), "%s cut at %d: %v", v.commands, kept, err)
				assert.ErrorContains(t, err, "is cut short", v.commands)
			}
		})
	}
}
