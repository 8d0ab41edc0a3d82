package llm

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
)

// newBody gives the JSON of a call, and its length. What is built in memory has a
// marker for each image, which is replaced by the image as the body is read.
func newBody(req Request, soFar string, use feature, extra []byte) (io.Reader, int64, error) {
	marker := rand.Text() // random, so that no prompt can hold it
	rest, err := encode(newChatRequest(req, soFar, use, marker))
	if err == nil && len(extra) > 0 {
		rest, err = withFields(rest, extra)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("encode request: %w", err)
	}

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

func encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// withFields lays the fields of one JSON object over those of another, and drops those that are null.
func withFields(object, extra []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(object, &fields), json.Unmarshal(extra, &fields)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return encode(fields)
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
