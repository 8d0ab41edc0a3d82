package decode

import (
	"bufio"
	"io"

	"quire/internal/raster/protocol"
)

// pnmImage is a PBM, PGM or PPM image, in binary or in text.
type pnmImage struct {
	picture
	layout layout
	text   bool
	dataAt int64
}

// listPNM finds the images of a file, in which binary ones can follow each other.
func listPNM(src *io.SectionReader, limit int) (extents []protocol.Extent, err error) {
	for at := int64(0); len(extents) < limit; {
		if magic, _ := read(src, at, 2); magic == nil || magic[0] != 'P' {
			break
		}
		img, err := readPNM(src, at)
		if err != nil {
			return extents, err
		}
		if extents = append(extents, protocol.Extent{Start: at}); img.text {
			break
		}
		at = img.dataAt + int64(img.layout.rowBytes(img.width))*int64(img.height)
	}
	return extents, nil
}

func openPNM(src *io.SectionReader, at protocol.Extent) (*picture, error) {
	img, err := readPNM(src, at.Start)
	if err != nil {
		return nil, err
	}
	img.paint = func(c *canvas) error {
		in := &pnmReader{in: bufio.NewReaderSize(from(src, img.dataAt), bufferSize)}
		if !img.text {
			return c.readRows(img.layout, img.height, filledFrom(in.in))
		}
		narrowed := img.layout
		narrowed.bits, narrowed.top = 8, 0
		return c.readRows(narrowed, img.height, func(row []byte) error {
			for i := range row {
				row[i] = img.layout.level(in.number(img.layout.bits == 1))
			}
			return in.err
		})
	}
	return &img.picture, nil
}

func readPNM(src *io.SectionReader, at int64) (*pnmImage, error) {
	in := &pnmReader{in: bufio.NewReaderSize(from(src, at+1), 256), count: 1}
	variant := in.number(false)
	img := &pnmImage{text: variant <= 3, layout: layout{bits: 8, samples: 1}}
	img.width, img.height = in.number(false), in.number(false)
	l, top := &img.layout, 1
	switch variant {
	case 1, 4:
		l.model, l.bits = modelInk, 1
	case 3, 6:
		l.model, l.samples = modelRGB, 3
		fallthrough
	case 2, 5:
		top = in.number(false)
	}
	if in.err != nil {
		return nil, in.err
	}
	if variant < 1 || variant > 6 || top < 1 || top > 0xffff {
		return nil, errHeader
	}
	if top > 0xff {
		l.bits = 16
	}
	if top != 1<<l.bits-1 {
		l.top = top
	}
	img.channels, img.dataAt = l.channels(), at+in.count
	return img, nil
}

// pnmReader reads decimal numbers between spaces and comments, and keeps the first error.
type pnmReader struct {
	in    *bufio.Reader
	count int64
	err   error
}

// number reads a number and the byte after it, or just one digit.
func (r *pnmReader) number(oneDigit bool) (value int) {
	for digits, comment := 0, false; r.err == nil; {
		c, err := r.in.ReadByte()
		r.count++
		switch {
		case digits > 0 && (err != nil || !isDigit(c)):
			return value
		case err != nil:
			r.err = err
		case comment || c == '#':
			comment = c != '\n' && c != '\r'
		case isDigit(c) && oneDigit:
			return int(c - '0')
		case isDigit(c):
			value, digits = min(10*value+int(c-'0'), 2*longestSide), digits+1
		case !isSpace(c):
			r.err = errHeader
		}
	}
	return 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isSpace(c byte) bool { return c == ' ' || ('\t' <= c && c <= '\r') }
