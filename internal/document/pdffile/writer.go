// Package pdffile reads and writes the objects that a PDF file is made of. It
// knows PDF's syntax, and nothing of how pages look.
//
// It is written by hand to bound memory: it reads through a small window, within a limit that
// the caller sets, and streams what it writes. Only raster workers and tests may import it.
package pdffile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Ref names an indirect object.
type Ref struct{ Number, Generation int }

func (r Ref) String() string { return fmt.Sprintf("%d %d R", r.Number, r.Generation) }

// Writer streams objects to a file. After an error it writes nothing more, and
// Finish reports that error.
type Writer struct {
	out     counter
	next    int
	written []written
	base    *Reader // the file that is being updated, or nil
	crypt   *crypt  // that file's, or nil
	zlib    *zlib.Writer
}

// NewWriter starts a new file.
func NewWriter(w io.Writer) *Writer {
	writer := &Writer{out: newCounter(w, 0), next: 1}
	writer.printf("%%PDF-1.7\n%%\xe2\xe3\xcf\xd3\n")
	return writer
}

// NewUpdate copies a file, and goes on with an incremental update of it, in which
// Put can also replace the file's own objects. What is added to an encrypted file is encrypted as the rest is.
func NewUpdate(w io.Writer, base *Reader) *Writer {
	_, err := io.Copy(w, io.NewSectionReader(base.src, 0, base.src.Size()))
	writer := NewAppendix(w, base)
	writer.out.err = err
	return writer
}

// NewAppendix is NewUpdate without the copy: it writes only what goes after the file's end.
func NewAppendix(w io.Writer, base *Reader) *Writer {
	writer := &Writer{out: newCounter(w, base.src.Size()), next: base.size, base: base, crypt: base.crypt}
	writer.printf("\n")
	return writer
}

// Err is the first error so far.
func (w *Writer) Err() error { return w.out.err }

// Reserve names an object that is written later.
func (w *Writer) Reserve() Ref {
	w.next++
	return Ref{Number: w.next - 1}
}

// Put writes a reserved object, whose source is formatted as by fmt.Printf.
func (w *Writer) Put(ref Ref, format string, args ...any) {
	w.begin(ref)
	w.printf("%s\nendobj\n", w.encrypted(ref, fmt.Sprintf(format, args...)))
}

// encrypted is an object's source as the file holds it.
func (w *Writer) encrypted(ref Ref, source string) string {
	if w.crypt == nil {
		return source
	}
	return w.crypt.encryptStrings(ref, source)
}

// Add writes a new object.
func (w *Writer) Add(format string, args ...any) Ref {
	ref := w.Reserve()
	w.Put(ref, format, args...)
	return ref
}

// AddStream writes a new stream, with the given entries in its dictionary besides /Length.
// It is not for encrypted files.
func (w *Writer) AddStream(entries string, write func(io.Writer) error) Ref {
	if w.crypt != nil {
		w.out.err = errors.ErrUnsupported
	}
	ref, length := w.Reserve(), w.Reserve()
	w.begin(ref)
	w.printf("<<%s/Length %v>>\nstream\n", entries, length)
	start := w.out.n
	w.out.err = errors.Join(write(&w.out), w.out.err)
	size := w.out.n - start
	w.printf("\nendstream\nendobj\n")
	w.Put(length, "%d", size)
	return ref
}

// AddDeflated writes a new stream and compresses it.
func (w *Writer) AddDeflated(entries string, data []byte) Ref {
	ref := w.Reserve()
	w.PutDeflated(ref, entries, data)
	return ref
}

// PutDeflated is AddDeflated for an object that has been named already.
func (w *Writer) PutDeflated(ref Ref, entries string, data []byte) {
	var packed bytes.Buffer
	if w.zlib == nil {
		w.zlib = zlib.NewWriter(nil)
	}
	w.zlib.Reset(&packed)
	_, _ = w.zlib.Write(data) // a buffer cannot fail
	_ = w.zlib.Close()
	if data = packed.Bytes(); w.crypt != nil {
		data = w.crypt.encrypt(w.crypt.streams, ref, data)
	}
	w.begin(ref)
	w.printf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n", w.encrypted(ref, entries), len(data))
	_, _ = w.out.Write(data) // the counter keeps the error
	w.printf("\nendstream\nendobj\n")
}

