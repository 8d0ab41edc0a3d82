package decode_test

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/protocol"
	"quire/internal/testkit/testdoc"
)

func zipOf(member string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	must(must(archive.CreateHeader(&zip.FileHeader{Name: member})).Write([]byte("%PDF-1.4")))
	must(0, archive.Close())
	return file.String()
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	for content, name := range map[string]string{
		zipOf("mimetypeapplication/epub+zip"): "EPUB",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1":    "Microsoft Office",
		"<!DOCTYPE html><p>Not found":         "HTML page",
		`<?xml version="1.0"?><svg/>`:         "SVG",
		"P1 is the first priority":            "plain text",
		"BMW makes cars, among others":        "unknown format",
		"\x00\x00\x00\x10ftypmp42\x00\x00":    "video",
		"\x00\x01\x02":                        "unknown format",
	} {
		_, err := decode.Sniff(section([]byte(content)))
		assert.Equal(t, document.CodeUnsupportedFormat, document.CodeOf(err), name)
		assert.ErrorContains(t, err, name)
	}
	_, err := decode.Sniff(section(nil))
	assert.Equal(t, document.CodeEmptyUpload, document.CodeOf(err))
	assert.Equal(t, protocol.PDF, must(decode.Sniff(section([]byte("<html>junk</html>\n%PDF-1.4")))))
}

func TestCodingsThatAreNotImplementedAreNamed(t *testing.T) {
	for commands, cause := range map[string]string{
		"convert in.png a.jpg; jpegtran -arithmetic -outfile o.jpg a.jpg; touch o.jpg":       "arithmetic coding",
		colour + "tiffcp -c zstd c.tif o.tif":                                                "compression (scheme 50000)",
		"convert in.png -define quantum:format=floating-point -depth 32 -compress zip o.tif": "floating-point",
		"convert in.png ( in.png -flip ) o.webp":                                             "animation",
	} {
		_, err := framesOf(contents(t, variant{commands: commands}.make(t)))
		assert.Equal(t, document.CodeUnsupportedFormat, document.CodeOf(err), commands)
		assert.ErrorContains(t, err, cause)
	}
}

// withExif puts an orientation in a JPEG file.
func withExif(file []byte, orientation byte) []byte {
	segment := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" +
		string([]byte{orientation}) + "\x00\x00\x00\x00\x00\x00"
	return slices.Concat(file[:2], []byte{0xff, 0xe1, 0, byte(2 + len(segment))}, []byte(segment), file[2:])
}

func TestOrientationTagsAreObeyedAndInvalidOnesIgnored(t *testing.T) {
	plain := contents(t, made(t, "convert in.png -sampling-factor 1x1 o.jpg"))
	for orientation := range byte(10) {
		tag := orientation
		if tag < 1 || tag > 8 {
			tag = 1
		}
		tiff := made(t, "convert in.png o.tif", fmt.Sprintf("tiffset -s 274 %d o.tif", tag))
		want := reference(t, tiff)
		assert.Zero(t, distance(t, want, decodeOne(t, contents(t, tiff), decode.Options{})), "TIFF %d", tag)
		assert.Less(t, distance(t, want, decodeOne(t, withExif(plain, orientation), decode.Options{})), 2.0, "JPEG %d", orientation)
	}
}

func TestAJPEGMayLackItsUsualTablesOrItsEndMarker(t *testing.T) {
	whole := testdoc.JPEG(sample())
	bare := slices.Concat(whole[:bytes.Index(whole, []byte{0xff, 0xc4})], whole[bytes.Index(whole, []byte{0xff, 0xda}):])
	assert.Equal(t, decodeOne(t, whole, decode.Options{}).Pix, decodeOne(t, bare, decode.Options{}).Pix)

	whole = contents(t, made(t, "convert in.png -interlace plane o.jpg"))
	assert.Equal(t, decodeOne(t, whole, decode.Options{}).Pix, decodeOne(t, whole[:len(whole)-2], decode.Options{}).Pix)
	open, inPDF := whole[:len(whole)-2], &bytes.Buffer{}
	require.NoError(t, must(decode.OpenStored(section(open), must(framesOf(open))[0], decode.Options{})).Pieces[0].Write(inPDF))
	assert.Equal(t, whole, inPDF.Bytes(), "a PDF gets the marker")
	_, err := decodeAll(t, whole[:bytes.LastIndex(whole, []byte{0xff, 0xda})], decode.Options{})
	assert.ErrorContains(t, err, "cut short", "but not a scan")
}

func TestABMPWhoseAlphaIsAllZeroIsOpaque(t *testing.T) {
	file := contents(t, made(t, "convert in.png -alpha transparent o.bmp"))
	assert.Zero(t, distance(t, sample(), decodeOne(t, file, decode.Options{})))
}

