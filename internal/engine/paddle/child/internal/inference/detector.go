package inference

import (
	"fmt"
	"image"
	"slices"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/protocol"
)

const (
	// sideStep divides the sides of whatever the detector is given.
	sideStep = 32
	// tileOverlap is the context that a tile sees beyond the part of the map that it fills.
	tileOverlap = 32
)

// detectorModel is what sets one detector apart from another. Lengths are in the pixels of its input.
type detectorModel struct {
	// It takes so many planes of colour, and gives so many maps, which are smaller by shrink.
	// The first map is the heat: how likely a pixel is to be in the core of a line.
	planes, maps, shrink int
	// firstArea is the size at which a page is first looked at, or coarseArea to save time.
	// leastWidth keeps a long receipt from shrinking to the area of a page.
	firstArea, coarseArea, leastWidth float64
	// An image under doubledArea with smallish print is looked at again, enlarged: that costs little, and tiny print hides in it.
	doubledArea float64
	// Lines that come out thinner than thinnestLine are looked at again so that they come out about
	// wantedLine thick. Those thicker than thickestLine may fall apart.
	thinnestLine, wantedLine, thickestLine float64
	// farAway is the scale under which print that was legible may leave no line at all.
	// Regions that may hold some are looked at from nearBy.
	farAway, nearBy float64
	// warm is the heat, out of 255, from which a pixel belongs to a core. A core needs leastArea
	// pixels of the map, and a mean heat, out of 1, of leastHeat.
	warm                 uint8
	leastArea, leastHeat float64
	// breaksLines means that one line may come as several cores.
	breaksLines bool
	// outline is a core's line, in the map's pixels, on a page with the given tilt.
	outline func(c *core, m *heatMap, tilt float64) document.Quad
}

// Detector finds lines of text.
type Detector struct {
	model       *detectorModel
	network     *network
	input, heat tensor[uint8]
	resampler   resampler
}

// ModelTime is the CPU time spent in the model so far.
func (d *Detector) ModelTime() time.Duration { return d.network.spent }

// Detect outlines the lines of a page whose content is turned clockwise by so many quarter
// turns. The quads are in the image's frame, and all run from left to right, more or less:
// the detector cannot tell which way a line is read. The marks are what it passed over.
func (d *Detector) Detect(img *pixels.Image, quarters int, coarse bool) ([]document.Quad, []protocol.Mark, error) {
	var (
		heat, whole *heatMap
		lines       []document.Quad
	)
	see := func(at look, settled []document.Quad) (err error) {
		if heat, err = d.look(img, at, quarters); err != nil {
			return fmt.Errorf("detect lines: %w", err)
		}
		lines = slices.Concat(settled, apartFrom(settled, heat.lines()))
		if at.regions == nil {
			whole = heat
		}
		return nil
	}
	if err := see(d.model.firstLook(img.Shape, coarse), nil); err != nil {
		return nil, nil, err
	}
	for {
		next, settled, again := closerLook(img, heat, lines)
		if !again {
			break
		}
		if err := see(next, settled); err != nil {
			return nil, nil, err
		}
	}
	if next, settled, again := fartherLook(heat, lines); again {
		if err := see(next, settled); err != nil {
			return nil, nil, err
		}
	}
	return lines, whole.marks(lines), nil
}

// look runs the detector at one scale, tile by tile.
func (d *Detector) look(img *pixels.Image, at look, quarters int) (*heatMap, error) {
	heat := newHeatMap(d.model, img.Shape, at.scale)
	heat.turned = quarters&1 == 1
	for _, t := range tiles(heat.width, heat.height, at.tileArea()) {
		if !at.wants(t.filled) {
			continue
		}
		w, h := t.seen.Dx(), t.seen.Dy()
		view := turnedView(w, h, quarters)
		colours := d.resampler.tile(img, heat, t.seen, d.model.planes)
		if !heat.noteDetail(colours, t) {
			continue
		}
		heat.ink.fill(colours, t)
		toPlanes(d.input.shape(1, d.model.planes, view.height, view.width), colours, view)
		view = turnedView(w/d.model.shrink, h/d.model.shrink, quarters)
		out := d.heat.shape(1, d.model.maps, view.height, view.width)
		if err := infer(d.network, &d.input, &d.heat); err != nil {
			return nil, err
		}
		heat.fill(t, out, view)
	}
	return heat, nil
}

// tile is one run of the detector, in the map's pixels.
type tile struct{ seen, filled image.Rectangle }

// tiles covers a map with as few tiles as it takes to keep each within an area.
func tiles(width, height, area int) []tile {
	const narrow = 2 * sideStep
	side := func(length, parts int) int {
		if length < narrow {
			return narrow + 2*sideStep
		}
		return roundUp((length+2*tileOverlap*(parts-1)+parts-1)/parts, sideStep)
	}
	across, down := 1, 1
	for side(width, across)*side(height, down) > area {
		if side(width, across) > side(height, down) {
			across++
		} else {
			down++
		}
	}
	// span is what the ith of n tiles sees of a side, and where its own part ends.
	span := func(length, i, n int) (from, to, end int) {
		size := side(length, n)
		if length < narrow {
			return -sideStep, size - sideStep, length // a line is found by the paper around it
		}
		if i == n-1 {
			return max(0, roundUp(length, sideStep)-size), max(size, roundUp(length, sideStep)), length
		}
		from = i * (size - 2*tileOverlap)
		return from, from + size, min(length, from+size-tileOverlap)
	}
	var all []tile
	for j, top := 0, 0; j < down; j++ {
		y0, y1, bottom := span(height, j, down)
		for i, left := 0, 0; i < across; i++ {
			x0, x1, right := span(width, i, across)
			if left < right && top < bottom {
				all = append(all, tile{image.Rect(x0, y0, x1, y1), image.Rect(left, top, right, bottom)})
			}
			left = right
		}
		top = bottom
	}
	return all
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// view lays a tile out in a tensor so that its content is upright.
type view struct{ width, height, origin, perX, perY int }

func turnedView(w, h, quarters int) view {
	switch quarters & 3 {
	case 1:
		return view{h, w, (w - 1) * h, -h, 1}
	case 2:
		return view{w, h, w*h - 1, -1, -w}
	case 3:
		return view{h, w, h - 1, h, -1}
	default:
		return view{w, h, 0, 1, w}
	}
}

func (v view) index(x, y int) int { return v.origin + x*v.perX + y*v.perY }

// toPlanes fills the detector's input, whose planes are blue, green and red, or only grey.
func toPlanes(input []uint8, colours *pixels.Image, v view) {
	for c := range len(input) / (v.width * v.height) {
		plane := input[c*v.width*v.height:]
		for y := range colours.Height {
			copySpaced(colours.Width, plane, v.index(0, y), v.perX, colours.Row(y), (2-c)%colours.Channels, colours.Channels)
		}
	}
}

// copySpaced copies n bytes. On each side they lie a step apart, from an offset on.
func copySpaced(n int, dst []uint8, to, toStep int, src []uint8, from, fromStep int) {
	if toStep == 1 && fromStep == 1 {
		copy(dst[to:to+n], src[from:])
		return
	}
	for range n {
		dst[to] = src[from]
		to, from = to+toStep, from+fromStep
	}
}
