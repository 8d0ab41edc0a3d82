package decode

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"image/color"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// pngFile is read here, and not by image/png, so that its rows can be streamed.
type pngFile struct {
	picture
	src        *io.SectionReader
	layout     layout
	interlaced bool
	dataAt     int64 // the first IDAT chunk
	// bare means that src is the data alone, and that its layout is a guess.
	bare bool
}

// PNGRows decodes what would be the data of a PNG with 8 bits a sample, as PDFs often hold it.
// It fails unless the data has exactly that shape. Colour is as in Options.
func PNGRows(ctx context.Context, src *io.SectionReader, shape pixels.Shape, colour bool) (*pixels.Image, error) {
	f := &pngFile{src: src, bare: true, layout: layout{samples: shape.Channels, bits: 8}}
	if shape.Channels == pixels.RGB {
		f.layout.model = modelRGB
	}
	f.picture = picture{ctx: ctx, width: shape.Width, height: shape.Height, channels: shape.Channels, paint: f.paintRows}
	return paint(protocol.PNG, &f.picture, shape, colour)
}

func openPNG(src *io.SectionReader, _ protocol.Extent) (*picture, error) {
	const longestUseful = 1 << 16
	f := &pngFile{src: src}
	for f.dataAt = int64(len(pngSignature)); ; {
		name, size, err := f.chunk(f.dataAt)
		if err != nil {
			return nil, err
		}
		if name == "IDAT" {
			break
		}
		if slices.Contains([]string{"IHDR", "PLTE", "tRNS", "pHYs", "eXIf"}, name) {
			body, err := read(src, f.dataAt+8, min(size, longestUseful))
			if err != nil {
				return nil, err
			}
			f.apply(name, body)
		}
		f.dataAt += size + pngChunkFrame
	}
	l := f.layout
	if l.samples == 0 || !slices.Contains([]int{1, 2, 4, 8, 16}, l.bits) || (l.samples > 1 && l.bits < 8) ||
		(l.model == modelPalette && (l.palette == nil || l.bits > 8)) {
		return nil, errHeader
	}
	f.channels, f.paint = l.channels(), f.paintRows
	if f.interlaced {
		f.work = 1 << 20 // a decompressor for each pass
	} else if f.channels != rgba {
		f.pieces = f.piece
	}
	return &f.picture, nil
}

// pngChunkFrame is the length, name and checksum around a chunk's body.
const pngChunkFrame = 12

func (f *pngFile) chunk(at int64) (name string, size int64, err error) {
	head, err := read(f.src, at, 8)
	if err != nil {
		return "", 0, err
	}
	return string(head[4:]), int64(binary.BigEndian.Uint32(head)), nil
}

func (f *pngFile) apply(name string, body []byte) {
	number := func(at int) int { return int(binary.BigEndian.Uint32(body[at:])) }
	switch l := &f.layout; {
	case name == "IHDR" && len(body) == 13:
		f.width, f.height, f.interlaced = number(0), number(4), body[12] == 1
		*l = map[byte]layout{
			0: {samples: 1}, 2: {samples: 3, model: modelRGB}, 3: {samples: 1, model: modelPalette},
			4: {samples: 2, alpha: true}, 6: {samples: 4, model: modelRGB, alpha: true},
		}[body[9]]
		l.bits = int(body[8])
	case name == "PLTE" && l.model == modelPalette:
		for ; len(body) >= 3 && len(l.palette) < 256; body = body[3:] {
			l.palette = append(l.palette, color.NRGBA{body[0], body[1], body[2], 0xff})
		}
	case name == "tRNS" && l.model == modelPalette:
		for i := range min(len(body), len(l.palette)) {
			l.palette[i].A = body[i]
		}
	case name == "tRNS" && len(body) == 2*l.samples && !l.alpha && 0 < l.bits && l.bits <= 16:
		for l.key = nil; len(body) > 0; body = body[2:] {
			level := body[0]
			if l.bits < 16 {
				level = l.level(int(body[1]))
			}
			l.key = append(l.key, level)
		}
	case name == "pHYs" && len(body) == 9 && body[8] == 1:
		f.dpi = [2]float64{float64(number(0)) * metresPerInch, float64(number(4)) * metresPerInch}
	case name == "eXIf":
		f.applyExif(body)
	}
}

