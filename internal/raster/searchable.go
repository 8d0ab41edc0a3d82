package raster

import (
	"context"
	"os"

	"quire/internal/raster/protocol"
	"quire/internal/resource/spool"
)

// PriceSearchable is the grant to try Searchable with first.
func (d *Document) PriceSearchable() int64 {
	return min(protocol.SearchablePrice(d.frames), d.r.opts.Ceiling)
}

// Searchable writes the document to out as a PDF with invisible text, which comes from a
// file that overlay.Write made. Scratch files go in dir. They and out are charged
// to disk, which is left with out's size. An encrypted PDF stays so, unless unlock is set.
// Its errors are Render's.
func (d *Document) Searchable(ctx context.Context, layers, out *os.File, dir string, disk *spool.Claim, unlock bool, grant int64) error {
	req := protocol.Request{Index: wholeFile, Pages: len(d.info.Pages), Dir: dir, Unlock: unlock, Grant: grant}
	if err := out.Truncate(0); err != nil { // of an earlier try
		return err
	}
	if _, _, err := d.callWriting(ctx, disk, protocol.MethodSearchable, req, layers, out); err != nil {
		return err
	}
	info, err := out.Stat()
	if err == nil {
		disk.Set(info.Size())
	}
	return err
}
