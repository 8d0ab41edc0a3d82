package integrity

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"

	"github.com/klauspost/compress/flate"

	"quire/internal/document/pdffile"
)

// content checks the streams that make up one page or form, and then what they draw.
func (v *visit) content(streams []*pdffile.Stream, resources any, depth int) Damage {
	s := &scanner{drawn: map[pdffile.Name]bool{}}
	for _, stream := range streams {
		if !v.decode(s, stream) {
			return Content
		}
		s.endStream()
	}
	if s.damaged() {
		return Content
	}
	if len(s.order) == 0 {
		return ""
	}
	xobjects := v.xobjects.resolve(v.file, v.resources.resolve(v.file, resources)["/XObject"])
	for _, name := range s.order {
		if damage := v.object(xobjects[name], resources, false, depth); damage != "" {
			return damage
		}
	}
	return ""
}

// decode scans a stream, and reports false if its coding is damaged.
func (v *visit) decode(s *scanner, stream *pdffile.Stream) (whole bool) {
	filter, parameters := v.file.LastFilter(stream)
	if filter != "" && filter != "/FlateDecode" || v.file.Int(parameters["/Predictor"], 1) > 1 {
		data, err := v.file.Data(stream)
		s.scan(data)
		if filter == "/LZWDecode" && len(data) > 0 && errors.Is(err, io.ErrUnexpectedEOF) {
			return true // its end code is often left out, so only the syntax can tell
		}
		s.blind = s.blind || err != nil
		return !v.isDamage(err)
	}
	data, broken := v.coded(stream)
	switch {
	case data == nil:
		s.blind = true
		return !broken
	case filter == "":
		_, _ = io.Copy(s, data) // what cannot be read is not there
		return true
	default:
		return inflate(s, data)
	}
}

// inflate puts up with what careless programs write: no data at all, no last block after a
// flush, padding, and a checksum that is missing or wrong. A wrong one does make the scanner stricter.
func inflate(s *scanner, data *io.SectionReader) (whole bool) {
	const header = 2
	if data.Size() <= header {
		return true
	}
	blocks := io.NewSectionReader(data, header, data.Size()-header)
	in, sum := bufio.NewReader(blocks), adler32.New()
	if _, err := io.Copy(io.MultiWriter(s, sum), flate.NewReader(in)); err != nil {
		read, _ := blocks.Seek(0, io.SeekCurrent) // it cannot fail
		return endsInFlush(blocks, read-int64(in.Buffered()))
	}
	var stated uint32
	if binary.Read(in, binary.BigEndian, &stated) == nil && stated != sum.Sum32() {
		s.strict = true
	}
	return true
}

// endsInFlush reports whether deflated data that gave out at a place is whole up to a flush, with only padding after that.
func endsInFlush(blocks *io.SectionReader, at int64) bool {
	const flushMarker = "\x00\x00\xff\xff"
	end := pdffile.Tail(blocks, int64(len(flushMarker)+longestPadding))
	kept := bytes.TrimRight(end, padding)
	return bytes.HasSuffix(kept, []byte(flushMarker)) && at >= blocks.Size()-int64(len(end)-len(kept))
}
