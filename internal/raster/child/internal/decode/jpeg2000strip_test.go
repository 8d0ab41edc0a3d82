package decode

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzStripJPEG2000(f *testing.F) {
	stream := codestreamSignature + "\x00\x04\xff\xd9" + "\xff\x64\x00\x06\x00\x01hi" + "\xff\x90\x00\x04\x00\x00\xff\x93data\xff\x64\xff\xd9"
	f.Add([]byte(stream + "more"))
	f.Add([]byte("\x00\x00\x00\x10jp2h\x00\x00\x00\x08ihdr\x00\x00\x00\x00jp2c" + stream))
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		if stripJPEG2000(&out, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))) == nil {
			assert.LessOrEqual(t, out.Len(), len(data))
		}
	})
}
