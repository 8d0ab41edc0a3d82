package decode

import (
	"image"
	"image/color"
)

// draw puts an image that a library has decoded whole.
func (c *canvas) draw(img image.Image) error {
	return c.drawRows(img.Bounds(), newRowReader(img, false))
}

func (c *canvas) drawRows(area image.Rectangle, read rowReader) error {
	if area.Dx() != c.width {
		return errMisfit
	}
	row := make([]byte, rgba*c.width)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		read(row, area.Min.X, y)
		if err := c.put(row); err != nil {
			return err
		}
	}
	return nil
}

// rowReader fills row with RGB and straight alpha, starting from a point of an image.
type rowReader func(row []byte, x, y int)

// newRowReader reads the kinds of image that the libraries return. Video codecs
// often keep YCbCr in studio range, which the image package knows nothing of.
func newRowReader(img image.Image, studioRange bool) rowReader {
	switch img := img.(type) {
	case *image.NRGBA:
		return func(row []byte, x, y int) { copy(row, img.Pix[img.PixOffset(x, y):]) }
	case *image.Paletted:
		palette := straight(img.Palette)
		return func(row []byte, x, y int) {
			for i, index := range img.Pix[img.PixOffset(x, y):][:len(row)/rgba] {
				c := palette[index]
				*(*[rgba]byte)(row[rgba*i:]) = [rgba]byte{c.R, c.G, c.B, c.A}
			}
		}
	case *image.YCbCr:
		return newYCbCrReader(img, studioRange)
	case *image.NYCbCrA:
		colours := newYCbCrReader(&img.YCbCr, studioRange)
		return func(row []byte, x, y int) {
			colours(row, x, y)
			for i, alpha := range img.A[img.AOffset(x, y):][:len(row)/rgba] {
				row[rgba*i+3] = alpha
			}
		}
	default:
		grey := img.(*image.Gray)
		return func(row []byte, x, y int) {
			for i, level := range grey.Pix[grey.PixOffset(x, y):][:len(row)/rgba] {
				if studioRange {
					level = expand(int(level), studioLuma)
				}
				*(*[rgba]byte)(row[rgba*i:]) = [rgba]byte{level, level, level, 0xff}
			}
		}
	}
}

// Studio range starts at 16, and is this long.
const studioLuma, studioChroma = 219, 224

func expand(level, length int) byte { return byte(min(max((level-16)*0xff+length/2, 0)/length, 0xff)) }

func newYCbCrReader(img *image.YCbCr, studioRange bool) rowReader {
	var luma, chroma [256]byte
	for i := range luma {
		if luma[i], chroma[i] = byte(i), byte(i); studioRange {
			luma[i], chroma[i] = expand(i, studioLuma), expand(i, studioChroma)
		}
	}
	halved := 1
	if img.SubsampleRatio == image.YCbCrSubsampleRatio444 {
		halved = 0
	}
	return func(row []byte, x, y int) {
		cb, cr := img.Cb[img.COffset(0, y):], img.Cr[img.COffset(0, y):]
		for i, level := range img.Y[img.YOffset(x, y):][:len(row)/rgba] {
			p, at := (*[rgba]byte)(row[rgba*i:]), (x+i)>>halved
			p[0], p[1], p[2] = color.YCbCrToRGB(luma[level], chroma[cb[at]], chroma[cr[at]])
			p[3] = 0xff
		}
	}
}
