package heif

import (
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCodecsAreLinkedAndCapped(t *testing.T) {
	for format, codec := range map[string]struct {
		module     []byte
		parameters int
	}{"heic": {heicModule, 9}, "avif": {avifModule, 10}} {
		t.Run(format, func(t *testing.T) {
			require.NotEmpty(t, codec.module, "gen2brain/%s no longer has the variable that go:linkname names", format)
			file, err := exec.CommandContext(t.Context(), "convert", "-size", "2048x1536", "xc:red",
				"-define", "heic:speed=9", format+":-").Output()
			require.NoError(t, err)
			img, err := parse(file)
			require.NoError(t, err)
			tile := img.Tiles[0]
			compiled, err := NewCodec(context.WithoutCancel(t.Context()), tile.Coding, "")
			require.NoError(t, err)
			defer compiled.Close()
			require.Contains(t, compiled.module.ExportedFunctions(), "decode")
			require.Len(t, compiled.module.ExportedFunctions()["decode"].ParamTypes(), codec.parameters)

			tile.Width, tile.Height = 64, 64 // priced as far less than its coded data holds
			_, _, err = compiled.Decode(tile)
			assert.ErrorIs(t, err, errHungry)
		})
	}
}