func TestAnImageIsScaledAfterItIsTurned(t *testing.T) {
	file := withExif(testdoc.JPEG(sample()), 6)
	want := pixels.Resize(pixels.Rotate(sample(), 90), 50, 77, pixels.Area)
	assert.Less(t, distance(t, want, decodeOne(t, file, decode.Options{Width: 50, Height: 77})), 2.0)
}

func TestAFaxGetsSquarePixels(t *testing.T) {
	file := contents(t, made(t, "convert in.png -sample 200x50! -units PixelsPerInch -density 204x98 -compress fax o.tif"))
	frame := must(framesOf(file))[0]
	assert.Equal(t, []any{200, 104, 204.0}, []any{frame.Width, frame.Height, frame.DPI})
	assert.Equal(t, pixels.Shape{Width: 200, Height: 104, Channels: pixels.Grey}, decodeOne(t, file, decode.Options{}).Shape)
}

func TestColourIsKeptOnlyWhereItMatters(t *testing.T) {
	for _, kind := range []string{"png24:o.png", "o.jpg", "-interlace plane o.jpg"} {
		yellowed := contents(t,
			made(t, "convert in.png -colorspace gray -colorspace sRGB +level-colors black,rgb(235,220,185) -type truecolor "+kind))
		assert.Equal(t, pixels.Grey, decodeOne(t, yellowed, decode.Options{}).Channels, kind)
		assert.Equal(t, pixels.RGB, decodeOne(t, yellowed, decode.Options{Colour: true}).Channels, kind)

		late := made(t, "convert in.png -flip "+kind) // the colour comes in the last rows
		assert.Less(t, distance(t, reference(t, late), decodeOne(t, contents(t, late), decode.Options{})), 2.5, kind)
	}
}

func TestTransparencyIsLaidOnPaperThatContrastsWithTheText(t *testing.T) {
	text := testdoc.Text("Any colour of ink").Image()
	for ink, paper := range map[byte]byte{0: 255, 100: 255, 255: 0} {
		img := image.NewNRGBA(image.Rect(0, 0, text.Width, text.Height))
		for i, level := range text.Pix {
			copy(img.Pix[4*i:], []byte{ink, ink, ink, ^level})
		}
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, img))
		got := decodeOne(t, file.Bytes(), decode.Options{})
		assert.Equal(t, paper, got.Pix[0])
		assert.Equal(t, ink, got.Pix[slices.Index(text.Pix, 0)])
	}
}

func TestFramesArePagesButThumbnailsAreNot(t *testing.T) {
	const three = "convert in.png ( in.png -flip ) ( in.png -flop ) "
	for _, commands := range []string{
		three + "o.ppm",
		three + "-colors 200 o.gif",
		three + "-colors 200 -layers optimize o.gif",
		three + "( in.png -resize 20% ) -insert 1 o.tif; tiffset -d 1 -s 254 1 o.tif",
	} {
		images, err := decodeAll(t, contents(t, variant{commands: commands}.make(t)), decode.Options{})
		require.NoError(t, err, commands)
		require.Len(t, images, 3, commands)
		for i, turn := range []pixels.Orientation{pixels.Upright, pixels.MirrorTopBottom, pixels.MirrorLeftRight} {
			source, want := sample(), sample()
			for y := range source.Height {
				turn.PutRow(want, y, source.Row(y))
			}
			assert.Less(t, distance(t, want, images[i]), 1.0, "%s: page %d", commands, i)
		}
	}
}

func TestAGIFPatchIsDisposedOfAsItAsks(t *testing.T) {
	palette := color.Palette{color.White, color.Black}
	patch := func(from, to int, index byte) *image.Paletted {
		return &image.Paletted{Pix: bytes.Repeat([]byte{index}, to-from), Stride: to - from, Rect: image.Rect(from, 0, to, 1), Palette: palette}
	}
	var file bytes.Buffer
	require.NoError(t, gif.EncodeAll(&file, &gif.GIF{
		Image:    []*image.Paletted{patch(0, 4, 1), patch(0, 1, 0), patch(1, 2, 1), patch(3, 4, 0)},
		Disposal: []byte{gif.DisposalNone, gif.DisposalPrevious, gif.DisposalBackground, gif.DisposalNone},
		Delay:    make([]int, 4),
	}))
	images, err := decodeAll(t, file.Bytes(), decode.Options{})
	require.NoError(t, err)
	for i, want := range [][]byte{{0, 0, 0, 0}, {255, 0, 0, 0}, {0, 0, 0, 0}, {0, 255, 0, 255}} {
		assert.Equal(t, want, images[i].Pix, "page %d", i)
	}
}

