package decode_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/protocol"
	"quire/internal/testkit/testdoc"
)

// sample is text with patches of colour, at a size that fills no block or byte evenly.
func sample() *pixels.Image {
	text := testdoc.Page{Lines: []string{"Quire reads", "every file"}, Width: 157, Height: 107, DPI: 108, FontSize: 18}.Image()
	img := pixels.New(pixels.Shape{Width: text.Width, Height: text.Height, Channels: pixels.RGB})
	for i, level := range text.Pix {
		colour := []byte{level, level, level}
		switch x, y := i%img.Width, i/img.Width; {
		case x < 64 && y < 32:
			colour = []byte{220, 30, 40}
		case x >= 128 && y < 48:
			colour = []byte{byte(x), 90, byte(255 - 3*y)}
		}
		copy(img.Pix[3*i:], colour)
	}
	return img
}

// made runs commands in a folder that holds the sample as in.png, and returns the last file that they name.
func made(t testing.TB, commands ...string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in.png"), testdoc.PNG(sample()), 0o600))
	var last string
	for _, command := range commands {
		words := strings.Fields(command)
		run(t, dir, words...)
		last = words[len(words)-1]
	}
	return filepath.Join(dir, last[strings.Index(last, ":")+1:])
}

func run(t testing.TB, dir string, words ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Stderr, command.Env = dir, &complaints, append(os.Environ(), "MAGICK_THREAD_LIMIT=1")
	out, err := command.Output()
	require.NoError(t, err, "%v: %s", words, &complaints)
	return out
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func framesOf(data []byte) ([]protocol.Frame, error) {
	kind, err := decode.Sniff(section(data))
	if err != nil {
		return nil, err
	}
	return decode.Frames(section(data), kind, 100)
}

// decodeAll decodes every frame, and stops at the first error.
func decodeAll(t testing.TB, data []byte, options decode.Options) (images []*pixels.Image, err error) {
	frames, err := framesOf(data)
	for _, frame := range frames {
		img, err := decode.Decode(section(data), frame, options)
		if err != nil {
			return images, err
		}
		t.Cleanup(img.Close)
		images = append(images, img)
	}
	return images, err
}

func decodeOne(t testing.TB, data []byte, options decode.Options) *pixels.Image {
	t.Helper()
	images, err := decodeAll(t, data, options)
	require.NoError(t, err)
	require.Len(t, images, 1)
	return images[0]
}

// reference is ImageMagick's reading of a file, upright and on white.
func reference(t testing.TB, path string) *pixels.Image {
	t.Helper()
	ppm := run(t, "", "convert", path, "-auto-orient", "-colorspace", "sRGB", "-background", "white",
		"-alpha", "remove", "-depth", "8", "ppm:-")
	img := &pixels.Image{Shape: pixels.Shape{Channels: pixels.RGB}}
	for line := range bytes.Lines(ppm) {
		if n, _ := fmt.Sscanf(string(line), "%d %d", &img.Width, &img.Height); n == 2 {
			break
		}
	}
	img.Pix = ppm[int64(len(ppm))-img.Bytes():]
	return img
}

// distance is the mean difference between samples, where either image may be grey.
func distance(t testing.TB, want, got *pixels.Image) float64 {
	t.Helper()
	require.Equal(t, [2]int{want.Width, want.Height}, [2]int{got.Width, got.Height})
	total, count := 0, want.Width*want.Height*pixels.RGB
	for i := range count {
		difference := int(want.Pix[i*want.Channels/pixels.RGB]) - int(got.Pix[i*got.Channels/pixels.RGB])
		total += max(difference, -difference)
	}
	return float64(total) / float64(count)
}
