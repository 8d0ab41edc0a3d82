package pipeline

import (
	"context"
	"errors"
	"os"

	"quire/internal/document"
	"quire/internal/raster"
	"quire/internal/raster/protocol/overlay"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

const stageSearchable = "searchable"

// Searchable writes the document to out as a PDF, with the pages' text laid over it
// invisibly, and charges it to disk. Whether a signed file may be changed is for the caller to decide.
func (d *Document) Searchable(ctx context.Context, pages document.Pages, out *os.File, disk *spool.Claim) error {
	scratch := d.p.opts.Spool.NewClaim()
	defer scratch.Close()
	layers, err := os.CreateTemp(d.dir, "layers-")
	if err != nil {
		return spool.Explain(err)
	}
	defer layers.Close()
	w, err := scratch.Overwrite(layers)
	if err = errors.Join(err, os.Remove(layers.Name())); err == nil {
		err = overlay.Write(w, pages)
	}
	if err != nil {
		return spool.Explain(err)
	}
	bytes, err := d.underBudget(ctx, stageSearchable, d.source.PriceSearchable(), func(ctx context.Context, grant int64, _ *budget.Reservation) error {
		return d.source.Searchable(ctx, layers, out, d.dir, disk, d.req.Unlock, grant)
	})
	if unfit, ok := errors.AsType[*raster.PageError](err); ok {
		return document.Errorf(document.CodeTooLarge, "the searchable PDF cannot be made: %s", unfit.Why)
	}
	if slow, ok := errors.AsType[pageTimeoutError](err); ok {
		return document.Errorf(document.CodeTimeout, "making the searchable PDF took longer than the %s of ocr.page_timeout_s", slow.limit)
	}
	if err == nil {
		bytes.Release()
	}
	return err
}
