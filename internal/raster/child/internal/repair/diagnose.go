// Package repair gets a readable PDF out of a damaged file or a signed envelope. It runs in
// the raster worker, streams the file, and keeps only an index of its objects. That bound on
// memory is why it is written here.
package repair

import (
	"bytes"
	"io"

	"quire/internal/document/pdffile"
)

const (
	header = "%PDF-"
	// IsPDF looks this far into a file.
	searchBytes = 1 << 20
	// tableBytes is a compressed cross-reference table of some 300,000 objects.
	tableBytes = 2 << 20
)

// IsPDF reports whether a file that does not start like a PDF has a PDF's objects further on.
func IsPDF(src *io.SectionReader) bool {
	l := pdffile.NewLexer(src)
	if _, ok := nextObject(l, searchBytes); !ok {
		return bytes.Contains(pdffile.Tail(src, pdffile.TailBytes), []byte("startxref"))
	}
	return l.Find("endobj", l.Pos, src.Size()) >= 0
}

// Diagnose says what is wrong with a PDF's two ends or its cross-reference table, or "".
// pdfium opens many such files without complaint, and shows their lost pages as blank.
func Diagnose(src *io.SectionReader) string {
	l, end := pdffile.NewLexer(src), pdffile.Tail(src, pdffile.TailBytes)
	marker := bytes.LastIndex(end, []byte("%%EOF"))
	switch {
	case marker < 0 || bytes.Contains(end[marker:], []byte(" obj")):
		return "the end of the file is missing"
	case l.Find(header, 0, searchBytes) < 0:
		return "the header is missing"
	case !l.Has(0, header):
		return "there is junk in front of the header"
	case !pdffile.TablesHold(src, tableBytes):
		return "the cross-reference table is wrong"
	default:
		return ""
	}
}
