package raster

import (
	"context"
	"fmt"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
)

// Page is a rendered page.
type Page struct {
	// Image is in memory that workers can map.
	Image *pixels.Image
	// DPI is 0 for an image that states no resolution.
	DPI      float64
	ToSource document.Transform
	// Whole is the frame that the pixels were cut from, if the target has a Region.
	Whole *protocol.Geometry
	// Reduced means that the page has fewer pixels than were wanted, to fit the memory limit.
	Reduced bool
	// Damage says why the page may not be whole.
	Damage string
	// Annotations are those of a PDF's page.
	Annotations protocol.Annotations
	// Symbols are there if the target asked for them.
	Symbols document.Symbols
	// Meta is for clients.
	Meta map[string]any

	reservation *budget.Reservation
}

// Close frees the pixels, and only then their reservation. It is safe to call twice.
func (p *Page) Close() {
	p.Image.Close()
	p.reservation.Release()
}

// Grow reserves more bytes until the page is closed, if they are free now.
func (p *Page) Grow(bytes int64) bool { return p.reservation.Resize(p.reservation.Size() + bytes) }

// Render draws or decodes a page, and leaves bytesPerPixel more reserved for whoever reads it. The
// result never depends on the load. A failure that is the page's own is a *document.PageError.
func (d *Document) Render(ctx context.Context, index int, target Target, bytesPerPixel float64) (page *Page, err error) {
	_, err = d.r.underBudget(ctx, stageRender, d.price(index, target), func(bytes int64, reservation *budget.Reservation) (err error) {
		if page, err = d.renderWithin(ctx, index, target, bytes); err != nil {
			return err
		}
		// What decoding took is free again, and usually covers the reader's share.
		keep := page.Image.Bytes() + int64(bytesPerPixel*float64(page.Image.Width*page.Image.Height))
		if !reservation.Resize(keep) {
			page.Image.Close()
			return &needsMoreError{bytes: keep}
		}
		page.reservation = reservation
		return nil
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

func (d *Document) renderWithin(ctx context.Context, index int, target Target, bytes int64) (*Page, error) {
	method, req := protocol.MethodRender, protocol.Request{Index: index, Target: target, Reserved: bytes}
	if d.frames != nil {
		method, req.Frame = protocol.MethodDecode, &d.frames[index]
	}
	reply, file, err := d.call(ctx, method, req)
	if err != nil {
		return nil, err
	}
	rendered := reply.Rendered
	img, err := pixels.Map(file, pixels.Shape{Width: rendered.Width, Height: rendered.Height, Channels: rendered.Channels})
	if err != nil {
		return nil, fmt.Errorf("receive page %d: %w", index, err)
	}
	if target.Part == nil {
		d.lastRender.Store(reply.Used)
	}
	page := &Page{Image: img, DPI: rendered.DPI, ToSource: rendered.ToSource, Reduced: rendered.Wanted != [2]int{}, Damage: reply.Damage}
	page.Annotations, page.Symbols, page.Whole = rendered.Annotations, rendered.Symbols, rendered.Whole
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
func (d *Document) Text(ctx context.Context, index int, target Target) (layer *protocol.Layer, err error) {
	reservation, err := d.r.underBudget(ctx, stageText, d.textPrice(), func(bytes int64, _ *budget.Reservation) (err error) {
		layer, err = d.textWithin(ctx, index, target, bytes)
		return err
	})
	if err == nil {
		reservation.Release()
	}
	return layer, err
}

func (d *Document) textWithin(ctx context.Context, index int, target Target, bytes int64) (*protocol.Layer, error) {
	if d.frames != nil {
		return &protocol.Layer{Doubt: "the page is an image"}, nil
	}
	reply, _, err := d.call(ctx, protocol.MethodText, protocol.Request{Index: index, Target: target, Reserved: bytes})
	if err != nil {
		return nil, err
	}
	d.lastText.Store(reply.Used)
	return reply.Layer, nil
}

// MessagePage is a page of a file whose Info has Message, whole and arranged. Its errors are Render's.
func (d *Document) MessagePage(ctx context.Context, index int, target Target) (*document.Page, error) {
	var reply protocol.Reply
	reservation, err := d.r.underBudget(ctx, stageText, d.textPrice(), func(bytes int64, _ *budget.Reservation) (err error) {
		reply, _, err = d.call(ctx, protocol.MethodMessage, protocol.Request{Index: index, Target: target, Reserved: bytes})
		return err
	})
	if err == nil {
		reservation.Release()
	}
	return reply.Page, err
}
