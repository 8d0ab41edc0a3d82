package decode

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"quire/internal/raster/child/internal/decode/heif"
)

// stripJPEG2000 copies only what it takes to show an image. Boxes of XML, EXIF, XMP, extents and
// rights are left out, as are the text of comments and whatever follows the image.
func stripJPEG2000(w io.Writer, src *io.SectionReader) error {
	if start, _ := read(src, 0, 4); string(start) == codestreamSignature {
		return stripCodestream(w, src)
	}
	stream, err := heif.Find(src, "jp2c")
	if err != nil {
		return err
	}
	for _, name := range []string{"jP  ", "ftyp", "rreq", "jp2h"} {
		body, err := heif.Find(src, name)
		if err != nil {
			continue
		}
		write := rereadable(body)
		if name == "jp2h" {
			write = func(w io.Writer) error { return stripHeaderBox(w, body) }
		}
		if err := writeBox(w, name, write); err != nil {
			return err
		}
	}
	return writeBox(w, "jp2c", func(w io.Writer) error { return stripCodestream(w, stream) })
}

// stripHeaderBox keeps the size, the depths, and what the channels mean.
func stripHeaderBox(w io.Writer, header *io.SectionReader) error {
	for _, name := range []string{"ihdr", "bpcc", "colr", "pclr", "cmap", "cdef"} {
		if body, err := heif.Find(header, name); err == nil {
			if err := writeBox(w, name, rereadable(body)); err != nil {
				return err
			}
		}
	}
	return nil
}

func rereadable(body *io.SectionReader) func(io.Writer) error {
	return func(w io.Writer) error { return copyOf(from(body, 0))(w) }
}

// writeBox calls write twice, first to learn the length.
func writeBox(w io.Writer, name string, write func(io.Writer) error) error {
	size := byteCount(8) // the length and the name
	if err := write(&size); err != nil {
		return err
	}
	if size>>32 != 0 {
		size = 0 // which means the rest of the file
	}
	if _, err := w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(size)), name...)); err != nil {
		return err
	}
	return write(w)
}

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// The second bytes of a codestream's markers, from table A.2 of ITU-T T.800.
const (
	j2kStart, j2kComment, j2kEnd = 0x4f, 0x64, 0xd9
	j2kTile, j2kPacket, j2kData  = 0x90, 0x91, 0x93
)

// stripCodestream blanks comments rather than leave them out, because headers count the bytes
// of what follows them. Coded data never has 0xff before a byte over 0x8f, so it needs no parsing.
func stripCodestream(w io.Writer, stream *io.SectionReader) error {
	in, out := bufio.NewReaderSize(from(stream, 0), 64<<10), bufio.NewWriter(w)
	// Flush repeats an error in writing.
	for inData := false; ; {
		data, err := in.ReadSlice(0xff)
		_, _ = out.Write(data)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		head, err := in.Peek(3) // the rest of a marker, and a length
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(head) < 3 || head[0] == j2kEnd:
			_, _ = out.Write(head[:min(len(head), 1)])
			return out.Flush()
		case head[0] == j2kData:
			inData = true
		case head[0] == j2kTile || head[0] == j2kPacket || !inData && head[0] != j2kStart:
			inData = inData && head[0] != j2kTile
			segment := make([]byte, 1+int(binary.BigEndian.Uint16(head[1:])))
			n, _ := io.ReadFull(in, segment) // the next Peek meets the same fault
			if text := len("\x64LLRR"); segment[0] == j2kComment && n > text {
				copy(segment[text:], bytes.Repeat([]byte{' '}, n))
			}
			_, _ = out.Write(segment[:n])
		}
	}
}
