package decode

import (
	"bufio"
	"encoding/binary"
	"image/color"
	"io"
	"math/bits"
	"slices"

	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
)

// bmpFile is read here because x/image/bmp cannot stream, and lacks run lengths and 16 bits.
type bmpFile struct {
	picture
	data    *io.SectionReader
	bits    int       // in a pixel
	masks   [4]uint32 // of red, green, blue and alpha
	palette []color.NRGBA
}

func openBMP(src *io.SectionReader, _ protocol.Extent) (*picture, error) {
	const (
		fileHeader, coreHeader, masksAt, alphaHeader = 14, 12, 54, 56
		plain, runs8, runs4, masked                  = 0, 1, 2, 3
		headSize                                     = fileHeader + 124 + 4*256
	)
	head := make([]byte, headSize)
	if n, _ := src.ReadAt(head, 0); n < fileHeader+coreHeader {
		return nil, io.ErrUnexpectedEOF
	}
	short := func(at int) int { return int(binary.LittleEndian.Uint16(head[at:])) }
	long := func(at int) int { return int(int32(binary.LittleEndian.Uint32(head[at:]))) }
	f := &bmpFile{data: from(src, int64(long(10)))}
	headerSize, compression, colourSize := min(long(fileHeader)&0xff, 124), plain, 3
	if f.width, f.height, f.bits = short(18), short(20), short(24); headerSize > coreHeader {
		f.width, f.height, f.bits, compression, colourSize = long(18), long(22), short(28), long(30), 4
		f.dpi = [2]float64{float64(long(38)) * metresPerInch, float64(long(42)) * metresPerInch}
	}
	if f.height > 0 {
		f.orientation = pixels.MirrorTopBottom
	}
	f.height = max(f.height, -f.height)

	switch {
	case compression == plain && slices.Contains([]int{1, 2, 4, 8}, f.bits):
		f.paint = f.paintIndexed
	case (compression == runs8 && f.bits == 8) || (compression == runs4 && f.bits == 4):
		f.paint = f.paintRuns
	case compression == plain && f.bits == 16:
		f.masks = [4]uint32{0x7c00, 0x3e0, 0x1f}
	case compression == plain && (f.bits == 24 || f.bits == 32):
		f.masks = [4]uint32{0xff0000, 0xff00, 0xff}
	case compression == masked && (f.bits == 16 || f.bits == 32):
		f.masks = [4]uint32{uint32(long(masksAt)), uint32(long(masksAt + 4)), uint32(long(masksAt + 8))}
		if headerSize >= alphaHeader {
			f.masks[3] = uint32(long(masksAt + 12))
		}
	default:
		return nil, unsupported("its compression (scheme %d, %d bits)", compression, f.bits)
	}
	if f.paint == nil {
		if f.masks[3] != 0 && !f.usesAlpha() {
			f.masks[3] = 0
		}
		f.paint, f.channels = f.paintMasked, pixels.RGB+min(int(f.masks[3]), 1)
		return &f.picture, nil
	}
	for at := fileHeader + headerSize; len(f.palette) < 1<<f.bits && at+colourSize <= long(10); at += colourSize {
		f.palette = append(f.palette, color.NRGBA{head[at+2], head[at+1], head[at], 0xff})
	}
	f.channels = f.indexed(f.bits).channels()
	return &f.picture, nil
}

// usesAlpha reports whether any pixel is visible. Screenshots often declare alpha and leave it at 0.
func (f *bmpFile) usesAlpha() bool {
	in := bufio.NewReaderSize(io.LimitReader(from(f.data, 0), int64(f.width*f.bits/8)*int64(f.height)), bufferSize)
	for pixel := make([]byte, 4); ; {
		if _, err := io.ReadFull(in, pixel[:f.bits/8]); err != nil {
			return false
		}
		if binary.LittleEndian.Uint32(pixel)&f.masks[3] != 0 {
			return true
		}
	}
}

func (f *bmpFile) indexed(bits int) layout {
	return layout{model: modelPalette, bits: bits, samples: 1, palette: f.palette}
}

// rows reads rows that are padded to four bytes.
func (f *bmpFile) rows() func(row []byte) error {
	in := bufio.NewReaderSize(from(f.data, 0), bufferSize)
	return func(row []byte) error {
		_, err := io.ReadFull(in, row)
		_, _ = in.Discard(-len(row) & 3) // the last row may lack it
		return err
	}
}

func (f *bmpFile) paintIndexed(c *canvas) error {
	return c.readRows(f.indexed(f.bits), f.height, f.rows())
}

func (f *bmpFile) paintMasked(c *canvas) error {
	size, read := f.bits/8, f.rows()
	packed := make([]byte, f.width*size+4) // with room to read whole words
	return c.readRows(layout{model: modelRGB, bits: 8, samples: f.channels, alpha: f.channels == rgba}, f.height, func(row []byte) error {
		if err := read(packed[:f.width*size]); err != nil {
			return err
		}
		for channel, mask := range f.masks[:f.channels] {
			shift := bits.TrailingZeros32(mask) & 31
			scale := (0xff<<32)/uint64(max(mask>>shift, 1)) + 1
			for x := range f.width {
				row[x*f.channels+channel] = byte(uint64(binary.LittleEndian.Uint32(packed[x*size:])&mask>>shift) * scale >> 32)
			}
		}
		return nil
	})
}

func (f *bmpFile) paintRuns(c *canvas) error {
	runs := bmpRuns{in: bufio.NewReaderSize(from(f.data, 0), bufferSize), nibbles: f.bits == 4}
	return c.readRows(f.indexed(8), f.height, runs.readRow)
}

// bmpRuns expands run-length coded indices. Pixels that are jumped over get index 0.
type bmpRuns struct {
	in         *bufio.Reader
	nibbles    bool
	x, skipped int // the next column, and the rows before it that stay empty
	operands   [256]byte
}

func (r *bmpRuns) readRow(row []byte) error {
	const endOfRow, endOfImage, jump = 0, 1, 2
	clear(row)
	for r.skipped == 0 {
		code := r.operands[:2]
		_, err := io.ReadFull(r.in, code)
		switch count, value := int(code[0]), int(code[1]); {
		case err != nil:
		case count > 0:
			r.put(row, count, code[1:])
		case value == endOfRow:
			r.x, r.skipped = 0, 1
		case value == endOfImage:
			r.skipped = longestSide
		case value == jump:
			_, err = io.ReadFull(r.in, code)
			r.x, r.skipped = r.x+int(code[0]), int(code[1])
		default:
			size := value
			if r.nibbles {
				size = divideUp(value, 2)
			}
			_, err = io.ReadFull(r.in, r.operands[:size+size&1])
			r.put(row, value, r.operands[:size])
		}
		if err != nil {
			return err
		}
	}
	r.skipped--
	return nil
}

// put writes count pixels from values, which repeat if need be.
func (r *bmpRuns) put(row []byte, count int, values []byte) {
	for i := range min(count, len(row)-r.x) {
		if r.nibbles {
			row[r.x+i] = values[i/2%len(values)] >> (4 - i%2*4) & 15
		} else {
			row[r.x+i] = values[i%len(values)]
		}
	}
	r.x += count
}
