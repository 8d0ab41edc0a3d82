package pdffile

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/ascii85"
	"errors"
	"io"

	"golang.org/x/image/tiff/lzw"

	"quire/internal/pixels"
)

// Data is a stream's decoded data. It knows the filters that content and tables use, and none for images.
func (r *Reader) Data(stream *Stream) ([]byte, error) {
	const closer, slack = "endstream", 4
	end := stream.start + r.Int(stream.Dict["/Length"], 0)
	if r.lex.Find(closer, end, end+slack) < 0 {
		if end = r.lex.Find(closer, stream.start, stream.start+r.limit); end < 0 {
			return nil, ErrMalformed
		}
	}
	data, err := r.readAll(io.NewSectionReader(r.src, stream.start, end-stream.start))
	if r.crypt != nil {
		data = r.crypt.decrypt(r.crypt.streams, stream.ref, data)
	}
	parameters := r.Array(stream.Dict["/DecodeParms"])
	for i, filter := range r.Array(stream.Dict["/Filter"]) {
		if err == nil {
			data, err = r.unpack(r.Resolve(filter), data)
		}
		if err == nil && i < len(parameters) {
			data, err = r.unpredict(r.Dict(parameters[i]), data)
		}
	}
	return data, err
}

func (r *Reader) unpack(filter any, data []byte) ([]byte, error) {
	const zlibHeader = 2 // the checksum at the other end is often wrong, and viewers ignore it
	switch filter {
	case Name("/FlateDecode"):
		return r.readAll(flate.NewReader(bytes.NewReader(data[min(zlibHeader, len(data)):])))
	case Name("/LZWDecode"):
		return r.readAll(lzw.NewReader(bytes.NewReader(data), lzw.MSB, 8))
	case Name("/ASCII85Decode"):
		data, _, _ = bytes.Cut(data, []byte("~"))
		return r.readAll(ascii85.NewDecoder(bytes.NewReader(data)))
	default:
		return nil, ErrMalformed
	}
}

func (r *Reader) readAll(in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, r.limit))
	switch {
	case int64(len(data)) == r.limit:
		return nil, ErrMemory
	case err != nil:
		return nil, errors.Join(ErrMalformed, err)
	default:
		return data, nil
	}
}

// unpredict undoes PNG's filters, in place, for rows of single bytes.
func (r *Reader) unpredict(parameters Dict, data []byte) ([]byte, error) {
	const none, firstPNG = 1, 10
	predictor, columns := r.Int(parameters["/Predictor"], none), int(r.Int(parameters["/Columns"], 1))
	if predictor == none {
		return data, nil
	}
	if predictor < firstPNG || columns < 1 || columns >= len(data) {
		return nil, ErrMalformed
	}
	out, above := data[:0], make([]byte, columns)
	for ; len(data) > columns; data = data[1+columns:] {
		if !pixels.Unfilter(data[0], data[1:1+columns], above, 1) {
			return nil, ErrMalformed
		}
		out = append(out, data[1:1+columns]...)
		above = out[len(out)-columns:]
	}
	return out, nil
}

// IsCorrupt reports whether an error comes from deflated data that is wrong, and not merely
// lacking its end or its checksum, which viewers put up with.
func IsCorrupt(err error) bool {
	return errors.As(err, new(flate.CorruptInputError)) || errors.Is(err, zlib.ErrHeader)
}
