package raster

import (
	"context"
	"errors"
	"os"
	"time"

	"quire/internal/document"
	"quire/internal/raster/protocol"
	"quire/internal/raster/protocol/overlay"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// PDFRequest says what kind of searchable PDF to make.
type PDFRequest struct {
	document.PDFOptions
	// Unlock removes a PDF's encryption, which otherwise stays.
	Unlock bool
	// Title is for a PDF/A file whose document has none.
	Title string
}

// Searchable writes the document to out as a PDF, with the pages' text laid over it invisibly, and leaves disk with out's size.
func (d *Document) Searchable(ctx context.Context, pages document.Pages, asked PDFRequest, out *os.File, disk *spool.Claim,
) (document.PDFReport, error) {
	var summary overlay.Summary
	scratch := d.r.opts.Spool.NewClaim()
	defer scratch.Close()
	layers, err := os.CreateTemp(d.dir, "layers-")
	if err != nil {
		return document.PDFReport{}, spool.Explain(err)
	}
	defer layers.Close()
	w, err := scratch.Overwrite(layers)
	if err = errors.Join(err, os.Remove(layers.Name())); err == nil {
		summary, err = overlay.Write(w, pages, asked.PDFOptions)
	}
	if err != nil {
		return document.PDFReport{}, spool.Explain(err)
	}

	req := protocol.Request{Index: wholeFile, Pages: len(d.info.Pages), Dir: d.dir, Unlock: asked.Unlock}
	req.PDF = protocol.Searchable{PDFOptions: asked.PDFOptions, Title: asked.Title, Language: summary.Language, Date: time.Now()}
	if asked.RemoveBlankPages {
		req.PDF.Remove = summary.Blank
		if len(summary.Blank) == req.Pages { // a PDF must have a page
			req.PDF.Remove = summary.Blank[1:]
		}
	}
	report, err := d.writePDF(ctx, req, layers, out, disk)
	if err != nil {
		return report, err
	}
	info, err := out.Stat()
	if err == nil {
		disk.Set(info.Size())
	}
	return report, err
}

func (d *Document) writePDF(ctx context.Context, req protocol.Request, layers, out *os.File, disk *spool.Claim,
) (document.PDFReport, error) {
	var reply protocol.Reply
	price := min(protocol.SearchablePrice(d.frames)+req.PDF.Price(req.Pages), d.r.opts.Ceiling)
	reservation, err := d.r.underBudget(ctx, stageSearchable, price, func(bytes int64, _ *budget.Reservation) (err error) {
		if err := out.Truncate(0); err != nil { // of an earlier try
			return err
		}
		req.Reserved = bytes
		reply, _, err = d.callWriting(ctx, disk, protocol.MethodSearchable, req, layers, out)
		return err
	})
	switch limit := document.TimedOut(err); {
	case limit > 0:
		err = document.Errorf(document.CodeTimeout,
			"making the searchable PDF took longer than %s, which is ocr.page_timeout_s for every %d pages", limit, pagesPerTimeout)
	case reply.Unreadable != "":
		err = document.Errorf(document.CodeTooLarge, "the searchable PDF cannot be made: %s", reply.Unreadable)
	case err == nil:
		reservation.Release()
	}
	return reply.Report, err
}
