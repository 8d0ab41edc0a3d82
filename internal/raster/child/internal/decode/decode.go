// Package decode turns image files into upright, opaque pages with square pixels.
// It runs in the raster worker.
//
// Rows go from the decoder through scaling and turning straight into the page, so
// most formats need little memory besides the page itself, however large the image.
// That bound on memory is why they are written here: library decoders hold the whole image.
package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
)

// Options say what Decode is to make of a frame.
type Options struct {
	// Context, unless nil, stops the decoding when it ends.
	Context context.Context
	// Width and Height are the size to scale to. They default to the frame's.
	Width, Height int
	// Colour keeps faint tints, such as that of old paper. Without it, an image
	// that has no stronger colour comes back grey.
	Colour bool
	// PDF decodes JPEG 2000, and is not used otherwise.
	PDF PDFRenderer
	// CacheDir, if set, keeps the HEIC and AVIF codecs, which take a second to compile.
	CacheDir string
}

// PDFRenderer draws a PDF's first page, stretched to a shape, into a shared image.
type PDFRenderer interface {
	RenderPDF(pdf io.ReaderAt, size int64, shape pixels.Shape) (*pixels.Image, error)
}

// picture is a frame as it is stored.
type picture struct {
	width, height int
	channels      int // 1 for grey, 3 for colour, 4 for colour with alpha
	orientation   pixels.Orientation
	dpi           [2]float64
	// work is the memory that paint takes, besides a few rows.
	work int64
	// slow marks a picture that is not worth painting a second time to save on colour.
	slow bool
	// paint puts every row on the canvas, from the top. It can be called again.
	paint func(*canvas) error
	// lossy marks a coding that approximates, so that exact pixels are not worth keeping.
	lossy bool
	// pieces, unless nil, gives the coded data in a form that a PDF can hold.
	pieces func() ([]Piece, error)
	// ctx and cacheDir are those of the Options, by the time of painting.
	ctx      context.Context
	cacheDir string
}

// format is how one kind of file is read.
type format struct {
	// list finds up to limit frames. With an error, those found so far stand. If it is nil, there is one frame.
	list func(src *io.SectionReader, limit int) ([]protocol.Extent, error)
	open func(src *io.SectionReader, at protocol.Extent) (*picture, error)
}

func formatOf(k protocol.FileKind) format {
	return map[protocol.FileKind]format{
		protocol.JPEG: {open: openJPEG}, protocol.PNG: {open: openPNG}, protocol.BMP: {open: openBMP}, protocol.WebP: {open: openWebP},
		protocol.HEIC: {open: openHEIF}, protocol.AVIF: {open: openHEIF}, protocol.JPEG2000: {open: openJPEG2000},
		protocol.TIFF: {listTIFF, openTIFF}, protocol.GIF: {listGIF, openGIF}, protocol.PNM: {listPNM, openPNM},
	}[k]
}

// Frames describes the first frames of an image file, up to limit, without decoding
// any. It fails with a *document.Error if there is none that could be decoded.
func Frames(src *io.SectionReader, kind protocol.FileKind, limit int) ([]protocol.Frame, error) {
	extents, listErr := []protocol.Extent{{}}, error(nil)
	if list := formatOf(kind).list; list != nil {
		extents, listErr = list(src, limit)
	}
	var frames []protocol.Frame
	var garbage sweeper
	failure, readable := listErr, false
	for _, at := range extents {
		pic, err := openPicture(kind, src, at)
		if err != nil {
			failure, frames = err, append(frames, lostFrame(kind, err))
			continue
		}
		readable, frames = true, append(frames, pic.frame(kind, at))
		garbage.sweep()
	}
	switch {
	case !readable && failure == nil:
		return nil, explain(kind, errNoPicture)
	case !readable:
		return nil, explain(kind, failure)
	case listErr != nil && len(frames) < limit:
		// At least one more page was promised.
		frames = append(frames, lostFrame(kind, listErr))
	}
	return frames, nil
}

// Decode makes a shared image of a frame. Its errors are a *document.Error that
// names what is wrong with the file, or come from the system or from Options.PDF.
func Decode(src *io.SectionReader, frame protocol.Frame, options Options) (*pixels.Image, error) {
	pic, err := openFrame(frame, src, options)
	if err != nil {
		return nil, err
	}
	shape := pixels.Shape{Width: options.Width, Height: options.Height, Channels: frame.Channels}
	if shape.Width == 0 || shape.Height == 0 {
		shape.Width, shape.Height = frame.Width, frame.Height
	}
	if frame.Kind == protocol.JPEG2000 {
		piece, ok := greyAlphaPiece(pic, src)
		if !ok {
			piece = jpeg2000Piece(pic, src)
		}
		return renderJPEG2000(piece, src.Size(), shape, options.PDF)
	}
	return paint(frame.Kind, pic, shape, options.Colour)
}