func TestOneBadTIFFPageCostsOnlyItself(t *testing.T) {
	file := contents(t, made(t, "convert in.png in.png in.png o.tif", "tiffset -d 1 -s 262 32803 o.tif"))
	frames := must(framesOf(file))
	require.Len(t, frames, 3)
	assert.Contains(t, frames[1].Lost, "colour space")
	_, err := decode.Decode(section(file), frames[1], decode.Options{})
	require.ErrorContains(t, err, "colour space")
	must(decode.Decode(section(file), frames[2], decode.Options{})).Close()

	file = contents(t, made(t, "convert in.png in.png in.png o.tif"))
	frames = must(framesOf(file[:len(file)*5/6]))
	require.Len(t, frames, 3)
	assert.Equal(t, []bool{false, false, true},
		[]bool{frames[0].Lost != "", frames[1].Lost != "", strings.Contains(frames[2].Lost, "cut short")})
}

func TestATIFFWhoseDirectoriesLoopEnds(t *testing.T) {
	file := contents(t, made(t, "convert in.png -define tiff:endian=lsb o.tif"))
	first := binary.LittleEndian.Uint32(file[4:])
	binary.LittleEndian.PutUint32(file[first+2+12*uint32(binary.LittleEndian.Uint16(file[first:])):], first)
	assert.Len(t, must(framesOf(file)), 1)
}

func TestCorruptDataIsAnErrorAndNotABlank(t *testing.T) {
	for _, commands := range []string{
		"convert in.png o.jpg", "convert in.png -interlace plane o.jpg", "convert in.png png24:o.png",
		"convert in.png o.gif", "convert in.png o.avif",
		bilevel + "tiffcp -c g4 b.tif o.tif", bilevel + "tiffcp -c g3 b.tif o.tif", colour + "tiffcp -c lzw c.tif o.tif",
	} {
		file := contents(t, variant{commands: commands}.make(t))
		_, _ = rand.NewChaCha8([32]byte{}).Read(file[len(file)*3/10 : len(file)*6/10])
		_, err := decodeAll(t, file, decode.Options{})
		assert.Equal(t, document.CodeCorruptDocument, document.CodeOf(err), "%s: %v", commands, err)
	}
}

func FuzzDecode(f *testing.F) {
	const small = "convert in.png -crop 40x24+40+20 +repage -strip "
	for _, commands := range []string{
		small + "o.jpg", small + "-interlace plane o.jpg", small + "-interlace png o.png", small + "png32:o.png",
		small + "-compress group4 o.tif", small + "-compress fax o.tif", small + "-compress jpeg o.tif",
		small + "-compress lzw -interlace plane -define tiff:tile-geometry=16x16 o.tif", small + "-colors 9 -compress rle o.tif",
		small + "( +clone -flip ) -layers optimize o.gif", small + "-colors 99 -compress rle bmp3:o.bmp", small + "o.bmp",
		small + "-compress none o.pgm", small + "o.webp", small + "o.heic", small + "o.jp2",
	} {
		f.Add(contents(f, made(f, commands)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frames, _ := framesOf(data)
		for _, frame := range frames {
			// These take their time over starting a sandboxed codec; their containers have been parsed by now.
			if frame.Kind == protocol.HEIC || frame.Kind == protocol.AVIF || frame.Kind == protocol.JPEG2000 ||
				frame.Bytes(frame.Width, frame.Height) > 16<<20 {
				continue
			}
			img, err := decode.Decode(section(data), frame, decode.Options{})
			if err != nil {
				require.True(t, document.CodeOf(err).CallerFault(), "%v", err)
				continue
			}
			require.Equal(t, [2]int{frame.Width, frame.Height}, [2]int{img.Width, img.Height})
			img.Close()
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	page := testdoc.Prose(1, testdoc.FullPage)
	for name, file := range map[string][]byte{"jpeg": page.JPEG(), "png": page.PNG()} {
		b.Run(name, func(b *testing.B) {
			frame := must(framesOf(file))[0]
			for b.Loop() {
				must(decode.Decode(section(file), frame, decode.Options{})).Close()
			}
		})
	}
}

func TestPNGRowsMustBeExactlyTheirShape(t *testing.T) {
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	_, err := w.Write([]byte{0, 1, 2, 2, 1, 1})
	require.NoError(t, errors.Join(err, w.Close()))
	for height, want := range map[int][]byte{1: nil, 2: {1, 2, 2, 3}, 3: nil} {
		img, err := decode.PNGRows(t.Context(), io.NewSectionReader(bytes.NewReader(data.Bytes()), 0, int64(data.Len())),
			pixels.Shape{Width: 2, Height: height, Channels: pixels.Grey}, false)
		if want == nil {
			require.Error(t, err, height)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want, img.Pix)
		img.Close()
	}
}
