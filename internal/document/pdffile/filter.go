package pdffile

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/ascii85"
	"encoding/hex"
	"errors"
	"io"

	"golang.org/x/image/tiff/lzw"

	"quire/internal/document/pixels"
)

// Data is a stream's decoded data. It knows the filters that content and tables use, and none for images.
// If the data breaks off, what it gave comes with the error.
func (r *Reader) Data(stream *Stream) ([]byte, error) {
	decoded, err := r.Decoded(stream)
	if err != nil {
		return nil, err
	}
	return r.readAll(decoded)
}

// Decoded is Data for a stream of any size.
func (r *Reader) Decoded(stream *Stream) (io.Reader, error) {
	return r.decode(stream, r.Array(stream.Dict["/Filter"]))
}

// Joined is the content that some streams hold together. Any other value among them is left out.
func (r *Reader) Joined(streams Array) (content []byte, err error) {
	for _, value := range streams {
		if stream := r.Stream(value); stream != nil {
			data, err := r.Data(stream)
			if errors.Is(err, io.ErrUnexpectedEOF) && len(data) == 0 { // as some programs write an empty one
				err = nil
			}
			if content = append(append(content, data...), '\n'); err == nil && int64(len(content)) > r.limit {
				err = ErrMemory
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return content, nil
}

// Sound reports whether a stream decodes to its end.
func (r *Reader) Sound(stream *Stream) bool {
	data, err := r.Decoded(stream)
	if err == nil {
		_, err = io.Copy(io.Discard, data)
	}
	return err == nil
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
	return r.Name(filters[last]), parameters
}

// Coded is the data that a stream's last filter takes. It is not loaded if the file holds it as it is.
func (r *Reader) Coded(stream *Stream) (*io.SectionReader, error) {
	filters := r.Array(stream.Dict["/Filter"])
	if len(filters) <= 1 {
		return r.Stored(stream)
	}
	decoded, err := r.decode(stream, filters[:len(filters)-1])
	if err != nil {
		return nil, err
	}
	data, err := r.readAll(decoded)
	if err != nil {
		return nil, err
	}
	return sectionOf(data), nil
}

// Stored is the data that a stream's first filter takes. It is loaded only to be decrypted.
func (r *Reader) Stored(stream *Stream) (*io.SectionReader, error) {
	const closer, slack = "endstream", 4
	if stream.data != nil {
		return sectionOf(stream.data), nil
	}
	end := stream.start + r.Int(stream.Dict["/Length"], 0)
	if r.lex.Find(closer, end, end+slack) < 0 {
		if end = r.lex.Find(closer, stream.start, stream.start+r.limit); end < 0 {
			return nil, ErrMalformed
		}
	}
	stored := io.NewSectionReader(r.src, stream.start, end-stream.start)
	if !r.crypt.covers(stream.Dict) {
		return stored, nil
	}
	data, err := r.readAll(stored)
	if err != nil {
		return nil, err
	}
	return sectionOf(r.crypt.decrypt(r.crypt.streams, stream.ref, data)), nil
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (r *Reader) decode(stream *Stream, filters Array) (io.Reader, error) {
	const mostFilters = 8
	stored, err := r.Stored(stream)
	if err != nil {
		return nil, err
	}
	if len(filters) > mostFilters {
		return nil, ErrMalformed
	}
	var data io.Reader = stored
	parameters := r.Array(stream.Dict["/DecodeParms"])
	for i, filter := range filters {
		if data, err = unpack(r.Name(filter), bufio.NewReader(data)); err == nil && i < len(parameters) {
			data, err = r.unpredict(r.Dict(parameters[i]), data)
		}
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

func unpack(filter Name, in *bufio.Reader) (io.Reader, error) {
	const zlibHeader = 2 // the checksum at the other end is often wrong, and viewers ignore it
	switch filter {
	case "/FlateDecode":
		_, _ = in.Discard(zlibHeader) // flate reports data that is too short
		return flate.NewReader(in), nil
	case "/LZWDecode":
		return lzw.NewReader(in, lzw.MSB, 8), nil
	case "/ASCII85Decode":
		return ascii85.NewDecoder(digitsBefore(in, '~', "")), nil
	case "/ASCIIHexDecode":
		return hex.NewDecoder(digitsBefore(in, '>', "0")), nil
	case "/RunLengthDecode":
		return runLengths(in), nil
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

// pieces reads what next gives, one piece after another, up to its first error.
type pieces struct {
	next func() ([]byte, error)
	rest []byte
	err  error
}

func (p *pieces) Read(to []byte) (int, error) {
	for len(p.rest) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.rest, p.err = p.next()
	}
	n := copy(to, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

// digitsBefore is text without its spaces, up to a closer. Pad follows an odd number of digits.
func digitsBefore(in *bufio.Reader, closer byte, pad string) io.Reader {
	var digits []byte
	count := 0
	return &pieces{next: func() ([]byte, error) {
		text, err := in.ReadSlice(closer)
		digits = digits[:0]
		for _, c := range text {
			if !IsSpace(c) && c != closer {
				digits, count = append(digits, c), count+1
			}
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return digits, nil
		case count%2 == 1:
			digits = append(digits, pad...)
		}
		if err == nil {
			err = io.EOF
		}
		return digits, err
	}}
}

func runLengths(in *bufio.Reader) io.Reader {
	const end = 128
	var run [end]byte
	return &pieces{next: func() ([]byte, error) {
		switch length, err := in.ReadByte(); {
		case err != nil:
			return nil, err
		case length == end:
			return nil, io.EOF
		case length < end:
			n, err := io.ReadFull(in, run[:length+1])
			return run[:n], err
		default:
			repeated, err := in.ReadByte()
			return bytes.Repeat([]byte{repeated}, 2*end+1-int(length)), err
		}
	}}
}

// unpredict undoes PNG's filters.
func (r *Reader) unpredict(parameters Dict, in io.Reader) (io.Reader, error) {
	const none, firstPNG, mostPixelBits = 1, 10, 512
	predictor := r.Int(parameters["/Predictor"], none)
	if predictor == none {
		return in, nil
	}
	pixelBits := min(r.Int(parameters["/Colors"], 1), mostPixelBits) * min(r.Int(parameters["/BitsPerComponent"], 8), 16)
	rowBytes := (r.Int(parameters["/Columns"], 1)*min(pixelBits, mostPixelBits) + 7) / 8
	if predictor < firstPNG || rowBytes < 1 || pixelBits > mostPixelBits || 2*rowBytes > r.limit {
		return nil, ErrMalformed
	}
	row, above := make([]byte, 1+rowBytes), make([]byte, 1+rowBytes)
	return &pieces{next: func() ([]byte, error) {
		row, above = above, row
		switch n, err := io.ReadFull(in, row); {
		case errors.Is(err, io.ErrUnexpectedEOF) && n > 0: // a part of a row is padding
			return nil, io.EOF
		case err != nil:
			return nil, err
		case !pixels.Unfilter(row[0], row[1:], above[1:], int(pixelBits+7)/8):
			return nil, ErrMalformed
		}
		return row[1:], nil
	}}, nil
}

// IsCorrupt reports whether an error comes from deflated data that is wrong, and not merely
// lacking its end or its checksum, which viewers put up with.
func IsCorrupt(err error) bool {
	return errors.As(err, new(flate.CorruptInputError)) || errors.Is(err, zlib.ErrHeader)
}
