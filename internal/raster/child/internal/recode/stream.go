package recode

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/fax"
	"quire/internal/raster/child/internal/decode/jpeg"
)

// Streams codes the streams of a PDF anew, where that makes them smaller. It is a pdffile.Copier's Recode.
type Streams struct {
	File  *pdffile.Reader
	Level document.Optimize
	// masks are the images that give others their opacity. They stay exact, or edges would fray.
	masks map[pdffile.Ref]bool
}

// Recode also replaces LZW, which PDF/A forbids, at any level. What it cannot decode stays as it is.
func (s *Streams) Recode(ref pdffile.Ref, stream *pdffile.Stream) (func(io.Writer) error, error) {
	stored, err := s.File.Stored(stream)
	if err != nil {
		return nil, err
	}
	if mask, ok := stream.Dict["/SMask"].(pdffile.Ref); ok {
		if s.masks == nil {
			s.masks = map[pdffile.Ref]bool{}
		}
		s.masks[mask] = true
	}
	size := stored.Size()
	if slices.ContainsFunc(s.File.Array(stream.Dict["/Filter"]), func(f any) bool { return s.File.Name(f) == "/LZWDecode" }) {
		size = math.MaxInt64 - 1
	} else if s.Level == document.OptimizeNone && stream.Dict["/Filter"] != nil || stream.Dict["/Type"] == pdffile.Name("/Metadata") {
		return nil, nil // metadata is left for programs to find that know nothing of PDF
	}
	var coded *Coded
	if s.Level > document.OptimizeNone && s.File.Name(stream.Dict["/Subtype"]) == "/Image" {
		coded, err = s.image(stream, size, s.masks[ref])
	}
	if coded == nil && !errors.Is(err, pdffile.ErrMemory) {
		coded, err = s.deflated(stream, size)
	}
	if coded == nil {
		if errors.Is(err, pdffile.ErrMemory) || size > stored.Size() {
			return nil, err
		}
		return nil, nil
	}
	maps.DeleteFunc(stream.Dict, func(key pdffile.Name, _ any) bool { return key == "/Filter" || key == "/DecodeParms" || key == "/DL" })
	maps.Copy(stream.Dict, pdffile.DictOf(pdffile.Parse("<<"+coded.Entries+">>")))
	return coded.Write, nil
}

// deflated replaces the filters of a stream, all but one that codes an image, with Deflate.
func (s *Streams) deflated(stream *pdffile.Stream, size int64) (*Coded, error) {
	last, parameters := s.File.LastFilter(stream)
	filters := s.File.Array(stream.Dict["/Filter"])
	source, entries := s.File.Decoded, "/Filter/FlateDecode"
	switch last {
	case "/DCTDecode", "/CCITTFaxDecode", "/JBIG2Decode", "/JPXDecode":
		source = func(stream *pdffile.Stream) (io.Reader, error) { return s.File.Coded(stream) }
		if entries = "/Filter[/FlateDecode" + string(last) + "]"; parameters != nil {
			entries += "/DecodeParms[null" + pdffile.Source(parameters) + "]"
		}
		if len(filters) == 1 && last != "/DCTDecode" {
			return nil, nil
		}
		size -= size / 100
	}
	if len(filters) > 0 && s.File.Name(filters[0]) == "/FlateDecode" {
		return nil, nil
	}
	return smallest([]Coded{{entries, func(w io.Writer) error {
		data, err := source(stream)
		if err != nil {
			return err
		}
		return deflate(w, func(to io.Writer) error { _, err := io.Copy(to, data); return err })
	}}}, size)
}

// Larger images take too long, and smaller ones gain nothing.
const leastPixels, mostPixels, longestSide = 1 << 12, 150e6, 1 << 15

func (s *Streams) image(stream *pdffile.Stream, size int64, isMask bool) (*Coded, error) {
	in, dict := s.File, stream.Dict
	width, height := in.Int(dict["/Width"], 0), in.Int(dict["/Height"], 0)
	if max(width, height) > longestSide || width*height < leastPixels || width*height > mostPixels {
		return nil, nil
	}
	p := Picture{Shape: pixels.Shape{Width: int(width), Height: int(height)}}
	p.Channels, p.Space = s.space(dict["/ColorSpace"])
	bits := in.Int(dict["/BitsPerComponent"], 1)
	_, keyed := in.Resolve(dict["/Mask"]).(pdffile.Array)
	switch filter, _ := in.LastFilter(stream); {
	case bits == 1 && (p.Channels == pixels.Grey || p.Channels == indexed || in.Resolve(dict["/ImageMask"]) == pdffile.True):
		p.Rows = func(emit func([]byte)) error { return s.inkRows(stream, p.Shape, emit) }
		return smallest([]Coded{{jbig2Entries, func(w io.Writer) error { return writeJBIG2(w, p) }}}, size)
	case bits != 8 || p.Channels <= 0 || keyed || isMask || !s.plainRange(dict["/Decode"]):
		return nil, nil
	case filter == "/DCTDecode":
		return s.coarser(stream, p, size)
	default:
		p.Rows = func(emit func([]byte)) error { return s.rows(stream, p.Stride(), p.Height, emit) }
		coded, err := smaller(p, s.Level, size)
		if coded != nil {
			delete(dict, "/Decode")
		}
		return coded, err
	}
}

