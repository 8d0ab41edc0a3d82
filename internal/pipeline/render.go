package pipeline

import (
	"context"
	"errors"
	"time"

	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/worker"
)

// heldPage is a page's pixels, with the reservations that pay for them.
type heldPage struct {
	*raster.Page
	p            *Pipeline
	place, bytes *budget.Reservation
}

// release frees the pixels, and only then their bytes. It is safe to call twice.
func (h *heldPage) release() {
	h.p.pixelBytes.Add(-int64(len(h.Image.Pix)))
	h.Image.Close()
	h.bytes.Release()
	h.place.Release()
}

// render gives a page's pixels, with bytesPerPixel more reserved for whoever reads them.
func (d *Document) render(ctx context.Context, index int, target raster.Target, bytesPerPixel float64) (*heldPage, error) {
	turn, err := d.p.wait(ctx, d.rendering, 1)
	if err != nil {
		return nil, err
	}
	defer turn.Release()
	place, err := d.p.wait(ctx, d.p.held, 1)
	if err != nil {
		return nil, err
	}
	held := &heldPage{p: d.p, place: place}
	held.bytes, err = d.underBudget(ctx, stageRender, d.source.Price(index, target), func(ctx context.Context, grant int64, bytes *budget.Reservation) error {
		page, err := d.source.Render(ctx, index, target, grant)
		if err != nil {
			return err
		}
		// What decoding took is free again, and usually covers the reader's share.
		keep := page.Image.Bytes() + int64(bytesPerPixel*float64(page.Image.Width*page.Image.Height))
		if !bytes.Resize(keep) {
			page.Image.Close()
			return &raster.NeedsMoreError{Bytes: keep}
		}
		held.Page = page
		return nil
	})
	if err != nil {
		place.Release()
		return nil, err
	}
	d.p.pixelBytes.Add(held.Image.Bytes())
	return held, nil
}

// underBudget reserves price and runs a raster call under it. A call that needs
// more gives everything back and queues again, so that nobody waits while holding
// bytes; one whose worker died is tried once more. On success the caller owns the reservation.
func (d *Document) underBudget(ctx context.Context, stage string, price int64,
	call func(ctx context.Context, grant int64, bytes *budget.Reservation) error,
) (*budget.Reservation, error) {
	for deaths := 0; ; {
		bytes, err := d.p.wait(ctx, d.p.opts.Memory, price)
		if err != nil {
			return nil, err
		}
		stop := d.p.timer(stage)
		err = call(ctx, price, bytes)
		stop()
		if err == nil {
			return bytes, nil
		}
		bytes.Release()

		if late, ok := errors.AsType[*raster.TimeoutError](err); ok {
			return nil, pageTimeoutError{late.Limit}
		}
		if more, ok := errors.AsType[*raster.NeedsMoreError](err); ok && more.Bytes > price {
			price = more.Bytes
			continue
		}
		if deaths++; !workerDied(err) || deaths == attempts {
			return nil, err
		}
		if died, _ := errors.AsType[*worker.DiedError](err); died.Reason == worker.OverCap {
			price = max(price, d.p.opts.Memory.Capacity()) // the price was wrong, so the last try gets all there is
		}
	}
}

// attempts is how often a page gets to kill a worker, or fail at one engine.
const attempts = 2

func workerDied(err error) bool {
	_, died := errors.AsType[*worker.DiedError](err)
	return died && !errors.Is(err, worker.ErrStart)
}

// wait reserves from a ledger, and reports how long that took.
func (p *Pipeline) wait(ctx context.Context, ledger *budget.Ledger, size int64) (*budget.Reservation, error) {
	defer p.timer(stageWait)()
	return ledger.Reserve(ctx, size)
}

// pageTimeoutError is a step of one page that ran past its time.
type pageTimeoutError struct{ limit time.Duration }

func (e pageTimeoutError) Error() string {
	return "the page took longer than the " + e.limit.String() + " of ocr.page_timeout_s"
}

func (p *Pipeline) withPageTimeout(ctx context.Context, step func(context.Context) error) error {
	if p.opts.PageTimeout <= 0 {
		return step(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.opts.PageTimeout, pageTimeoutError{p.opts.PageTimeout})
	defer cancel()
	err := step(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
