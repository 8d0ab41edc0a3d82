package pipeline

import (
	"context"
	"slices"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/pipeline/photo"
)

// flatten reads a photographed page again, from a flat picture of it. If that goes well, held has the flat
// picture from then on, and the sheet leads back to the photograph. Otherwise the sheet is nil, and the first reading stands.
func (d *Document) flatten(ctx context.Context, s *queuedEngine, index int, held *heldPage, first *document.Page,
) (*document.Page, *photo.Sheet, error) {
	// Two readings of the same print differ by a little, and layout needs the flat one.
	const minShareOfFirst = 0.9
	if s.info.Arranged || d.req.Flatten != nil && !*d.req.Flatten {
		return first, nil, nil
	}
	lines := slices.Clone(first.Lines)
	for _, doubt := range first.Doubts { // the more a line bends, the less of it was read
		lines = append(lines, document.Line{Quad: doubt.Quad})
	}
	sheet := photo.Find(held.Image, lines)
	if sheet == nil {
		return first, nil, nil
	}
	if err := d.reserveBeside(ctx, s, index, held, sheet.Shape().Bytes()); err != nil {
		return nil, nil, err
	}
	flat, err := pixels.NewShared(sheet.Shape())
	if err != nil {
		return nil, nil, notEngineError{err}
	}
	d.p.pixelBytes.Add(flat.Bytes())
	unused := flat
	defer func() {
		d.p.pixelBytes.Add(-unused.Bytes())
		unused.Close()
	}()
	if err := sheet.Flatten(ctx, flat, held.Image); err != nil {
		return nil, nil, err
	}
	second, err := d.read(ctx, s, engine.Input{Image: flat})
	switch {
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case err != nil:
		d.p.opts.Logger.WarnContext(ctx, "reading the flattened page failed", "page", index, "engine", s.Name, "error", err)
	case sureCharacters(second) >= minShareOfFirst*sureCharacters(first):
		held.Image, unused = flat, held.Image
		second.SetMeta("flattened", true)
		return second, sheet, nil
	}
	return first, nil, nil
}

// reserveBeside adds bytes to a page's reservation. Nobody waits while holding bytes,
// so if they are not free the page gives up its pixels, queues for the sum, and is rendered again.
func (d *Document) reserveBeside(ctx context.Context, s *queuedEngine, index int, held *heldPage, bytes int64) error {
	if held.Grow(bytes) {
		return nil
	}
	perPixel := float64(bytes) / float64(held.Image.Width*held.Image.Height)
	held.release()
	again, err := d.render(ctx, index, d.req.target(s), s.info.BytesPerPixel+perPixel)
	if err != nil {
		return notEngineError{err}
	}
	*held = *again
	return nil
}

// sureCharacters is how many characters are in words that are likely right.
func sureCharacters(page *document.Page) (count float64) {
	for _, line := range page.Lines {
		for _, word := range line.Words {
			count += word.Conf * float64(utf8.RuneCountInString(word.Text))
		}
	}
	return count
}
