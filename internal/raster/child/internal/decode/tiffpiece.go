package decode

import (
	"bufio"
	"errors"
	"io"
	"math/bits"

	"github.com/klauspost/compress/flate"
	"golang.org/x/image/tiff/lzw"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/fax"
	"quire/internal/raster/child/internal/decode/jpeg"
)

const (
	compressionNone       = 1
	compressionRunLength  = 2
	compressionGroup3     = 3
	compressionGroup4     = 4
	compressionLZW        = 5
	compressionOldJPEG    = 6
	compressionJPEG       = 7
	compressionDeflate    = 8
	compressionPackBits   = 32773
	compressionOldDeflate = 32946
)

func (p *tiffPage) checkCompression() error {
	switch p.compression {
	case compressionRunLength, compressionGroup3, compressionGroup4:
		if p.layout.bits*p.layout.samples != 1 {
			return errHeader
		}
	case compressionJPEG:
		if p.layout.bits != 8 {
			return unsupported("its %d-bit JPEG compression", p.layout.bits)
		}
	case compressionLZW, compressionDeflate, compressionOldDeflate:
		if p.predicted() && p.layout.bits != 8 && p.layout.bits != 16 {
			return unsupported("its predictor for %d-bit samples", p.layout.bits)
		}
	case compressionNone, compressionPackBits:
	default:
		return unsupported("its compression (scheme %d)", p.compression)
	}
	return nil
}

// predicted reports whether samples are stored as differences from the pixel on the left.
func (p *tiffPage) predicted() bool {
	const horizontal = 2
	return p.dir.number(tagPredictor, 1) == horizontal &&
		(p.compression == compressionLZW || p.compression == compressionDeflate || p.compression == compressionOldDeflate)
}

// reversed reports whether each byte's bits are stored from the lowest.
func (p *tiffPage) reversed() bool { return p.dir.number(tagFillOrder, 1) == 2 }

func (p *tiffPage) faxCoding() (coding fax.Coding, isFax bool) {
	if p.compression == compressionGroup3 && p.dir.number(tagGroup3Options, 0)&1 != 0 {
		return fax.Group3TwoD, true
	}
	coding, isFax = map[int]fax.Coding{
		compressionRunLength: fax.RunLength, compressionGroup3: fax.Group3, compressionGroup4: fax.Group4,
	}[p.compression]
	return coding, isFax
}

// pieceReader decompresses strips or tiles, one after another, row by row.
type pieceReader struct {
	page                *tiffPage
	samples             int // in a pixel of a piece
	predicted, reversed bool
	row                 []byte

	in      *bufio.Reader
	out     io.Reader
	fax     *fax.Decoder
	garbage sweeper
}

func newPieceReader(p *tiffPage) *pieceReader {
	l := p.layout
	l.samples /= p.planes
	r := &pieceReader{
		page: p, samples: l.samples, predicted: p.predicted(), reversed: p.reversed(),
		row: make([]byte, l.rowBytes(p.pieceWidth)), in: bufio.NewReaderSize(nil, bufferSize),
	}
	if coding, isFax := p.faxCoding(); isFax {
		r.fax = fax.NewDecoder(coding, p.pieceWidth, p.height)
	}
	return r
}

func (r *pieceReader) start(data *io.SectionReader) (err error) {
	if r.in.Reset(data); r.reversed {
		r.in.Reset(reversedBits{data})
	}
	switch r.page.compression {
	case compressionNone:
		r.out = r.in
	case compressionPackBits:
		r.out = &packBits{in: r.in}
	case compressionLZW:
		r.garbage.sweep()
		r.out = lzw.NewReader(r.in, lzw.MSB, 8)
	case compressionDeflate, compressionOldDeflate:
		const zlibHeader = 2
		if _, err := r.in.Discard(zlibHeader); err != nil {
			return err
		}
		if used, ok := r.out.(flate.Resetter); ok {
			return used.Reset(r.in, nil)
		}
		r.out = flate.NewReader(r.in)
	case compressionJPEG:
		r.garbage.sweep()
		r.out, err = r.startJPEG(data)
	default:
		r.fax.Reset(r.in)
		r.out = r.fax
	}
	return err
}

func (r *pieceReader) next() error {
	if _, err := io.ReadFull(r.out, r.row); err != nil || !r.predicted {
		return err
	}
	if r.page.layout.bits == 8 {
		pixels.AddLeft(r.row, r.samples)
		return nil
	}
	order, step := r.page.dir.order, 2*r.samples
	for i := step; i < len(r.row); i += 2 {
		order.PutUint16(r.row[i:], order.Uint16(r.row[i:])+order.Uint16(r.row[i-step:]))
	}
	return nil
}

// jpegTables is the tables that a page's JPEG pieces share, or nil.
func (p *tiffPage) jpegTables() *io.SectionReader {
	if e := p.dir.entries[tagJPEGTables]; e.inline == nil && e.count > 0 {
		return io.NewSectionReader(from(p.dir.src, e.at), 0, e.count)
	}
	return nil
}

func (r *pieceReader) startJPEG(data *io.SectionReader) (io.Reader, error) {
	decoder, err := jpeg.NewDecoder(data, r.page.jpegTables())
	if err != nil {
		return nil, err
	}
	if decoder.Width != r.page.pieceWidth || decoder.Components != r.samples {
		return nil, errMisfit
	}
	decoder.YCbCr = r.page.dir.number(tagPhotometric, 0) == photometricYCbCr
	return &jpegRows{decoder, decoder.Height}, nil
}

var errMisfit = errors.New("a part of it is not the size that its header states")

// jpegRows gives one row for each Read.
type jpegRows struct {
	decoder *jpeg.Decoder
	left    int
}

func (j *jpegRows) Read(p []byte) (int, error) {
	if j.left--; j.left < 0 {
		return 0, errMisfit
	}
	row, err := j.decoder.Next()
	return copy(p, row), err
}

type reversedBits struct{ in io.Reader }

func (r reversedBits) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	for i, b := range p[:n] {
		p[i] = bits.Reverse8(b)
	}
	return n, err
}

// packBits expands runs: a count from 0 to 127 is followed by that many bytes and
// one more, and one from -1 to -127 by a byte to repeat that often and once more.
type packBits struct {
	in     *bufio.Reader
	run    [128]byte
	unread []byte
}

func (r *packBits) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		count, err := r.in.ReadByte()
		switch {
		case err != nil:
		case count < 0x80:
			r.unread = r.run[:count+1]
			_, err = io.ReadFull(r.in, r.unread)
		case count > 0x80:
			r.unread = r.run[:1-count]
			r.run[0], err = r.in.ReadByte()
			for i := range r.unread {
				r.unread[i] = r.run[0]
			}
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
