package raster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
	"quire/internal/resource/worker"
)

// The stages that Options.OnStage hears of.
const (
	stageWait       = "wait"
	stageRender     = "render"
	stageText       = "text"
	stageSearchable = "searchable"
)

// needsMoreError asks for a call to be made again with more memory, which is never above the ceiling.
type needsMoreError struct{ bytes int64 }

func (e *needsMoreError) Error() string { return fmt.Sprintf("the page needs %d MiB", e.bytes>>20) }

// underBudget is how every raster call is made: it reserves price, and runs call with that many bytes.
// A call that needs more gives everything back and queues again, so that nobody waits while holding
// bytes. One whose worker died is tried once more. On success the caller owns the reservation.
func (r *Rasteriser) underBudget(ctx context.Context, stage string, price int64,
	call func(bytes int64, reservation *budget.Reservation) error,
) (*budget.Reservation, error) {
	for deaths := 0; ; {
		reservation, err := r.reserve(ctx, price)
		if err != nil {
			return nil, err
		}
		start := time.Now()
		err = call(price, reservation)
		if stage != "" {
			r.opts.OnStage(ctx, stage, time.Since(start))
		}
		if err == nil {
			return reservation, nil
		}
		reservation.Release()

		if more, ok := errors.AsType[*needsMoreError](err); ok && more.bytes > price {
			price = more.bytes
			continue
		}
		died := worker.Died(err)
		if died == nil {
			return nil, err
		}
		if deaths++; deaths == worker.Attempts {
			return nil, died.PageError()
		}
		if died.Reason == worker.OverCap {
			price = max(price, r.opts.Ceiling) // the price was wrong, so the last try gets all there is
		}
	}
}

// reserve does not queue for a call that fits in what an idle worker has.
func (r *Rasteriser) reserve(ctx context.Context, bytes int64) (*budget.Reservation, error) {
	if bytes == 0 {
		return r.opts.Ledger.TryReserve(0), nil
	}
	defer func(start time.Time) { r.opts.OnStage(ctx, stageWait, time.Since(start)) }(time.Now())
	return r.opts.Ledger.Reserve(ctx, bytes)
}

const (
	// pageBytes is for a page's content, fonts and glyphs, and for its text on the way out.
	pageBytes = 8 << 20
	// A file with more than scanBytes a page may be of scans, and is priced as if they were
	// in colour at scanDPI. Erring high is cheap: the reservation shrinks once the page is drawn.
	scanBytes, scanDPI = 20 << 10, 300
	// largestScan is A3 in square points. Larger pages are seldom scanned so finely.
	largestScan = 842 * 1191
)

// price is the bytes that rendering a page is expected to need. It loads nothing, and is never above the ceiling.
func (d *Document) price(index int, target Target) int64 {
	whole := d.wholePrice(index, target)
	if target.Region == (protocol.Region{}) {
		return whole
	}
	// The part that is cut out is a copy.
	return min(d.r.opts.Ceiling, whole+int64(float64(whole)*document.Box(target.Region).Area()))
}

func (d *Document) wholePrice(index int, target Target) int64 {
	if d.frames != nil {
		_, bytes := d.r.limits.ImageSize(d.frames[index], target)
		return max(1, min(bytes, d.r.opts.Ceiling))
	}
	page := d.info.Pages[index]
	size := d.r.limits.PageSize(page, target)
	area := float64(size[0]) * float64(size[1])
	if d.storedBytes() > scanBytes && target.Part == nil {
		area = max(area, min(page.Width*page.Height, largestScan)*(scanDPI*scanDPI)/(72*72))
	}
	return d.pdfPrice(int64(area)*pixels.RGB, d.lastRender.Load())
}

func (d *Document) textPrice() int64 { return d.pdfPrice(0, d.lastText.Load()) }

// storedBytes is the file's size for each page. pdfium copies a page's streams into memory.
func (d *Document) storedBytes() int64 { return d.size / int64(len(d.info.Pages)) }

func (d *Document) pdfPrice(pixelBytes, lastUsed int64) int64 {
	return min(d.r.opts.Ceiling, max(pixelBytes+pageBytes+2*d.storedBytes(), lastUsed+lastUsed/8))
}