// paint starts with the usual case, since what a picture needs shows only as it is
// painted, and starts again in the few that turn out otherwise.
func paint(k protocol.FileKind, pic *picture, shape pixels.Shape, colour bool) (*pixels.Image, error) {
	style := style{colour: pic.channels > 1 && (colour || pic.slow), paper: white}
	for {
		c, img, err := newPage(pic, shape, style)
		if err != nil {
			return nil, err
		}
		switch err := pic.paint(c); {
		case errors.Is(err, errColour):
			style.colour = true
		case err != nil:
			img.Close()
			return nil, explain(k, err)
		case style.paper == white && c.outline.isLight():
			style.paper = black
		default:
			return img, nil
		}
		img.Close()
		collect(pic.work)
	}
}

func openFrame(f protocol.Frame, src *io.SectionReader, options Options) (*picture, error) {
	if f.Lost != "" {
		return nil, document.Errorf(document.CodeCorruptDocument, "%s", f.Lost)
	}
	pic, err := openPicture(f.Kind, src, f.Extent)
	if err != nil {
		return nil, explain(f.Kind, err)
	}
	pic.ctx, pic.cacheDir = cmp.Or(options.Context, context.Background()), options.CacheDir
	return pic, nil
}

// longestSide keeps arithmetic on sizes far from overflow.
const longestSide = 1 << 20

func openPicture(k protocol.FileKind, src *io.SectionReader, at protocol.Extent) (*picture, error) {
	open := formatOf(k).open
	if open == nil {
		return nil, unsupported("its format")
	}
	pic, err := open(src, at)
	if err == nil && (min(pic.width, pic.height) < 1 || max(pic.width, pic.height) > longestSide) {
		return nil, fmt.Errorf("it claims to be %d by %d pixels", pic.width, pic.height)
	}
	return pic, err
}

func (p *picture) frame(kind protocol.FileKind, at protocol.Extent) protocol.Frame {
	// Headers hold all sorts of nonsense. A fax's coarsest mode is about 2 to 1.
	const lowestDPI, highestDPI, mostStretch, leastStretch = 20, 20000, 4.5, 1.01
	shape, dpi := pixels.Shape{Width: p.width, Height: p.height}, max(p.dpi[0], p.dpi[1])
	stretch := dpi / min(p.dpi[0], p.dpi[1])
	if plausible := lowestDPI <= dpi && dpi <= highestDPI && 1 <= stretch && stretch <= mostStretch; !plausible {
		dpi = 0
	} else if stretch > leastStretch {
		shape.Width = int(math.Round(float64(p.width) * dpi / p.dpi[0]))
		shape.Height = int(math.Round(float64(p.height) * dpi / p.dpi[1]))
	}
	shape = p.orientation.Shape(shape)
	// The rows that converting and scaling hold, and the scaler's weights for the source.
	rows := int64(p.width)*int64(p.channels)*64 + int64(p.height)*16
	return protocol.Frame{
		Kind: kind, Width: shape.Width, Height: shape.Height, DPI: math.Round(dpi*10) / 10,
		Channels: min(p.channels, pixels.RGB), Work: p.work + rows + garbageAllowance, Extent: at,
	}
}

func lostFrame(k protocol.FileKind, err error) protocol.Frame {
	return protocol.Frame{Kind: k, Lost: explain(k, err).Message}
}

var (
	errNoPicture = errors.New("it holds no picture")
	errHeader    = errors.New("its header is malformed")
)

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}

// explain turns a decoder's error into one for the caller.
func explain(k protocol.FileKind, err error) *document.Error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return document.Errorf(document.CodeCorruptDocument, "the %s image is cut short: the file ends before the picture does", k.Title())
	case errors.Is(err, errors.ErrUnsupported):
		feature := strings.TrimPrefix(err.Error(), errors.ErrUnsupported.Error()+": ")
		return document.Errorf(document.CodeUnsupportedFormat, "the %s image cannot be read because of %s; convert it to PNG or PDF",
			k.Title(), feature)
	default:
		return document.Errorf(document.CodeCorruptDocument, "the %s image is damaged: %v", k.Title(), err)
	}
}

// read is n bytes of src, all of which must be there.
func read(src *io.SectionReader, at, n int64) ([]byte, error) {
	if at < 0 || n < 0 || n > src.Size()-at {
		return nil, io.ErrUnexpectedEOF
	}
	data := make([]byte, n)
	_, err := io.ReadFull(io.NewSectionReader(src, at, n), data)
	return data, err
}

// from is the rest of src, with a position of its own.
func from(src *io.SectionReader, at int64) *io.SectionReader {
	at = min(max(at, 0), src.Size())
	return io.NewSectionReader(src, at, src.Size()-at)
}

// bufferSize is how much of a file is read at a time.
const bufferSize = 64 << 10
