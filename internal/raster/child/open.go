package child

import (
	"errors"
	"io"
	"math"
	"os"
	"runtime/debug"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/child/internal/repair"
	"quire/internal/raster/child/internal/unpack"
	"quire/internal/raster/protocol"
	"quire/internal/resource/spool"
)

const (
	// The lists of pages and frames have to fit a reply.
	maxPages, maxFrames = 100_000, 20_000
	// maxEnvelopes allows for a document that several people signed in turn.
	maxEnvelopes = 8
	// syntaxBytes is the least room for a look at what pdfium does not tell.
	syntaxBytes = 4 << 20
)

// open finds out what a file is, taking it out of its envelopes and repairing it if need be.
func (c *call) open() error {
	contents := &protocol.Contents{}
	c.reply.Contents = contents
	for opened := 0; repair.IsEnvelope(c.file); opened++ {
		if opened == maxEnvelopes {
			return document.Errorf(document.CodeUnsupportedFormat,
				"the file is in over %d signed envelopes, one inside another: send the document itself", maxEnvelopes)
		}
		if err := c.rewrite(func(w io.Writer) error { return repair.Unwrap(w, c.file) }); err != nil {
			return err
		}
		contents.Signed = true
	}
	var err error
	contents.Kind, err = sniff(c.file)
	switch {
	case err != nil:
		return err
	case contents.Kind == protocol.PDF:
		if err := c.openPDF(); err != nil {
			return err
		}
		return c.describe()
	case contents.Kind.IsMessage():
		return c.openMessage()
	case contents.Kind.IsOffice():
		return nil // the server has it converted
	case contents.Kind.IsArchive():
		return document.Errorf(document.CodeUnsupportedFormat, "the file is %s, not a PDF or an image: %s",
			archiveName(contents.Kind), protocol.WhereToSend)
	}
	if contents.Frames, err = decode.Frames(c.file, contents.Kind, maxFrames+1); err != nil {
		return err
	}
	if len(contents.Frames) > maxFrames {
		return tooManyPages(maxFrames)
	}
	for _, frame := range contents.Frames {
		if err := c.admit(frame.Width, frame.Height); err != nil {
			return err
		}
	}
	return nil
}

func archiveName(kind protocol.FileKind) string {
	return map[protocol.FileKind]string{
		protocol.ZIP: "a ZIP archive", protocol.Tar: "a tar archive", protocol.Gzip: "a gzip archive", protocol.Bzip2: "a bzip2 archive",
		protocol.XZ: "an xz archive", protocol.Zstd: "a Zstandard archive", protocol.Mbox: "a mailbox",
	}[kind]
}

func tooManyPages(limit int) error {
	return document.Errorf(document.CodeTooLarge, "the file has over %d pages, which no ocr.max_pages allows: split it", limit)
}

// scratch writes a new file, which has no name and so needs no removing.
func (c *call) scratch(write func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp(c.Dir, "rewritten-")
	if err != nil {
		return nil, spool.Explain(err)
	}
	if err = os.Remove(file.Name()); err == nil {
		err = c.writeTo(file, write)
	}
	if err != nil {
		return nil, errors.Join(spool.Explain(err), file.Close())
	}
	return file, nil
}

// rewrite replaces the call's file with a new one.
func (c *call) rewrite(write func(io.Writer) error) error {
	file, err := c.scratch(write)
	if err != nil {
		return err
	}
	c.cache.drop(c.Document)
	if c.out != nil {
		defer c.out.Close()
	}
	c.out = file
	return c.use(file)
}

// errDamaged is a file that pdfium opened, but not in full.
var errDamaged = errors.New("the cross-reference table or the page tree is damaged")

func (c *call) openPDF() error {
	if c.file.Size() > pdfium.MaxFileBytes {
		return document.Errorf(document.CodeTooLarge, "a PDF cannot be over 4 GiB, whatever ocr.max_upload_mb allows: split it")
	}
	damage := repair.Diagnose(c.file)
	if damage == "" {
		err := c.listPages()
		if !errors.Is(err, errDamaged) && !errors.Is(err, pdfium.ErrMalformed) {
			return explainPDF(err)
		}
		damage = errDamaged.Error()
	}
	c.reply.Contents.Repaired = damage
	return explainPDF(c.repairPDF())
}

