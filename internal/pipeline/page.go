package pipeline

import (
	"context"
	"math"

	"quire/internal/document"
	"quire/internal/pipeline/scripts"
	"quire/internal/raster"
)

// readPage takes one page from the file to its final form.
func (d *Document) readPage(ctx context.Context, index int) (page *document.Page, err error) {
	defer func() {
		if page != nil {
			page.Label = document.PageLabel(d.Info().Labels, index)
		}
	}()
	if why := d.Info().Pages[index].Lost; why != "" {
		return &document.Page{Index: index, Unread: why}, nil
	}
	page, err = d.readOwnText(ctx, index)
	if page == nil && err == nil {
		page, err = d.readByOCR(ctx, index)
	}
	if err != nil {
		return d.unreadPage(ctx, index, err)
	}
	return d.finish(ctx, page)
}

func (d *Document) readByOCR(ctx context.Context, index int) (*document.Page, error) {
	var page *document.Page
	var reader *queuedEngine
	err := d.withFallback(ctx, func(s *queuedEngine) (err error) {
		page, err = d.readWith(ctx, s, index)
		reader = s
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.retryDegraded(ctx, page, reader)
}

func (d *Document) finish(ctx context.Context, page *document.Page) (*document.Page, error) {
	page.Points = d.points(page)
	page.Languages = scripts.Languages(page.Text, d.req.Lang)
	// Writing that something could be installed for is worth reading again once it is, as a degraded page is.
	if _, remedies := page.UnreadScripts(); len(remedies) > 0 && page.Degraded == "" {
		page.Degraded = document.DegradedScript
	}
	if err := d.addExtras(ctx, page); err != nil {
		return d.unreadPage(ctx, page.Index, err)
	}
	return page, nil
}

// points is a page's size. A PDF's own figures are more exact than its pixels, unless its unit is not the point.
func (d *Document) points(page *document.Page) [2]float64 {
	const perInch, rounding = 72, 0.01
	if page.DPI == 0 {
		return [2]float64{}
	}
	width, height := perInch*float64(page.Width)/page.DPI, perInch*float64(page.Height)/page.DPI
	if stated := d.Info().Pages[page.Index]; d.Info().Kind == raster.KindPDF && math.Abs(stated.Width/width-1) < rounding {
		return [2]float64{stated.Width, stated.Height}
	}
	return [2]float64{width, height}
}

// unreadPage reports a page as unread if err is about that page alone, and else returns err.
func (d *Document) unreadPage(ctx context.Context, index int, err error) (*document.Page, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	lost := classify(err).page
	if lost == nil {
		return nil, err
	}
	// With no other page to deliver, running out of time is the request's outcome.
	if lost.Timeout > 0 && d.timeouts.Add(1) == int64(len(d.pages)) {
		return nil, document.Errorf(document.CodeTimeout, "%s", lost.Why)
	}
	d.p.opts.Logger.WarnContext(ctx, "page unread", "page", index, "error", err)
	return &document.Page{Index: index, Unread: lost.Why}, nil
}
