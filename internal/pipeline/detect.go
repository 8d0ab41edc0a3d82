package pipeline

import (
	"context"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/pipeline/stamps"
	"quire/internal/raster"
)

// detect lists a page's stamps and signatures, from the labels of its regions, from its pixels, or from both.
func (d *Document) detect(ctx context.Context, page *document.Page) (err error) {
	if d.req.Detect == detectDetector || d.req.Detect == detectBoth {
		if page.Detections, err = d.detectInPixels(ctx, page); err != nil {
			return err
		}
	}
	if !d.req.detectsByLayout() {
		return nil
	}
	const sameShare = 0.5
	for _, region := range page.Regions {
		found := document.Detection{Type: detectionType(region.Label), Label: region.Label, Box: region.Box, Conf: region.Conf, Source: "layout"}
		if found.Type != "" && !slices.ContainsFunc(page.Detections, func(other document.Detection) bool {
			return other.Type == found.Type && other.Box.Intersect(found.Box).Area() > sameShare*min(other.Box.Area(), found.Box.Area())
		}) {
			page.Detections = append(page.Detections, found)
		}
	}
	return nil
}

// detectInPixels renders the page again, so it serves any engine, and pages that have their own text.
func (d *Document) detectInPixels(ctx context.Context, page *document.Page) (found []document.Detection, err error) {
	const dpi, conf = 200, 0.5 // shapes are told by rule, and have no score
	held, err := d.render(ctx, page.Index, raster.Target{DPI: dpi, LongestSide: stamps.Side, Colour: true}, stamps.BytesPerPixel)
	if err != nil {
		return nil, err
	}
	defer held.release()
	toRender := page.ToSource.Then(held.ToSource.Invert())
	var lines []document.Line
	for _, line := range page.Lines {
		lines = append(lines, line.Transformed(toRender))
	}
	add := func(kind string, boxes []document.Box) {
		for _, box := range boxes {
			box = toRender.Invert().ApplyQuad(box.Quad()).Box()
			found = append(found, document.Detection{Type: kind, Label: kind, Box: box, Conf: conf, Source: "detector"})
		}
	}
	stamped, signed := stamps.Find(held.Image, lines)
	add(document.LabelStamp, stamped)
	add(document.LabelSignature, signed)
	return found, nil
}

// detectionType also knows the labels that a model may give.
func detectionType(label string) string {
	switch strings.ToLower(label) {
	case document.LabelSignature, "firma", "autograph":
		return document.LabelSignature
	case document.LabelStamp, "seal", "timbro", "sigillo", "bollo":
		return document.LabelStamp
	default:
		return ""
	}
}
