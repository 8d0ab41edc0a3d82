package layout

import (
	"math"
	"math/bits"
)

// sweepScans is how many scans cross the page together, one in each byte of a word.
const sweepScans = 8

// sweep finds the points along some neighbouring scans that are darker than both of their sides.
type sweep struct {
	ridges [sweepScans][]float64
	// levels are the scans' greys, halved to leave each byte a bit for comparing.
	levels []uint64
}

const everyByte, topBits = 0x0101010101010101, 0x8080808080808080

// run sweeps the scans from first on, of so many in all.
func (s *sweep) run(c *canvas, first, scans int, down bool) {
	const minReachPx, reachThirdsOfCell = 2, 2
	s.gather(c, first, scans, down)
	for k := range s.ridges {
		s.ridges[k] = s.ridges[k][:0]
	}
	skip := c.skip()
	reach := max(minReachPx, reachThirdsOfCell*c.step/3) / skip
	var inRidge uint64
	var starts [sweepScans]int
	for i, levels := reach, s.levels; i+reach < len(levels); i++ {
		now := muchLighter(levels[i-reach], levels[i]) & muchLighter(levels[i+reach], levels[i])
		for changed := now ^ inRidge; changed != 0; changed &= changed - 1 {
			if k := bits.TrailingZeros64(changed) / 8 % sweepScans; now&changed&-changed != 0 {
				starts[k] = i
			} else {
				s.ridges[k] = append(s.ridges[k], float64((starts[k]+i)*skip)/2)
			}
		}
		inRidge = now
	}
}

// muchLighter sets the top bit of each byte in which a is lighter than b by the contrast of a rule.
func muchLighter(a, b uint64) uint64 {
	const contrastLevels = 28 / 2 // halved, as the levels are
	lead := a | topBits - b
	return lead & (lead&^topBits + (math.MaxInt8-contrastLevels)*everyByte) & topBits
}

func (s *sweep) gather(c *canvas, first, scans int, down bool) {
	img := c.img
	along, across, length := img.Stride(), img.Channels, img.Height
	if down {
		along, across, length = across, along, img.Width
	}
	count, stride := (length+c.skip()-1)/c.skip(), c.skip()*along
	// The scans are cut to one length, which saves checking the bounds of each.
	scan := func(k int) []byte {
		return img.Pix[(min(first+k, scans-1)*c.step+c.step/2)*across+img.Channels/2:]
	}
	p7 := scan(7)
	p0, p1, p2, p3 := scan(0)[:len(p7)], scan(1)[:len(p7)], scan(2)[:len(p7)], scan(3)[:len(p7)]
	p4, p5, p6 := scan(4)[:len(p7)], scan(5)[:len(p7)], scan(6)[:len(p7)]
	if s.levels == nil {
		s.levels = make([]uint64, count)
	}
	at := 0
	for i := range s.levels {
		word := uint64(p7[at])<<56 | uint64(p6[at])<<48 | uint64(p5[at])<<40 | uint64(p4[at])<<32 |
			uint64(p3[at])<<24 | uint64(p2[at])<<16 | uint64(p1[at])<<8 | uint64(p0[at])
		s.levels[i], at = word>>1&^topBits, at+stride
	}
}
