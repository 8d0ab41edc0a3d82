package repair

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"regexp"

	"quire/internal/document/pdffile"
)

// Why a file cannot be salvaged here, although it may be readable.
var (
	ErrMemory = errors.New("the file has too many objects for the memory limit")
	ErrOpaque = errors.New("the file's objects are encrypted or packed in an unknown way")
)

const (
	// objectBytes is what an object costs in the index and in the tables made from it.
	objectBytes = 200
	// maxNumber is the highest object number that pdfium accepts.
	maxNumber = 4<<20 - 1024
	// maxDepth bounds chains of references, which can run in circles.
	maxDepth     = 64
	trailerBytes = 4096
)

// location is where an object is.
type location struct {
	// An object by itself starts at offset in the file. A packed one starts at offset in
	// the object stream numbered container, and is its nth.
	offset         int64
	container, nth int
	generation     int
}

// index is the objects of a file that are whole. A later one replaces an earlier one.
type index struct {
	src     *io.SectionReader
	lex     *pdffile.Lexer
	limit   int64 // on memory
	objects map[int]location
	// end is where the last whole object ends.
	end int64
	// No stream ends after lastStreamEnd. Knowing that saves searching again and again.
	lastStreamEnd int64

	trailer pdffile.Dict // the entries of all trailers
	// The numbers of objects that are of use when the trailer or the page tree is lost.
	catalogue, treeRoot, encryption int
	pages                           []int
	statedPages                     int64 // by a linearised file
	packed, opaque                  bool

	unpacked struct {
		number int
		data   []byte
	}
}

var objectHead = regexp.MustCompile(`(\d{1,7})[\s\x00]+(\d{1,5})[\s\x00]*$`)

type head struct {
	number, generation int
	offset             int64
}

// nextObject moves past the next "1 0 obj" that comes before limit.
func nextObject(l *pdffile.Lexer, limit int64) (head, bool) {
	for from := l.Pos; ; {
		at := l.Find("obj", l.Pos, limit)
		if at < 0 {
			return head{}, false
		}
		l.Pos = at + int64(len("obj"))
		start := max(from, at-32)
		before := l.Peek(start, int(at-start))
		if m := objectHead.FindSubmatch(before[:min(int64(len(before)), at-start)]); m != nil {
			number, _ := pdffile.WholeNumber(string(m[1]))
			generation, _ := pdffile.WholeNumber(string(m[2]))
			if number > 0 && number <= maxNumber && generation <= 0xffff {
				return head{int(number), int(generation), at - int64(len(m[0]))}, true
			}
		}
	}
}

func buildIndex(src *io.SectionReader, limit int64) (*index, error) {
	x := &index{
		src: src, lex: pdffile.NewLexer(src), limit: limit, objects: map[int]location{}, trailer: pdffile.Dict{}, lastStreamEnd: src.Size(),
	}
	for l := x.lex; ; {
		from := l.Pos
		h, ok := nextObject(l, src.Size())
		if !ok {
			x.readTrailers(from, src.Size())
			return x, nil
		}
		body := l.Pos
		x.readTrailers(from, h.offset)
		l.Pos = body
		if err := x.readObject(h); err != nil {
			return nil, err
		}
		if int64(len(x.objects)+len(x.pages))*objectBytes > limit/2 {
			return nil, ErrMemory
		}
	}
}

func (x *index) readTrailers(from, to int64) {
	for l := x.lex; ; from = l.Pos {
		if l.Pos = l.Find("trailer", from, to); l.Pos < 0 {
			return
		}
		// The search must not run on into the objects that follow, or it would be quadratic.
		l.Pos += int64(len("trailer"))
		text := l.Peek(l.Pos, trailerBytes)
		inner := pdffile.LexBytes(bytes.Clone(text[:max(0, min(int64(len(text)), to-l.Pos, trailerBytes))]))
		trailer, _ := inner.Value().(pdffile.Dict)
		l.Pos += inner.Pos
		x.noteTrailer(trailer)
	}
}

func (x *index) noteTrailer(trailer pdffile.Dict) {
	for _, key := range []pdffile.Name{"/Root", "/Encrypt", "/ID"} {
		if trailer[key] != nil {
			x.trailer[key] = trailer[key]
		}
	}
}

// readObject adds the object whose head has been read, unless it is cut short.
func (x *index) readObject(h head) error {
	l := x.lex
	value := l.Value()
	d, _ := value.(pdffile.Dict)
	data, isStream, whole := x.streamData(d)
	// A stream's dictionary at the very end of a file would pass for an object.
	if value == nil || !whole || !isStream && l.Pos+int64(len("endobj")) >= x.src.Size() {
		return nil
	}
	x.objects[h.number], x.end = location{offset: h.offset, generation: h.generation}, l.Pos
	x.note(h.number, d)
	if d["/Type"] == pdffile.Name("/ObjStm") && isStream {
		return x.addPacked(h.number, d, data)
	}
	return nil
}

