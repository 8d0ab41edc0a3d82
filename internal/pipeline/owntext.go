package pipeline

import (
	"context"
	"errors"

	"quire/internal/document"
	"quire/internal/engine"
	"quire/internal/pipeline/forms"
	"quire/internal/pipeline/layout"
	"quire/internal/raster/protocol"
)

// errWholePage is an engine that can only read whole pages being asked for a part.
var errWholePage = errors.New("the engine gives no lines to merge with the page's own text")

// readOwnText returns a page from the PDF's own text, or nil if it needs OCR.
func (d *Document) readOwnText(ctx context.Context, index int) (*document.Page, error) {
	target := d.req.target(d.engines.current())
	if d.Info().Message {
		return d.source.MessagePage(ctx, index, target)
	}
	if d.ownText == nil || d.Info().Pages[index].Lost != "" {
		return nil, nil
	}
	slot, err := d.p.takeSlot(ctx, d.p.textSlots)
	if err != nil {
		return nil, err
	}
	defer slot.Release()

	page, marks, err := d.ownText.Read(ctx, index)
	// A page whose text cannot be had may still render.
	if errors.Is(err, errWholePage) || ctx.Err() == nil && classify(err).page != nil {
		return nil, nil
	}
	// A page whose pictures were read badly takes the way that has second readings.
	if page == nil || err != nil || page.Degraded != "" {
		return nil, err
	}
	// With no other page to deliver, a page past the limits is the request's outcome.
	if page.Source == "" && d.refusals.Add(1) == int64(len(d.pages)) {
		return nil, document.Errorf(document.CodeTooLarge, "%s", page.Unread)
	}
	page.Index = index
	if marks.SmallOutlines && len(page.Widgets) == 0 { // which are exact
		if err := d.writeDrawnTicks(ctx, page); err != nil {
			return nil, err
		}
	}
	if target.Region != (protocol.Region{}) {
		// What is there may be drawn, or may be nothing: only its pixels tell.
		if keepWithin(page, &marks, target.Region.In(page.Box())); len(page.Lines) == 0 {
			return nil, nil
		}
	}
	defer d.p.timer(ctx, stageLayout)()
	layout.Arrange(page, marks)
	page.Checkboxes = forms.Checkboxes(page)
	settleDoubts(page)
	return page, nil
}

// writeDrawnTicks looks at a page's pixels, since a tick may be drawn in any way.
func (d *Document) writeDrawnTicks(ctx context.Context, page *document.Page) error {
	target := d.req.target(d.engines.current())
	target.Symbols, target.Region = true, protocol.Region{}
	held, err := d.render(ctx, page.Index, target, 0)
	if err != nil {
		return err
	}
	defer held.release()
	if held.Image.Width == page.Width { // else it was too large to draw, and so to have such boxes
		forms.WriteTicks(page, held.Symbols.Shapes)
	}
	return nil
}

// pageSource lets the text layer's reader look at pages. Each call holds nothing when it
// returns, so that the reader is free to wait between them.
type pageSource struct{ d *Document }

func (e pageSource) Text(ctx context.Context, index int) (*protocol.Layer, error) {
	return e.d.source.Text(ctx, index, e.d.req.target(e.d.engines.current()))
}

// Recognise uses any engine that can read given lines, whichever the document has:
// the readings only check a font, and never reach the caller.
func (e pageSource) Recognise(ctx context.Context, index int, part protocol.Part,
	quads []document.Quad,
) (lines []document.Line, err error) {
	opts := engine.Options{Lang: e.d.req.Lang, Quality: engine.Fast}
	for _, s := range e.d.p.engines {
		recogniser, ok := s.Engine.(engine.Recogniser)
		if !ok || !s.enabled() || s.Engine.Check(opts) != nil {
			continue
		}
		err := e.withPart(ctx, s, index, part, func(held *heldPage) error {
			return e.d.p.atEngine(ctx, s, func(ctx context.Context) (err error) {
				lines, err = recogniser.Recognise(ctx, held.Image, quads, opts)
				return err
			})
		})
		if document.CodeOf(err) != document.CodeEngineUnavailable {
			return lines, err
		}
	}
	return nil, errors.ErrUnsupported
}

func (e pageSource) Read(ctx context.Context, index int, part protocol.Part) (page *document.Page, err error) {
	err = e.d.withFallback(ctx, func(s *queuedEngine) error {
		if s.remote() {
			return notEngineError{errWholePage}
		}
		return e.withPart(ctx, s, index, part, func(held *heldPage) (err error) {
			if page, err = e.d.read(ctx, s, engine.Input{Image: held.Image, DPI: held.DPI}); err == nil {
				page.Engine = s.info.Name
			}
			return err
		})
	})
	return page, err
}

func (e pageSource) withPart(ctx context.Context, s *queuedEngine, index int, part protocol.Part, use func(*heldPage) error) error {
	target := e.d.req.target(e.d.engines.current())
	target.Part, target.Symbols = &part, part.WithoutText
	held, err := e.d.renderFor(ctx, s, index, target)
	if err != nil {
		return err
	}
	defer held.release()
	return use(held)
}
