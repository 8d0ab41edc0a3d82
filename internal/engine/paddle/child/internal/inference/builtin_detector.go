package inference

import (
	"fmt"
	"math"

	"quire/internal/document"
	"quire/internal/engine/paddle/child/internal/builtin"
)

// The built-in detector's maps, after that of the band along the middle of each line.
const (
	sizeMap     = 1 // the size of the type, from leastEm to mostEm pixels on a log scale
	sidewaysMap = 2 // the chance that the line runs up or down

	leastEm, mostEm = 3.0, 192.0
	// A line's box is lineEms high, and reaches marginEms beyond its first and last ink.
	lineEms, marginEms = 1.36, 0.4
)

var builtinDetector = detectorModel{
	planes: 1, maps: 3, shrink: 2,
	firstArea: 1000 * 1000, coarseArea: 900 * 900, leastWidth: 400, doubledArea: 500 * 500,
	thinnestLine: 9.5, wantedLine: 13, thickestLine: 70, farAway: 0.27, nearBy: 0.55,
	warm: 100, leastHeat: 0.55, leastArea: 2,
	breaksLines: true, outline: (*core).bandOutline,
}

// NewBuiltinDetector loads the detector that is in the binary.
func NewBuiltinDetector() (*Detector, error) {
	network, err := newNetwork(builtin.Detector, []string{"grey"}, []string{"maps"})
	if err != nil {
		return nil, fmt.Errorf("load the built-in detector: %w", err)
	}
	return &Detector{model: &builtinDetector, network: network}, nil
}

// bandOutline is the line whose middle band the core is, in the map's pixels. A band is only a few
// pixels thick, so each counts by its heat, which places the line to a fraction of one.
func (c *core) bandOutline(m *heatMap, tilt float64) document.Quad {
	var weight, size, sideways float64
	c.eachPixel(m, func(at int, _, _, heat float64) {
		weight += heat
		size += heat * float64(m.plane(sizeMap)[at])
		sideways += heat * float64(m.plane(sidewaysMap)[at])
	})
	em := leastEm * math.Pow(mostEm/leastEm, size/weight/255) / float64(m.model.shrink)
	angle := tilt
	switch {
	case c.elongation > 6:
		angle = c.angle
	case (sideways/weight > 127) != m.turned:
		angle += math.Pi / 2
	}

	// The middle is the straight line that best fits the band, and what is left over is the line's curve.
	sin, cos := math.Sincos(angle)
	var su, sv, suu, suv, svv float64
	start, end := math.Inf(1), math.Inf(-1)
	c.eachPixel(m, func(_ int, x, y, heat float64) {
		u, v := x*cos+y*sin, y*cos-x*sin
		su, sv, suu, suv, svv = su+heat*u, sv+heat*v, suu+heat*u*u, suv+heat*u*v, svv+heat*v*v
		start, end = min(start, u-0.5), max(end, u+0.5)
	})
	u, v := su/weight, sv/weight
	slope, spread := 0.0, svv/weight-v*v
	if end-start > 3*em {
		slope = (suv/weight - u*v) / (suu/weight - u*u)
		spread -= slope * (suv/weight - u*v)
	}
	thickness := c.area / (end - start)
	curve := math.Sqrt(max(0, spread-thickness*thickness/12-0.1))
	half, margin := lineEms*em/2+min(curve, 0.4*em), marginEms*em
	centre := document.Point{u*cos - v*sin, u*sin + v*cos}
	box := document.Box{start - u - margin, -half, end - u + margin, half}

	// Whichever way it runs, a quad is given from left to right.
	angle += math.Atan(slope)
	quarters := math.Round((angle - tilt) / (math.Pi / 2))
	sin, cos = math.Sincos(angle)
	q := document.Transform{cos, sin, -sin, cos, centre[0], centre[1]}.ApplyQuad(box.Quad())
	k := -int(quarters)
	return document.Quad{q[k&3], q[(k+1)&3], q[(k+2)&3], q[(k+3)&3]}
}

// eachPixel visits a core's pixels, with each one's index in a map, its centre and its heat.
func (c *core) eachPixel(m *heatMap, visit func(at int, x, y, heat float64)) {
	for _, r := range c.runs {
		for x := int(r.from); x < int(r.to); x++ {
			at := int(r.y)*m.columns + x
			visit(at, float64(x)+0.5, float64(r.y)+0.5, float64(m.heat[at]))
		}
	}
}
