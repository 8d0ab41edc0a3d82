package pixels

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"io"
)

// EncodePNG writes the image as a PNG, holding one row at a time. The standard
// encoder would try five filters on each row, and fetch RGB pixels one by one.
func EncodePNG(w io.Writer, m *Image) error {
	colourType := byte(0)
	if m.Channels == RGB {
		colourType = 2
	}
	header := binary.BigEndian.AppendUint32(nil, uint32(m.Width))
	header = binary.BigEndian.AppendUint32(header, uint32(m.Height))
	header = append(header, 8, colourType, 0, 0, 0)

	out := bufio.NewWriter(w) // keeps the first error for Flush
	_, _ = out.WriteString("\x89PNG\r\n\x1a\n")
	_, _ = pngChunks{out, "IHDR"}.Write(header)
	data := bufio.NewWriterSize(pngChunks{out, "IDAT"}, 64<<10)
	if err := errors.Join(deflateRows(data, m), data.Flush()); err != nil {
		return err
	}
	_, _ = pngChunks{out, "IEND"}.Write(nil)
	return out.Flush()
}

// deflateRows compresses each row as its difference from the row above.
func deflateRows(w io.Writer, m *Image) error {
	stream, err := zlib.NewWriterLevel(w, zlib.BestSpeed)
	if err != nil {
		return err
	}
	filtered := make([]byte, 1+m.Stride())
	filtered[0] = filterUp
	above := make([]byte, m.Stride())
	for y := range m.Height {
		row := m.Row(y)
		for x, level := range row {
			filtered[1+x] = level - above[x]
		}
		if _, err := stream.Write(filtered); err != nil {
			return err
		}
		above = row
	}
	return stream.Close()
}

// pngChunks makes a chunk of each Write.
type pngChunks struct {
	w    io.Writer
	name string
}

func (c pngChunks) Write(data []byte) (int, error) {
	head := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), c.name...)
	sum := crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, data)
	for _, part := range [][]byte{head, data, binary.BigEndian.AppendUint32(nil, sum)} {
		if _, err := c.w.Write(part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// EncodeJPEG writes the image as a JPEG of a quality from 1 to 100. An RGB image
// needs half its own size again while it is encoded.
func EncodeJPEG(w io.Writer, m *Image, quality int) error {
	source := m.Std()
	if m.Channels == RGB {
		source = toYCbCr(m)
	}
	return jpeg.Encode(w, source, &jpeg.Options{Quality: quality})
}

// toYCbCr puts RGB pixels in the form that the standard encoder reads fastest.
func toYCbCr(m *Image) *image.YCbCr {
	planes := image.NewYCbCr(image.Rect(0, 0, m.Width, m.Height), image.YCbCrSubsampleRatio420)
	for y := range m.Height {
		row, luma := m.Row(y), planes.Y[y*planes.YStride:]
		for x := range m.Width {
			luma[x] = Luma(row[x*RGB], row[x*RGB+1], row[x*RGB+2])
		}
		if y%2 == 1 {
			continue
		}
		below := m.Row(min(y+1, m.Height-1))
		for x := 0; x < m.Width; x += 2 {
			left, right := x*RGB, min(x+1, m.Width-1)*RGB
			var mean [RGB]byte
			for c := range mean {
				mean[c] = byte((int(row[left+c]) + int(row[right+c]) + int(below[left+c]) + int(below[right+c]) + 2) / 4)
			}
			at := y/2*planes.CStride + x/2
			_, planes.Cb[at], planes.Cr[at] = color.RGBToYCbCr(mean[0], mean[1], mean[2])
		}
	}
	return planes
}
