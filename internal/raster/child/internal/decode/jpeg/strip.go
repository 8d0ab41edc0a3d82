package jpeg

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// Strip copies only what it takes to show an image: its frame, tables and scans. EXIF, XMP,
// profiles, comments, thumbnails and whatever follows the image are left out. The copy has
// an end marker even if the file has none, because readers of PDFs insist on it.
func Strip(w io.Writer, src io.Reader) error {
	s := stripper{parser: parser{in: bufio.NewReaderSize(src, 64<<10)}, out: bufio.NewWriter(w)}
	s.write(0xff, markStart)
	if err := s.run(); err != nil && !errors.Is(cut(err), io.ErrUnexpectedEOF) {
		return err
	}
	s.write(0xff, markEnd)
	return s.out.Flush()
}

type stripper struct {
	parser
	out *bufio.Writer
}

func (s *stripper) write(data ...byte) { _, _ = s.out.Write(data) } // Flush repeats the error

func (s *stripper) run() error {
	marker, err := s.nextMarker()
	for err == nil && marker != markEnd && marker != markStart {
		var body []byte
		if body, err = s.readSegment(); err != nil {
			return err
		}
		if body = needed(marker, body); body != nil {
			s.write(0xff, marker, byte((len(body)+2)>>8), byte(len(body)+2))
			s.write(body...)
		}
		if marker == markScan {
			marker, err = s.copyScan()
		} else {
			marker, err = s.nextMarker()
		}
	}
	return err
}

// needed is the part of a segment that a decoder uses, or nil.
func needed(marker byte, body []byte) []byte {
	const fixedBytes = 12 // of the two segments from which decoders tell the colour model
	switch {
	case marker <= markInterval:
		return body
	case len(body) < fixedBytes:
		return nil
	case marker == markJFIF && bytes.HasPrefix(body, []byte("JFIF\x00")):
		return slices.Concat(body[:fixedBytes], []byte{0, 0}) // a thumbnail of no size
	case marker == markAdobe && bytes.HasPrefix(body, []byte("Adobe")):
		return body[:fixedBytes]
	default:
		return nil
	}
}

// copyScan copies coded data, and returns the marker that ends it.
func (s *stripper) copyScan() (byte, error) {
	for {
		data, err := s.in.ReadSlice(0xff)
		s.write(bytes.TrimSuffix(data, []byte{0xff})...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		next := byte(0xff)
		for err == nil && next == 0xff { // any number of these may come before a marker
			next, err = s.in.ReadByte()
		}
		if err != nil || next >= markBaseline && (next < markRestart0 || next > markRestart7) {
			return next, err
		}
		s.write(0xff, next)
	}
}
