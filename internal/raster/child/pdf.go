package child

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"runtime/debug"

	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/integrity"
	"quire/internal/raster/child/internal/pdfdict"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// openPDF is a PDF as a worker keeps it between calls.
type openPDF struct {
	*pdfium.Document
	id   uint64
	file *view

	// forPages means that the file's syntax has been looked at, for what pdfium does not tell.
	forPages bool
	// syntax, checker and dicts are nil if only pdfium can make sense of the file.
	syntax  *pdffile.Reader
	checker *integrity.Checker
	dicts   *pdfdict.File
	// outline is read when a page first asks.
	outline *outline
}

// heapBytes is what the PDF holds outside pdfium.
func (p *openPDF) heapBytes() (bytes int64) {
	if p.outline != nil {
		bytes = p.outline.bytes
	}
	if p.checker != nil {
		bytes += p.checker.Bytes() + p.dicts.Bytes()
	}
	return bytes
}

func (p *openPDF) close() {
	large := p.heapBytes() > 1<<20
	if p.Document != nil {
		p.Close()
	}
	if p.syntax, p.checker, p.dicts = nil, nil, nil; large {
		debug.FreeOSMemory()
	}
}

// use says what a call is going to do with a PDF.
type use int

const (
	useFile     use = iota // look at it as a whole
	usePage                // load a page
	useFlatPage            // load a page with its annotations among its content
)

// withPDF runs work on the call's document, under the call's reservation. If pdfium was refused
// memory or crashed, that is the result, whatever work returned.
func (c *call) withPDF(work func(*pdfium.Document) error) error {
	return c.withOpenPDF(useFile, func(pdf *openPDF) error { return work(pdf.Document) })
}

// withPage is withPDF for the call's page. A flat page has its annotations among its content.
func (c *call) withPage(flat bool, work func(*pdfium.Page) error) error {
	how, load := usePage, (*pdfium.Document).Load
	if flat {
		how, load = useFlatPage, (*pdfium.Document).LoadFlat
	}
	onPage := func(pdf *openPDF) error {
		page, err := load(pdf.Document, c.Index)
		switch {
		case errors.Is(err, pdfium.ErrStale):
			return err
		case err != nil:
			return unreadableError("the page is damaged")
		}
		defer page.Close()
		c.pdf, c.dict = pdf, pdf.dicts.Page(c.Index)
		page.Unit = c.dict.Unit()
		return work(page)
	}
	err := c.withOpenPDF(how, onPage)
	if errors.Is(err, pdfium.ErrStale) {
		c.cache.drop(c.Document)
		err = c.withOpenPDF(how, onPage)
	}
	return err
}

func (c *call) withOpenPDF(how use, work func(*openPDF) error) error {
	switch {
	case c.atCeiling(): // the last try starts afresh, so that its outcome does not depend on earlier calls
		c.cache.clear()
	case c.Reserved == 0:
		c.cache.shrinkSmall(0)
	}
	pdf := c.cache.take(c.Document, how, c.Index)
	if pdf == nil {
		pdf = &openPDF{id: c.Document, file: &view{size: c.file.Size()}}
	}
	if err := c.resume(pdf, how); err != nil {
		pdf.close()
		return err
	}
	err := work(pdf)
	c.reply.Used = max(0, pdf.Peak()+pdf.heapBytes()-c.Keep)
	fault := pdf.Err()
	if fault == nil {
		c.wanted = c.cache.put(pdf, c.Keep)
		return err
	}
	pdf.close()
	if errors.As(fault, new(*pdfium.MemoryError)) {
		return fault
	}
	return errors.Join(unreadableError("the PDF renderer crashed on it"), fault)
}

// resume makes a PDF ready for the call, and opens it if it is not open.
func (c *call) resume(pdf *openPDF, how use) error {
	library, err := c.pdfium()
	if err != nil {
		return err
	}
	pdf.file.ReaderAt = c.file
	first := how != useFile && !pdf.forPages
	if first {
		if err := c.readSyntax(pdf); err != nil {
			return err
		}
	}
	limit := protocol.OpenPDFBytes + c.Keep - c.cache.held() + c.Reserved
	if pdf.syntax != nil {
		limit -= pdf.syntax.Bytes()
		pdf.syntax.SetLimit(c.syntaxLimit())
	}
	if pdf.Document != nil {
		pdf.Resume(c.ctx, limit)
	} else if pdf.Document, err = library.Open(c.ctx, pdf.file, pdf.file.Size(), c.Password, limit); err != nil {
		return err
	}
	if first && pdf.syntax != nil {
		pages := pdffile.ListPages(pdf.syntax, pdf.Pages())
		pdf.checker, pdf.dicts = integrity.New(pdf.syntax, pages), pdfdict.New(pdf.syntax, pages)
	}
	return nil
}

// syntaxLimit leaves room for a stream and its copies as it is decoded.
func (c *call) syntaxLimit() int64 { return max(syntaxBytes, c.Reserved/3) }

// outOfRoom asks for a larger reservation if the file's syntax needs one. At the ceiling, the file is taken on trust.
func (c *call) outOfRoom(err error) error {
	if errors.Is(err, pdffile.ErrMemory) && !c.atCeiling() {
		return &pdfium.MemoryError{Wanted: 4 * c.syntaxLimit()}
	}
	return nil
}

func (c *call) readSyntax(pdf *openPDF) error {
	pdf.forPages = true
	syntax, err := pdffile.Open(io.NewSectionReader(pdf.file, 0, pdf.file.size), c.Password, c.syntaxLimit())
	if err != nil {
		return c.outOfRoom(err)
	}
	pdf.syntax, pdf.file.update = syntax, withoutFieldList(syntax)
	if pdf.file.update != nil && pdf.Document != nil {
		pdf.Close()
		pdf.Document = nil
	}
	return nil
}

// withoutFieldList is an update that removes a form's list of fields, or nil. To draw any field,
// pdfium loads all that are listed, in quadratic time. It finds a page's own without the list.
func withoutFieldList(file *pdffile.Reader) *io.SectionReader {
	root, indirect := file.Trailer["/Root"].(pdffile.Ref)
	catalogue := file.Dict(root)
	form := maps.Clone(file.Dict(catalogue["/AcroForm"]))
	if !indirect || form["/Fields"] == nil {
		return nil
	}
	delete(form, "/Fields")
	catalogue["/AcroForm"] = form
	var update bytes.Buffer
	w := pdffile.NewAppendix(&update, file)
	w.Put(root, "%s", pdffile.Source(catalogue))
	if w.Finish(root) != nil {
		return nil
	}
	return io.NewSectionReader(bytes.NewReader(update.Bytes()), 0, int64(update.Len()))
}
