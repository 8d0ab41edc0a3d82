package document

import (
	"cmp"
	"math"
	"slices"
)

const quarterTurn = math.Pi / 2

// Quarters is the nearest number of quarter turns to an angle, from 0 to 3.
func Quarters(angle float64) int { return int(math.Round(angle/quarterTurn)) & 3 }

// TextAngle is the way that most of a page's text runs: so many quarter turns clockwise, and a further tilt in radians.
func (p *Page) TextAngle() (quarters int, tilt float64) {
	var lengths [4]float64
	for _, line := range p.Lines {
		lengths[Quarters(line.Quad.Angle())] += line.Quad.Length()
	}
	quarters = max(0, slices.Index(lengths[:], slices.Max(lengths[:])))
	if tilt = p.Tilt(0.5, quarters); tilt == 0 { // the quads may be plain boxes
		tilt = p.Skew * math.Pi / 180
	}
	return quarters, tilt
}

// Tilt is a quantile of the tilts of the lines that are turned by so many quarters.
func (p *Page) Tilt(rank float64, quarters int) float64 {
	return Quantile(rank, p.Lines, func(line Line) (float64, float64) {
		if Quarters(line.Quad.Angle()) != quarters {
			return 0, 0
		}
		return math.Remainder(line.Quad.Angle(), quarterTurn), line.Quad.Length()
	})
}

// Quantile is the value that has the share rank of the weight below it, or 0 if nothing has weight.
func Quantile[T any](rank float64, items []T, measure func(T) (value, weight float64)) float64 {
	samples := make([][2]float64, 0, len(items))
	total := 0.0
	for _, item := range items {
		if value, weight := measure(item); weight > 0 {
			samples = append(samples, [2]float64{value, weight})
			total += weight
		}
	}
	slices.SortFunc(samples, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for _, sample := range samples {
		if total -= sample[1] / rank; total <= 0 {
			return sample[0]
		}
	}
	return 0
}
