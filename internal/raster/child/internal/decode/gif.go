package decode

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/gif"
	"io"
	"slices"

	"quire/internal/raster/protocol"
)

// A GIF's frames are patches on a screen. Each page is the screen after one patch.

// mostPatches bounds the patches that one page is built from, since every page
// of an animation would otherwise cost as much as all before it.
const mostPatches = 64

// gifFile walks a GIF's blocks, and leaves the pixels to image/gif.
type gifFile struct {
	src    *io.SectionReader
	head   []byte // the screen's description and palette
	screen image.Rectangle

	in *bufio.Reader
	at int64
}

// gifPatch is one frame, with the extensions before it.
type gifPatch struct {
	protocol.Extent
	area        image.Rectangle
	transparent bool
	disposal    byte
}

func readGIF(src *io.SectionReader, at int64) (*gifFile, error) {
	const screenSize = 13
	head, err := read(src, 0, screenSize)
	if err == nil {
		head, err = read(src, 0, screenSize+gifPaletteSize(head[10]))
	}
	if err != nil {
		return nil, err
	}
	f := &gifFile{src: src, head: head, screen: image.Rectangle{Max: gifPoint(head[6:])}, at: max(at, int64(len(head)))}
	f.in = bufio.NewReader(from(src, f.at))
	return f, nil
}

func gifPaletteSize(flags byte) int64 { return int64(flags>>7) * 3 << (flags&7 + 1) }

func gifPoint(b []byte) image.Point {
	return image.Pt(int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])))
}

// next finds the next patch, or nil after the last.
func (f *gifFile) next() (*gifPatch, error) {
	const extension, graphicControl, picture, descriptorSize = 0x21, 0xf9, 0x2c, 10
	patch := &gifPatch{Extent: protocol.Extent{Start: f.at}}
	for {
		block, _ := f.in.Peek(descriptorSize)
		switch {
		case len(block) == 0 || (block[0] != extension && block[0] != picture):
			return nil, nil // the trailer, which some files lack
		case block[0] == extension:
			if len(block) > 3 && block[1] == graphicControl {
				patch.disposal, patch.transparent = block[3]>>2&7, block[3]&1 != 0
			}
			if err := f.skipData(2); err != nil {
				return nil, err
			}
		case len(block) < descriptorSize:
			return nil, io.ErrUnexpectedEOF
		default:
			patch.area = image.Rectangle{Max: gifPoint(block[5:])}.Add(gifPoint(block[1:]))
			err := f.skipData(descriptorSize + int(gifPaletteSize(block[9])) + 1)
			patch.End = f.at
			return patch, err
		}
	}
}

// skipData skips a header of n bytes, and the counted runs of data after it.
func (f *gifFile) skipData(n int) error {
	for n > 0 {
		if _, err := f.in.Discard(n); err != nil {
			return err
		}
		count, err := f.in.ReadByte()
		if err != nil {
			return err
		}
		f.at, n = f.at+int64(n)+1, int(count)
	}
	return nil
}

// listGIF gives each page the range of patches that show in it.
func listGIF(src *io.SectionReader, limit int) (extents []protocol.Extent, err error) {
	f, err := readGIF(src, 0)
	if err != nil {
		return nil, err
	}
	for start := f.at; len(extents) < limit; {
		patch, err := f.next()
		if patch == nil || err != nil {
			return extents, err
		}
		extent, covers := protocol.Extent{Start: start, End: patch.End}, patch.area == f.screen
		if covers && !patch.transparent {
			extent.Start = patch.Start
		}
		switch extents = append(extents, extent); {
		case covers && patch.disposal == gif.DisposalBackground:
			start = patch.End
		case patch.disposal != gif.DisposalPrevious:
			start = extent.Start
		}
	}
	return extents, nil
}

func openGIF(src *io.SectionReader, at protocol.Extent) (*picture, error) {
	f, err := readGIF(src, at.Start)
	if err != nil {
		return nil, err
	}
	var patches []*gifPatch
	for f.at < at.End {
		if len(patches) == mostPatches {
			return nil, unsupported("its animation, in which this frame is drawn over %d others or more", mostPatches)
		}
		patch, err := f.next()
		if patch == nil || err != nil {
			return nil, errHeader
		}
		patches = append(patches, patch)
	}
	pic := &picture{width: f.screen.Dx(), height: f.screen.Dy(), channels: rgba}
	area := int64(pic.width) * int64(pic.height)
	pic.work = 2 * area // the indices, and a copy if they are interlaced
	pic.paint = func(c *canvas) error {
		img, err := f.compose(patches)
		if err != nil {
			return err
		}
		return c.draw(img)
	}
	if len(patches) != 1 || patches[0].area != f.screen {
		pic.work += rgba * area
	}
	return pic, nil
}

func (f *gifFile) compose(patches []*gifPatch) (image.Image, error) {
	if len(patches) == 1 && patches[0].area == f.screen {
		return f.decode(patches[0])
	}
	screen := image.NewNRGBA(f.screen)
	var garbage sweeper
	for i, patch := range patches {
		garbage.sweep()
		switch shown := i == len(patches)-1; {
		case !shown && patch.disposal == gif.DisposalPrevious:
		case !shown && patch.disposal == gif.DisposalBackground:
			area := patch.area.Intersect(f.screen)
			for y := area.Min.Y; y < area.Max.Y; y++ {
				clear(screen.Pix[screen.PixOffset(area.Min.X, y):][:rgba*area.Dx()])
			}
		default:
			img, err := f.decode(patch)
			if err != nil {
				return nil, err
			}
			overlay(screen, img)
		}
	}
	return screen, nil
}

func (f *gifFile) decode(patch *gifPatch) (*image.Paletted, error) {
	img, err := gif.Decode(io.MultiReader(bytes.NewReader(f.head), io.NewSectionReader(f.src, patch.Start, patch.End-patch.Start)))
	paletted, _ := img.(*image.Paletted) // it returns nothing else
	return paletted, err
}

func overlay(screen *image.NRGBA, patch *image.Paletted) {
	palette := straight(patch.Palette)
	for y, row := range slices.Collect(slices.Chunk(patch.Pix, max(patch.Stride, 1))) {
		for x, index := range row {
			if colour := palette[index]; colour.A != 0 {
				screen.SetNRGBA(patch.Rect.Min.X+x, patch.Rect.Min.Y+y, colour)
			}
		}
	}
}

func straight(palette color.Palette) []color.NRGBA {
	colours := make([]color.NRGBA, len(palette))
	for i, c := range palette {
		colours[i], _ = color.NRGBAModel.Convert(c).(color.NRGBA)
	}
	return colours
}
