package decode

import (
	"fmt"
	"image"
	"io"

	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/jpeg"
	"quire/internal/raster/protocol"
)

// Stored is a frame as its file holds it, neither scaled nor turned, for putting in a PDF.
type Stored struct {
	pixels.Shape
	Orientation pixels.Orientation
	// Pieces is the frame's own coded data, without the file's metadata, if a PDF can hold that. Otherwise use Rows.
	Pieces []Piece
	// Lossy means that the file's coding only approximates the picture.
	Lossy bool

	kind    protocol.FileKind
	picture *picture
	style   style
}

// Piece is a rectangle of a frame, as the makings of a PDF image.
type Piece struct {
	Area image.Rectangle
	// Entries describe the data, in the image's dictionary.
	Entries string
	Write   func(io.Writer) error
}

// AddTo writes the piece as an image.
func (p Piece) AddTo(pdf *pdffile.Writer) pdffile.Ref {
	return pdf.AddStream(fmt.Sprintf("/Subtype/Image/Width %d/Height %d%s", p.Area.Dx(), p.Area.Dy(), p.Entries), p.Write)
}

// OpenStored finds a frame's data. It and Rows take no more memory than the frame's Work.
func OpenStored(src *io.SectionReader, frame protocol.Frame, options Options) (*Stored, error) {
	pic, err := openFrame(frame, src, options)
	if err != nil {
		return nil, err
	}
	s := &Stored{
		Orientation: pic.orientation, Lossy: pic.lossy, kind: frame.Kind, picture: pic, style: style{colour: pic.channels > 1, paper: white},
	}
	s.Shape = pixels.Shape{Width: pic.width, Height: pic.height, Channels: s.style.channels()}
	switch {
	case pic.pieces != nil:
		s.Pieces, err = pic.pieces()
	case pic.channels == rgba:
		c := newCanvas(pic, s.style, func([]byte) {})
		if err = pic.paint(c); c.outline.isLight() {
			s.style.paper = black
		}
		collect(pic.work)
	}
	if err != nil {
		return nil, explain(frame.Kind, err)
	}
	return s, nil
}

// Rows decodes the frame, and gives its opaque rows from the top.
func (s *Stored) Rows(emit func(row []byte)) error {
	defer collect(s.picture.work)
	if err := s.picture.paint(newCanvas(s.picture, s.style, emit)); err != nil {
		return explain(s.kind, err)
	}
	return nil
}

// copyOf writes parts that can be read only once.
func copyOf(parts ...io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(parts...))
		return err
	}
}

// colourSpace is the entries that tell a PDF what the samples mean.
func (l layout) colourSpace() string {
	switch l.model {
	case modelInk:
		return "/ColorSpace/DeviceGray/Decode[1 0]"
	case modelPalette:
		var levels []byte
		for _, c := range l.palette {
			levels = append(levels, c.R, c.G, c.B)
		}
		return fmt.Sprintf("/ColorSpace[/Indexed/DeviceRGB %d<%x>]", len(l.palette)-1, levels)
	case modelRGB:
		return "/ColorSpace/DeviceRGB"
	case modelCMYK:
		return "/ColorSpace/DeviceCMYK"
	case modelInverseCMYK:
		return "/ColorSpace/DeviceCMYK/Decode[1 0 1 0 1 0 1 0]"
	default:
		return "/ColorSpace/DeviceGray"
	}
}

func jpegPiece(area image.Rectangle, l layout, yCbCr bool, parts ...io.Reader) Piece {
	entries := l.colourSpace() + "/BitsPerComponent 8/Filter/DCTDecode"
	if l.model == modelRGB && !yCbCr {
		entries += "/DecodeParms<</ColorTransform 0>>"
	}
	return Piece{Area: area, Entries: entries, Write: func(w io.Writer) error { return jpeg.Strip(w, io.MultiReader(parts...)) }}
}

func jpeg2000Piece(pic *picture, src *io.SectionReader) Piece {
	piece := Piece{Area: image.Rect(0, 0, pic.width, pic.height), Entries: "/Filter/JPXDecode"}
	piece.Write = func(w io.Writer) error { return stripJPEG2000(w, src) }
	if hasOpacity(src) {
		piece.Entries += "/SMaskInData 1" +
			map[int]string{pixels.Grey: "/ColorSpace/DeviceGray", pixels.RGB: "/ColorSpace/DeviceRGB"}[pic.channels]
	}
	return piece
}

func (f *pngFile) piece() ([]Piece, error) {
	l := f.layout
	entries := fmt.Sprintf("%s/BitsPerComponent %d/Filter/FlateDecode"+
		"/DecodeParms<</Predictor 15/Colors %d/BitsPerComponent %[2]d/Columns %[4]d>>",
		l.colourSpace(), l.bits, l.samples, f.width)
	return []Piece{{Area: image.Rect(0, 0, f.width, f.height), Entries: entries, Write: copyOf(f.data())}}, nil
}

// jpegPieces makes each strip or tile a JPEG stream of its own, by putting the shared tables in front.
func (p *tiffPage) jpegPieces() ([]Piece, error) {
	const marker = 2 // the bytes of the one that ends the tables, and of the one that starts a piece
	data, err := p.pieceData()
	if err != nil {
		return nil, err
	}
	yCbCr := p.dir.number(tagPhotometric, 0) == photometricYCbCr
	pieces := make([]Piece, p.pieceCount())
	var garbage sweeper
	for i := range pieces {
		garbage.sweep()
		decoder, err := jpeg.NewDecoder(data(i), p.jpegTables())
		if err != nil {
			return nil, err
		}
		parts := []io.Reader{data(i)}
		if tables := p.jpegTables(); tables != nil {
			parts = []io.Reader{io.LimitReader(tables, tables.Size()-marker), from(data(i), marker)}
		}
		corner := image.Pt(i%p.columns()*p.pieceWidth, i/p.columns()*p.pieceHeight)
		pieces[i] = jpegPiece(image.Rect(0, 0, decoder.Width, decoder.Height).Add(corner), p.layout, yCbCr, parts...)
	}
	return pieces, nil
}
