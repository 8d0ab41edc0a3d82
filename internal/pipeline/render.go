package pipeline

import (
	"context"

	"quire/internal/raster"
	"quire/internal/resource/budget"
)

// heldPage is a page's pixels, with its slot among the pages held.
type heldPage struct {
	*raster.Page
	p    *Pipeline
	slot *budget.Reservation
}

// release is safe to call twice.
func (h *heldPage) release() {
	h.p.pixelBytes.Add(-int64(len(h.Image.Pix)))
	h.Close()
	h.slot.Release()
}

// render gives a page's pixels, with bytesPerPixel more reserved for whoever reads them.
func (d *Document) render(ctx context.Context, index int, target raster.Target, bytesPerPixel float64) (*heldPage, error) {
	turn, err := d.p.takeSlot(ctx, d.renderSlots)
	if err != nil {
		return nil, err
	}
	defer turn.Release()
	slot, err := d.p.takeSlot(ctx, d.p.heldSlots)
	if err != nil {
		return nil, err
	}
	page, err := d.source.Render(ctx, index, target, bytesPerPixel)
	if err != nil {
		slot.Release()
		return nil, err
	}
	d.p.pixelBytes.Add(page.Image.Bytes())
	return &heldPage{Page: page, p: d.p, slot: slot}, nil
}

// renderFor renders a page for an engine, unless that is known to be unable to read it.
func (d *Document) renderFor(ctx context.Context, s *queuedEngine, index int, target raster.Target) (*heldPage, error) {
	if err := s.cooldownError(); err != nil {
		return nil, err
	}
	held, err := d.render(ctx, index, target, s.info.BytesPerPixel)
	if err != nil {
		return nil, notEngineError{err}
	}
	return held, nil
}