func (s *Streams) plainRange(decode any) bool {
	for i, bound := range s.File.Reals(decode) {
		if bound != float64(i%2) {
			return false
		}
	}
	return true
}

// indexed stands for the channels of an image that has a palette.
const indexed = -1

// space is a colour space's channels, or 0 if its samples are not levels of light, and its source as a Picture has it.
func (s *Streams) space(value any) (channels int, source string) {
	parts := append(s.File.Array(value), nil, nil)
	switch s.File.Name(parts[0]) {
	case "/DeviceGray":
		return pixels.Grey, ""
	case "/DeviceRGB":
		return pixels.RGB, ""
	case "/CalGray":
		channels = pixels.Grey
	case "/CalRGB":
		channels = pixels.RGB
	case "/Indexed":
		return indexed, ""
	case "/ICCBased":
		if n := int(s.File.Int(pdffile.DictOf(s.File.Resolve(parts[1]))["/N"], 0)); n == pixels.Grey || n == pixels.RGB {
			channels = n
		}
	}
	return channels, pdffile.Source(value)
}

func (s *Streams) rows(stream *pdffile.Stream, stride, height int, emit func([]byte)) error {
	data, err := s.File.Decoded(stream)
	if err != nil {
		return err
	}
	return readRows(data, stride, height, emit)
}

func readRows(data io.Reader, stride, height int, emit func([]byte)) error {
	row := make([]byte, stride)
	for range height {
		if _, err := io.ReadFull(data, row); err != nil {
			return err
		}
		emit(row)
	}
	return nil
}

// inkRows gives a byte for each pixel of a bilevel image: 1 where its sample is 0.
func (s *Streams) inkRows(stream *pdffile.Stream, shape pixels.Shape, emit func([]byte)) error {
	in, ink, flip := s.File, make([]byte, shape.Width), byte(1)
	unpack := func(row []byte) {
		for x := range ink {
			ink[x] = row[x>>3]>>(7-x&7)&1 ^ flip
		}
		emit(ink)
	}
	filter, parameters := in.LastFilter(stream)
	if filter != "/CCITTFaxDecode" {
		return s.rows(stream, (shape.Width+7)/8, shape.Height, unpack)
	}
	const usualColumns = 1728
	if pdffile.Real(in.Resolve(parameters["/K"])) >= 0 || in.Int(parameters["/Columns"], usualColumns) != int64(shape.Width) {
		return errors.ErrUnsupported
	}
	data, err := in.Coded(stream)
	if err != nil {
		return err
	}
	decoder := fax.NewDecoder(fax.Group4, shape.Width, shape.Height)
	decoder.Aligned = in.Resolve(parameters["/EncodedByteAlign"]) == pdffile.True
	decoder.Reset(bufio.NewReader(data))
	if in.Resolve(parameters["/BlackIs1"]) != pdffile.True {
		flip = 0
	}
	return readRows(decoder, (shape.Width+7)/8, shape.Height, unpack)
}

// coarser codes a JPEG anew only if that saves enough to be worth another generation of loss.
func (s *Streams) coarser(stream *pdffile.Stream, p Picture, size int64) (*Coded, error) {
	if s.Level < document.OptimizeLossy {
		return nil, nil
	}
	data, err := s.File.Coded(stream)
	if err != nil {
		return nil, err
	}
	first, err := jpeg.NewDecoder(data, nil)
	if err != nil || first.Quality() <= jpegQuality[s.Level]+qualitySlack ||
		p.Shape != (pixels.Shape{Width: first.Width, Height: first.Height, Channels: first.Components}) {
		return nil, err
	}
	// Viewers differ where the PDF and the JPEG do.
	_, parameters := s.File.LastFilter(stream)
	if said := parameters["/ColorTransform"]; said != nil && p.Channels == pixels.RGB && first.YCbCr != (s.File.Int(said, 0) == 1) {
		return nil, nil
	}
	p.Lossy, p.Rows = true, func(emit func([]byte)) error {
		decoder, err := jpeg.NewDecoder(data, nil)
		for y := 0; y < p.Height && err == nil; y++ {
			var row []byte
			if row, err = decoder.Next(); err == nil {
				emit(row)
			}
		}
		return err
	}
	r := &recoder{Picture: p, grey: p.Channels == pixels.Grey}
	return smallest([]Coded{r.jpeg(s.Level)}, size-size/10)
}

// qualitySlack allows for the rounding in a JPEG's tables.
const qualitySlack = 2