// streamData moves past the data that follows a dictionary, if any does.
func (x *index) streamData(d pdffile.Dict) (data *io.SectionReader, isStream, whole bool) {
	l := x.lex
	end := l.Pos
	if l.SkipWhile(pdffile.IsSpace); d == nil || !l.Has(l.Pos, "stream") {
		l.Pos = end
		return nil, false, true
	}
	l.Pos += int64(len("stream"))
	for _, eol := range []string{"\r", "\n"} {
		if l.Has(l.Pos, eol) {
			l.Pos++
		}
	}
	const closer = "endstream"
	start, end := l.Pos, int64(-1)
	length, stated := d["/Length"].(int64)
	if stated {
		end = l.Find(closer, start+length, start+length+4)
	}
	if end < 0 {
		end = l.Find(closer, start, x.lastStreamEnd)
	}
	if end < 0 {
		x.lastStreamEnd = min(x.lastStreamEnd, start)
		return nil, true, false
	}
	l.Pos = end + int64(len(closer))
	// Lengths that are a little off are common. One that is far too long has lost its middle.
	return io.NewSectionReader(x.src, start, end-start), true, !stated || end-start > length-length/16-4
}

func (x *index) note(number int, d pdffile.Dict) {
	switch kind := d["/Type"]; {
	case kind == pdffile.Name("/Page"):
		x.pages = append(x.pages, number)
	case kind == pdffile.Name("/Catalog"):
		x.catalogue = number
	case kind == pdffile.Name("/Pages") && d["/Parent"] == nil:
		x.treeRoot = number
	case kind == pdffile.Name("/XRef"):
		x.noteTrailer(d)
	case d["/Linearized"] != nil:
		x.statedPages, _ = d["/N"].(int64)
	case d["/Filter"] == pdffile.Name("/Standard") && d["/O"] != nil:
		x.encryption = number
	}
}

func (x *index) addPacked(container int, d pdffile.Dict, stream *io.SectionReader) error {
	x.packed = true
	data, err := x.inflate(d, stream)
	if errors.Is(err, ErrMemory) {
		return err
	}
	x.opaque = x.opaque || errors.Is(err, ErrOpaque)
	x.unpacked.number = 0
	first, _ := d["/First"].(int64)
	count, _ := d["/N"].(int64)
	table, body := pdffile.LexBytes(data), pdffile.LexBytes(data)
	for nth := range int(min(count, 0xffff)) {
		number, _ := table.Integer()
		offset, ok := table.Integer()
		// Objects that overlap could make the work quadratic.
		if !ok || number == 0 || number > maxNumber || int(number) == container || first+offset < body.Pos-1 {
			break
		}
		body.Pos = first + offset
		if value := body.Value(); value != nil {
			x.objects[int(number)] = location{offset: first + offset, container: container, nth: nth}
			packed, _ := value.(pdffile.Dict)
			x.note(int(number), packed)
		}
	}
	x.lex.Highest = max(x.lex.Highest, body.Highest)
	return nil
}

// inflate decodes a stream that is plain or deflated. It returns no data with an error.
func (x *index) inflate(d pdffile.Dict, stream io.Reader) ([]byte, error) {
	filter := d["/Filter"]
	if list, ok := filter.(pdffile.Array); ok && len(list) == 1 {
		filter = list[0]
	}
	switch {
	case filter == nil:
	case filter != pdffile.Name("/FlateDecode") || d["/DecodeParms"] != nil:
		return nil, ErrOpaque
	default:
		var err error
		if stream, err = zlib.NewReader(stream); err != nil {
			return nil, err
		}
	}
	most := x.limit / 8
	data, err := io.ReadAll(io.LimitReader(stream, most))
	switch {
	case int64(len(data)) == most:
		return nil, ErrMemory
	case err != nil && !errors.Is(err, zlib.ErrChecksum): // which some producers get wrong
		return nil, err
	default:
		return data, nil
	}
}

// resolve follows a reference. It gives nil for an object that is lost.
func (x *index) resolve(value any) any {
	ref, ok := value.(pdffile.Ref)
	if !ok {
		return value
	}
	at, ok := x.objects[ref.Number]
	switch {
	case !ok:
		return nil
	case at.container == 0:
		x.lex.Pos = at.offset
		nextObject(x.lex, x.src.Size())
		return x.lex.Value()
	}
	if x.unpacked.number != at.container {
		x.unpacked.data, _ = x.content(pdffile.Ref{Number: at.container}) // without data, its objects are lost
		x.unpacked.number = at.container
	}
	l := pdffile.LexBytes(x.unpacked.data)
	l.Pos = at.offset
	return l.Value()
}

func (x *index) dict(value any) pdffile.Dict {
	d, _ := x.resolve(value).(pdffile.Dict)
	return d
}

var errLost = errors.New("the stream is lost")

// content is the decoded data of a stream.
func (x *index) content(value any) ([]byte, error) {
	ref, _ := value.(pdffile.Ref)
	if at, ok := x.objects[ref.Number]; !ok || at.container != 0 {
		return nil, errLost
	}
	d := x.dict(ref)
	stream, isStream, whole := x.streamData(d)
	if !isStream || !whole {
		return nil, errLost
	}
	return x.inflate(d, stream)
}