// Finish ends the file, whose catalogue is root.
func (w *Writer) Finish(root Ref) error {
	start, trailer := w.out.n, Dict{"/Root": root}
	w.crypt = nil // tables and trailers are never encrypted
	if w.base != nil {
		trailer["/Prev"] = w.base.lastTable
		for _, key := range []Name{"/Info", "/Encrypt"} {
			if value := w.base.Trailer[key]; value != nil {
				trailer[key] = value
			}
		}
	}
	trailer["/ID"] = w.id()
	// Readers expect an update's table to be of the same kind as the file's.
	if w.base != nil && w.base.Trailer["/Type"] == Name("/XRef") {
		w.writeTableStream(trailer)
	} else {
		w.writeTable(trailer)
	}
	w.printf("startxref\n%d\n%%%%EOF\n", start)
	if w.out.err != nil {
		return w.out.err
	}
	return w.out.w.Flush()
}

// id is the file's two identifiers: one that it keeps for good, and one for this version of it.
// They follow from what was written, so the same input gives the same bytes.
func (w *Writer) id() Array {
	const idBytes = 16
	version := Literal(stringSource(w.out.hash.Sum(nil)[:idBytes]))
	if w.base == nil {
		return Array{version, version}
	}
	switch old := w.base.Array(w.base.Trailer["/ID"]); {
	case len(old) > 0:
		return Array{old[0], version}
	case w.base.Trailer["/Encrypt"] != nil: // its key was made with an empty one
		return Array{Literal("<>"), version}
	default:
		return Array{version, version}
	}
}

func (w *Writer) writeTable(trailer Dict) {
	w.printf("xref\n")
	w.written = append(w.written, written{Ref: Ref{Generation: 0xffff}})
	for _, run := range w.runs() {
		w.printf("%d %d\n", run[0].Number, len(run))
		for _, object := range run {
			state := 'n'
			if object.Number == 0 {
				state = 'f'
			}
			w.printf("%010d %05d %c \n", object.offset, object.Generation, state)
		}
	}
	trailer["/Size"] = w.next
	w.printf("trailer\n%s\n", Source(trailer))
}

func (w *Writer) writeTableStream(trailer Dict) {
	self := w.Reserve()
	w.written = append(w.written, written{self, w.out.n})
	var index Array
	var table []byte
	for _, run := range w.runs() {
		index = append(index, run[0].Number, len(run))
		for _, object := range run {
			table = binary.BigEndian.AppendUint64(append(table, 1), uint64(object.offset)<<16|uint64(object.Generation))
		}
	}
	trailer["/Size"], trailer["/Index"] = w.next, index
	w.PutDeflated(self, "/Type/XRef/W[1 6 2]"+trailer.Entries(), table)
}

// written is where an object is in the output.
type written struct {
	Ref
	offset int64
}

// runs groups the objects by consecutive numbers. Of one that was written twice, the later counts.
func (w *Writer) runs() (runs [][]written) {
	slices.SortFunc(w.written, func(a, b written) int { return cmp.Or(a.Number-b.Number, cmp.Compare(b.offset, a.offset)) })
	objects := slices.CompactFunc(w.written, func(a, b written) bool { return a.Number == b.Number })
	for start, i := 0, 1; i <= len(objects); i++ {
		if i == len(objects) || objects[i].Number != objects[i-1].Number+1 {
			runs, start = append(runs, objects[start:i]), i
		}
	}
	return runs
}

func (w *Writer) begin(ref Ref) {
	w.written = append(w.written, written{ref, w.out.n})
	w.printf("%d %d obj\n", ref.Number, ref.Generation)
}

func (w *Writer) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(&w.out, format, args...) // the counter keeps the error
}

// counter counts and hashes what is written, and keeps the first error.
type counter struct {
	w    *bufio.Writer
	n    int64
	hash hash.Hash
	err  error
}

func newCounter(w io.Writer, offset int64) counter {
	return counter{w: bufio.NewWriter(w), n: offset, hash: sha256.New()}
}

func (c *counter) Write(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.w.Write(p)
		c.n += int64(n)
		c.hash.Write(p[:n])
	}
	return n, c.err
}

// Reals is the source of numbers, with spaces between them. PDF has no exponents.
func Reals(values ...float64) string {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 4, 64), "0"), ".")
	}
	return strings.Join(parts, " ")
}

// Entries is the source of a dictionary without its brackets.
func (d Dict) Entries() string {
	source := Source(d)
	return source[2 : len(source)-2]
}

// UTF16 is text as the hexadecimal digits of big-endian UTF-16.
func UTF16(text string) string {
	var digits []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		digits = fmt.Appendf(digits, "%04X", unit)
	}
	return string(digits)
}
