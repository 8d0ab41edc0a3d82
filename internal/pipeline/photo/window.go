package photo

import (
	"math"

	"quire/internal/document"
)

// A window is sampled on a square grid, as strips side by side. Each strip is summed to a profile down its rows.
const (
	strips, stripSamples, windowRows = 8, 8, 32
	samplesPerHeight                 = 10
	windowLengthHeights              = float64(strips*stripSamples) / samplesPerHeight

	// Slopes are tried in steps that move the outer strips by half a row.
	slopeStep, slopeSteps = 1.0 / ((strips - 1) * stripSamples), 16
	// profileMargin is the rows by which the steepest slope can move a strip.
	profileMargin = slopeSteps/2 + 1
)

// window is what a small part of the photograph shows.
type window struct {
	at    document.Point
	angle float64 // along which its rows of print, or its edge, run
	// coherence is how alike the strips are along that angle, from 1/strips for noise to 1 for a rule.
	coherence float64
	// busy is the change along the window over that across it: about 1 for print, and 0 for a rule or wood grain.
	busy float64
	// lightest and darkest are grey levels, and mean lies between them.
	lightest, darkest, mean float64
}

type profiles [strips][windowRows + 2*profileMargin]float32

// look measures the window at a place, for print of a height that runs within 16 degrees of an angle.
// A window that is not wholly in the photograph shows nothing.
func (s *survey) look(at document.Point, angle, height float64) window {
	const columns, minKeptShare = strips * stripSamples, 0.35
	w := window{at: at, angle: angle}
	sin, cos := math.Sincos(angle + s.angle)
	dx, dy, centre := cos*height/samplesPerHeight, sin*height/samplesPerHeight, s.toPhoto.Apply(at)
	reachX, reachY := (columns*math.Abs(dx)+windowRows*math.Abs(dy))/2, (columns*math.Abs(dy)+windowRows*math.Abs(dx))/2
	if !(document.Box{reachX, reachY, float64(s.img.Width-1) - reachX, float64(s.img.Height-1) - reachY}).Contains(centre) {
		return w
	}
	var sums profiles
	var above [columns]int
	along, across, total, lightest, darkest := 0, 0, 0, 0, math.MaxUint8
	pix, stride, channels := s.img.Pix[s.img.Channels/2:], s.img.Stride(), s.img.Channels
	for row := range windowRows {
		down := float64(row) - (windowRows-1)/2.0
		x, y := centre[0]-(columns-1)/2.0*dx-down*dy, centre[1]-(columns-1)/2.0*dy+down*dx
		before := int(pix[int(y)*stride+int(x)*channels])
		for column := range columns {
			level := int(pix[int(y)*stride+int(x)*channels])
			if row > 0 {
				// Changes are summed, not levels, so that shading counts for little and a baseline for much.
				change := level - above[column]
				sums[column/stripSamples][profileMargin+row] += float32(change)
				along, across = along+max(level-before, before-level), across+max(change, -change)
			}
			total, lightest, darkest = total+level, max(lightest, level), min(darkest, level)
			x, y, before, above[column] = x+dx, y+dy, level, level
		}
	}
	// Slanting stripes cancel out within a strip, but what is left of them would line up from one strip to the next.
	if sums.change() < minKeptShare*float64(across) {
		return w
	}
	slope, coherence := sums.bestSlope()
	w.angle, w.coherence, w.busy = angle+math.Atan(slope), coherence, float64(along)/float64(across+1)
	w.lightest, w.darkest, w.mean = float64(lightest), float64(darkest), float64(total)/(columns*windowRows)
	return w
}

func (p *profiles) change() (total float64) {
	for k := range p {
		for _, v := range p[k] {
			total += math.Abs(float64(v))
		}
	}
	return total
}

// bestSlope is that along which the strips add up to the sharpest profile. At the end of the range it has no coherence.
func (p *profiles) bestSlope() (slope, coherence float64) {
	var energy float32
	for k := range p {
		// Smoothing takes away the advantage that whole rows have over those that are interpolated.
		raw := p[k]
		for row := 1; row < len(raw)-1; row++ {
			p[k][row] = raw[row-1] + 2*raw[row] + raw[row+1]
			energy += p[k][row] * p[k][row]
		}
	}
	var scores [2*slopeSteps + 1]float64
	best := slopeSteps
	for i := range scores {
		scores[i] = p.sharpness(float64(i-slopeSteps) * slopeStep)
	}
	for i, score := range scores {
		if score > scores[best] {
			best = i
		}
	}
	if best == 0 || best == len(scores)-1 || energy == 0 {
		return 0, 0
	}
	before, peak, after := scores[best-1], scores[best], scores[best+1]
	offset := (after - before) / (2*(2*peak-before-after) + math.SmallestNonzeroFloat32) // the top of a parabola through the three
	return (float64(best-slopeSteps) + offset) * slopeStep, peak / (strips * float64(energy))
}

func (p *profiles) sharpness(slope float64) float64 {
	var sum [windowRows]float32
	for k := range p {
		shift, share := math.Modf(profileMargin + slope*stripSamples*(float64(k)-(strips-1)/2.0))
		rows := p[k][int(shift):][:windowRows+1]
		for row := range sum {
			sum[row] += rows[row] + float32(share)*(rows[row+1]-rows[row])
		}
	}
	var score float32
	for _, v := range sum {
		score += v * v
	}
	return float64(score)
}

// minContrastLevels is the least that a window must show for its angle to mean anything.
const minContrastLevels = 16

func (w window) isCoherent(least float64) bool {
	return w.coherence >= least && w.lightest-w.darkest >= minContrastLevels
}

// isPrint reports whether the window shows rows of letters.
func (w window) isPrint() bool {
	const minCoherence, minBusy, minContrastShare = 0.45, 0.7, 0.25
	return w.isCoherent(minCoherence) && w.busy > minBusy && w.lightest-w.darkest > minContrastShare*w.lightest
}

// isOnLightGround tells dark print on paper from light print on a dark panel.
func (w window) isOnLightGround() bool { return w.mean > (w.lightest+w.darkest)/2 }

func (w window) sample() sample { return sample{w.at, w.angle, w.coherence * w.coherence} }
