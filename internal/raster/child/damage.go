package child

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode"

	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/integrity"
	"quire/internal/raster/child/internal/pdfium"
)

// pdfium draws what it can of damaged data and reports nothing, so the damage is looked for here.

const errImage = unreadableError(integrity.Image)

// checkScan is an error if images make up most of a page, and the data of a large one breaks off.
func checkScan(page *pdfium.Page, found scan) error {
	if !found.mostlyImages() {
		return nil
	}
	for o := range page.Objects() {
		if o.Kind != pdfium.KindImage || o.Box.Area() < found.largest.Box.Area()/10 || o.Filters() != 1 {
			continue
		}
		breaksOff := map[pdfium.Codec]func(*io.SectionReader, int) bool{
			pdfium.JPEG: integrity.JPEGBreaksOff, pdfium.Deflate: integrity.DeflateBreaksOff,
		}[o.Codec()]
		if breaksOff == nil {
			continue
		}
		_, rows := o.Pixels()
		broken := false
		if o.WithData(func(data []byte) {
			broken = breaksOff(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), rows)
		}); broken {
			return errImage
		}
	}
	return nil
}

func white(img *pixels.Image) bool {
	return !slices.ContainsFunc(img.Pix, func(level byte) bool { return level != 0xff })
}

// explainWhite is an error if a page is white only because pdfium left something out.
func (c *call) explainWhite(page *pdfium.Page, found scan) error {
	if found.coverage > 0 {
		img, err := found.largest.Decode(pixels.Upright)
		img.Close()
		if errors.Is(err, pdfium.ErrImage) {
			return errImage
		}
		return err
	}
	for char := range page.Chars() {
		latin := char.Rune < unicode.MaxLatin1 && !char.Unmapped // which pdfium has fonts of its own for
		if !latin && !unicode.IsSpace(char.Rune) && char.Span.Colour.Inks() && !char.Span.Font.Embedded {
			return unreadableError("the page's font is neither embedded nor installed on the server")
		}
	}
	if c.reply.Damage != "" {
		return unreadableError(c.reply.Damage)
	}
	return nil
}

// noteDamage says in the reply if some of the page's data is lost. What is left of it is still read.
func (c *call) noteDamage(deflatedImages bool) error {
	if c.pdf.checker == nil {
		return nil
	}
	damage, err := c.pdf.checker.Check(c.Index, deflatedImages)
	c.reply.Damage = string(damage)
	return c.outOfRoom(err)
}
