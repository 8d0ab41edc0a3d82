package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode/heif"
	"quire/internal/raster/protocol"
)

// JPEG 2000 is decoded by pdfium, as the only content of a PDF page.

const codestreamSignature = "\xff\x4f\xff\x51"

// codestream finds the coded picture in a file, and fails if it has no end. pdfium
// would draw what it has of a cut one, and report nothing.
func codestream(src *io.SectionReader) (stream *io.SectionReader, err error) {
	// Some programs fill a file up to a whole block. Coded data never holds the marker.
	const endMarker, trailingJunk = "\xff\xd9", 4096
	stream = src
	if start, _ := read(src, 0, 4); string(start) != codestreamSignature {
		if stream, err = heif.Find(src, "jp2c"); err != nil {
			return nil, err
		}
	}
	tailSize := min(stream.Size(), trailingJunk)
	if tail, _ := read(stream, stream.Size()-tailSize, tailSize); !bytes.Contains(tail, []byte(endMarker)) {
		return nil, io.ErrUnexpectedEOF
	}
	return stream, nil
}

// JPEG2000BreaksOff reports whether an image's data ends before the picture does.
func JPEG2000BreaksOff(src *io.SectionReader) bool {
	_, err := codestream(src)
	return errors.Is(err, io.ErrUnexpectedEOF)
}

func openJPEG2000(src *io.SectionReader, _ protocol.Extent) (*picture, error) {
	const sizeSegment = 42
	stream, err := codestream(src)
	if err != nil {
		return nil, err
	}
	head, err := read(stream, 0, sizeSegment)
	if err != nil {
		return nil, err
	}
	number := func(at int) int { return int(binary.BigEndian.Uint32(head[at:])) }
	components := int(binary.BigEndian.Uint16(head[40:]))
	if string(head[:4]) != codestreamSignature || components < 1 || components > 5 {
		return nil, errHeader
	}
	pic := &picture{width: number(8) - number(16), height: number(12) - number(20), channels: pixels.Grey}
	if components >= pixels.RGB {
		pic.channels = pixels.RGB
	}
	pic.work = 4*src.Size() + int64(pic.width)*int64(pic.height)*int64(components)/4 + 8<<20
	pic.pieces = func() ([]Piece, error) { return []Piece{jpeg2000Piece(pic, src)}, nil }
	return pic, nil
}

// hasOpacity reports whether a JP2 file defines its second of two channels, or its fourth of four, as opacity.
func hasOpacity(src *io.SectionReader) bool {
	const entrySize, opacity = 6, 1 // a channel's number, its type and its colour
	for _, name := range []string{"jp2h", "cdef"} {
		var err error
		if src, err = heif.Find(src, name); err != nil {
			return false
		}
	}
	last, err := read(src, src.Size()-entrySize, entrySize)
	return err == nil && (last[1] == 1 || last[1] == 3) && last[3] == opacity
}

func renderJPEG2000(piece Piece, size int64, shape pixels.Shape, renderer PDFRenderer) (*pixels.Image, error) {
	var file bytes.Buffer
	file.Grow(int(size) + 4096)
	pdf := pdffile.NewWriter(&file)
	image := piece.AddTo(pdf)
	tree := pdf.Reserve()
	page := pdf.Add("<</Type/Page/Parent %v/MediaBox[0 0 1000 1000]/Resources<</XObject<</I %v>>>>/Contents %v>>",
		tree, image, pdf.AddDeflated("", []byte("1000 0 0 1000 0 0 cm/I Do")))
	pdf.Put(tree, "<</Type/Pages/Count 1/Kids[%v]>>", page)
	if err := pdf.Finish(pdf.Add("<</Type/Catalog/Pages %v>>", tree)); err != nil {
		return nil, fmt.Errorf("wrap JPEG 2000 image: %w", err)
	}
	return renderer.RenderPDF(bytes.NewReader(file.Bytes()), int64(file.Len()), shape)
}
