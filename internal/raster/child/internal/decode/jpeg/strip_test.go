package jpeg

import (
	"bytes"
	"image"
	stdjpeg "image/jpeg"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func stripped(t testing.TB, data []byte) []byte {
	var out bytes.Buffer
	require.NoError(t, Strip(&out, bytes.NewReader(data)))
	return out.Bytes()
}

func bare(t testing.TB) []byte {
	var file bytes.Buffer
	require.NoError(t, stdjpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 24, 24)), nil))
	return file.Bytes()
}

func TestStripEndsAnImageThatLacksItsEnd(t *testing.T) {
	whole := bare(t)
	unended := string(whole[:len(whole)-2])
	for _, rest := range []string{"", "\xff", "\xff\xff\xff\xd9", "\xff\xfe\x00\x20a cut comment", string(whole)} {
		assert.Equal(t, whole, stripped(t, []byte(unended+rest)))
	}
	restarted := []byte(unended + "\xff\xd0\x12\xff\x00\xff\xd9")
	assert.Equal(t, restarted, stripped(t, restarted))
}

func FuzzStrip(f *testing.F) {
	f.Add(bare(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		once := stripped(t, data)
		assert.LessOrEqual(t, len(once), 2*len(data)+4)
		assert.True(t, bytes.HasSuffix(once, []byte{0xff, markEnd}))
	})
}