func (c *call) repairPDF() error {
	defer debug.FreeOSMemory()
	c.cache.clear()
	salvage, err := repair.Scan(c.file, protocol.OpenPDFBytes+c.Reserved)
	switch {
	case errors.Is(err, repair.ErrMemory):
		return &pdfium.MemoryError{Wanted: protocol.OpenPDFBytes + c.Reserved}
	case errors.Is(err, repair.ErrOpaque):
		// pdfium has the key, and mends some damage by itself.
		if err := c.listPages(); !errors.Is(err, errDamaged) {
			return err
		}
		return nil
	case err != nil:
		return err
	}
	if err := c.rewrite(salvage.Write); err != nil {
		return err
	}
	lost, note := salvage.Lost(), salvage.Note()
	debug.FreeOSMemory() // pdfium is about to use the same reservation
	if err := c.listPages(); err != nil && !errors.Is(err, errDamaged) {
		return err
	}
	contents := c.reply.Contents
	contents.Repaired += note
	for i, why := range lost {
		if why != "" && i < len(contents.Pages) {
			contents.Pages[i].Lost = why
		}
	}
	return nil
}

// listPages prices a PDF from its page tree. With errDamaged, it lists what it can.
func (c *call) listPages() error {
	return c.withPDF(func(doc *pdfium.Document) error {
		count, attachments := doc.Pages(), doc.Attachments()
		switch {
		case doc.XFAOnly() || count == 1 && c.standsInForXFA(doc):
			return document.Errorf(document.CodeUnsupportedFormat,
				"the PDF is an XFA form, which only Adobe's programs can lay out: print it to an ordinary PDF first")
		case count == 1 && len(attachments) > 0 && c.catalogue()["/Collection"] != nil:
			return document.Errorf(document.CodeUnsupportedFormat,
				"the PDF is a portfolio, whose only page is a cover for the files attached to it: %s", protocol.WhereToSend)
		case count <= 0:
			return pdfium.ErrMalformed
		case count > maxPages:
			return tooManyPages(maxPages)
		}
		contents, damaged := c.reply.Contents, doc.Rebuilt()
		contents.Pages, contents.Attachments = make([]protocol.PageInfo, count), attachments
		for i := range contents.Pages {
			width, height, ok := doc.PageSize(i)
			contents.Pages[i] = protocol.PageInfo{Width: math.Round(width*100) / 100, Height: math.Round(height*100) / 100}
			if !ok {
				contents.Pages[i], damaged = protocol.PageInfo{Lost: "the page is missing from the file"}, true
			}
		}
		contents.Signed, contents.Encrypted = contents.Signed || doc.Signed(), doc.Encrypted()
		if damaged {
			return errDamaged
		}
		return nil
	})
}

// catalogue is nil if only pdfium can make sense of the file.
func (c *call) catalogue() pdffile.Dict {
	file, err := pdffile.Open(c.file, c.Password, c.syntaxLimit())
	if err != nil {
		return nil
	}
	return file.Dict(file.Trailer["/Root"])
}

// standsInForXFA reports whether a file says that it is an XFA form, and its one page is empty or only a short notice.
func (c *call) standsInForXFA(doc *pdfium.Document) bool {
	const longestNotice = 20 // text objects
	most := 0
	if c.catalogue()["/NeedsRendering"] == pdffile.Literal("true") {
		most = longestNotice
	} else if !doc.HasXFA() {
		return false
	}
	page, err := doc.Load(0)
	if err != nil {
		return false
	}
	defer page.Close()
	for o := range page.Objects() {
		if most--; most < 0 || o.Kind != pdfium.KindText {
			return false
		}
	}
	return !page.Marked()
}

func explainPDF(err error) error {
	switch {
	case errors.Is(err, pdfium.ErrPassword):
		return document.Errorf(document.CodePasswordRequired, "the PDF is encrypted, and the password field is missing or wrong")
	case errors.Is(err, pdfium.ErrEncryption):
		return document.Errorf(document.CodeUnsupportedFormat,
			"the PDF is encrypted with a certificate or DRM, and not with a password: decrypt it first")
	case errors.Is(err, pdfium.ErrMalformed):
		return document.Errorf(document.CodeCorruptDocument, "the PDF is damaged beyond repair: no page of it can be found")
	default:
		return err
	}
}

// Identify tells a file's kind from its content. The error says what else the file seems to be. In the server's
// process it is for the command line's own files, and not for uploads.
func Identify(src *io.SectionReader) (protocol.FileKind, error) {
	if repair.IsEnvelope(src) {
		return protocol.Envelope, repair.Unwrap(io.Discard, src)
	}
	return sniff(src)
}

// sniff also knows a PDF that has lost its header.
func sniff(src *io.SectionReader) (protocol.FileKind, error) {
	if kind := unpack.Sniff(src); kind != "" {
		return kind, nil
	}
	kind, err := decode.Sniff(src)
	if document.CodeOf(err) == document.CodeUnsupportedFormat && !decode.IsContainer(src) && repair.IsPDF(src) {
		return protocol.PDF, nil
	}
	return kind, err
}
