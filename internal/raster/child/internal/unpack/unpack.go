// Package unpack takes the documents out of archives, messages and PDFs, at any depth. It runs in the raster worker.
//
// A member is streamed to a file whose name is a number, so no name that came with it ever reaches the file system.
package unpack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// MaxDepth is how many files may lie one inside another. A message that was forwarded again and again takes one for each time.
const MaxDepth = 16

// maxNameBytes bounds the name of a member within the file that holds it.
const maxNameBytes = 512

// Options is what unpacking needs from its worker.
type Options struct {
	protocol.Unpack
	Dir, Password string
	// Memory is what a list of members, or a decompressor's window, may take. Past it, unpacking fails with ErrMemory.
	Memory int64
	// LastTry has a file that does not fit Memory reported instead.
	LastTry bool
	// Identify tells a file's kind, or why it cannot be read.
	Identify func(*io.SectionReader) (protocol.FileKind, error)
	// Writer writes a file as far as the spool has room.
	Writer func(*os.File) (io.Writer, error)
}

// ErrMemory asks for another try with more Options.Memory.
var ErrMemory = errors.New("it takes more memory to unpack than the server has for that: raise memory.limit_mb or the container's limit")

// fatal marks an error that ends all unpacking, where any other is one member's.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool { return errors.As(err, new(fatal)) }

type unpacker struct {
	Options
	index  *json.Encoder
	buffer []byte
	found  protocol.Unpacked
	// entries and bytes are what counts against the limits.
	entries, files int
	bytes          int64
}

// holder is a file that is being unpacked.
type holder struct {
	*unpacker
	// path is empty for the outermost file.
	path  string
	depth int
	names document.Names
}

// inside makes the holder of a file that itself lies so deep.
func (u *unpacker) inside(path string, depth int) *holder {
	return &holder{unpacker: u, path: path, depth: depth + 1, names: document.Names{}}
}

// All unpacks a file into Options.Dir, and lists its members in index.
func All(src *io.SectionReader, index io.Writer, opts Options) (protocol.Unpacked, error) {
	u := &unpacker{Options: opts, index: json.NewEncoder(index)}
	kind, err := opts.Identify(src)
	if err != nil {
		return u.found, err
	}
	if err := u.open(src, protocol.Member{Kind: kind}, 0); err != nil {
		if isFatal(err) {
			return u.found, err
		}
		if u.found.Members == 0 && u.found.Own == nil {
			return u.found, explain(err)
		}
		if err := u.list(protocol.Member{Name: restName, Error: explain(err)}); err != nil {
			return u.found, err
		}
	}
	if u.found.Members == 0 && u.found.Own == nil {
		return u.found, document.Errorf(document.CodeEmptyUpload, "the %s holds no files", kindName(kind))
	}
	return u.found, nil
}

// restName stands for what comes after the damage in a file that could be unpacked in part.
const restName = "(the rest)"

func kindName(kind protocol.FileKind) string {
	if kind == protocol.PDF {
		return "portfolio"
	}
	return "archive"
}

// open lists a file that is a document, and unpacks one that holds others.
func (u *unpacker) open(src *io.SectionReader, self protocol.Member, depth int) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a parser's fault costs only the file that it was given
			err = errors.New("its parser failed")
		}
		if errors.Is(err, ErrMemory) && !u.LastTry {
			err = fatal{err}
		}
	}()
	h := u.inside(self.Name, depth)
	switch kind := self.Kind; {
	case !kind.MayHoldOthers():
		return u.keep(self, src.Size(), depth)
	case kind == protocol.PDF:
		return h.pdf(src, self)
	case kind == protocol.ZIP:
		return h.zip(src)
	case kind == protocol.Tar:
		return h.tar(src)
	case kind == protocol.Mbox:
		return h.mbox(src)
	case kind.IsMessage():
		return h.message(src, kind)
	default:
		return h.compressed(src, kind)
	}
}

// keep lists a file as a document.
func (u *unpacker) keep(member protocol.Member, size int64, depth int) error {
	if member.File > 0 {
		u.found.Bytes += size
	}
	if depth == 0 {
		u.found.Own = &member
		return nil
	}
	return u.list(member)
}

func (u *unpacker) list(member protocol.Member) error {
	u.found.Members++
	if err := u.index.Encode(member); err != nil {
		return fatal{err}
	}
	return nil
}

// count adds to what the limits bound.
func (u *unpacker) count(entries int, bytes int64) error {
	u.entries, u.bytes = u.entries+entries, u.bytes+bytes
	switch {
	case u.MaxMembers > 0 && u.entries > u.MaxMembers:
		return u.tooMany()
	case u.MaxBytes > 0 && (u.bytes > u.MaxBytes || u.bytes < 0):
		return fatal{document.Errorf(document.CodeTooLarge,
			"the file unpacks to more than the limit of %d MiB (ocr.max_unpacked_mb)", u.MaxBytes>>20)}
	default:
		return nil
	}
}

