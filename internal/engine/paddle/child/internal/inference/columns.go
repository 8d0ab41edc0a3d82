package inference

import "math"

// widestInput bounds one run, and so a recogniser's memory, but for partOverlap on each side.
const widestInput, partOverlap = 2000, 64

// columns picks the positions along the strip that the recogniser is shown: none from the
// middle of a long gap, and as few as the pitch of the print allows.
func (s *strip) columns(positions []float32, pitch float64) []float32 {
	type span struct{ from, to int }
	var kept []span
	widestGap := s.height * 7 / 12
	from, width := 0, 0
	for x := 0; x < s.width; x++ {
		start := x
		for x < s.width && s.isEmpty(x) {
			x++
		}
		if x-start > widestGap {
			kept = append(kept, span{from, start + widestGap/2})
			width += start + widestGap/2 - from
			from = x - widestGap/2
		}
	}
	kept, width = append(kept, span{from, s.width}), width+s.width-from

	squeeze := s.usualSqueeze
	switch {
	case width < 2*s.height:
		squeeze = 1 // a letter or two cost little, and have no context to lean on
	case pitch > 0:
		squeeze = min(s.loosest, max(s.tightest, s.wantedPitch/(pitch*float64(s.height))))
	case width < 10*s.height:
		squeeze = 0.85 // a few words may be all narrow letters
	}
	count := roundUp(int(math.Ceil(float64(width)*squeeze)), s.widthStep)
	step := float64(width) / float64(count)
	positions = positions[:0]
	passed := 0
	for i := range count {
		at := (float64(i) + 0.5) * step
		for len(kept) > 1 && at >= float64(passed+kept[0].to-kept[0].from) {
			passed, kept = passed+kept[0].to-kept[0].from, kept[1:]
		}
		positions = append(positions, float32(at+float64(kept[0].from-passed)))
	}
	return positions
}

// firstPart is how many of the positions go into one run: all if they fit, and else up to the
// widest gap near the limit.
func (s *strip) firstPart(positions []float32) int {
	if len(positions) <= widestInput {
		return len(positions)
	}
	limit := min(widestInput, len(positions)-widestInput/4) / s.widthStep * s.widthStep
	best, least := limit, math.MaxInt
	for end := limit; end > limit*2/3; end -= s.widthStep {
		ink := 0
		for _, at := range positions[end-s.widthStep : end+s.widthStep] {
			ink += int(s.contrast[int(at)])
		}
		if ink < least {
			best, least = end, ink
		}
	}
	return best
}

// fill writes the strip, as seen at the given positions, into a recogniser's input,
// with a value for each grey level.
func (s *strip) fill(input []float32, positions []float32, levels *[256]float32) {
	width := len(input) / s.height
	for y := 0; y < s.height; y += bandRows {
		words, rows := s.bandOf(y), input[y*width:][:bandRows*width]
		r0, r1, r2, r3 := rows[:width], rows[width:][:width], rows[2*width:][:width], rows[3*width:][:width]
		r4, r5, r6, r7 := rows[4*width:][:width], rows[5*width:][:width], rows[6*width:][:width], rows[7*width:][:width]
		for i, at := range positions {
			position := max(0, int(at*256)-128)
			w := between(words[position>>8], words[min(position>>8+1, len(words)-1)], uint64(position&0xff))
			r0[i], r1[i], r2[i], r3[i] = levels[uint8(w)], levels[uint8(w>>8)], levels[uint8(w>>16)], levels[uint8(w>>24)]
			r4[i], r5[i], r6[i], r7[i] = levels[uint8(w>>32)], levels[uint8(w>>40)], levels[uint8(w>>48)], levels[uint8(w>>56)]
		}
	}
	for y := range s.height {
		clear(input[y*width+len(positions) : (y+1)*width])
	}
}
