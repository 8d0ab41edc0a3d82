// Package recode codes pictures for a PDF, row by row, so that memory does not follow their size.
package recode

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/fax"
)

// Picture is samples of 8 bits, in grey or in three colours.
type Picture struct {
	pixels.Shape
	// Rows gives the rows from the top. It can be called again.
	Rows func(emit func(row []byte)) error
	// Lossy means that the samples only approximate the picture, and are not worth keeping exactly.
	Lossy bool
	// Space is the source of their colour space, or "" for the device's.
	Space string
}

// Coded is the makings of a PDF image.
type Coded struct {
	// Entries describe the data, in the image's dictionary.
	Entries string
	Write   func(io.Writer) error
}

// jpegQuality is for each level of optimisation. Below the lossy ones, it is for pictures that were lossy already.
// Ghostscript, and so OCRmyPDF by default, uses 55.
var jpegQuality = [...]int{80, 80, 50, 30}

// Code codes a picture at its own size, as small as the level allows. It finds any damage before it returns.
func Code(p Picture, level document.Optimize) (Coded, error) {
	coded, err := smaller(p, level, math.MaxInt64)
	if err != nil {
		return Coded{}, err
	}
	return *coded, nil
}

// smaller is Code, but gives nil unless the outcome has fewer bytes than a size.
func smaller(p Picture, level document.Optimize, than int64) (*Coded, error) {
	r := &recoder{Picture: p, indices: map[[3]byte]byte{}, grey: p.Channels == pixels.Grey || p.Space == ""}
	if err := p.Rows(r.survey); err != nil {
		return nil, err
	}
	const mostJPEGSide = 1<<16 - 1
	var choices []Coded
	jpegFits := max(p.Width, p.Height) <= mostJPEGSide
	switch {
	case len(r.indices) <= 2 && level == document.OptimizeNone:
		choices = []Coded{r.bilevel(faxEntries(p.Width), writeFax)}
	case len(r.indices) <= 2:
		choices = []Coded{r.bilevel(jbig2Entries, writeJBIG2)}
	case p.Lossy && jpegFits:
		choices = []Coded{r.jpeg(level)}
	case level >= document.OptimizeLossy && jpegFits:
		choices = []Coded{r.jpeg(level), r.exact()}
	default:
		choices = []Coded{r.exact()}
	}
	if len(choices) == 1 && than == math.MaxInt64 {
		return &choices[0], nil
	}
	return smallest(choices, than)
}

const paletteSize = 256

type recoder struct {
	Picture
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

func (r *recoder) space() string {
	if r.grey {
		return cmp.Or(r.Space, "/DeviceGray")
	}
	return cmp.Or(r.Space, "/DeviceRGB")
}

func (r *recoder) survey(row []byte) {
	const fewestLevels = paletteSize / 4 // grey with more is not worth a palette
	var last [3]byte
	for x := 0; x < len(row); x += r.Channels {
		if len(r.indices) > paletteSize && !r.grey || len(r.indices) > fewestLevels && r.Channels == pixels.Grey {
			return
		}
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

// samples drops what the colours of a grey row repeat.
func (r *recoder) samples(row []byte) []byte {
	if r.channels() == r.Channels {
		return row
	}
	return r.greyOf(r.row[:0], row)
}

func (r *recoder) greyOf(grey, colours []byte) []byte {
	for colour := range slices.Chunk(colours, pixels.RGB) {
		grey = append(grey, colour[0])
	}
	r.row = grey
	return grey
}

func (r *recoder) indexedSpace(palette []byte) string {
	return fmt.Sprintf("/ColorSpace[/Indexed %s %d<%x>]", r.space(), len(palette)/pixels.RGB-1, r.inSpace(palette))
}

func (r *recoder) inSpace(palette []byte) []byte {
	if r.grey {
		return r.greyOf(nil, palette)
	}
	return palette
}

// bilevel puts the lighter of two colours first: both codings are made for long runs of that.
func (r *recoder) bilevel(entries string, write func(io.Writer, Picture) error) Coded {
	light, dark := [3]byte(r.palette), [3]byte(r.palette[len(r.palette)-3:])
	if pixels.Luma(light[0], light[1], light[2]) < pixels.Luma(dark[0], dark[1], dark[2]) {
		light, dark = dark, light
	}
	r.indices[dark], r.indices[light] = 1, 0
	space := r.indexedSpace(slices.Concat(dark[:], light[:])) // a PDF decodes black as 0
	if dark == [3]byte{} && light == [3]byte{0xff, 0xff, 0xff} {
		space = "/ColorSpace " + r.space()
	}
	ink := Picture{Shape: r.Shape, Rows: func(emit func([]byte)) error { return r.Rows(func(row []byte) { emit(r.index(row)) }) }}
	return Coded{space + entries, func(w io.Writer) error { return write(w, ink) }}
}

func faxEntries(width int) string {
	return fmt.Sprintf("/BitsPerComponent 1/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns %d>>", width)
}

// writeFax takes rows in which ink is 1 and paper is 0.
func writeFax(w io.Writer, ink Picture) error {
	encoder := fax.NewEncoder(w)
	return errors.Join(ink.Rows(encoder.Add), encoder.Close())
}

func (r *recoder) exact() Coded {
	if few := len(r.indices); few <= paletteSize && (!r.grey || few <= paletteSize/4) {
		return Coded{r.indexedSpace(r.palette) + "/BitsPerComponent 8/Filter/FlateDecode", func(w io.Writer) error {
			return r.deflate(w, r.index)
		}}
	}
	entries := fmt.Sprintf("/ColorSpace %s/BitsPerComponent 8/Filter/FlateDecode/DecodeParms<</Predictor 15/Colors %d/Columns %d>>",
		r.space(), r.channels(), r.Width)
	return Coded{entries, func(w io.Writer) error {
		var filtered []byte
		above := make([]byte, r.Width*r.channels())
		return r.deflate(w, func(row []byte) []byte {
			row = r.samples(row)
			filtered = pixels.FilterPaeth(filtered[:0], row, above, r.channels())
			copy(above, row)
			return filtered
		})
	}}
}

func (r *recoder) deflate(w io.Writer, convert func(row []byte) []byte) error {
	return deflate(w, func(stream io.Writer) (failed error) {
		err := r.Rows(func(row []byte) {
			if failed == nil {
				_, failed = stream.Write(convert(row))
			}
		})
		return cmp.Or(err, failed)
	})
}

func deflate(w io.Writer, write func(io.Writer) error) error {
	const level = 7 // within a few percent of the best, at a fraction of its time
	stream, err := zlib.NewWriterLevel(w, level)
	if err != nil {
		return err
	}
	return cmp.Or(write(stream), stream.Close())
}
