package pdffile

import (
	"bytes"
	"errors"
	"io"
)

// TailBytes is how far from a file's end the pointer to its tables is looked for.
const TailBytes = 2048

// TablesHold reports whether objects are where a file's cross-reference tables say. It keeps
// none of them, and trusts a compressed table of more than limit bytes.
func TablesHold(src *io.SectionReader, limit int64) bool {
	r, probe := &Reader{src: src, lex: NewLexer(src), limit: limit}, NewLexer(src)
	r.note = func(number int64, at location) {
		if probe.Pos = at.offset; at.offset == 0 {
			return
		}
		if found, ok := probe.Integer(); !ok || found != number {
			r.fail(ErrMalformed)
		}
	}
	r.readTables()
	return !errors.Is(r.err, ErrMalformed)
}

// readTables reads the cross-reference tables, from the newest.
func (r *Reader) readTables() {
	tailStart := max(r.src.Size()-TailBytes, 0)
	last := bytes.LastIndex(r.lex.Peek(tailStart, TailBytes), []byte("startxref"))
	r.lex.Pos = tailStart + int64(last+len("startxref"))
	var ok bool
	if r.lastTable, ok = r.lex.Integer(); last < 0 || !ok || !r.lex.Has(0, "%PDF-") {
		r.fail(ErrMalformed)
	}
	seen := map[int64]bool{}
	for at := r.lastTable; !seen[at] && r.err == nil; {
		seen[at] = true
		trailer := r.readTable(at)
		if trailer == nil {
			r.fail(ErrMalformed)
			return
		}
		if r.Trailer == nil {
			r.Trailer = trailer
		}
		for _, key := range []Name{"/Encrypt", "/ID"} { // which a careless update leaves out
			if r.Trailer[key] == nil && trailer[key] != nil {
				r.Trailer[key] = trailer[key]
			}
		}
		size, _ := trailer["/Size"].(int64)
		r.size = max(r.size, int(size))
		if previous, ok := trailer["/Prev"].(int64); ok && previous > 0 {
			at = previous
		}
	}
}

// keep records where an object is. Its first entry counts.
func (r *Reader) keep(number int64, at location) {
	r.locations.add(int(number), at)
	r.size = max(r.size, int(number)+1)
	if r.locations.bytes() > r.limit {
		r.fail(ErrMemory)
	}
}

// readTable returns the table's trailer, or nil if there is no sound table at that offset.
func (r *Reader) readTable(offset int64) Dict {
	l := r.lex
	if l.Pos = offset; l.Token() != "xref" {
		return r.readTableStream(offset)
	}
	var free []int64
	for first, more := l.Integer(); more; first, more = l.Integer() {
		count, _ := l.Integer()
		for i := range count {
			at, _ := l.Integer()
			l.Integer() // its generation
			switch state := l.Token(); {
			case r.err != nil || (state != "n" && state != "f"):
				return nil
			case state == "n":
				r.note(first+i, location{offset: at})
			default:
				free = append(free, first+i)
			}
		}
	}
	if l.Token() != "trailer" {
		return nil
	}
	trailer, _ := l.Value().(Dict)
	// A hybrid file marks its packed objects as free, for the sake of old readers.
	if hidden, ok := trailer["/XRefStm"].(int64); ok && r.readTableStream(hidden) == nil {
		return nil
	}
	for _, number := range free {
		r.note(number, location{})
	}
	return trailer
}

func (r *Reader) readTableStream(offset int64) Dict {
	const plain, packed = 1, 2
	_, value := r.objectAt(offset)
	stream, _ := value.(*Stream)
	if stream == nil || stream.Dict["/Type"] != Name("/XRef") {
		return nil
	}
	data, err := r.Data(stream)
	if err != nil {
		r.fail(err)
		return nil
	}
	var widths [3]int64
	for i, width := range r.Array(stream.Dict["/W"]) {
		widths[i%3] = min(r.Int(width, 0), 8)
	}
	index := r.Array(stream.Dict["/Index"])
	if index == nil {
		index = Array{int64(0), stream.Dict["/Size"]}
	}
	for ; len(index) >= 2; index = index[2:] {
		for i := range r.Int(index[1], 0) {
			if r.err != nil || widths[1] == 0 || int64(len(data)) < widths[0]+widths[1]+widths[2] {
				return nil
			}
			var fields [3]int64
			for f, width := range widths {
				for _, b := range data[:width] {
					fields[f] = fields[f]<<8 | int64(b)
				}
				data = data[width:]
			}
			var at location
			if fields[0] == plain || widths[0] == 0 {
				at.offset = fields[1]
			} else if fields[0] == packed {
				at.container = int(fields[1])
			}
			r.note(r.Int(index[0], 0)+i, at)
		}
	}
	return stream.Dict
}
