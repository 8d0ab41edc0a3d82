package raster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"quire/internal/document"
	"quire/internal/raster/office"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/resource/worker"
)

const stageConvert = "convert"

// convert has LibreOffice turn the document's file into a PDF, which takes its place.
func (d *Document) convert(ctx context.Context, kind protocol.FileKind) (err error) {
	r := d.r
	switch {
	case r.opts.Office == nil:
		return document.Errorf(document.CodeUnsupportedFormat, "the file is an Office document (.%s), not a PDF or an image, and %s",
			kind, r.opts.NoOffice)
	case r.opts.Ceiling < office.Bytes:
		return document.Errorf(document.CodeTooLarge, "converting an Office document takes %d MiB, and pages have %d: "+
			"raise memory.limit_mb or the container's limit", office.Bytes>>20, r.opts.Ceiling>>20)
	}
	if d.converted, err = os.MkdirTemp(d.dir, "office-"); err != nil {
		return spool.Explain(err)
	}
	var path string
	reservation, err := r.underBudget(ctx, stageConvert, office.Bytes, func(bytes int64, _ *budget.Reservation) (err error) {
		ctx, cancel := document.WithPageTimeout(ctx, r.opts.Timeout)
		defer cancel()
		path, err = r.opts.Office.Convert(ctx, d.file, string(kind), d.converted, bytes)
		return err
	})
	if err != nil {
		return explainConversion(err, r.opts.Ceiling)
	}
	reservation.Release()
	pdf, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("open the converted file: %w", err)
	}
	if err := d.replaceFile(pdf); err != nil {
		return err
	}
	d.id = r.documents.Add(1)
	if err := d.open(ctx); err != nil {
		return err
	}
	// Its dates are those of the conversion.
	d.info.Converted, d.info.Metadata.Created, d.info.Metadata.Modified = path, time.Time{}, time.Time{}
	return nil
}

func explainConversion(err error, ceiling int64) error {
	died, crashed := errors.AsType[*worker.DiedError](err)
	switch limit := document.TimedOut(err); {
	case limit > 0:
		return document.Errorf(document.CodeTimeout, "converting the Office document took longer than the %s of ocr.page_timeout_s", limit)
	case crashed && died.Reason == worker.OverCap:
		return document.Errorf(document.CodeTooLarge,
			"converting the Office document takes more than %d MiB: raise memory.limit_mb or the container's limit", ceiling>>20)
	case crashed:
		return document.Errorf(document.CodeCorruptDocument, "the Office document made LibreOffice crash or hang, twice").Because(died)
	default:
		return err
	}
}
