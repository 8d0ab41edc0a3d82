// Package searchable lays invisible text over a document, as a PDF. It runs in the
// raster worker, which has the pages' text from a file that overlay.Write made.
//
// A PDF gets an incremental update: every byte of the original stays, and only the
// text is added. So no image is touched, and memory does not follow the file's size.
// That bound is why the PDF is written here, and not by pdfium.
package searchable

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/recode"
	"quire/internal/raster/protocol"
	"quire/internal/raster/protocol/overlay"
)

const (
	// assumedDPI is for an image that states no resolution.
	assumedDPI = 200
	// largestPage is PDF's limit on either side, in points.
	largestPage = 14400
)

// Images is an image file that is to become a PDF.
type Images struct {
	File   *io.SectionReader
	Frames []protocol.Frame
	Decode decode.Options
	// Level is for the frames that have to be coded anew.
	Level document.Optimize
}

// Create writes a PDF that has a page for each frame, with the layers added, within
// memory bytes. A frame that cannot be decoded becomes a page that says so.
func Create(w io.Writer, images Images, layers io.Reader, memory int64) error {
	frames := images.Frames
	if protocol.SearchablePrice(frames) > memory {
		return pdffile.ErrMemory
	}
	out := pdffile.NewWriter(w)
	c := &creator{Images: images, out: out, tree: out.Reserve(), font: newFont(out)}
	reader := overlay.NewReader(layers)
	pages := make([]pdffile.Ref, len(frames))
	for i, frame := range frames {
		l, err := reader.Take(i)
		if err != nil {
			return err
		}
		if pages[i], err = c.addFrame(frame, l); err != nil {
			fault, ok := errors.AsType[*document.Error](err)
			if !ok || out.Err() != nil {
				return err
			}
			pages[i] = c.addNotice(fault.Message)
		}
	}
	if err := c.font.finish(); err != nil {
		return err
	}
	out.Put(c.tree, "<</Type/Pages/Count %d/Kids%v>>", len(pages), pages)
	return out.Finish(out.Add("<</Type/Catalog/Pages %v>>", c.tree))
}

type creator struct {
	Images
	out  *pdffile.Writer
	tree pdffile.Ref
	font *font
}

func (c *creator) addFrame(frame protocol.Frame, l *overlay.Layer) (pdffile.Ref, error) {
	stored, err := decode.OpenStored(c.File, frame, c.Decode)
	if err != nil {
		return pdffile.Ref{}, err
	}
	pieces, err := c.piecesOf(stored)
	if err != nil {
		return pdffile.Ref{}, err
	}
	scale := min(72/cmp.Or(frame.DPI, assumedDPI), largestPage/float64(max(frame.Width, frame.Height)))
	width, height := scale*float64(frame.Width), scale*float64(frame.Height)
	toPage := displaying(stored.Orientation).Then(document.Transform{width, 0, 0, -height, 0, height})

	var content []byte
	images := pdffile.Dict{}
	for i, piece := range pieces {
		// An image is drawn in the unit square, with its first row at the top.
		across, down, area := float64(stored.Width), float64(stored.Height), piece.Area
		m := document.Transform{
			float64(area.Dx()) / across, 0, 0, -float64(area.Dy()) / down, float64(area.Min.X) / across, float64(area.Max.Y) / down,
		}.Then(toPage)
		name := pdffile.Name(fmt.Sprint("/I", i))
		images[name], content = piece.AddTo(c.out), fmt.Appendf(content, "q %s cm %s Do Q\n", pdffile.Reals(m[:]...), name)
	}
	page, used := pdffile.Dict{"/MediaBox": pdffile.Numbers(0, 0, width, height)}, resources{}
	if l != nil {
		s := straighten(l, l.ToSource.Then(document.Transform{scale, 0, 0, -scale, 0, height}))
		if s.grown {
			page["/MediaBox"] = pdffile.Numbers(s.box[:]...)
		}
		turn(page, 0, l)
		text, added := c.font.write(s.set(rowsIn(l)), s.box)
		content = slices.Concat([]byte("q "), s.operators, content, []byte("Q\n"), text)
		used = added
	}
	return c.addPage(page, withImages(used, images), content), c.out.Err()
}

// piecesOf is a frame's own data if a PDF can hold it. Otherwise the frame is coded anew.
func (c *creator) piecesOf(stored *decode.Stored) ([]decode.Piece, error) {
	if stored.Pieces != nil {
		return stored.Pieces, nil
	}
	coded, err := recode.Code(recode.Picture{Shape: stored.Shape, Rows: stored.Rows, Lossy: stored.Lossy}, c.Level)
	return []decode.Piece{{Area: image.Rect(0, 0, stored.Width, stored.Height), Entries: coded.Entries, Write: coded.Write}}, err
}

func (c *creator) addNotice(why string) pdffile.Ref {
	helvetica := pdffile.Dict{"/F": pdffile.Literal("<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")}
	content := fmt.Appendf(nil, "BT/F 9 Tf 24 72 Td<%x>Tj ET", "This page is missing: "+why)
	return c.addPage(pdffile.Dict{"/MediaBox": pdffile.Literal("[0 0 595 144]")}, resources{"/Font": helvetica}, content)
}

func (c *creator) addPage(page pdffile.Dict, used resources, content []byte) pdffile.Ref {
	return c.out.Add("<</Type/Page/Parent %v%s/Resources%s/Contents %v>>",
		c.tree, page.Entries(), pdffile.Source(used), c.out.AddDeflated("", content))
}

// displaying takes the stored image to the displayed one, each as a unit square with y downwards.
func displaying(o pixels.Orientation) document.Transform {
	// Orient a picture of two by two pixels, and see where its corners go.
	shown := pixels.New(pixels.Shape{Width: 2, Height: 2, Channels: pixels.Grey})
	o.PutRow(shown, 0, []byte{0, 1})
	o.PutRow(shown, 1, []byte{3, 2})
	var corners document.Quad
	for at, corner := range shown.Pix {
		corners[corner] = document.Point{float64(at % 2), float64(at / 2)}
	}
	return document.UnitSquareTo(corners)
}
