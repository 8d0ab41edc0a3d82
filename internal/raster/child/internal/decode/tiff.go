package decode

import (
	"encoding/binary"
	"image/color"
	"io"
	"slices"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/jpeg"
	"quire/internal/raster/protocol"
)

// listTIFF finds the directories that are pages, and not thumbnails or masks.
func listTIFF(src *io.SectionReader, limit int) ([]protocol.Extent, error) {
	const reduced, mask, oldReduced = 1, 4, 2
	file, err := readTIFFHeader(src)
	if err != nil {
		return nil, err
	}
	var pages, others []protocol.Extent
	var garbage sweeper
	seen := map[int64]bool{}
	for at := file.first; at != 0 && !seen[at] && len(pages) < limit && len(others)/8 < limit; {
		dir, err := file.directory(at)
		if err != nil {
			return pages, err
		}
		if dir.number(tagSubfileType, 0)&(reduced|mask) != 0 || dir.number(tagOldSubfileType, 0) == oldReduced {
			others = append(others, protocol.Extent{Start: at})
		} else {
			pages = append(pages, protocol.Extent{Start: at})
		}
		seen[at], at = true, dir.next
		garbage.sweep()
	}
	if pages == nil { // then the marks were a writer's mistake
		return others[:min(len(others), limit)], nil
	}
	return pages, nil
}

// tiffPage is an image stored as a grid of pieces: strips, or tiles. With planes,
// each sample of a pixel has a grid of its own.
type tiffPage struct {
	picture
	dir                     *directory
	layout                  layout
	compression             int
	pieceWidth, pieceHeight int
	planes                  int
	offsetsTag, sizesTag    int
}

const (
	photometricInk, photometricGrey, photometricRGB, photometricPalette  = 0, 1, 2, 3
	photometricCMYK, photometricYCbCr, photometricLab, photometricICCLab = 5, 6, 8, 9
)

func openTIFF(src *io.SectionReader, at protocol.Extent) (*picture, error) {
	file, err := readTIFFHeader(src)
	if err != nil {
		return nil, err
	}
	dir, err := file.directory(at.Start)
	if err != nil {
		return nil, err
	}
	p := &tiffPage{dir: dir, compression: dir.number(tagCompression, compressionNone), planes: 1}
	p.width, p.height = dir.number(tagWidth, 0), dir.number(tagHeight, 0)
	p.orientation, p.dpi = pixels.Orientation(dir.number(tagOrientation, 1)), dir.dpi()
	if stream := dir.number(tagOldJPEGStream, 0); p.compression == compressionOldJPEG && stream > 0 {
		pic, err := openJPEG(from(src, int64(stream)), protocol.Extent{})
		if err == nil {
			pic.orientation, pic.dpi = p.orientation, p.dpi
		}
		return pic, err
	}
	if err := p.readLayout(); err != nil {
		return nil, err
	}
	if err := p.checkCompression(); err != nil {
		return nil, err
	}
	if err := p.readGrid(); err != nil {
		return nil, err
	}
	p.channels, p.paint = p.layout.channels(), p.paintRows
	if p.lossy = p.compression == compressionJPEG; p.lossy && p.planes == 1 && p.layout.samples == p.layout.model.samples() {
		p.pieces = p.jpegPieces
	}
	return &p.picture, nil
}

func (p *tiffPage) readLayout() error {
	const floats, premultipliedAlpha, straightAlpha, mostSamples = 3, 1, 2, 8
	dir := p.dir
	l := layout{bits: dir.number(tagBits, 1), samples: dir.number(tagSamples, 1), littleEndian: dir.order == binary.LittleEndian}
	switch photometric := dir.number(tagPhotometric, photometricInk); {
	case photometric == photometricInk:
		l.model = modelInk
	case photometric == photometricGrey, photometric == photometricLab, photometric == photometricICCLab:
		l.model = modelGrey // of Lab, the lightness
	case photometric == photometricYCbCr && l.samples == 1:
		l.model = modelGrey
	case photometric == photometricRGB, photometric == photometricYCbCr && p.compression == compressionJPEG:
		l.model = modelRGB
	case photometric == photometricPalette && l.bits <= 8:
		if l.model, l.palette = modelPalette, tiffPalette(dir.numbers(tagPalette, 3<<l.bits)); l.palette == nil {
			return io.ErrUnexpectedEOF
		}
	case photometric == photometricCMYK:
		l.model = modelCMYK
	default:
		return unsupported("its colour space (photometric interpretation %d)", photometric)
	}
	if dir.number(tagSampleFormat, 1) == floats || (l.bits > 16 && l.bits != 32) {
		return unsupported("its floating-point or %d-bit samples", l.bits)
	}
	if l.bits == 0 || l.samples < l.model.samples() || l.samples > mostSamples {
		return errHeader
	}
	if extra := dir.number(tagExtraSamples, 0); l.samples == l.model.samples()+1 {
		l.alpha, l.premultiplied = extra == premultipliedAlpha || extra == straightAlpha, extra == premultipliedAlpha
	}
	p.layout = l
	return nil
}

