package raster

import (
	"context"
	"fmt"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
)

// Page is a rendered page.
type Page struct {
	// Image is shared, and the caller's to close.
	Image *pixels.Image
	// DPI is 0 for an image that states no resolution.
	DPI      float64
	ToSource document.Transform
	// Reduced means that the page has fewer pixels than were wanted, to fit the memory limit.
	Reduced bool
	// Damage says why the page may not be whole.
	Damage string
	// Meta is for clients.
	Meta map[string]any
}

// Render draws or decodes a page within grant bytes, of which only the image's are still
// in use when it returns. Besides a worker's death, its errors are *NeedsMoreError,
// *PageError, *TimeoutError and *document.Error. The result never depends on the grant.
func (d *Document) Render(ctx context.Context, index int, target Target, grant int64) (*Page, error) {
	if why := d.info.Pages[index].Lost; why != "" {
		return nil, &PageError{Why: why}
	}
	method, req := protocol.MethodRender, protocol.Request{Index: index, Target: target, Grant: grant}
	if d.frames != nil {
		method, req.Frame = protocol.MethodDecode, &d.frames[index]
	}
	reply, file, err := d.call(ctx, method, req)
	if err != nil {
		return nil, err
	}
	rendered := reply.Rendered
	img, err := pixels.Map(file, rendered.Shape())
	if err != nil {
		return nil, fmt.Errorf("receive page %d: %w", index, err)
	}
	if target.Part == nil {
		d.lastRender.Store(reply.Used)
	}
	page := &Page{Image: img, DPI: rendered.DPI, ToSource: rendered.ToSource, Reduced: rendered.Wanted != [2]int{}, Damage: reply.Damage}
	if page.Reduced {
		page.Meta = map[string]any{"downscaled": map[string]any{
			"from": rendered.Wanted,
			"to":   [2]int{img.Width, img.Height},
			"why":  "the page is too large to read at full resolution within the memory limit",
		}}
	}
	return page, nil
}

// Text extracts a PDF page's own text, placed in the frame that Render gives for the same
// target. Its errors are Render's.
func (d *Document) Text(ctx context.Context, index int, target Target, grant int64) (*TextLayer, error) {
	if why := d.info.Pages[index].Lost; why != "" {
		return nil, &PageError{Why: why}
	}
	if d.frames != nil {
		return &TextLayer{Doubt: "the page is an image"}, nil
	}
	reply, _, err := d.call(ctx, protocol.MethodText, protocol.Request{Index: index, Target: target, Grant: grant})
	if err != nil {
		return nil, err
	}
	d.lastText.Store(reply.Used)
	return reply.Layer, nil
}
