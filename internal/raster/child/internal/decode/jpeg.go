package decode

import (
	"bytes"
	"image"
	"io"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/jpeg"
	"quire/internal/raster/protocol"
)

func openJPEG(src *io.SectionReader, _ protocol.Extent) (*picture, error) {
	header, err := jpeg.ReadHeader(src)
	if err != nil {
		return nil, err
	}
	l := jpegLayout(header)
	pic := &picture{width: header.Width, height: header.Height, channels: l.channels(), dpi: header.DPI, work: header.Memory()}
	pic.applyExif(header.Exif)
	pic.pieces = func() ([]Piece, error) {
		return []Piece{jpegPiece(image.Rect(0, 0, pic.width, pic.height), l, header.YCbCr, from(src, 0))}, nil
	}
	pic.paint = func(c *canvas) error {
		decoder, err := jpeg.NewDecoder(src, nil)
		if err != nil {
			return err
		}
		convert := l.converter(pic.width)
		decoder.LumaOnly = !c.colour && header.YCbCr && header.Components == pixels.RGB
		for range pic.height {
			row, err := decoder.Next()
			if err != nil {
				return err
			}
			if decoder.Colourfulness() > strongColour {
				return errColour
			}
			if err := c.put(convert(row)); err != nil {
				return err
			}
		}
		return nil
	}
	return pic, nil
}

func jpegLayout(header jpeg.Header) layout {
	l := layout{bits: 8, samples: header.Components}
	switch {
	case header.Components == 3:
		l.model = modelRGB
	case header.Components == 4 && header.Adobe:
		l.model = modelInverseCMYK
	case header.Components == 4:
		l.model = modelCMYK
	}
	return l
}

// applyExif takes the orientation from EXIF data, and the resolution if none is
// known. Data that is missing or broken leaves the picture as it is.
func (p *picture) applyExif(exif []byte) {
	exif = bytes.TrimPrefix(exif, []byte("Exif\x00\x00"))
	file, err := readTIFFHeader(io.NewSectionReader(bytes.NewReader(exif), 0, int64(len(exif))))
	if err != nil {
		return
	}
	if dir, err := file.directory(file.first); err == nil {
		p.orientation = pixels.Orientation(dir.number(tagOrientation, 1))
		if p.dpi[0] == 0 {
			p.dpi = dir.dpi()
		}
	}
}