// tiffPalette reads all the reds, then the greens, then the blues.
func tiffPalette(levels []int64) (palette []color.NRGBA) {
	count, shift := len(levels)/3, 0
	if slices.ContainsFunc(levels, func(level int64) bool { return level > 0xff }) {
		shift = 8 // as the standard has it; some writers use 8 bits
	}
	for i := range count {
		palette = append(palette, color.NRGBA{byte(levels[i] >> shift), byte(levels[count+i] >> shift), byte(levels[2*count+i] >> shift), 0xff})
	}
	return palette
}

func (p *tiffPage) readGrid() error {
	const separate = 2
	dir := p.dir
	p.pieceWidth, p.pieceHeight = p.width, min(dir.number(tagRowsPerStrip, 0), p.height)
	p.offsetsTag, p.sizesTag = tagStripOffsets, tagStripSizes
	if p.pieceHeight == 0 {
		p.pieceHeight = p.height
	}
	if _, tiled := dir.entries[tagTileOffsets]; tiled {
		p.pieceWidth, p.pieceHeight = dir.number(tagTileWidth, 0), dir.number(tagTileHeight, 0)
		p.offsetsTag, p.sizesTag = tagTileOffsets, tagTileSizes
	}
	if dir.number(tagPlanar, 1) == separate && p.layout.samples > 1 {
		if p.planes = p.layout.samples; p.layout.bits%8 != 0 {
			return unsupported("its planes of %d-bit samples", p.layout.bits)
		}
	}
	if min(p.width, p.pieceWidth, p.pieceHeight) < 1 || max(p.width, p.height, p.pieceWidth, p.pieceHeight) > longestSide ||
		(p.pieceWidth < p.width && p.pieceWidth%8 != 0) {
		return errHeader
	}
	if dir.entries[p.offsetsTag].count < int64(p.pieceCount()) {
		return errHeader
	}
	const perPiece, perDecompressor = 32, 256 << 10
	p.work = perPiece*int64(p.pieceCount()) + perDecompressor*int64(p.planes) + 3*int64(p.layout.rowBytes(p.pieceWidth+p.width))
	if p.compression == compressionJPEG {
		p.work += 2 * jpeg.Header{Width: p.pieceWidth, Components: p.layout.samples}.Memory()
	}
	if p.columns() > 1 {
		p.work += int64(p.layout.rowBytes(p.columns()*p.pieceWidth)) * int64(p.pieceHeight)
	}
	return nil
}

func (p *tiffPage) columns() int { return divideUp(p.width, p.pieceWidth) }
func (p *tiffPage) pieceCount() int {
	return p.planes * p.columns() * divideUp(p.height, p.pieceHeight)
}

// pieceData finds each piece's bytes.
func (p *tiffPage) pieceData() (func(index int) *io.SectionReader, error) {
	offsets, sizes := p.dir.numbers(p.offsetsTag, p.pieceCount()), p.dir.numbers(p.sizesTag, p.pieceCount())
	if len(offsets) < p.pieceCount() {
		return nil, io.ErrUnexpectedEOF
	}
	return func(index int) *io.SectionReader {
		data := from(p.dir.src, offsets[index])
		if index < len(sizes) && sizes[index] > 0 {
			return io.NewSectionReader(data, 0, min(sizes[index], data.Size()))
		}
		return data
	}, nil
}

func (p *tiffPage) paintRows(c *canvas) error {
	data, err := p.pieceData()
	if err != nil {
		return err
	}
	planes := make([]func([]byte) error, p.planes)
	for i := range planes {
		planes[i] = p.planeRows(i*p.pieceCount()/p.planes, data)
	}
	if p.planes == 1 {
		return c.readRows(p.layout, p.height, planes[0])
	}
	size := p.layout.bits / 8
	samples := make([]byte, p.width*size)
	return c.readRows(p.layout, p.height, func(row []byte) error {
		for i, plane := range planes {
			if err := plane(samples); err != nil {
				return err
			}
			for x := range p.width {
				copy(row[(x*p.planes+i)*size:], samples[x*size:][:size])
			}
		}
		return nil
	})
}

// planeRows reads the rows of the plane that starts at a piece. Strips are
// streamed; tiles are gathered, a row of them at a time.
func (p *tiffPage) planeRows(piece int, data func(int) *io.SectionReader) func(row []byte) error {
	reader, y := newPieceReader(p), 0
	pieceBytes, held := len(reader.row), 1
	if p.columns() > 1 {
		held = p.pieceHeight
	}
	stride := pieceBytes * p.columns()
	band := make([]byte, held*stride)
	return func(row []byte) error {
		for column := 0; y%held == 0 && column < p.columns(); column++ {
			if y%p.pieceHeight == 0 {
				if err := reader.start(data(piece)); err != nil {
					return err
				}
				piece++
			}
			for i := range min(held, p.height-y) {
				if err := reader.next(); err != nil {
					return err
				}
				copy(band[i*stride+column*pieceBytes:], reader.row)
			}
		}
		copy(row, band[y%held*stride:])
		y++
		return nil
	}
}
