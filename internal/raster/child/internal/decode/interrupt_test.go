package decode_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/raster/child/internal/decode"
	"quire/internal/testkit/testdoc"
)

func TestDecodingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, data := range [][]byte{testdoc.PNG(sample()), testdoc.JPEG(sample())} {
		frames, err := framesOf(data)
		require.NoError(t, err)
		_, err = decode.Decode(section(data), frames[0], decode.Options{Context: ctx})
		assert.ErrorContains(t, err, context.Canceled.Error())
	}
}
