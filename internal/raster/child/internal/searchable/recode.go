package searchable

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"iter"
	"slices"

	"github.com/klauspost/compress/zlib"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/decode/fax"
)

// piecesOf is a frame's own data if a PDF can hold it. Otherwise the frame is coded anew,
// row by row, at its own size: exactly, unless the file was itself only an approximation.
func piecesOf(stored *decode.Stored) ([]decode.Piece, error) {
	if stored.Pieces != nil {
		return stored.Pieces, nil
	}
	// This pass also finds any damage, before the page has been started.
	r := &recoder{Stored: stored, indices: map[[3]byte]byte{}, grey: true}
	if err := stored.Rows(r.survey); err != nil {
		return nil, err
	}
	piece := decode.Piece{Area: image.Rect(0, 0, stored.Width, stored.Height)}
	space := "/DeviceRGB"
	if r.grey {
		space = "/DeviceGray"
	}
	indexed := fmt.Sprintf("/ColorSpace[/Indexed/DeviceRGB %d<%x>]", len(r.indices)-1, r.palette)
	switch few := len(r.indices); {
	case few <= 2:
		r.orderForFax()
		piece.Write, piece.Entries = r.writeFax, fmt.Sprintf("%s/BitsPerComponent 1/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns %d>>",
			r.faxColours(), r.Width)
	case stored.Lossy && max(r.Width, r.Height) < 1<<16:
		piece.Write, piece.Entries = r.writeJPEG, "/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode"
	case few <= paletteSize && (!r.grey || few <= paletteSize/4):
		piece.Write, piece.Entries = r.writeIndexed, indexed+"/BitsPerComponent 8/Filter/FlateDecode"
	default:
		piece.Write = r.writeFiltered
		piece.Entries = fmt.Sprintf("/ColorSpace%s/BitsPerComponent 8/Filter/FlateDecode/DecodeParms<</Predictor 15/Colors %d/Columns %d>>",
			space, r.channels(), r.Width)
	}
	return []decode.Piece{piece}, nil
}

const paletteSize = 256

type recoder struct {
	*decode.Stored
	grey    bool
	indices map[[3]byte]byte // of the first colours, up to one more than a palette holds
	palette []byte
	row     []byte
}

func (r *recoder) colour(row []byte) [3]byte {
	if r.Channels == pixels.Grey {
		return [3]byte{row[0], row[0], row[0]}
	}
	return [3]byte(row)
}

func (r *recoder) channels() int {
	if r.grey {
		return pixels.Grey
	}
	return pixels.RGB
}

func (r *recoder) survey(row []byte) {
	var last [3]byte
	for x := 0; x < len(row) && (r.grey || len(r.indices) <= paletteSize); x += r.Channels {
		c := r.colour(row[x:])
		if c == last && x > 0 {
			continue
		}
		last, r.grey = c, r.grey && c[0] == c[1] && c[1] == c[2]
		if _, known := r.indices[c]; !known && len(r.indices) <= paletteSize {
			r.indices[c], r.palette = byte(len(r.indices)), append(r.palette, c[:]...)
		}
	}
}

// index turns a row into places in the palette.
func (r *recoder) index(row []byte) []byte {
	r.row = r.row[:0]
	last := r.colour(row)
	for index := r.indices[last]; len(row) > 0; row = row[r.Channels:] {
		if c := r.colour(row); c != last {
			last, index = c, r.indices[c]
		}
		r.row = append(r.row, index)
	}
	return r.row
}

// orderForFax puts the lighter of two colours first: Group 4 has its short codes for long runs of that.
func (r *recoder) orderForFax() {
	light, dark := [3]byte(r.palette), [3]byte(r.palette[len(r.palette)-3:])
	if pixels.Luma(light[0], light[1], light[2]) < pixels.Luma(dark[0], dark[1], dark[2]) {
		light, dark = dark, light
	}
	r.indices[dark], r.indices[light] = 1, 0
	r.palette = slices.Concat(dark[:], light[:]) // a PDF decodes black as 0
}

func (r *recoder) faxColours() string {
	if string(r.palette) == "\x00\x00\x00\xff\xff\xff" {
		return "/ColorSpace/DeviceGray"
	}
	return fmt.Sprintf("/ColorSpace[/Indexed/DeviceRGB 1<%x>]", r.palette)
}

func (r *recoder) writeFax(w io.Writer) error {
	encoder := fax.NewEncoder(w)
	return errors.Join(r.Rows(func(row []byte) { encoder.Add(r.index(row)) }), encoder.Close())
}

func (r *recoder) writeIndexed(w io.Writer) error { return r.deflate(w, r.index) }

func (r *recoder) writeFiltered(w io.Writer) error {
	size := r.Width * r.channels()
	samples, above := make([]byte, size), make([]byte, size)
	return r.deflate(w, func(row []byte) []byte {
		for i := range samples {
			samples[i] = row[i*r.Channels/r.channels()]
		}
		r.row = pixels.FilterPaeth(r.row[:0], samples, above, r.channels())
		samples, above = above, samples
		return r.row
	})
}

func (r *recoder) deflate(w io.Writer, convert func(row []byte) []byte) error {
	const level = 7 // within a few percent of the best, at a fraction of its time
	stream, err := zlib.NewWriterLevel(w, level)
	if err != nil {
		return err
	}
	err = r.Rows(func(row []byte) { _, _ = stream.Write(convert(row)) }) // Close repeats the error
	return errors.Join(err, stream.Close())
}

func (r *recoder) writeJPEG(w io.Writer) (err error) {
	const quality = 80
	next, stop := iter.Pull(func(yield func([]byte) bool) {
		wanted := true
		err = r.Rows(func(row []byte) { wanted = wanted && yield(row) })
	})
	encodeErr := jpeg.Encode(w, &flowingImage{recoder: r, next: next}, &jpeg.Options{Quality: quality})
	stop()
	return errors.Join(err, encodeErr)
}

// flowingImage feeds image/jpeg, which asks for pixels in bands of 16 rows from the top.
type flowingImage struct {
	*recoder
	next  func() ([]byte, bool)
	band  [16][]byte
	rows  int
	pixel color.RGBA
}

func (m *flowingImage) ColorModel() color.Model { return color.RGBAModel }
func (m *flowingImage) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// At returns a pointer, because a value would be allocated for every pixel.
func (m *flowingImage) At(x, y int) color.Color {
	for ; m.rows <= y; m.rows++ {
		row, _ := m.next()
		kept := &m.band[m.rows%len(m.band)]
		*kept = slices.Grow((*kept)[:0], m.Stride())[:m.Stride()]
		copy(*kept, row)
	}
	c := m.colour(m.band[y%len(m.band)][x*m.Channels:])
	m.pixel = color.RGBA{R: c[0], G: c[1], B: c[2], A: 0xff}
	return &m.pixel
}
