package decode_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/testkit/testdoc"
)

// quarterTurn is EXIF data whose only tag turns the picture on its side.
const quarterTurn = "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"

func TestOrientationIsFoundAmongMuchMetadata(t *testing.T) {
	const pngHeader, riffHeader = 33, 8
	png, long := testdoc.PNG(sample()), slices.Concat([]byte("eXIf"+quarterTurn), make([]byte, 1<<17))
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(long)-len("eXIf"))), long)
	png = slices.Insert(png, pngHeader, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(long))...)

	webp := slices.Concat(contents(t, made(t, "convert in.png o.webp")), bytes.Repeat([]byte("JUNK\x00\x00\x00\x00"), 40),
		binary.LittleEndian.AppendUint32([]byte("EXIF"), uint32(len(quarterTurn))), []byte(quarterTurn))
	binary.LittleEndian.PutUint32(webp[4:], uint32(len(webp)-riffHeader))

	for name, file := range map[string][]byte{"a long chunk of a PNG": png, "a late chunk of a WebP": webp} {
		assert.Equal(t, sample().Height, decodeOne(t, file, decode.Options{}).Width, name)
	}
}

func TestAHEICWithTooLongADescriptionIsRefusedByName(t *testing.T) {
	const size = 2 << 20
	file := binary.BigEndian.AppendUint32([]byte("\x00\x00\x00\x10ftypheic\x00\x00\x00\x00"), size)
	_, err := decodeAll(t, slices.Concat(file, []byte("meta"), make([]byte, size)), decode.Options{})
	assert.Equal(t, document.CodeUnsupportedFormat, document.CodeOf(err))
	assert.ErrorContains(t, err, "over 1 MiB")
}
