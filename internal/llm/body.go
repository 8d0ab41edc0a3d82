package llm

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// newBody gives the JSON of a call, and its length. What is built in memory has a
// marker for each image, which is replaced by the image as the body is read.
func newBody(req Request, soFar string, use feature) (io.Reader, int64, error) {
	marker := rand.Text() // random, so that no prompt can hold it
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(newChatRequest(req, soFar, use, marker)); err != nil {
		return nil, 0, fmt.Errorf("encode request: %w", err)
	}

	rest := bytes.TrimSpace(encoded.Bytes())
	length := int64(len(rest))
	var pieces []io.Reader
	for _, part := range req.Parts {
		if part.image == nil {
			continue
		}
		before, after, _ := bytes.Cut(rest, []byte(marker))
		size := part.image.Size()
		pieces = append(pieces, bytes.NewReader(before), &base64Reader{source: io.NewSectionReader(part.image, 0, size)})
		length += int64(base64.StdEncoding.EncodedLen(int(size)) - len(marker))
		rest = after
	}
	return io.MultiReader(append(pieces, bytes.NewReader(rest))...), length, nil
}

// base64Reader encodes as it is read. The standard encoder is a Writer, which would need a goroutine.
type base64Reader struct {
	source  io.Reader
	raw     [3 << 10]byte // a multiple of 3, so that only the last block is padded
	encoded [4 << 10]byte
	pending []byte
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if len(r.pending) == 0 {
		n, err := io.ReadFull(r.source, r.raw[:])
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		r.pending = base64.StdEncoding.AppendEncode(r.encoded[:0], r.raw[:n])
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}
