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
	w, err := c.Overwrite(out)
	if err != nil {
		return err
	}
	// Each write is a call to the server.
	buffered := bufio.NewWriterSize(w, 256<<10)
	if err := c.addLayers(buffered, layers); err != nil {
		return err
	}
	return buffered.Flush()
}

func (c *call) addLayers(w io.Writer, layers *os.File) error {
	text := io.NewSectionReader(layers, 0, math.MaxInt64)
	kind, err := decode.Sniff(c.file)
	if err != nil || kind == protocol.PDF { // a PDF with no header is left to pdfium
		return searchable.Update(w, searchable.Original{File: c.file, Pages: c.Pages, Password: c.Password, OnlyUnlocked: c.Unlock},
			text, c.Reserved)
	}
	frames, err := decode.Frames(c.file, kind, c.Pages)
	if err != nil {
		return err
	}
	return searchable.Create(w, c.file, frames, text, c.Reserved, decode.Options{Context: c.ctx, CacheDir: c.codecCache()})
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
