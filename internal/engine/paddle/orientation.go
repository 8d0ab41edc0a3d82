package paddle

import (
	"cmp"
	"context"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

const (
	// sampleSize is how many lines speak for a page.
	sampleSize = 4
	// surelyUpright is a confidence that print turned the wrong way does not reach.
	surelyUpright = 0.92
	// expectedBias is how much better an unexpected way has to read. Some print, such as 1001, reads either way.
	expectedBias = 1.3
	// tall is the ratio of thickness to length from which a quad may hold sideways text.
	tall = 1.4
	// maybeInverted is the confidence under which a line is also tried upside down.
	maybeInverted = 0.75
	// someInverted is the share of a line that has to look upside down to the built-in recogniser for that.
	someInverted = 0.25
	// surelyTurned is the confidence that a line needs to go against its page.
	surelyTurned = 0.85
)

// orient finds by how many quarter turns a page is turned. The lines' shape leaves two ways,
// half a turn apart, and a sample tells which. That costs an upright page nothing: its
// sample would have been read anyway.
func (r *reader) orient(ctx context.Context, quads []document.Quad) (int, []line, error) {
	var across, down float64
	for _, q := range quads {
		across, down = across+max(0, aspect(q)-2), down+max(0, aspect(turned(q, 1))-2)
	}
	candidates := []int{0, 2, 1, 3}
	if down > across && across+down >= 4 {
		candidates = []int{1, 3, 0, 2}
	}
	if r.turn != nil {
		candidates = []int{*r.turn / 90}
	}
	best, most := 0, 0.0
	var bestSample []line
	for i, quarters := range candidates {
		// The shapes may be those of a bar code, or too few to go by.
		if i == 2 && across+down >= 4 && (confidence(bestSample...) >= maybeInverted || min(across, down) < 4) {
			break
		}
		sample, err := r.read(ctx, r.first, longest(allTurned(quads, quarters), sampleSize))
		if err != nil {
			return 0, nil, err
		}
		weight := evidence(sample...)
		if quarters == 0 {
			weight *= expectedBias
		}
		if weight > most || bestSample == nil {
			best, most, bestSample = quarters, weight, sample
		}
		if scriptsOf(sample...).Foreign() > foreignLine { // it reads no better any other way
			return quarters, sample, nil
		}
		if quarters == 0 && confidence(sample...) >= surelyUpright && !slices.ContainsFunc(sample, line.isPatchy) {
			break
		}
	}
	r.learnPitch(bestSample)
	return best, bestSample, nil
}

// longest picks a sample, spread over the longer half of the quads.
func longest(quads []document.Quad, size int) []document.Quad {
	quads = slices.SortedStableFunc(slices.Values(quads), func(a, b document.Quad) int { return cmp.Compare(aspect(b), aspect(a)) })
	step := max(1, len(quads)/(2*size))
	var sample []document.Quad
	for i := 0; i < len(quads) && len(sample) < size; i += step {
		sample = append(sample, quads[i])
	}
	return sample
}

// readLines reads every quad the page's way, unless it reads better another: a label up
// the side of a chart, or a stamp upside down.
func (r *reader) readLines(ctx context.Context, quads []document.Quad) ([]line, error) {
	lines, err := r.read(ctx, r.first, quads)
	if err != nil {
		return nil, err
	}
	var others []document.Quad
	var owners []int
	for i, l := range lines {
		switch {
		case aspect(turned(l.quad, 1)) >= tall:
			others, owners = append(others, turned(l.quad, 1), turned(l.quad, 3)), append(owners, i, i)
		case l.Scripts[protocol.Inverted] > someInverted,
			aspect(l.quad) >= 2.5 && l.model != protocol.Builtin && (confidence(l) < maybeInverted || l.isPatchy()):
			others, owners = append(others, turned(l.quad, 2)), append(owners, i)
		}
	}
	alternatives, err := r.read(ctx, r.first, others)
	if err != nil {
		return nil, err
	}
	for j, alternative := range alternatives {
		own := &lines[owners[j]]
		toBeat := evidence(*own)
		if own.quad == quads[owners[j]] {
			toBeat *= expectedBias
		}
		// A quad several times as thick as it is long cannot be a letter standing the page's way.
		plausible := confidence(alternative) >= surelyTurned || aspect(turned(quads[owners[j]], 1)) > 3
		if read, _ := tally(alternative); read >= 2 && plausible && evidence(alternative) > toBeat {
			*own = alternative
		}
	}
	return lines, nil
}

// skew is the lines' typical clockwise tilt from the nearest quarter turn, in degrees.
func skew(lines []line) float64 {
	var tilts []float64
	for _, l := range lines {
		if aspect(l.quad) >= 4 {
			tilts = append(tilts, math.Remainder(l.quad.Angle(), math.Pi/2))
		}
	}
	if len(tilts) == 0 {
		return 0
	}
	slices.Sort(tilts)
	return float64(int(math.Round(tilts[len(tilts)/2]*1800/math.Pi))) / 10
}
