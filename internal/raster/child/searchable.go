package child

import (
	"bufio"
	"errors"
	"io"
	"math"
	"os"
	"runtime/debug"

	gopdfium "github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/requests"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/child/internal/searchable"
	"quire/internal/raster/protocol"
)

// searchable writes the document to out as a PDF, with the text in layers laid over it.
func (c *call) searchable(layers, out *os.File) error {
	defer debug.FreeOSMemory()
	err := c.writeSearchable(layers, out)
	if c.Unlock && errors.Is(err, pdffile.ErrEncrypted) || errors.Is(err, pdffile.ErrMalformed) {
		debug.FreeOSMemory() // pdfium is about to use the same reservation
		if err = c.rewrite(c.saveAnew); err != nil {
			return explainPDF(err)
		}
		defer c.out.Close()
		c.out = nil // it is not for the reply
		err = c.writeSearchable(layers, out)
	}
	switch {
	case errors.Is(err, pdffile.ErrMemory):
		return &pdfium.MemoryError{Wanted: 2 * c.Reserved}
	case errors.Is(err, pdffile.ErrEncrypted):
		return document.Errorf(document.CodeUnsupportedFormat,
			"the PDF's encryption is not standard, so a searchable copy cannot keep it: send unlock=true for a copy without it")
	case errors.Is(err, pdffile.ErrMalformed):
		return document.Errorf(document.CodeCorruptDocument, "the PDF is too damaged to take a text layer: ask for another format").Because(err)
	default:
		return err
	}
}

func (c *call) writeSearchable(layers, out *os.File) error {
	text := io.NewSectionReader(layers, 0, math.MaxInt64)
	kind, err := decode.Sniff(c.file)
	original, add := c.file, func(w io.Writer) error { return c.update(w, text) }
	if err == nil && kind != protocol.PDF { // a PDF with no header is left to pdfium
		original, add = io.NewSectionReader(c.file, 0, 0), func(w io.Writer) error { return c.create(w, kind, text) }
	}
	if c.PDF.Rewrites() {
		return c.rewriteSearchable(original, add, out)
	}
	return c.writeTo(out, func(w io.Writer) error {
		if _, err := io.Copy(w, io.NewSectionReader(original, 0, original.Size())); err != nil {
			return err
		}
		return add(w)
	})
}

// writeTo replaces what a file holds, as far as the spool has room.
func (c *call) writeTo(file *os.File, write func(io.Writer) error) error {
	w, err := c.Overwrite(file)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 256<<10) // each write is a call to the server
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

func (c *call) update(w io.Writer, layers *io.SectionReader) error {
	if n, _ := layers.ReadAt([]byte{0}, 0); n == 0 && !c.Unlock { // with nothing to add, the file need not even be sound
		return nil
	}
	defer c.cache.drop(c.Document)
	return searchable.Update(w, searchable.Original{
		File: c.file, Pages: c.Pages, Password: c.Password, OnlyUnlocked: c.Unlock,
		Text: func(index int, toSource document.Transform) (runs []pdftext.Run, err error) {
			err = c.withPageOf(c.file, index, true, func(on *call, page *pdfium.Page) error {
				runs = pdftext.Runs(page, on.dict.Annotations().Annotations, toSource)
				return nil
			})
			return runs, err
		},
	}, layers, c.Reserved)
}

func (c *call) create(w io.Writer, kind protocol.FileKind, layers io.Reader) error {
	frames, err := decode.Frames(c.file, kind, c.Pages)
	if err != nil {
		return err
	}
	return searchable.Create(w, searchable.Images{
		File: c.file, Frames: frames, Decode: decode.Options{Context: c.ctx, CacheDir: c.codecCache()}, Level: c.PDF.Optimize,
	}, layers, c.Reserved)
}

// beside is a call that lends pdfium to the making of a PDF, with the part of the memory that this leaves.
func (c *call) beside(file *io.SectionReader) *call {
	on := &call{service: c.service, Request: c.Request, ctx: c.ctx, file: file}
	on.Keep = searchable.Share(c.Reserved) // or a large file would be opened anew for every page
	on.Reserved = c.Reserved - 3*on.Keep
	return on
}

func (c *call) withPageOf(file *io.SectionReader, index int, flat bool, work func(*call, *pdfium.Page) error) error {
	on := c.beside(file)
	on.Index = index
	return on.withPage(flat, func(page *pdfium.Page) error { return work(on, page) })
}

// saveAnew has pdfium write the PDF with sound tables, and with its encryption unless that is to go.
func (c *call) saveAnew(w io.Writer) error {
	library, err := c.pdfium()
	if err != nil {
		return err
	}
	c.cache.clear()
	flags := requests.SaveFlagNoIncremental
	if c.Unlock {
		flags = requests.SaveFlagRemoveSecurity
	}
	return library.Edit(c.ctx, protocol.OpenPDFBytes+c.Reserved, func(api gopdfium.Pdfium) error {
		doc, err := api.OpenDocument(&requests.OpenDocument{
			FileReader: io.NewSectionReader(c.file, 0, c.file.Size()), FileReaderSize: c.file.Size(), Password: &c.Password,
		})
		if err != nil {
			return errors.Join(pdfium.ErrMalformed, err)
		}
		_, err = api.FPDF_SaveAsCopy(&requests.FPDF_SaveAsCopy{Document: doc.Document, Flags: flags, FileWriter: w})
		return err
	})
}
