package child

import (
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Tilts, in degrees.
const (
	// Below leastTilt, Tesseract copes, and resampling would only blur the letters.
	leastTilt, mostTilt = 0.75, 15
	tiltStep            = 0.1
)

// tilt is the clockwise angle of the picture's lines, in radians, or 0 unless they clearly
// slope. It is the angle along which the feet of the letters crowd into the fewest rows.
func (p picture) tilt() float64 {
	const leastFeet, clearGain, rowsPerWidth = 200, 1.15, 500
	feet := feetOf(p.Image)
	if len(feet) < leastFeet {
		return 0
	}
	rowHeight := max(2, float64(p.Width)/rowsPerWidth)
	rows := make([]int, int(float64(p.Height+2*p.Width)/rowHeight)+1)
	crowding := func(degrees float64) (sum float64) {
		clear(rows)
		slope := math.Tan(degrees * math.Pi / 180)
		for _, foot := range feet {
			row := &rows[int((foot[1]-slope*foot[0]+float64(p.Width))/rowHeight)]
			sum += float64(*row)
			*row++
		}
		return sum
	}
	best, most := 0.0, clearGain*crowding(0)
	for degrees := float64(-mostTilt); degrees <= mostTilt; degrees += tiltStep {
		if sum := crowding(degrees); sum > most {
			best, most = degrees, sum
		}
	}
	if math.Abs(best) < leastTilt {
		return 0
	}
	return best * math.Pi / 180
}

// feetOf samples the bottoms of dark shapes: the runs with nothing dark below them. Each counts
// once however long it is, so that the edge of a scan does not outweigh its text.
func feetOf(grey *pixels.Image) (feet []document.Point) {
	threshold := otsu(grey)
	for y := range grey.Height - 1 {
		below := grey.Row(y + 1)
		start, joined := 0, false
		for x, level := range grey.Row(y) {
			if level <= threshold {
				joined = joined || below[x] <= threshold
				continue
			}
			if x > start && !joined && len(feet) < maxBlots {
				feet = append(feet, document.Point{float64(start+x) / 2, float64(y)})
			}
			start, joined = x+1, false
		}
	}
	return feet
}

// levelled undoes a tilt, on a sheet that is large enough to keep the corners.
func (p picture) levelled(tilt float64) picture {
	sin, cos := math.Sincos(tilt)
	width, height := float64(p.Width), float64(p.Height)
	across, down := width*cos+height*math.Abs(sin), height*cos+width*math.Abs(sin)
	scale := min(1, roomFor(across, down, maxPixels))
	out := pixels.New(pixels.Shape{Width: max(1, int(across*scale)), Height: max(1, int(down*scale)), Channels: pixels.Grey})
	back := document.Transform{1 / scale, 0, 0, 1 / scale, -across / 2, -down / 2}.
		Then(document.Transform{cos, sin, -sin, cos, width / 2, height / 2})
	paper := byte(pixels.HistogramOf(p.Pix).Quantile(0.5))
	for y := range out.Height {
		from, row := back.Apply(document.Point{0.5, float64(y) + 0.5}), out.Row(y)
		for x := range row {
			row[x] = sample(p.Image, from[0]+float64(x)*back[0]-0.5, from[1]+float64(x)*back[1]-0.5, paper)
		}
	}
	return picture{Image: out, dpi: p.dpi * scale, toPage: back.Then(p.toPage)}
}

// sample interpolates between the four pixels around a point.
func sample(grey *pixels.Image, x, y float64, outside byte) byte {
	left, top := int(x), int(y)
	if x < 0 || y < 0 || left+1 >= grey.Width || top+1 >= grey.Height {
		return outside
	}
	upper, lower := grey.Pix[top*grey.Width+left:], grey.Pix[(top+1)*grey.Width+left:]
	mix := func(a, b, share float64) float64 { return a + (b-a)*share }
	dx := x - float64(left)
	return byte(0.5 + mix(mix(float64(upper[0]), float64(upper[1]), dx), mix(float64(lower[0]), float64(lower[1]), dx), y-float64(top)))
}
