package child

import (
	"errors"
	"image"
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/child/internal/pdftext"
	"quire/internal/raster/child/internal/symbol"
	"quire/internal/raster/protocol"
)

// render draws a page, lowering its resolution if even the ceiling is too little.
func (c *call) render() error {
	for failures := 0; ; failures++ {
		var img *pixels.Image
		lastTry := true
		err := c.withPage(c.Target.Part != nil, func(page *pdfium.Page) error {
			found, err := c.inspect(page)
			if err != nil {
				return err
			}
			p := c.plan(page, found)
			if c.Target.Part != nil {
				img, err = c.drawPart(page, found, p.size)
				return err
			}
			if failures > 0 {
				p.size, p.direct = p.size.Times(math.Pow(protocol.StepDown, float64(failures))), nil
			}
			lastTry = p.direct == nil && float64(max(p.size[0], p.size[1]))*protocol.StepDown < protocol.LeastSide
			img, err = c.drawWhole(page, found, p)
			return err
		})
		if err == nil {
			return c.deliver(img)
		}
		img.Close()
		if lastTry || !c.atCeiling() || !errors.As(err, new(*pdfium.MemoryError)) {
			return err
		}
	}
}

// deliver makes an image the call's reply.
func (c *call) deliver(img *pixels.Image) (err error) {
	if c.Target.Region != (protocol.Region{}) && c.Target.Part == nil {
		if img, err = c.cutRegion(img); err != nil {
			return err
		}
	}
	if c.Target.Symbols {
		c.reply.Rendered.Symbols, err = symbol.Extract(c.ctx, img)
	}
	c.reply.Rendered.Channels, c.out = img.Channels, img.Detach()
	return err
}

func (c *call) drawWhole(page *pdfium.Page, found scan, p plan) (*pixels.Image, error) {
	c.reply.Rendered = &protocol.Rendered{Geometry: frameOf(page, p.size), Annotations: c.dict.Annotations().Annotations}
	c.reply.Rendered.Annotations.Bookmarks = c.bookmarks()
	if p.size != p.wanted {
		c.reply.Rendered.Wanted = p.wanted
	}
	// A scan's deflated images are checked below, as they are decoded.
	if err := c.noteDamage(!found.mostlyImages()); err != nil {
		return nil, err
	}
	if img := c.decodeAsFile(page, p.direct); img != nil {
		return img, nil
	}
	if err := checkScan(page, found); err != nil {
		return nil, err
	}
	if img := p.direct.decode(page); img != nil {
		return img, nil
	}
	whole := image.Pt(p.size[0], p.size[1])
	img, err := page.Render(whole, image.Rectangle{Max: whole}, coloured(page))
	if err == nil && white(img) {
		err = c.explainWhite(page, found)
	}
	return img, err
}

func (c *call) drawPart(page *pdfium.Page, found scan, size protocol.Size) (*pixels.Image, error) {
	part, whole := c.Target.Part, image.Pt(size[0], size[1])
	window := image.Rect(int(part.Box[0]), int(part.Box[1]), int(part.Box[2]), int(part.Box[3]))
	if window.Empty() || !window.In(image.Rectangle{Max: whole}) {
		return nil, errors.New("the part to render is not inside the page")
	}
	if part.WithoutText {
		if err := checkScan(page, found); err != nil {
			return nil, err
		}
		page.Only(func(o pdfium.Object) bool { return o.Kind != pdfium.KindText })
	}
	frame := frameOf(page, size)
	frame.Width, frame.Height = window.Dx(), window.Dy()
	frame.ToSource = document.Transform{1, 0, 0, 1, part.Box[0], part.Box[1]}.Then(frame.ToSource)
	c.reply.Rendered = &protocol.Rendered{Geometry: frame}
	return page.Render(whole, window, coloured(page))
}

// coloured reports whether a page may have colour. Drawing in grey takes a third of the memory.
func coloured(page *pdfium.Page) bool {
	for o := range page.Objects() {
		if o.Kind == pdfium.KindShading || o.Blended() || !o.Fill().Grey() || !o.Stroke().Grey() {
			return true
		}
		if o.Kind == pdfium.KindImage {
			if samples := o.Samples(); samples != pdfium.SamplesGrey && samples != pdfium.SamplesStencil {
				return true
			}
		}
	}
	return page.Marked()
}

func (c *call) text() error {
	return c.withPage(true, func(page *pdfium.Page) error {
		found, err := c.inspect(page)
		if err != nil {
			return err
		}
		c.reply.Layer = pdftext.Extract(page, c.dict, frameOf(page, c.plan(page, found).size))
		if len(c.reply.Layer.Lines) == 0 {
			return nil
		}
		if c.Target.Region != (protocol.Region{}) {
			cutPictures(c.reply.Layer, c.Target.Region)
		}
		c.reply.Layer.Marks.Bookmarks = c.bookmarks()
		err = c.noteDamage(true)
		c.reply.Layer.Unread = c.reply.Damage
		return err
	})
}
