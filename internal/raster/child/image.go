package child

import (
	"errors"
	"image"
	"io"
	"path/filepath"
	"runtime/debug"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/decode"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

func (c *call) decode() error {
	frame := *c.Frame
	size, bytes := c.opts.ImageSize(frame, c.Target)
	if bytes > c.Reserved {
		return &pdfium.MemoryError{Wanted: bytes}
	}
	img, err := c.decodeFrame(c.file, frame, size)
	if refusal, ok := errors.AsType[*document.Error](err); ok && refusal.Code == document.CodeCorruptDocument {
		return unreadableError(refusal.Message)
	}
	if err != nil {
		return err
	}
	across, down := float64(frame.Width)/float64(size[0]), float64(frame.Height)/float64(size[1])
	c.reply.Rendered = &protocol.Rendered{Geometry: protocol.Geometry{
		Width: size[0], Height: size[1], DPI: frame.DPI / across, ToSource: document.Transform{across, 0, 0, down, 0, 0},
	}}
	if wanted := (protocol.Size{frame.Width, frame.Height}).Within(c.Target); size != wanted {
		c.reply.Rendered.Wanted = wanted
	}
	return c.deliver(img)
}

func (s *service) codecCache() string { return filepath.Join(s.opts.CacheDir, "codecs") }

func (c *call) decodeFrame(src *io.SectionReader, frame protocol.Frame, size protocol.Size) (*pixels.Image, error) {
	// The collector would otherwise leave a decoder's garbage lying outside any reservation.
	// A little fits the room that an idle worker has for documents.
	if frame.Work > protocol.OpenPDFBytes*2/3-c.cache.held() {
		defer debug.FreeOSMemory()
	}
	return decode.Decode(src, frame, decode.Options{
		Context: c.ctx, Width: size[0], Height: size[1], Colour: c.Target.Colour, PDF: c, CacheDir: c.codecCache(),
	})
}

// RenderPDF lends pdfium's codecs to package decode.
func (c *call) RenderPDF(pdf io.ReaderAt, size int64, shape pixels.Shape) (img *pixels.Image, err error) {
	wrapped := &call{service: c.service, Request: c.Request, ctx: c.ctx, file: io.NewSectionReader(pdf, 0, size)}
	wrapped.Index = 0
	err = wrapped.withPage(false, func(page *pdfium.Page) error {
		found, err := c.inspect(page)
		if err != nil {
			return err
		}
		whole := image.Pt(shape.Width, shape.Height)
		if img, err = page.Render(whole, image.Rectangle{Max: whole}, shape.Channels == pixels.RGB); err == nil && white(img) {
			err = wrapped.explainWhite(page, found)
		}
		return err
	})
	c.cache.drop(c.Document) // the next frame has another wrapper
	if err != nil {
		img.Close()
		return nil, err
	}
	return img, nil
}
