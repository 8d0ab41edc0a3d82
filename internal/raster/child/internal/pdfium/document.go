package pdfium

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"quire/internal/document"
)

// Why a document or a page does not open.
var (
	ErrPassword   = errors.New("the password is missing or wrong")
	ErrEncryption = errors.New("the encryption scheme is not supported")
	ErrMalformed  = errors.New("the file is malformed")
	// ErrStale is a page that shares its content with one that was flattened. It loads once the document is opened anew.
	ErrStale = errors.New("the page was changed with another")
)

// MaxFileBytes is the largest file that a 32-bit pdfium can address.
const MaxFileBytes = math.MaxUint32

// Document is an open PDF. Check Err before trusting anything that it produced.
type Document struct {
	*instance
	handle uint32
	tables int64 // see TableBytes
	// formInfo is what every form environment is made from.
	formInfo  uint32
	flattened map[int]bool
}

// Open opens a PDF in an instance of its own, which may hold limit bytes. The
// file is read only during calls, and never while the document is suspended.
func (l *Library) Open(ctx context.Context, file io.ReaderAt, size int64, password string, limit int64) (*Document, error) {
	in, err := l.instantiate(ctx, limit)
	if err != nil {
		return nil, err
	}
	d := &Document{instance: in, flattened: map[int]bool{}}
	defer d.countAsTables(in.mem.held())
	access, _, err := in.files.CreateFileAccessReader(size, io.NewSectionReader(file, 0, size))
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

// Suspend lets go of all memory that is not in use, and returns how much
// is still held. It reports false if the document cannot be resumed.
func (d *Document) Suspend() (held int64, ok bool) {
	// Trimming uses up addresses, and page tables with them.
	if d.mem.size > addressSpace/4 {
		return 0, false
	}
	// Where pages share their resources, flattening one takes longer for each that went before.
	// Opening anew costs about as much, for each page of the document, as this many of those steps.
	const stepsPerPage = 50
	if n := len(d.flattened); n*n > stepsPerPage*max(d.Pages(), 4*stepsPerPage) {
		return 0, false
	}
	d.trim()
	return d.mem.held(), d.Err() == nil
}

// Resume continues with a new limit on all that the document holds.
func (d *Document) Resume(ctx context.Context, limit int64) {
	d.ctx = ctx
	d.mem.limit, d.mem.peak = limit, d.mem.held()
}

// Peak is the most that the document held since it was opened or resumed.
func (d *Document) Peak() int64 { return d.mem.peak }

// TableBytes is the part of what it holds that is the cross-reference table and the page tree,
// which any page would have to read again if the document were closed.
func (d *Document) TableBytes() int64 { return d.tables }

func (d *Document) countAsTables(heldBefore int64) { d.tables += d.mem.held() - heldBefore }

// Edited reports whether any page has been flattened.
func (d *Document) Edited() bool { return len(d.flattened) > 0 }

// Flattened reports whether LoadFlat has changed a page, which Load then gives as changed.
func (d *Document) Flattened(index int) bool { return d.flattened[index] }

// Pages is the number of pages.
func (d *Document) Pages() int { return d.number("FPDF_GetPageCount", d.handle) }

// PageSize is a page's displayed size in points, read without loading the page.
func (d *Document) PageSize(index int) (width, height float64, ok bool) {
	defer d.countAsTables(d.mem.held())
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

// Encrypted reports whether the file has a password, if only its owner's.
func (d *Document) Encrypted() bool {
	return d.number("FPDF_GetSecurityHandlerRevision", d.handle) >= 0
}

// StandardFont is the program that one of PDF's standard fonts is drawn with.
func (d *Document) StandardFont(name string) []byte {
	font := d.call("FPDFText_LoadStandardFont", d.handle, d.cString(name))
	defer d.call("FPDFFont_Close", font)
	d.call("FPDFFont_GetFontData", font, 0, 0, d.scratch)
	size := d.uint(0)
	buffer := d.call("malloc", size)
	defer d.call("free", buffer)
	if buffer == 0 || d.call("FPDFFont_GetFontData", font, buffer, size, d.scratch) == 0 {
		return nil
	}
	return bytes.Clone(d.view(buffer, int(size)))
}

// XFAOnly reports whether the pages only stand in for a form that is laid out by XFA.
func (d *Document) XFAOnly() bool {
	const dynamicXFA = 2
	return d.call("FPDF_GetFormType", d.handle) == dynamicXFA
}

// HasXFA reports whether the document has an XFA form of any kind.
func (d *Document) HasXFA() bool {
	const acroForm = 1
	return d.call("FPDF_GetFormType", d.handle) > acroForm
}

// Attachments names the files that are embedded in the document. If there are too many, the last name counts the rest.
func (d *Document) Attachments() (names []string) {
	const most = 100
	count := d.number("FPDFDoc_GetAttachmentCount", d.handle)
	for i := range min(count, most) {
		names = append(names, d.title("FPDFAttachment_GetName", d.call("FPDFDoc_GetAttachment", d.handle, uint32(i))))
	}
	if count > most {
		names = append(names, fmt.Sprintf("… and %d more", count-most))
	}
	return names
}

// A larger outline is refused. These sizes also bound a reply.
const (
	maxOutlineBytes = 8 << 20
	maxTitleRunes   = 200
)

// Outline lists all of the bookmarks, each before its children. It refuses more than most.
func (d *Document) Outline(most int) ([]document.Bookmark, error) {
	type entry struct {
		mark  uint32
		level int
	}
	var outline []document.Bookmark
	seen := map[uint32]bool{} // damaged outlines have cycles
	pending := []entry{{d.call("FPDFBookmark_GetFirstChild", d.handle, 0), 1}}
	for size := 0; len(pending) > 0; {
		next := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; next.mark == 0 || seen[next.mark] {
			continue
		}
		seen[next.mark] = true
		bookmark := document.Bookmark{Title: d.title("FPDFBookmark_GetTitle", next.mark), Level: next.level, Page: -1}
		if destination := d.call("FPDFBookmark_GetDest", d.handle, next.mark); destination != 0 {
			bookmark.Page = d.number("FPDFDest_GetDestPageIndex", d.handle, destination)
		}
		encoded, _ := json.Marshal(bookmark.Title) // a string always encodes
		if outline, size = append(outline, bookmark), size+len(encoded); len(outline) > most || size > maxOutlineBytes {
			return nil, document.Errorf(document.CodeTooLarge,
				"the PDF has over %d bookmarks, or over %d MiB of their titles: split it", most, maxOutlineBytes>>20)
		}
		pending = append(pending,
			entry{d.call("FPDFBookmark_GetNextSibling", d.handle, next.mark), next.level},
			entry{d.call("FPDFBookmark_GetFirstChild", d.handle, next.mark), next.level + 1})
	}
	return outline, nil
}

// title is the UTF-16 text that a function gives for a handle. It ends in an ellipsis if it was cut.
func (d *Document) title(get string, handle uint32) (title string) {
	const longestRune = 4 // bytes
	d.withBytes(func(utf16 []byte) {
		// The decoder replaces what is invalid, and so never fails.
		decoded, _ := unicode.UTF16(unicode.LittleEndian,
			unicode.IgnoreBOM).NewDecoder().Bytes(utf16[:min(len(utf16), longestRune*(maxTitleRunes+1))])
		runes := []rune(strings.TrimRight(string(decoded), "\x00"))
		if len(runes) > maxTitleRunes {
			runes = append(runes[:maxTitleRunes-1], '…')
		}
		title = strings.TrimSpace(string(runes))
	}, get, handle)
	return title
}
