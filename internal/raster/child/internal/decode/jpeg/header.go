// Package jpeg decodes JPEG images row by row, in memory that follows only their width.
//
// Other decoders hold a progressive image's every coefficient until its last scan,
// which is 346 MiB for 48 megapixels in image/jpeg. This one has the whole file to
// hand, so it reads all scans side by side. It can also leave out the colour.
//
// Data that ends early gives io.ErrUnexpectedEOF, and a coding that is not
// implemented gives an error that wraps errors.ErrUnsupported.
package jpeg

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	stdjpeg "image/jpeg"
	"io"
	"sync"
)

// Markers, from table B.1 of ITU-T T.81.
const (
	markBaseline    = 0xc0
	markExtended    = 0xc1
	markProgressive = 0xc2
	markHuffman     = 0xc4
	markLastFrame   = 0xcf
	markRestart0    = 0xd0
	markRestart7    = 0xd7
	markStart       = 0xd8
	markEnd         = 0xd9
	markScan        = 0xda
	markQuantisers  = 0xdb
	markHeight      = 0xdc
	markInterval    = 0xdd
	markJFIF        = 0xe0
	markExif        = 0xe1
	markAdobe       = 0xee
)

// maxScans is ten times what encoders write. Each scan costs a pass over the image.
const maxScans = 128

var errSegment = errors.New("a header is malformed")

// Header is what a JPEG file says of itself.
type Header struct {
	Width, Height, Components int
	// YCbCr means that the first three components are luma and chroma.
	YCbCr bool
	// Adobe marks a file whose inks, if it has four, are stored inverted.
	Adobe bool
	// DPI is along x and y, and zero if the file states none.
	DPI [2]float64
	// Exif is the TIFF structure in the EXIF segment.
	Exif []byte
}

// parser walks a file's segments.
type parser struct {
	Header
	src *io.SectionReader
	in  *bufio.Reader

	progressive    bool
	adobeTransform byte
	components     []*component
	quantisers     [4]*[blockSize]uint16
	tables         [2][4]*huffman // for DC, then AC
	interval       int
	scans          []*scan
}

// ReadHeader reads up to the image's data.
func ReadHeader(src *io.SectionReader) (Header, error) {
	var p parser
	err := p.parse(src, func() bool { return p.Height > 0 })
	return p.Header, err
}

// parse reads segments up to the end marker, or up to a scan after which enough is true.
func (p *parser) parse(src *io.SectionReader, enough func() bool) error {
	p.src = io.NewSectionReader(src, 0, src.Size())
	p.in = bufio.NewReaderSize(p.src, 16<<10)
	for {
		marker, err := p.nextMarker()
		if err != nil || marker == markEnd {
			return err
		}
		body, err := p.readSegment()
		if err != nil {
			return err
		}
		if err := p.apply(marker, body); err != nil {
			return err
		}
		if (marker == markScan || marker == markHeight) && enough() {
			return nil
		}
	}
}

// nextMarker skips coded data and junk, up to a marker that has a body or ends the image.
func (p *parser) nextMarker() (byte, error) {
	for {
		if _, err := p.in.ReadSlice(0xff); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		next, err := p.in.Peek(1)
		if err != nil {
			return 0, cut(err)
		}
		if marker := next[0]; markBaseline <= marker && marker != 0xff && (marker < markRestart0 || marker > markStart) {
			return p.in.ReadByte()
		}
	}
}

func (p *parser) readSegment() ([]byte, error) {
	var length uint16
	if err := binary.Read(p.in, binary.BigEndian, &length); err != nil {
		return nil, cut(err)
	}
	body := make([]byte, max(length, 2)-2)
	_, err := io.ReadFull(p.in, body)
	return body, cut(err)
}

