package photo

import (
	"context"
	"math"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

const (
	// flatPaperLevel leaves room above it for the paper's grain, which would otherwise be cut off on one side.
	flatPaperLevel = 245
	// darkestPaperLevel keeps the noise of a black ground from being raised to marks.
	darkestPaperLevel = 24
	// runPx is the stretch of a row over which position and gain change linearly.
	runPx = 8
	// one is 1 in the fixed-point positions and gains.
	one = 1 << 16
)

// Flatten draws the flat picture, which has the sheet's Shape, from the photograph. What the photograph does not show is blank.
func (s *Sheet) Flatten(ctx context.Context, flat, photo *pixels.Image) error {
	for y := range flat.Height {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		from := s.sourceOf(0, y)
		for x := 0; x < flat.Width; x += runPx {
			to := s.sourceOf(x+runPx, y)
			drawRun(flat.Row(y)[x*flat.Channels:min(x+runPx, flat.Width)*flat.Channels], photo, from, to)
			from = to
		}
	}
	return nil
}

// source is where a pixel of the flat picture comes from, and by how much each channel is brightened.
type source struct {
	x, y  int
	gains [pixels.RGB]int
}

func (s *Sheet) sourceOf(x, y int) source {
	const half = 0.5 // from a pixel's corner to its centre
	p := s.mesh.at(document.Point{float64(x) + half, float64(y) + half})
	from := source{x: int((p[0] - half) * one), y: int((p[1] - half) * one)}
	for c, levels := range s.paper.levels {
		from.gains[c] = int(one * flatPaperLevel / max(s.paper.interpolate(levels, p), darkestPaperLevel))
	}
	return from
}

func drawRun(out []byte, photo *pixels.Image, from, to source) {
	channels, stride := photo.Channels, photo.Stride()
	lastX, lastY := uint(photo.Width-1)*one, uint(photo.Height-1)*one
	dx, dy := (to.x-from.x)/runPx, (to.y-from.y)/runPx
	for c := range channels {
		x, y, gain, dGain := from.x, from.y, from.gains[c], (to.gains[c]-from.gains[c])/runPx
		for i := c; i < len(out); i, x, y, gain = i+channels, x+dx, y+dy, gain+dGain {
			if uint(x) >= lastX || uint(y) >= lastY {
				out[i] = flatPaperLevel
				continue
			}
			at, right, down := y/one*stride+x/one*channels+c, x&(one-1), y&(one-1)
			a, b, d, e := int(photo.Pix[at]), int(photo.Pix[at+channels]), int(photo.Pix[at+stride]), int(photo.Pix[at+stride+channels])
			top, bottom := a*one+(b-a)*right, d*one+(e-d)*right
			out[i] = byte(min((top*one+(bottom-top)*down)*gain>>48, math.MaxUint8))
		}
	}
}
