package integrity

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"

	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/decode/fax"
	"quire/internal/raster/child/internal/decode/jpeg"
)

const (
	// sparedRows may be missing at an image's foot, where scanners cut their data short.
	sparedRows = 32
	// leastPixels is about one word. Smaller images are icons and tints.
	leastPixels = 1000
)

func (v *visit) imageBreaksOff(stream *pdffile.Stream, isMask bool) bool {
	const longestSide = 1 << 17 // pdfium draws none that is longer
	width, height := v.file.Int(stream.Dict["/Width"], 0), v.file.Int(stream.Dict["/Height"], 0)
	if max(width, height) > longestSide || width*height < leastPixels {
		return false
	}
	var breaksOff func(data *io.SectionReader, rows int) bool
	switch filter, parameters := v.file.LastFilter(stream); filter {
	case "/DCTDecode":
		breaksOff = func(data *io.SectionReader, rows int) bool {
			const endMarker, trailingJunk = "\xff\xd9", 64
			return !bytes.Contains(pdffile.Tail(data, trailingJunk), []byte(endMarker)) && JPEGBreaksOff(data, rows)
		}
	case "/JPXDecode":
		breaksOff = func(data *io.SectionReader, _ int) bool { return decode.JPEG2000BreaksOff(data) }
	case "/CCITTFaxDecode":
		breaksOff = func(data *io.SectionReader, rows int) bool { return v.faxBreaksOff(data, rows, parameters) }
	case "/JBIG2Decode":
		breaksOff = func(data *io.SectionReader, _ int) bool { return jbig2BreaksOff(data) }
	case "/FlateDecode":
		if v.deflated || isMask || len(v.file.Array(stream.Dict["/Filter"])) > 1 {
			breaksOff = DeflateBreaksOff
		}
	}
	if breaksOff == nil {
		return false
	}
	data, broken := v.coded(stream)
	return broken || data != nil && breaksOff(data, int(height))
}

// JPEGBreaksOff decodes an image to see whether it has its rows.
func JPEGBreaksOff(data *io.SectionReader, rows int) bool {
	decoder, err := jpeg.NewDecoder(data, nil)
	if err != nil {
		return errors.Is(err, io.ErrUnexpectedEOF) // pdfium may understand a header that is only odd
	}
	decoder.LumaOnly = decoder.YCbCr && decoder.Components == pixels.RGB
	for range min(rows, decoder.Height) - sparedRows {
		if _, err := decoder.Next(); err != nil {
			return true
		}
	}
	return false
}

// DeflateBreaksOff lets pass data that lacks only its end or its checksum, and so has rows of one length.
func DeflateBreaksOff(data *io.SectionReader, rows int) bool {
	in, err := zlib.NewReader(data)
	if err != nil {
		return true
	}
	size, err := io.Copy(io.Discard, in)
	return err != nil && !errors.Is(err, zlib.ErrChecksum) && (size == 0 || size%int64(max(rows, 1)) != 0)
}

func (v *visit) faxBreaksOff(data *io.SectionReader, rows int, parameters pdffile.Dict) bool {
	const usualWidth, widest = 1728, 1<<16 - 1
	width := int(v.file.Int(parameters["/Columns"], usualWidth))
	if stated := int(v.file.Int(parameters["/Rows"], 0)); stated > 0 {
		rows = min(rows, stated)
	}
	in := bufio.NewReader(data)
	start, _ := in.Peek(2)
	delimited := len(start) == 2 && start[0] == 0 && start[1] < 0x20 // by end-of-line codes
	coding := fax.Group3
	switch k := pdffile.Real(v.file.Resolve(parameters["/K"])); {
	case width < 1 || width > widest,
		k > 0 && !delimited: // programs disagree on how such rows start
		return false
	case k < 0:
		coding = fax.Group4
	case k > 0:
		coding = fax.Group3TwoD
	}
	decoder, row := fax.NewDecoder(coding, width, rows), make([]byte, (width+7)/8)
	decoder.Aligned = !delimited && v.file.Resolve(parameters["/EncodedByteAlign"]) == pdffile.Literal("true")
	decoder.Reset(in)
	for range rows - min(sparedRows, rows/10) {
		if _, err := decoder.Read(row); err != nil {
			return true
		}
	}
	return false
}
