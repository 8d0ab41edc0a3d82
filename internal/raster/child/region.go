package child

import (
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster/protocol"
)

// cutRegion replaces a page's pixels with those of the target's region.
func (c *call) cutRegion(img *pixels.Image) (*pixels.Image, error) {
	defer img.Close()
	rendered := c.reply.Rendered
	box := wholePixels(c.Target.Region.In(rendered.Box()))
	left, top := int(box[0]), int(box[1])
	cut, err := pixels.NewShared(pixels.Shape{Width: int(box.Width()), Height: int(box.Height()), Channels: img.Channels})
	if err != nil {
		return nil, err
	}
	for y := range cut.Height {
		copy(cut.Row(y), img.Row(top + y)[left*img.Channels:])
	}
	rendered.Whole = new(rendered.Geometry)
	rendered.Width, rendered.Height = cut.Width, cut.Height
	rendered.ToSource = document.Transform{1, 0, 0, 1, box[0], box[1]}.Then(rendered.ToSource)
	return cut, nil
}

func wholePixels(b document.Box) document.Box {
	return document.Box{math.Floor(b[0]), math.Floor(b[1]), math.Ceil(b[2]), math.Ceil(b[3])}
}

// cutPictures leaves of a layer's pictures what is in the region, so that no more than that is read by OCR.
func cutPictures(layer *protocol.Layer, region protocol.Region) {
	const leastSide = 8 // pixels
	box := wholePixels(region.In(layer.Box()))
	for i, picture := range layer.Pictures {
		if part := picture.Box.Intersect(box); part != picture.Box {
			layer.Pictures[i] = protocol.Picture{Box: part}
		}
	}
	layer.Pictures = slices.DeleteFunc(layer.Pictures, func(p protocol.Picture) bool { return min(p.Box.Width(), p.Box.Height()) < leastSide })
}
