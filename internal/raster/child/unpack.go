package child

import (
	"cmp"
	"errors"
	"io"
	"runtime/debug"

	"quire/internal/document"
	"quire/internal/raster/child/internal/mail"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/child/internal/typeset"
	"quire/internal/raster/child/internal/unpack"
	"quire/internal/raster/protocol"
)

// unpack leaves the members in the call's folder, and replies with their list.
func (c *call) unpack() (err error) {
	opts := unpack.Options{
		Unpack: c.Unpack, Dir: c.Dir, Password: c.Password, Identify: Identify, Writer: c.Overwrite,
		Memory: max(2*syntaxBytes, c.Reserved), LastTry: c.atCeiling(),
	}
	if c.Reserved > 0 {
		defer debug.FreeOSMemory()
	}
	c.out, err = c.scratch(func(index io.Writer) (err error) {
		c.reply.Unpacked, err = unpack.All(c.file, index, opts)
		return err
	})
	if errors.Is(err, unpack.ErrMemory) {
		return &pdfium.MemoryError{Wanted: 2 * opts.Memory}
	}
	return err
}

// openMessage sets an e-mail's headers and body as a PDF.
func (c *call) openMessage() error {
	const mostNamed = 100
	contents := c.reply.Contents
	source, err := mail.Open(c.file, contents.Kind)
	if err != nil {
		return document.Errorf(document.CodeCorruptDocument, "the message is damaged").Because(err)
	}
	message, err := source.Read(nil)
	if err != nil {
		return cmp.Or(asRefusal(err), document.Errorf(document.CodeCorruptDocument, "the message is damaged").Because(err))
	}
	if err := c.rewrite(func(w io.Writer) error { return typeset.WritePDF(w, message.Text()) }); err != nil {
		return err
	}
	if err := c.openPDF(); err != nil {
		return err
	}
	if message.Damage != nil {
		contents.Repaired = message.Damage.Error()
	}
	contents.Kind, contents.Message, contents.Metadata = protocol.PDF, true, bounded(message.Metadata())
	contents.Attachments = message.Attachments[:min(len(message.Attachments), mostNamed)]
	return nil
}

func asRefusal(err error) *document.Error {
	refusal, _ := errors.AsType[*document.Error](err)
	return refusal
}

// messagePage reads a page that openMessage has set.
func (c *call) messagePage() error {
	return c.withPage(false, func(page *pdfium.Page) error {
		text := c.dict.Text(typeset.TextKey)
		if c.dict.File == nil {
			return unreadableError("the page's text cannot be found")
		}
		frame := frameOf(page, c.plan(page, scan{}).size)
		c.reply.Page = &document.Page{Index: c.Index, Width: frame.Width, Height: frame.Height, DPI: frame.DPI, ToSource: frame.ToSource}
		typeset.Fill(c.reply.Page, text, c.Target.Region.In(frame.Box()))
		return nil
	})
}