const metresPerInch = 0.0254

// pngData reads the bodies of the IDAT chunks as one stream.
type pngData struct {
	file *pngFile
	next int64
	body io.Reader
}

func (f *pngFile) data() io.Reader {
	if f.bare {
		return from(f.src, 0)
	}
	return &pngData{file: f, next: f.dataAt, body: io.MultiReader()}
}

func (d *pngData) Read(p []byte) (int, error) {
	for {
		if n, err := d.body.Read(p); n > 0 || !errors.Is(err, io.EOF) {
			return n, err
		}
		name, size, err := d.file.chunk(d.next)
		if err != nil {
			return 0, err
		}
		if name != "IDAT" {
			return 0, io.EOF
		}
		d.body, d.next = io.NewSectionReader(d.file.src, d.next+8, size), d.next+size+pngChunkFrame
	}
}

// pngPass is a grid of pixels that is stored in one piece: the whole image, or a seventh of an interlaced one.
type pngPass struct {
	x, y, across, down int // its first pixel, and the steps to the next
	in                 io.Reader
	row, above         []byte // after a filter byte
	convert            func([]byte) []byte
}

// passes starts a decompressor at each pass, so that even interlaced rows come in
// order. The early passes are small, so skipping them costs about one more inflation.
func (f *pngFile) passes() ([]*pngPass, error) {
	grids := [][4]int{{0, 0, 1, 1}}
	if f.interlaced {
		grids = [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	var passes []*pngPass
	var skip int64
	for _, grid := range grids {
		p := &pngPass{x: grid[0], y: grid[1], across: grid[2], down: grid[3]}
		width, height := divideUp(f.width-p.x, p.across), divideUp(f.height-p.y, p.down)
		if width == 0 || height == 0 {
			continue
		}
		var err error
		if p.in, err = zlib.NewReader(bufio.NewReaderSize(f.data(), bufferSize)); err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, p.in, skip); err != nil {
			return nil, err
		}
		size := 1 + f.layout.rowBytes(width)
		p.row, p.above, p.convert = make([]byte, size), make([]byte, size), f.layout.converter(width)
		passes, skip = append(passes, p), skip+int64(size)*int64(height)
	}
	return passes, nil
}

func divideUp(n, by int) int { return (n + by - 1) / by }

func (f *pngFile) paintRows(c *canvas) error {
	passes, err := f.passes()
	if err != nil {
		return err
	}
	woven := make([]byte, f.width*f.channels)
	for y := range f.height {
		row := woven
		for _, p := range passes {
			if y%p.down != p.y {
				continue
			}
			part, err := p.next(max(f.layout.samples*f.layout.bits/8, 1))
			if err != nil {
				return err
			}
			if p.across == 1 {
				row = part
				break
			}
			for x := p.x; len(part) > 0; x, part = x+p.across, part[f.channels:] {
				copy(woven[x*f.channels:], part[:f.channels])
			}
		}
		if err := c.put(row); err != nil {
			return err
		}
	}
	// Reading on checks the stream's checksum. A file that lacks only that is whole enough.
	switch more, err := passes[len(passes)-1].in.Read(woven); {
	case errors.Is(err, zlib.ErrChecksum):
		return err
	case more > 0 && f.bare:
		return errors.New("it has more data than pixels")
	}
	return nil
}

func (p *pngPass) next(pixelBytes int) ([]byte, error) {
	p.row, p.above = p.above, p.row
	if _, err := io.ReadFull(p.in, p.row); err != nil {
		return nil, err
	}
	if !pixels.Unfilter(p.row[0], p.row[1:], p.above[1:], pixelBytes) {
		return nil, errors.New("its pixel data is corrupt")
	}
	return p.convert(p.row[1:]), nil
}
