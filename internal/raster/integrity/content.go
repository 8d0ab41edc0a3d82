package integrity

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"io"

	"github.com/klauspost/compress/flate"

	"quire/internal/pdffile"
)

// content checks the streams that make up one page or form, and then what they draw.
func (v *visit) content(streams []*pdffile.Stream, resources any, depth int) Damage {
	s := &scanner{drawn: map[pdffile.Name]bool{}}
	for _, stream := range streams {
		if !v.decode(s, stream) {
			return Content
		}
		s.scan([]byte("\n"))
	}
	if s.damaged() {
		return Content
	}
	if len(s.order) == 0 {
		return ""
	}
	xobjects := v.xobjects.resolve(v.file, v.resources.resolve(v.file, resources)["/XObject"])
	for _, name := range s.order {
		if damage := v.object(xobjects[name], resources, depth); damage != "" {
			return damage
		}
	}
	return ""
}

// decode scans a stream, and reports false if its coding is damaged.
func (v *visit) decode(s *scanner, stream *pdffile.Stream) (whole bool) {
	filter, parameters := v.file.LastFilter(stream)
	if filter != "" && filter != "/FlateDecode" || parameters["/Predictor"] != nil {
		data, err := v.file.Data(stream)
		s.scan(data)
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
// flush, and a checksum that is missing or wrong. A wrong one does make the scanner stricter.
func inflate(s *scanner, data *io.SectionReader) (whole bool) {
	const header, flushMarker = 2, "\x00\x00\xff\xff"
	if data.Size() <= header {
		return true
	}
	in, sum := bufio.NewReader(io.NewSectionReader(data, header, data.Size()-header)), adler32.New()
	if _, err := io.Copy(io.MultiWriter(s, sum), flate.NewReader(in)); err != nil {
		return in.Buffered() <= len("\r\n") && bytes.HasSuffix(bytes.TrimRight(tail(data, 8), "\r\n"), []byte(flushMarker))
	}
	var stated uint32
	if binary.Read(in, binary.BigEndian, &stated) == nil && stated != sum.Sum32() {
		s.strict = true
	}
	return true
}

func tail(data *io.SectionReader, length int64) []byte {
	end := make([]byte, min(length, data.Size()))
	n, _ := data.ReadAt(end, data.Size()-int64(len(end))) // what cannot be read is not there
	return end[:n]
}
