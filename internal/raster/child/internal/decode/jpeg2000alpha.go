package decode

import (
	"encoding/binary"
	"io"
	"slices"
)

// greyAlphaPiece presents a JPEG 2000 image of two components as red, green, blue and opacity, since pdfium
// ignores the opacity of a grey one. A palette box that is not looked up repeats the grey. It reports false for any other image.
func greyAlphaPiece(pic *picture, src *io.SectionReader) (Piece, bool) {
	const componentsAt, size, depthOfGrey, depthOfAlpha = 40, 8, 2, 5 // in the codestream, and from there
	stream, err := codestream(src)
	if err != nil {
		return Piece{}, false
	}
	head, err := read(stream, componentsAt, size)
	if err != nil || binary.BigEndian.Uint16(head) != 2 {
		return Piece{}, false
	}
	grey, alpha := head[depthOfGrey], head[depthOfAlpha]
	entry := make([]byte, 3*(grey&0x7f/8+1)+alpha&0x7f/8+1)
	dimensions := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(pic.height)), uint32(pic.width))
	header := slices.Concat(
		boxOf("ihdr", append(dimensions, 0, 2, grey, 7, 0, 0)),
		boxOf("colr", []byte{1, 0, 0, 0, 0, 0, 16}), // sRGB
		boxOf("pclr", append([]byte{0, 1, 4, grey, grey, grey, alpha}, entry...)),
		boxOf("cmap", []byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0}), // components 0, 0, 0 and 1, as they are
	)
	piece := jpeg2000Piece(pic, src)
	piece.Entries = "/Filter/JPXDecode/SMaskInData 1/ColorSpace/DeviceRGB"
	piece.Write = func(w io.Writer) error {
		start := slices.Concat(boxOf("jP  ", []byte("\r\n\x87\n")), boxOf("ftyp", []byte("jp2 \x00\x00\x00\x00jp2 ")), boxOf("jp2h", header))
		if _, err := w.Write(start); err != nil {
			return err
		}
		return writeBox(w, "jp2c", rereadable(stream))
	}
	return piece, true
}

func boxOf(name string, body []byte) []byte {
	const head = 8 // the length and the name
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(head+len(body))), []byte(name), body)
}