func (u *unpacker) tooMany() error {
	return fatal{document.Errorf(document.CodeTooLarge, "the file holds more than the limit of %d files (ocr.max_members)", u.MaxMembers)}
}

// member takes one file out of the holder, which has counted it. Whatever is wrong with that file alone is listed as its cause.
func (h *holder) member(name string, open func() (io.Reader, error)) error {
	self := protocol.Member{Name: h.pathOf(name)}
	before := h.found.Members
	err := h.extract(self, open)
	if err == nil || isFatal(err) {
		return err
	}
	if h.found.Members > before {
		self.Name += "/" + restName
	}
	self.Error = explain(err)
	return h.list(self)
}

// pathOf gives each member a path of its own, although an archive may have a name twice.
func (h *holder) pathOf(name string) string {
	name = h.names.Unique(document.ShortName(document.LocalPath(name), maxNameBytes))
	return strings.TrimPrefix(h.path+"/"+name, "/")
}

func (h *holder) extract(self protocol.Member, open func() (io.Reader, error)) error {
	if h.depth > MaxDepth {
		return document.Errorf(document.CodeTooLarge, "it lies more than %d files deep, one inside another", MaxDepth)
	}
	content, err := open()
	if err != nil {
		return err
	}
	if closer, ok := content.(io.Closer); ok {
		defer closer.Close()
	}
	head, err := io.ReadAll(io.LimitReader(content, headSize))
	if err != nil {
		return err
	}
	// Most of what cannot be read shows by its start, and takes no time and no room. A PDF may have lost its start.
	_, err = h.Identify(io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))))
	if extension := strings.ToLower(path.Ext(self.Name)); err != nil && !mayBeWanted(head) && extension != ".pdf" && extension != ".p7m" {
		return err
	}
	return h.save(self, io.MultiReader(bytes.NewReader(head), content), func(src *io.SectionReader, self protocol.Member) (err error) {
		if self.Kind, err = h.Identify(src); err != nil || self.Kind.IsArchive() || self.Kind.IsMessage() {
			defer h.discard(self)
		}
		if err != nil {
			return err
		}
		return h.open(src, self, h.depth)
	})
}

// save writes content to a new file, and lends that to use.
func (u *unpacker) save(self protocol.Member, content io.Reader, use func(*io.SectionReader, protocol.Member) error) error {
	u.files++
	self.File = u.files
	file, err := os.Create(filepath.Join(u.Dir, strconv.Itoa(self.File)))
	if err != nil {
		return fatal{err}
	}
	defer file.Close()
	size, err := u.copy(file, content)
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return use(io.NewSectionReader(file, 0, size), self)
}

// discard removes a file whose members have been taken out.
func (u *unpacker) discard(self protocol.Member) {
	if self.File > 0 {
		_ = os.Remove(filepath.Join(u.Dir, strconv.Itoa(self.File))) // else it goes with the folder
	}
}

// copy tells a failure to write, which is fatal, from one to read.
func (u *unpacker) copy(file *os.File, content io.Reader) (size int64, err error) {
	w, err := u.Writer(file)
	if err != nil {
		return 0, fatal{err}
	}
	if u.buffer == nil {
		u.buffer = make([]byte, 256<<10) // each write is a call to the server
	}
	for {
		n, err := fill(content, u.buffer)
		if n > 0 {
			if _, err := w.Write(u.buffer[:n]); err != nil {
				return 0, fatal{err}
			}
		}
		if size += int64(n); err != nil {
			return size, ignoreEOF(err)
		}
	}
}

// fill is io.ReadFull, but keeps a stream's own io.ErrUnexpectedEOF apart from its end.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // only a bare EOF ends a stream
		return nil
	}
	return err
}

// counted is for content whose size is not known before it is read.
func (u *unpacker) counted(content io.Reader) io.Reader { return countedReader{content, u} }

type countedReader struct {
	io.Reader
	u *unpacker
}

func (r countedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return n, cmp.Or(r.u.count(0, int64(n)), err)
}

// unsized counts and takes a member whose size is not known.
func (h *holder) unsized(name string, open func() (io.Reader, error)) error {
	if err := h.count(1, 0); err != nil {
		return err
	}
	return h.member(name, func() (io.Reader, error) {
		content, err := open()
		return h.counted(content), err
	})
}

// explain words a failure for the caller. A parser's own message may quote the file, and is left out.
func explain(err error) *document.Error {
	if known, ok := errors.AsType[*document.Error](err); ok {
		return &document.Error{Code: known.Code, Message: known.Message}
	}
	if errors.Is(err, ErrMemory) {
		return document.Errorf(document.CodeTooLarge, "%s", ErrMemory)
	}
	how := "damaged"
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		how = "cut short"
	}
	return &document.Error{Code: document.CodeCorruptDocument, Message: fmt.Sprintf("the file is %s, and cannot be unpacked", how)}
}
