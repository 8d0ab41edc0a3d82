package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/raster"
	"quire/internal/resource/spool"
)

// checkPDFOptions also gives each value its one spelling.
func (o *Output) checkPDFOptions() error {
	switch strings.ToLower(strings.TrimSpace(o.OutputType)) {
	case "", document.OutputPDF:
		o.OutputType = ""
	case document.OutputPDFA, "pdfa-2":
		o.OutputType = document.OutputPDFA
	default:
		return document.Errorf(document.CodeInvalidField, "output_type must be pdf, or pdfa for PDF/A-2b")
	}
	if o.Optimize < document.OptimizeNone || o.Optimize > document.OptimizeSmall {
		return document.Errorf(document.CodeInvalidField, "optimize must be 0 (off), 1 (lossless), 2 (lossy) or 3 (small)")
	}
	return nil
}

// ErrEncrypted refuses to make PDF/A of an encrypted PDF.
var ErrEncrypted = document.Errorf(document.CodeInvalidField,
	"the PDF is encrypted, which PDF/A forbids: send unlock=true for a copy without its passwords and restrictions")

// checkForPDF refuses a document that would lose its protection without the caller's leave.
func (s Spec) checkForPDF(info raster.Info) error {
	switch {
	case info.Signed && !s.InvalidateSignatures:
		return document.Errorf(document.CodeSignedDocument,
			"the PDF is signed, and a text layer would break its signatures: send invalidate_signatures=true to add one anyway")
	case info.Encrypted && s.PDFA() && !s.Request.Unlock:
		return ErrEncrypted
	default:
		return nil
	}
}

// MayStorePDF is false for an unlocked copy, which is never left in storage.
func (s Spec) MayStorePDF() bool { return !s.Request.Unlock }

// PDFName tells apart the searchable PDFs that can be made of one result. Jobs store them by it.
func (o Output) PDFName() string {
	name := string(format.PDF)
	if o.InvalidateSignatures {
		name += " invalidate_signatures"
	}
	if p := o.PDFOptions; p != (document.PDFOptions{}) {
		name += fmt.Sprintf(" output_type=%s rotate_pages=%t deskew=%t remove_blank_pages=%t optimize=%d",
			p.OutputType, p.RotatePages, p.Deskew, p.RemoveBlankPages, p.Optimize)
	}
	return name
}

// PDF is a searchable PDF in the spool.
type PDF struct {
	*io.SectionReader
	Report document.PDFReport
	file   *os.File
	disk   *spool.Claim
}

// Path names the file.
func (p *PDF) Path() string { return p.file.Name() }

// Close gives up the file and its room in the spool.
func (p *PDF) Close() error { return errors.Join(p.file.Close(), p.disk.Close()) }

// Searchable builds the PDF with a text layer, in dir.
func (r *Runner) Searchable(ctx context.Context, spec Spec, doc *pipeline.Document, dir *spool.Dir, pages spool.StoredPages) (*PDF, error) {
	if err := spec.checkForPDF(doc.Info()); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir.Path(), "")
	if err != nil {
		return nil, spool.Explain(err)
	}
	pdf := &PDF{file: file, disk: r.Spool.NewClaim()}
	var size int64
	asked := raster.PDFRequest{PDFOptions: spec.PDFOptions, Unlock: spec.Request.Unlock, Title: spec.stem()}
	if pdf.Report, err = doc.Searchable(ctx, spool.Load(ctx, r.Heap, pages), asked, file, pdf.disk); err == nil {
		size, err = file.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return nil, errors.Join(err, pdf.Close())
	}
	pdf.SectionReader = io.NewSectionReader(file, 0, size)
	return pdf, nil
}
