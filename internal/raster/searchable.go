package raster

import (
	"context"
	"os"

	"quire/internal/raster/rasterworker"
	"quire/internal/searchable"
)

// PriceSearchable is the grant to try Searchable with first.
func (d *Document) PriceSearchable() int64 {
	return min(searchable.Price(d.frames), d.r.opts.Ceiling)
}

// Searchable writes the document to out as a PDF with invisible text, which comes from a
// file that searchable.WriteLayers made. Scratch files go in dir. An encrypted PDF stays
// so, unless unlock is set. Its errors are Render's.
func (d *Document) Searchable(ctx context.Context, layers, out *os.File, dir string, unlock bool, grant int64) error {
	req := rasterworker.Request{Index: wholeFile, Pages: len(d.info.Pages), Dir: dir, Unlock: unlock, Grant: grant}
	_, _, err := d.call(ctx, rasterworker.MethodSearchable, req, layers, out)
	return err
}
