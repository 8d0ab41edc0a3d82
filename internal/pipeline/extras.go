package pipeline

import (
	"bytes"
	"context"
	"image"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/forms"
	"quire/internal/raster"
)

// addExtras gives a page that has been read what the request asks for besides its text.
func (d *Document) addExtras(ctx context.Context, page *document.Page) error {
	if err := d.detect(ctx, page); err != nil {
		return err
	}
	if page.HasFields, page.HasBarcodes = d.req.Fields, d.req.Barcodes; d.req.Fields {
		page.Fields = forms.Fields(page)
	}
	if !d.req.Barcodes {
		if decoded := slices.DeleteFunc(page.Barcodes, func(b document.Barcode) bool { return b.Value == "" }); len(decoded) > 0 {
			page.SetMeta("barcodes", len(decoded))
		}
		page.Barcodes = nil
	} else if page.Barcodes == nil {
		if err := d.findBarcodes(ctx, page); err != nil {
			return err
		}
	}
	if d.req.Images && slices.ContainsFunc(page.Regions, isFigure) {
		return d.cutPictures(ctx, page)
	}
	return nil
}

// findBarcodes is for a page that was not searched on its way to a local engine.
func (d *Document) findBarcodes(ctx context.Context, page *document.Page) error {
	const dpi = 300 // at which the narrowest bars are two pixels wide
	held, err := d.render(ctx, page.Index, raster.Target{DPI: dpi, Symbols: true, Region: d.req.target(d.engines.current()).Region}, 0)
	if err != nil {
		return err
	}
	defer held.release()
	page.Barcodes = []document.Barcode{}
	for _, code := range held.Symbols.Barcodes {
		code.Box = held.ToSource.Then(page.ToSource.Invert()).ApplyQuad(code.Box.Quad()).Box()
		page.Barcodes = append(page.Barcodes, code)
	}
	return nil
}

func isFigure(region document.Region) bool { return region.Role == document.RoleFigure }

// cutPictures gives the page's figures their pictures, from one render of bounded size. Figures
// that overlap could make a page many times that size, so the later of those get none.
func (d *Document) cutPictures(ctx context.Context, page *document.Page) error {
	const dpi, longestSide, quality, maxAreaRatio = 200, 2000, 80, 1.5
	held, err := d.render(ctx, page.Index, raster.Target{DPI: dpi, LongestSide: longestSide, Colour: true}, 2*viewBytesPerPixel)
	if err != nil {
		return err
	}
	defer held.release()
	whole := image.Rect(0, 0, held.Image.Width, held.Image.Height)
	toRender, left := page.ToSource.Then(held.ToSource.Invert()), maxAreaRatio*float64(whole.Dx()*whole.Dy())
	for i, region := range page.Regions {
		box := toRender.ApplyQuad(region.Box.Quad()).Box()
		part := image.Rect(int(box[0]), int(box[1]), int(box[2])+1, int(box[3])+1).Intersect(whole)
		if !isFigure(region) || part.Empty() || float64(part.Dx()*part.Dy()) > left {
			continue
		}
		left -= float64(part.Dx() * part.Dy())
		cut := pixels.New(pixels.Shape{Width: part.Dx(), Height: part.Dy(), Channels: held.Image.Channels})
		for y := range cut.Height {
			copy(cut.Row(y), held.Image.Row(part.Min.Y + y)[part.Min.X*cut.Channels:])
		}
		var file bytes.Buffer
		if err := pixels.EncodeJPEG(&file, cut, quality); err != nil {
			return err
		}
		page.Regions[i].Picture = &document.Picture{MediaType: "image/jpeg", Data: file.Bytes()}
	}
	return nil
}
