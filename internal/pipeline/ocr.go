package pipeline

import (
	"cmp"
	"context"
	"maps"
	"os"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine"
	"quire/internal/pipeline/forms"
	"quire/internal/pipeline/layout"
	"quire/internal/pipeline/photo"
	"quire/internal/resource/spool"
)

// readWith renders a page, has one engine read it, and judges the result.
func (d *Document) readWith(ctx context.Context, s *queuedEngine, index int) (*document.Page, error) {
	held, err := d.renderFor(ctx, s, index, d.req.target(s))
	if err != nil {
		return nil, err
	}
	defer held.release()

	var (
		page  *document.Page
		seen  look
		marks document.Marks
		sheet *photo.Sheet
		frame = held.Image.Shape
	)
	if stager, ok := s.Engine.(engine.Stager); ok {
		seen.ink = pixels.Ink(held.Image)
		if page, err = d.readStaged(ctx, s, stager, held); err != nil {
			return nil, err
		}
	} else {
		if page, err = d.read(ctx, s, engine.Input{Image: held.Image, DPI: held.DPI}); err != nil {
			return nil, err
		}
		if page, sheet, err = d.flatten(ctx, s, index, held, page); err != nil {
			return nil, err
		}
		frame = held.Image.Shape
		defer d.p.timer(ctx, stageLayout)()
		seen = d.p.opts.Blank.inspect(page, held.Image)
		if !s.info.Arranged {
			marks = layout.FindMarks(held.Image, page.Lines)
		}
		held.release()
	}

	page.Index, page.Engine, page.Source = index, s.info.Name, document.SourceOCR
	page.DPI, page.ToSource = held.DPI, held.ToSource
	reframe(page, frame)
	if page.Meta == nil {
		page.Meta = map[string]any{}
	}
	maps.Copy(page.Meta, held.Meta)
	reportScript(page)
	page.Unread = cmp.Or(held.Damage, page.Unread)
	if !s.info.Arranged {
		if sheet == nil { // these are placed on the photograph
			typed := &document.Page{Lines: held.Annotations.TypedLines(page.ToSource)}
			if held.Whole != nil {
				keepWithin(typed, &document.Marks{}, page.Box())
			}
			page.Lines = append(page.Lines, typed.Lines...)
			forms.WriteTicks(page, held.Symbols.Shapes)
		}
		marks.Bookmarks = held.Annotations.Bookmarks
		layout.Arrange(page, marks)
	}
	if sheet != nil {
		sheet.Restore(page)
	}
	if held.Annotations.AddTo(page); !s.remote() {
		page.Barcodes = append([]document.Barcode{}, held.Symbols.Barcodes...)
	}
	page.Checkboxes = forms.Checkboxes(page)
	settleDoubts(page)
	d.p.opts.Blank.mark(page, seen, held.Reduced)
	if held.Whole != nil {
		placeInWhole(page, *held.Whole)
	}
	return page, nil
}

// readStaged puts the page on disk and frees its pixels before it waits for the engine.
func (d *Document) readStaged(ctx context.Context, s *queuedEngine, stager engine.Stager, held *heldPage) (*document.Page, error) {
	// Its size is not known until it is written, but its pixels are more than that.
	disk := d.p.opts.Spool.NewClaim()
	defer disk.Close()
	if err := disk.Add(held.Image.Bytes()); err != nil {
		return nil, notEngineError{err}
	}
	dir, err := os.MkdirTemp(d.dir, "staged-")
	if err != nil {
		return nil, notEngineError{spool.Explain(err)}
	}
	defer os.RemoveAll(dir) //nolint:errcheck // what is left goes with the request's folder
	staged, err := stager.Stage(held.Image, dir, d.req.engineOptions())
	held.release()
	if err != nil {
		return nil, notEngineError{spool.Explain(err)}
	}
	if file, err := os.Stat(staged.Path); err == nil {
		disk.Set(file.Size())
	}
	return d.read(ctx, s, engine.Input{Staged: staged, DPI: held.DPI})
}

// reframe keeps a page's way back to its source when its engine has answered in a
// frame of its own, resized or turned, rather than in the rendered one.
func reframe(page *document.Page, rendered pixels.Shape) {
	if page.Width == rendered.Width && page.Height == rendered.Height || page.Width == 0 || page.Height == 0 {
		return
	}
	x, y := float64(rendered.Width)/float64(page.Width), float64(rendered.Height)/float64(page.Height)
	page.ToSource = document.Transform{x, 0, 0, y, 0, 0}.Then(page.ToSource)
	page.DPI /= max(float64(rendered.Width), float64(rendered.Height)) / float64(max(page.Width, page.Height))
}