func cut(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (p *parser) apply(marker byte, body []byte) error {
	switch {
	case marker == markBaseline || marker == markExtended || marker == markProgressive:
		p.progressive = marker == markProgressive
		return p.readFrame(body)
	case marker == markHuffman:
		return p.readTables(body)
	case marker <= markLastFrame:
		return fmt.Errorf("%w: lossless or arithmetic coding", errors.ErrUnsupported)
	case marker == markQuantisers:
		return p.readQuantisers(body)
	case marker == markScan:
		return p.readScan(body)
	case marker == markInterval && len(body) >= 2:
		p.interval = number(body)
	case marker == markHeight && len(body) >= 2 && p.Height == 0:
		p.Height = number(body) // sheet-fed scanners learn it last
	case marker == markJFIF && len(body) >= 12 && bytes.HasPrefix(body, []byte("JFIF\x00")):
		perInch := map[byte]float64{1: 1, 2: 2.54}[body[7]]
		p.DPI = [2]float64{perInch * float64(number(body[8:])), perInch * float64(number(body[10:]))}
	case marker == markExif && p.Exif == nil && bytes.HasPrefix(body, []byte("Exif\x00\x00")):
		p.Exif = body[6:]
	case marker == markAdobe && len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")):
		p.Adobe, p.adobeTransform = true, body[11]
	}
	return nil
}

func number(b []byte) int { return int(binary.BigEndian.Uint16(b)) }

func (p *parser) readFrame(body []byte) error {
	if p.components != nil || len(body) < 6 || len(body) < 6+3*int(body[5]) {
		return errSegment
	}
	p.Height, p.Width, p.Components = number(body[1:]), number(body[3:]), int(body[5])
	if body[0] != 8 || p.Components < 1 || p.Components > 4 {
		return fmt.Errorf("%w: %d channels of %d bits", errors.ErrUnsupported, p.Components, body[0])
	}
	for i := range p.Components {
		spec := body[6+3*i:]
		c := &component{id: spec[0], across: int(spec[1] >> 4), down: int(spec[1] & 15), quantiserID: spec[2] & 3}
		if c.across < 1 || c.across > 4 || c.down < 1 || c.down > 4 {
			return errSegment
		}
		if p.Components == 1 {
			c.across, c.down = 1, 1
		}
		p.components = append(p.components, c)
	}
	return nil
}

func (p *parser) readQuantisers(body []byte) error {
	for len(body) > 0 {
		id, width := body[0]&3, 1+int(body[0]>>4&1)
		if body = body[1:]; len(body) < width*blockSize {
			return errSegment
		}
		table := new([blockSize]uint16)
		for k := range table {
			if table[k] = uint16(body[k]); width == 2 {
				table[k] = binary.BigEndian.Uint16(body[2*k:])
			}
		}
		p.quantisers[id], body = table, body[width*blockSize:]
	}
	return nil
}

func (p *parser) readTables(body []byte) error {
	for len(body) > 0 {
		table, rest, err := newHuffman(body[1:])
		if err != nil {
			return err
		}
		p.tables[body[0]>>4&1][body[0]&3], body = table, rest
	}
	return nil
}

func (p *parser) readScan(body []byte) error {
	if len(body) < 6 || len(body) != 4+2*int(body[0]) || len(p.scans) == maxScans {
		return errSegment
	}
	read, _ := p.src.Seek(0, io.SeekCurrent) // cannot fail
	s := &scan{interval: p.interval, last: blockSize - 1, bits: bitReader{src: p.src, offset: read - int64(p.in.Buffered())}}
	if tail := body[len(body)-3:]; p.progressive {
		s.first, s.last, s.refines, s.shift = int(tail[0]), int(tail[1]), tail[2]>>4 != 0, tail[2]&15
		if s.first > s.last || s.last >= blockSize || (s.first == 0) != (s.last == 0) || (s.first > 0 && body[0] != 1) {
			return errSegment
		}
	}
	unused := p.components
	for spec := body[1 : len(body)-3]; len(spec) > 0; spec = spec[2:] {
		for len(unused) > 0 && unused[0].id != spec[0] {
			unused = unused[1:]
		}
		if len(unused) == 0 {
			return errSegment
		}
		part := part{component: unused[0], dc: p.table(0, spec[1]>>4&3), ac: p.table(1, spec[1]&3)}
		if s.shift == 0 {
			part.exact |= s.coefficients()
		}
		if part.quantiser == nil {
			part.quantiser = p.quantisers[part.quantiserID]
		}
		if part.quantiser == nil || (part.dc == nil && s.first == 0 && !s.refines) || (part.ac == nil && s.last > 0) {
			return errors.New("a coding table is missing")
		}
		s.parts, unused = append(s.parts, part), unused[1:]
	}
	p.scans = append(p.scans, s)
	p.YCbCr = p.isYCbCr()
	return nil
}

// table falls back on the usual tables, which cameras that also film leave out.
func (p *parser) table(class, id byte) *huffman {
	if table := p.tables[class][id]; table != nil {
		return table
	}
	return usualTables()[class][id]
}

// usualTables are those of annex K of T.81, which image/jpeg writes into every file.
var usualTables = sync.OnceValue(func() [2][4]*huffman {
	var file bytes.Buffer
	var p parser
	_ = stdjpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer cannot fail
	data := file.Bytes()
	segment := data[bytes.Index(data, []byte{0xff, markHuffman})+2:]
	_ = p.readTables(segment[2:number(segment)]) // they are sound
	return p.tables
})

func (p *parser) isYCbCr() bool {
	switch {
	case p.Components < 3:
		return false
	case p.Adobe:
		return p.adobeTransform != 0
	default:
		return p.Components == 3 && p.components[0].id != 'R'
	}
}
