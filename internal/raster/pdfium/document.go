package pdfium

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Why a document or a page does not open.
var (
	ErrPassword   = errors.New("the password is missing or wrong")
	ErrEncryption = errors.New("the encryption scheme is not supported")
	ErrMalformed  = errors.New("the file is malformed")
)

// MaxFileBytes is the largest file that a 32-bit pdfium can address.
const MaxFileBytes = math.MaxUint32

// Document is an open PDF. Check Err before trusting anything that it produced.
type Document struct {
	*instance
	source *source
	handle uint32
	form   uint32 // the form environment, made on first use
	edited bool
}

// source lets a document outlive the file descriptor that it was opened with.
type source struct{ io.ReaderAt }

func (s *source) ReadAt(p []byte, at int64) (int, error) {
	if s.ReaderAt == nil {
		return 0, io.ErrClosedPipe
	}
	return s.ReaderAt.ReadAt(p, at)
}

// Open opens a PDF in an instance of its own, which may hold limit bytes.
func (l *Library) Open(ctx context.Context, file io.ReaderAt, size int64, password string, limit int64) (*Document, error) {
	in, err := l.instantiate(ctx, limit)
	if err != nil {
		return nil, err
	}
	d := &Document{instance: in, source: &source{file}}
	access, _, err := in.files.CreateFileAccessReader(size, io.NewSectionReader(d.source, 0, size))
	if err == nil {
		d.handle = d.call("FPDF_LoadCustomDocument", uint32(*access), d.cString(password))
	}
	if d.handle != 0 && d.Err() == nil {
		return d, nil
	}
	defer d.Close()
	const wrongPassword, unknownEncryption = 4, 5
	switch code := d.call("FPDF_GetLastError"); {
	case d.Err() != nil:
		return nil, d.Err()
	case err != nil:
		return nil, err
	case code == wrongPassword:
		return nil, ErrPassword
	case code == unknownEncryption:
		return nil, ErrEncryption
	default:
		return nil, ErrMalformed
	}
}

// Close frees all of the document's memory.
func (d *Document) Close() { d.close() }

// Suspend lets go of the file and of all memory that is not in use, and returns how much
// is still held. It reports false if the document cannot be resumed.
func (d *Document) Suspend() (held int64, ok bool) {
	d.source.ReaderAt = nil
	// Trimming uses up addresses, and page tables with them.
	if d.edited || d.mem.size > addressSpace/4 {
		return 0, false
	}
	d.trim()
	return d.mem.held(), d.Err() == nil
}

// Resume continues with the same file, and a new limit on all that the document holds.
func (d *Document) Resume(ctx context.Context, file io.ReaderAt, limit int64) {
	d.ctx, d.source.ReaderAt = ctx, file
	d.mem.limit, d.mem.peak = limit, d.mem.held()
}

// Peak is the most that the document held since it was opened or resumed.
func (d *Document) Peak() int64 { return d.mem.peak }

// Pages is the number of pages.
func (d *Document) Pages() int { return d.number("FPDF_GetPageCount", d.handle) }

// PageSize is a page's displayed size in points, read without loading the page.
func (d *Document) PageSize(index int) (width, height float64, ok bool) {
	ok = d.call("FPDF_GetPageSizeByIndexF", d.handle, uint32(index), d.scratch) != 0
	return d.float(0), d.float(1), ok && d.float(0) > 0 && d.float(1) > 0
}

// Rebuilt reports whether pdfium had to do without the file's cross-reference table.
func (d *Document) Rebuilt() bool {
	return d.call("FPDF_DocumentHasValidCrossReferenceTable", d.handle) == 0
}

// Signed reports whether a signature field has been signed.
func (d *Document) Signed() bool {
	for i := range d.number("FPDF_GetSignatureCount", d.handle) {
		signature := d.call("FPDF_GetSignatureObject", d.handle, uint32(i))
		if d.call("FPDFSignatureObj_GetContents", signature, 0, 0) > 0 {
			return true
		}
	}
	return false
}

// XFAOnly reports whether the pages only stand in for a form that is laid out by XFA.
func (d *Document) XFAOnly() bool {
	const dynamicXFA = 2
	return d.call("FPDF_GetFormType", d.handle) == dynamicXFA
}

// HasAttachments reports whether other files are embedded in the document.
func (d *Document) HasAttachments() bool { return d.number("FPDFDoc_GetAttachmentCount", d.handle) > 0 }

// Bookmark is an entry of a document's outline.
type Bookmark struct {
	Title string `json:"title"`
	Level int    `json:"level"` // from 1
	Page  int    `json:"page"`  // from 0, or -1 if it leads to no page
}

// An outline is cut to these sizes, which also bound a reply.
const (
	maxBookmarks  = 5000
	maxTitleRunes = 200
	maxDepth      = 32
)

// Outline lists the bookmarks, each before its children.
func (d *Document) Outline() []Bookmark {
	var outline []Bookmark
	seen := map[uint32]bool{} // damaged outlines have cycles
	var walk func(parent uint32, level int)
	walk = func(parent uint32, level int) {
		mark := d.call("FPDFBookmark_GetFirstChild", d.handle, parent)
		for mark != 0 && !seen[mark] && len(outline) < maxBookmarks && level <= maxDepth {
			seen[mark] = true
			page := -1
			if place := d.call("FPDFBookmark_GetDest", d.handle, mark); place != 0 {
				page = d.number("FPDFDest_GetDestPageIndex", d.handle, place)
			}
			outline = append(outline, Bookmark{Title: d.title(mark), Level: level, Page: page})
			walk(mark, level+1)
			mark = d.call("FPDFBookmark_GetNextSibling", d.handle, mark)
		}
	}
	walk(0, 1)
	return outline
}

func (d *Document) title(bookmark uint32) (title string) {
	d.withBytes(func(utf16 []byte) {
		// The decoder replaces what is invalid, and so never fails.
		decoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(utf16[:min(len(utf16), 2*maxTitleRunes)])
		title = strings.TrimSpace(strings.TrimRight(string(decoded), "\x00"))
	}, "FPDFBookmark_GetTitle", bookmark)
	return title
}
