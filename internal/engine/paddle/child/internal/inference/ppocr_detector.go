package inference

import (
	"math"

	"quire/internal/document"
	"quire/internal/engine/paddle/child/internal/onnx"
)

// A core is grown back to its line by these multiples of its area over its perimeter.
// The model was taught shrunken outlines.
const growAlong, growAcross = 1.4, 1.3

var ppocrDetector = detectorModel{
	planes: 3, maps: 1, shrink: 1,
	firstArea: 800 * 800, coarseArea: 704 * 704, leastWidth: 320,
	thinnestLine: 8.5, wantedLine: 12, thickestLine: math.Inf(1), farAway: 0.33, nearBy: 0.55,
	warm: 51, leastHeat: 0.4, leastArea: 6,
	outline: (*core).unclippedOutline,
}

// NewPPOCRDetector loads PP-OCRv6's detection model.
func NewPPOCRDetector(path string) (*Detector, error) {
	d := &Detector{model: &ppocrDetector}
	err := withGraph(path, func(graph *onnx.Graph) (err error) {
		graph.CheapenGELU()
		graph.UseBytes([3]uint8{124, 116, 104}, [3]float32{58.4, 57.1, 57.4}) // as it was taught
		d.network, err = graphNetwork(graph)
		return err
	})
	return d, err
}

// unclippedOutline is the core's line. It follows the page's tilt unless the core clearly has its own.
func (c *core) unclippedOutline(_ *heatMap, tilt float64) document.Quad {
	angle := tilt + math.Remainder(c.angle-tilt, math.Pi/2)
	box, tilted := c.extent(angle), c.extent(tilt)
	if c.elongation < 8 && tilted.Area() < 1.25*box.Area() || c.elongation < 2 {
		angle, box = tilt, tilted
	}
	if box.Width() >= box.Height() {
		box = c.unclip(box)
	} else {
		box = transposed(c.unclip(transposed(box)))
	}
	sin, cos := math.Sincos(angle)
	return document.Transform{cos, sin, -sin, cos, 0, 0}.ApplyQuad(box.Quad())
}

// unclip grows the core's extent, which is wider than high, to its line's.
func (c *core) unclip(box document.Box) document.Box {
	// A core is a few pixels high, so its extent is a coarse measure, and the recognisers mind
	// the size of the print. Its mean thickness is a fine one; what the extent has beyond that
	// and a ragged edge is the line's curve.
	length := box.Width() + 1
	thickness := c.area / length
	curve := max(0, box.Height()-thickness)
	grow := thickness * length / (2 * (length + thickness))
	// The larger the print, the thinner its core in proportion, until accents would be cut off.
	headroom := thickness * min(0.35, max(0, 0.04*(thickness-6)))
	half, middle := (thickness+curve)/2+growAcross*grow+headroom, box.Centre()[1]
	return document.Box{box[0] - growAlong*grow, middle - half, box[2] + growAlong*grow, middle + half}
}

func transposed(b document.Box) document.Box { return document.Box{b[1], b[0], b[3], b[2]} }

// extent is the box around the centres of the core's pixels, in a frame turned by angle.
func (c *core) extent(angle float64) document.Box {
	sin, cos := math.Sincos(angle)
	box := document.Box{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	for _, r := range c.runs {
		y := float64(r.y) + 0.5
		for _, x := range [2]float64{float64(r.from) + 0.5, float64(r.to) - 0.5} {
			along, across := x*cos+y*sin, y*cos-x*sin
			box = document.Box{min(box[0], along), min(box[1], across), max(box[2], along), max(box[3], across)}
		}
	}
	box[2], box[3] = max(box[2], box[0]+1), max(box[3], box[1]+1)
	return box
}
