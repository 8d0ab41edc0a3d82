package heif_test

import (
	"bytes"
	"io"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/decode/heif"
	"quire/internal/raster/protocol"
)

func TestTheTilesOfAGridAreJoined(t *testing.T) {
	// The top left quarter of the tile is black.
	tile, err := exec.CommandContext(t.Context(), "convert", "-size", "64x64", "xc:white", "-draw",
		"rectangle 0,0 31,31", "-quality", "90", "heic:-").Output()
	require.NoError(t, err)
	file := heif.TurnedGridOf(t, tile)
	src := io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
	frames, err := decode.Frames(src, protocol.HEIC, 1)
	require.NoError(t, err)
	img, err := decode.Decode(src, frames[0], decode.Options{})
	require.NoError(t, err)
	defer img.Close()

	require.Equal(t, [2]int{100, 90}, [2]int{img.Width, img.Height})
	for y := 2; y < img.Height; y += 8 {
		for x := 2; x < img.Width; x += 8 {
			level := img.Row(img.Height - 1 - y)[(img.Width-1-x)*img.Channels]
			assert.Equal(t, x%64 < 32 && y%64 < 32, level < 128, "at %d, %d", x, y)
		}
	}
}
