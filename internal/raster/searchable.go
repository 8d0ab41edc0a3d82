package raster

import (
	"context"
	"errors"
	"os"

	"quire/internal/document"
	"quire/internal/raster/protocol"
	"quire/internal/raster/protocol/overlay"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// Searchable writes the document to out as a PDF, with the pages' text laid over it invisibly, and
// leaves disk with out's size. An encrypted PDF stays so, unless unlock is set.
func (d *Document) Searchable(ctx context.Context, pages document.Pages, out *os.File, disk *spool.Claim, unlock bool) error {
	scratch := d.r.opts.Spool.NewClaim()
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

	var reply protocol.Reply
	price := min(protocol.SearchablePrice(d.frames), d.r.opts.Ceiling)
	reservation, err := d.r.underBudget(ctx, stageSearchable, price, func(bytes int64, _ *budget.Reservation) (err error) {
		if err := out.Truncate(0); err != nil { // of an earlier try
			return err
		}
		req := protocol.Request{Index: wholeFile, Pages: len(d.info.Pages), Dir: d.dir, Unlock: unlock, Reserved: bytes}
		reply, _, err = d.callWriting(ctx, disk, protocol.MethodSearchable, req, layers, out)
		return err
	})
	switch limit := document.TimedOut(err); {
	case limit > 0:
		return document.Errorf(document.CodeTimeout, "making the searchable PDF took longer than the %s of ocr.page_timeout_s", limit)
	case reply.Unreadable != "":
		return document.Errorf(document.CodeTooLarge, "the searchable PDF cannot be made: %s", reply.Unreadable)
	case err != nil:
		return err
	}
	reservation.Release()
	info, err := out.Stat()
	if err == nil {
		disk.Set(info.Size())
	}
	return err
}
