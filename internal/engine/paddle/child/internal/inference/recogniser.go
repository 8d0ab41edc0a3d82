package inference

import (
	"fmt"
	"math"
	"time"

	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/protocol"
)

// lineFormat is how a recogniser takes a line.
type lineFormat struct {
	// height is a multiple of 8 and width one of widthStep. Each guess is for frameWidth columns.
	height, widthStep, frameWidth int
	// A line is squeezed until its letters are wantedPitch columns apart, within limits. Wider
	// letters cost more and get read twice, and narrower ones get dropped.
	wantedPitch, usualSqueeze, tightest, loosest float64
	// spaceGain multiplies the chance of a space, for a model that is shy of them.
	spaceGain float32
}

// frameModel is a network that guesses at the frames of a line.
type frameModel interface {
	// guess runs it on the strip, as seen at the given positions. If letters is not empty, it
	// lists the letters beyond a to z that are expected.
	guess(s *strip, positions []float32, letters string) ([]frame, error)
	modelTime() time.Duration
}

// Recogniser reads lines of text.
type Recogniser struct {
	model     frameModel
	strip     strip
	positions []float32
}

// ModelTime is the CPU time spent in the model so far.
func (r *Recogniser) ModelTime() time.Duration { return r.model.modelTime() }

// Read reads one line. If letters is not empty, it lists the letters beyond
// a to z that are expected.
func (r *Recogniser) Read(img *pixels.Image, line protocol.Line, letters string) (protocol.Reading, error) {
	if size := line.Quad.Length() * line.Quad.Thickness(); !(size >= 1) || math.IsInf(size, 0) {
		return protocol.Reading{}, nil
	}
	s := &r.strip
	if line.BlackOnly {
		s.cut(img, line.Quad, blackChannel(img, line.Quad))
	} else {
		s.cut(img, line.Quad, clearestChannel(img, line.Quad))
	}
	s.latinOnly = line.LatinOnly
	r.positions = s.columns(r.positions, float64(line.Pitch))
	var frames []frame
	for from := 0; from < len(r.positions); {
		// Each part is read with a little of its neighbours, or the space between them would be lost.
		to := from + s.firstPart(r.positions[from:])
		before := min(from, partOverlap)
		part, err := r.model.guess(s, r.positions[from-before:min(len(r.positions), to+partOverlap)], letters)
		if err != nil {
			return protocol.Reading{}, fmt.Errorf("recognise a line: %w", err)
		}
		frames, from = append(frames, part[before/s.frameWidth:][:(to-from)/s.frameWidth]...), to
	}
	return spell(frames, r.positions, s), nil
}
