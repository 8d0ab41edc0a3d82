package decode

import (
	"bufio"
	"encoding/binary"
	"io"

	"golang.org/x/image/webp"

	"quire/internal/raster/protocol"
)

func openWebP(src *io.SectionReader, _ protocol.Extent) (*picture, error) {
	if head, err := read(src, 0, 8); err != nil || int64(binary.LittleEndian.Uint32(head[4:])) > src.Size() {
		return nil, io.ErrUnexpectedEOF
	}
	config, err := webp.DecodeConfig(from(src, 0))
	if err != nil {
		return nil, err
	}
	pic := &picture{width: config.Width, height: config.Height, channels: rgba}
	area := int64(pic.width+16) * int64(pic.height+16)
	const firstChunk = 12
	for at := int64(firstChunk); at+8 <= src.Size(); {
		head, err := read(src, at, 8)
		if err != nil {
			return nil, err
		}
		size := int64(binary.LittleEndian.Uint32(head[4:]))
		if size > src.Size()-at-8 {
			return nil, io.ErrUnexpectedEOF
		}
		switch string(head[:4]) {
		case "ANIM":
			return nil, unsupported("its animation")
		case "VP8 ":
			pic.lossy = true
			pic.work += area*3/2 + area/32 + size
		case "VP8L": // four bytes a pixel, and half as much again while a palette is unpacked
			pic.work += 6*area + area/2
		case "ALPH":
			pic.work += 7*area + area/2
		case "EXIF":
			exif, _ := read(src, at+8, min(size, bufferSize)) // without it, the picture stays as it is
			pic.applyExif(exif)
		}
		at += 8 + size + size&1
	}
	pic.slow = true
	pic.paint = func(c *canvas) error {
		img, err := webp.Decode(bufio.NewReaderSize(from(src, 0), bufferSize))
		if err != nil {
			return err
		}
		return c.drawRows(img.Bounds(), newRowReader(img, true))
	}
	return pic, nil
}
