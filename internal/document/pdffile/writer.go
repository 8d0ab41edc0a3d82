// Package pdffile reads and writes the objects that a PDF file is made of. It
// knows PDF's syntax, and nothing of how pages look.
//
// It is written by hand to bound memory: it reads through a small window, within a limit that
// the caller sets, and streams what it writes. Only raster workers and tests may import it.
package pdffile

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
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
	// trailer is what the file takes over from an earlier one.
	trailer Dict
	packing packing
	// packed means that the table has to be a stream.
	packed bool
}

// NewWriter starts a new file.
func NewWriter(w io.Writer) *Writer {
	writer := &Writer{out: newCounter(w, 0), next: 1, trailer: Dict{}}
	writer.printf("%%PDF-1.7\n%%\xe2\xe3\xcf\xd3\n")
	return writer
}

// NewAppendix starts an incremental update of a file, in which Put can also replace the file's own objects.
// It writes only what goes after the file's end, which is nothing if no object is written.
// What is added to an encrypted file is encrypted as the rest is.
func NewAppendix(w io.Writer, base *Reader) *Writer {
	writer := &Writer{out: newCounter(w, base.src.Size()), next: base.size, base: base, crypt: base.crypt, trailer: Dict{}}
	// Readers expect an update's table to be of the same kind as the file's.
	writer.packed = base.Trailer["/Type"] == Name("/XRef")
	writer.trailer["/Prev"] = base.lastTable
	for _, key := range []Name{"/Info", "/Encrypt"} {
		if value := base.Trailer[key]; value != nil {
			writer.trailer[key] = value
		}
	}
	writer.keepID(base)
	return writer
}

// succeed makes a new file the next version of another, with its identifier and its encryption.
func (w *Writer) succeed(earlier *Reader) {
	if w.keepID(earlier); earlier.crypt != nil {
		w.trailer["/Encrypt"] = w.Add("%s", Source(earlier.crypt.dict))
		w.crypt = earlier.crypt
	}
}

func (w *Writer) keepID(earlier *Reader) {
	var first Literal
	if old := earlier.Array(earlier.Trailer["/ID"]); len(old) > 0 {
		first, _ = earlier.Resolve(old[0]).(Literal)
	}
	// An encrypted file's key was made with it, even if it is empty.
	if id := StringBytes(string(first)); len(id) > 0 || earlier.Trailer["/Encrypt"] != nil {
		w.trailer["/ID"] = Literal(StringSource(id))
	}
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
func (w *Writer) AddStream(entries string, write func(io.Writer) error) Ref {
	ref := w.Reserve()
	w.putStream(ref, entries, w.crypt != nil, unknownSize, write)
	return ref
}

const unknownSize = -1

// putStream holds the data in memory only to encrypt it.
func (w *Writer) putStream(ref Ref, entries string, encrypt bool, size int64, write func(io.Writer) error) {
	if encrypt {
		var plain bytes.Buffer
		w.out.err = errors.Join(write(&plain), w.out.err)
		data := w.crypt.encrypt(w.crypt.streams, ref, plain.Bytes())
		size, write = int64(len(data)), writeAll(data)
	}
	var length any = size
	if size == unknownSize {
		length = w.Reserve()
	}
	w.begin(ref)
	w.printf("<<%s/Length %v>>\nstream\n", w.encrypted(ref, entries), length)
	start := w.out.n
	w.out.err = errors.Join(write(&w.out), w.out.err)
	size = w.out.n - start
	w.printf("\nendstream\nendobj\n")
	if length, later := length.(Ref); later {
		w.Put(length, "%d", size)
	}
}

func writeAll(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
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
	w.putStream(ref, entries+"/Filter/FlateDecode", w.crypt != nil, int64(packed.Len()), writeAll(packed.Bytes()))
}

// packing is the objects that are to go into the next object stream.
type packing struct {
	ref          Ref
	count        int
	index, items []byte
}

// pack is Put for an object that is compressed along with others.
func (w *Writer) pack(ref Ref, source string) {
	const mostObjects, mostBytes = 200, 64 << 10
	p := &w.packing
	if p.count == 0 {
		p.ref, w.packed = w.Reserve(), true
	}
	w.written = append(w.written, written{Ref: Ref{ref.Number, p.count}, container: p.ref.Number})
	p.index, p.items = fmt.Appendf(p.index, "%d %d ", ref.Number, len(p.items)), append(append(p.items, source...), '\n')
	if p.count++; p.count == mostObjects || len(p.items) > mostBytes {
		w.flushPacking()
	}
}

func (w *Writer) flushPacking() {
	if p := w.packing; p.count > 0 {
		w.PutDeflated(p.ref, fmt.Sprintf("/Type/ObjStm/N %d/First %d", p.count, len(p.index)), append(p.index, p.items...))
		w.packing = packing{}
	}
}

// Finish ends the file, whose catalogue is root.
func (w *Writer) Finish(root Ref) error {
	if w.base != nil && len(w.written) == 0 {
		return w.out.err
	}
	w.flushPacking()
	start := w.out.n
	w.crypt = nil // tables and trailers are never encrypted
	// A file keeps its first identifier for good. The second follows from what was written, so the same input gives the same bytes.
	const idBytes = 16
	version := Literal(StringSource(w.out.hash.Sum(nil)[:idBytes]))
	w.trailer["/Root"], w.trailer["/ID"] = root, Array{Either(w.trailer["/ID"], version), version}
	if w.packed {
		w.writeTableStream(w.trailer)
	} else {
		w.writeTable(w.trailer)
	}
	w.printf("startxref\n%d\n%%%%EOF\n", start)
	if w.out.err != nil {
		return w.out.err
	}
	return w.out.w.Flush()
}

func (w *Writer) begin(ref Ref) {
	if w.base != nil && len(w.written) == 0 {
		w.printf("\n") // the file may not end its last line
	}
	w.written = append(w.written, written{Ref: ref, offset: w.out.n})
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

// Numbers is an array of numbers.
func Numbers(values ...float64) any { return Parse("[" + Reals(values...) + "]") }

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
