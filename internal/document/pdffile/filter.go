package pdffile

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/ascii85"
	"errors"
	"io"

	"golang.org/x/image/tiff/lzw"

	"quire/internal/document/pixels"
)

// Data is a stream's decoded data. It knows the filters that content and tables use, and none for images.
// If the last filter's data breaks off, what it gave comes with the error.
func (r *Reader) Data(stream *Stream) ([]byte, error) {
	return r.decode(stream, r.Array(stream.Dict["/Filter"]))
}

// LastFilter is the filter that gives a stream's decoded data, or "", with its parameters.
func (r *Reader) LastFilter(stream *Stream) (filter Name, parameters Dict) {
	filters, all := r.Array(stream.Dict["/Filter"]), r.Array(stream.Dict["/DecodeParms"])
	last := len(filters) - 1
	if last < 0 {
		return "", nil
	}
	if last < len(all) {
		parameters = r.Dict(all[last])
	}
	filter, _ = r.Resolve(filters[last]).(Name)
	return filter, parameters
}

// Coded is the data that a stream's last filter takes. It is not loaded if the file holds it as it is.
func (r *Reader) Coded(stream *Stream) (*io.SectionReader, error) {
	filters := r.Array(stream.Dict["/Filter"])
	if len(filters) <= 1 && r.crypt == nil {
		return r.stored(stream)
	}
	data, err := r.decode(stream, filters[:max(0, len(filters)-1)])
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

func (r *Reader) stored(stream *Stream) (*io.SectionReader, error) {
	const closer, slack = "endstream", 4
	end := stream.start + r.Int(stream.Dict["/Length"], 0)
	if r.lex.Find(closer, end, end+slack) < 0 {
		if end = r.lex.Find(closer, stream.start, stream.start+r.limit); end < 0 {
			return nil, ErrMalformed
		}
	}
	return io.NewSectionReader(r.src, stream.start, end-stream.start), nil
}

func (r *Reader) decode(stream *Stream, filters Array) ([]byte, error) {
	stored, err := r.stored(stream)
	if err != nil {
		return nil, err
	}
	data, err := r.readAll(stored)
	if r.crypt != nil {
		data = r.crypt.decrypt(r.crypt.streams, stream.ref, data)
	}
	parameters := r.Array(stream.Dict["/DecodeParms"])
	for i, filter := range filters {
		if err != nil {
			return nil, err
		}
		if data, err = r.unpack(r.Resolve(filter), data); err == nil && i < len(parameters) {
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
		return data, errors.Join(ErrMalformed, err)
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
