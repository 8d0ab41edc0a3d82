package pdffile

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"quire/internal/document"
)

// Why a Reader fails.
var (
	ErrMalformed = errors.New("the PDF's structure is damaged")
	ErrEncrypted = errors.New("the PDF is encrypted, with another password or in an unknown way")
	ErrMemory    = errors.New("the PDF needs more memory than is allowed")
)

// Reader fetches the objects of a sound file through its cross-reference tables.
// It holds those tables and a few object streams, whatever the file's size.
type Reader struct {
	// Trailer is the file's last trailer.
	Trailer Dict

	src       *io.SectionReader
	lex       *Lexer
	limit     int64
	locations locations
	note      func(number int64, at location) // takes each entry of the tables
	size      int                             // the first object number that is not in use
	lastTable int64
	unpacked  []objectStream // the latest first
	edits     map[int]edit
	editBytes int64
	crypt     *crypt // nil unless the file is encrypted
	depth     int
	err       error
}

// Stream is an object with data.
type Stream struct {
	Dict
	ref   Ref
	start int64
	data  []byte // of one that is not in the file
}

type objectStream struct {
	number  int
	lex     *Lexer
	offsets map[int]int64
}

// Open reads a file's tables. Limit bounds their memory, and that of any decoded stream.
// An encrypted file needs either of its passwords, and its strings and streams are given decrypted.
func Open(src *io.SectionReader, password string, limit int64) (*Reader, error) {
	r := &Reader{src: src, lex: NewLexer(src), limit: limit, locations: locations{}}
	r.note = r.keep
	r.readTables()
	if r.err == nil && r.Trailer["/Encrypt"] != nil {
		if r.crypt = r.newCrypt(password); r.crypt == nil && r.err == nil {
			return nil, ErrEncrypted
		}
	}
	return r, r.err
}

// SetLimit changes the limit that the Reader was opened with.
func (r *Reader) SetLimit(limit int64) { r.limit = limit }

// Bytes is about the memory that the Reader holds.
func (r *Reader) Bytes() int64 {
	bytes := r.locations.bytes() + r.editBytes
	for _, s := range r.unpacked {
		bytes += s.bytes()
	}
	return bytes
}

func (s objectStream) bytes() int64 {
	const offsetBytes = 40
	return s.lex.src.Size() + offsetBytes*int64(len(s.offsets))
}

// Err is the first fault that was met. An object that caused one is given as nil.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Resolve follows a reference, and gives any other value as it is. A stream is a *Stream.
func (r *Reader) Resolve(value any) any {
	const deepest = 8 // an object in a stream, whose length is another object, and so on
	ref, indirect := value.(Ref)
	if !indirect {
		return value
	}
	if e, edited := r.edits[ref.Number]; edited {
		return e.value()
	}
	r.depth++
	defer func() { r.depth-- }()
	switch at := r.locations.at(ref.Number); {
	case at == location{}:
		return nil
	case r.depth > deepest:
		value = nil
	case at.container != 0:
		value = r.packedObject(at.container, ref.Number)
	default:
		var number int
		if number, value = r.objectAt(at.offset); number != ref.Number {
			value = nil
		}
	}
	if value == nil {
		r.fail(ErrMalformed)
	}
	return value
}

// Dict resolves a dictionary. It is nil for any other value.
func (r *Reader) Dict(value any) Dict {
	dict, _ := r.Resolve(value).(Dict)
	return dict
}

// Array resolves an array. Any other value but nil becomes an array of one.
func (r *Reader) Array(value any) Array {
	switch resolved := r.Resolve(value).(type) {
	case nil:
		return nil
	case Array:
		return resolved
	default:
		return Array{value}
	}
}

// Stream resolves a stream. It is nil for any other value.
func (r *Reader) Stream(value any) *Stream {
	stream, _ := r.Resolve(value).(*Stream)
	return stream
}

// Name resolves a name. It is "" for any other value.
func (r *Reader) Name(value any) Name {
	name, _ := r.Resolve(value).(Name)
	return name
}

// Reals resolves an array of numbers.
func (r *Reader) Reals(value any) (numbers []float64) {
	for _, item := range r.Array(value) {
		numbers = append(numbers, Real(r.Resolve(item)))
	}
	return numbers
}

// Box resolves a rectangle, whichever two of its corners it names. It is zero for any other value.
func (r *Reader) Box(value any) document.Box {
	if corners := r.Reals(value); len(corners) == len(document.Box{}) {
		return document.Box(corners).Quad().Box()
	}
	return document.Box{}
}

// Int resolves a whole number that is not negative.
func (r *Reader) Int(value any, otherwise int64) int64 {
	if n, ok := r.Resolve(value).(int64); ok {
		return n
	}
	return otherwise
}

// Real is the value of a number, or 0.
func Real(value any) float64 {
	if n, ok := value.(int64); ok {
		return float64(n)
	}
	literal, _ := value.(Literal)
	n, _ := strconv.ParseFloat(string(literal), 64)
	return n
}

func (r *Reader) objectAt(offset int64) (number int, value any) {
	l := r.lex
	l.Pos = offset
	id, _ := l.Integer()
	generation, _ := l.Integer()
	ref := Ref{Number: int(id), Generation: int(generation)}
	if l.SkipWhile(IsSpace); !l.Has(l.Pos, "obj") {
		return 0, nil
	}
	l.Pos += int64(len("obj"))
	if value = l.exactValue(); r.crypt != nil {
		value = r.crypt.decryptStrings(ref, value)
	}
	dict, isDict := value.(Dict)
	if l.SkipWhile(IsSpace); !isDict || !l.Has(l.Pos, "stream") {
		return int(id), value
	}
	l.Pos += int64(len("stream"))
	keywordEnd := l.Pos
	// Some programs put blanks before the end of the line.
	if l.SkipWhile(func(c byte) bool { return c == ' ' || c == '\t' }); !l.Has(l.Pos, "\r") && !l.Has(l.Pos, "\n") {
		l.Pos = keywordEnd
	}
	for _, lineEnd := range []string{"\r", "\n"} {
		if l.Has(l.Pos, lineEnd) {
			l.Pos++
		}
	}
	return int(id), &Stream{Dict: dict, ref: ref, start: l.Pos}
}

func (r *Reader) packedObject(container, number int) any {
	s, found := r.objectStream(container)
	offset, listed := s.offsets[number]
	if !found || !listed {
		return nil
	}
	s.lex.Pos = offset
	return s.lex.exactValue()
}

// objectStream keeps the latest, and a few before it: a page and its fonts are often in different ones.
func (r *Reader) objectStream(number int) (objectStream, bool) {
	const earlierBytes = 256 << 10
	if i := slices.IndexFunc(r.unpacked, func(s objectStream) bool { return s.number == number }); i >= 0 {
		return r.unpacked[i], true
	}
	stream := r.Stream(Ref{Number: number})
	if stream == nil {
		return objectStream{}, false
	}
	count, first := r.Int(stream.Dict["/N"], 0), r.Int(stream.Dict["/First"], 0)
	data, err := r.Data(stream)
	if err != nil {
		r.fail(err)
		return objectStream{}, false
	}
	s := objectStream{number: number, lex: LexBytes(data), offsets: map[int]int64{}}
	for range min(count, int64(len(r.locations))*blockObjects) {
		id, _ := s.lex.Integer()
		offset, _ := s.lex.Integer()
		s.offsets[int(id)] = first + offset
	}
	var held int64
	r.unpacked = slices.Insert(slices.DeleteFunc(r.unpacked, func(s objectStream) bool {
		held += s.bytes()
		return held > earlierBytes
	}), 0, s)
	return s, true
}
