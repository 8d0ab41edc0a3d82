package inference

import (
	"unicode"

	"quire/internal/engine/paddle/protocol"
)

const (
	// longestSearch is the most frames in which other spellings are looked for. No word list has a longer word.
	longestSearch = 200
	// leastSpace is the chance of a space from which a word ends, for the time being.
	leastSpace = 0.005
)

// glyph is a character that was read.
type glyph struct {
	// guess is its surest frame's.
	guess
	// first and last are its frames, and from and to where it was seen, in the strip's columns.
	first, last int
	from, to    float64
	// spaced is the chance that a space comes before it.
	spaced float32
}

func (g glyph) middle() float64 { return (g.from + g.to) / 2 }

// collapse decodes CTC: a character counts once for each run of frames that guess it.
func collapse(frames []frame, positions []float32) []glyph {
	glyphs := make([]glyph, 0, len(frames)/2)
	previous, space := blank, float32(0)
	for i := range frames {
		best, width := frames[i].best(), len(positions)/len(frames)
		from, to := float64(positions[i*width]), float64(positions[(i+1)*width-1])
		switch {
		case unicode.IsSpace(best.character):
			space = min(1, space+max(best.chance, 0.5))
		case best.character == blank:
			space = min(1, space+frames[i].space())
		case best.character == previous:
			last := &glyphs[len(glyphs)-1]
			last.last, last.to, last.chance = i, to, max(last.chance, best.chance)
		default:
			glyphs = append(glyphs, glyph{guess: best, first: i, last: i, from: from, to: to, spaced: space})
			space = 0
		}
		previous = best.character
	}
	return glyphs
}

// pitch is the mean step between the letters of words, in line heights.
func pitch(glyphs []glyph, s *strip) float32 {
	// A Chinese character needs the room of this many letters.
	const enoughSteps, squareWidth = 8, 1.7
	steps, total := 0, 0.0
	for i := 1; i < len(glyphs); i++ {
		step := (glyphs[i].middle() - glyphs[i-1].middle()) / float64(s.height)
		if glyphs[i].spaced*s.spaceGain >= 0.5 || step > 1.5 {
			continue
		}
		if !isCommon(glyphs[i].character) {
			step /= squareWidth
		}
		steps, total = steps+1, total+step
	}
	if steps < enoughSteps {
		return 0
	}
	return float32(total / float64(steps))
}

// scriptShares divides the frames that show any ink among the scripts.
func scriptShares(frames []frame) (shares protocol.ScriptShares) {
	var inked float32
	for i := range frames {
		if f := &frames[i]; f.inked {
			shares[f.script] += f.foreign
			shares[protocol.Latin] += 1 - f.foreign
			inked++
		}
	}
	for script := range shares {
		shares[script] /= max(1, inked)
	}
	return shares
}

// spell gathers a line's frames into words, and finds each word's ends in the strip.
func spell(frames []frame, positions []float32, s *strip) protocol.Reading {
	writeRedactions(frames, positions, s)
	foreign := cutForeign(frames, positions, s)
	glyphs := collapse(frames, positions)
	if settleZeros(frames, glyphs, s) {
		glyphs = collapse(frames, positions)
	}
	share, passedOver := missed(glyphs, foreign, s)
	reading := protocol.Reading{
		Missed: share, Unread: append(foreign, passedOver...), Pitch: pitch(glyphs, s), Scripts: scriptShares(frames),
		Contrast: uint8(s.depth()),
	}
	if len(glyphs) == 0 {
		return reading
	}
	_, start := s.widestGap(0, glyphs[0].from, 0)
	first, firstFrame := 0, 0
	for i := 1; i <= len(glyphs); i++ {
		var end, next float64
		endFrame := len(frames)
		if i == len(glyphs) {
			end, _ = s.widestGap(glyphs[i-1].to, float64(s.width), float64(s.width))
		} else {
			left, right := glyphs[i-1].middle(), glyphs[i].middle()
			end, next = s.widestGap(left, right, (left+right)/2)
			if glyphs[i].spaced = min(1, glyphs[i].spaced*s.spaceGain); next-end >= float64(s.height) {
				glyphs[i].spaced = 1
			}
			if glyphs[i].spaced < leastSpace {
				continue
			}
			endFrame = spaceFrame(frames, glyphs[i-1].last, glyphs[i].first)
		}
		word := s.search.word(glyphs[first:i], frames[firstFrame:endFrame])
		word.From, word.To = float32(start/float64(s.width)), float32(end/float64(s.width))
		word.From, word.To = apartFromForeign(word, foreign, float32(glyphs[first].middle())/float32(s.width))
		word.SkipsDigit, word.Struck = skipsDigit(glyphs[first:i], s), s.isStruck(word.Text, int(start), int(end))
		for _, g := range glyphs[first:i] {
			word.Foreign += frames[g.first].foreign / float32(i-first)
		}
		reading.Words = append(reading.Words, word)
		first, firstFrame, start = i, endFrame, next
	}
	return reading
}

// apartFromForeign is a word's ends, short of the foreign stretches on either side of a position within it.
func apartFromForeign(word protocol.Word, foreign []protocol.Stretch, within float32) (from, to float32) {
	from, to = word.From, word.To
	for _, f := range foreign {
		if f.To < within {
			from = max(from, f.To)
		} else {
			to = max(from, min(to, f.From))
		}
	}
	return from, to
}

// spaceFrame is the frame after last, and not after next, that is likeliest to be a space.
func spaceFrame(frames []frame, last, next int) int {
	best := (last + next + 1) / 2
	for i := last + 1; i < next; i++ {
		if frames[i].space() > frames[best].space() {
			best = i
		}
	}
	return best
}

// word reads the glyphs between two spaces.
func (s *search) word(glyphs []glyph, frames []frame) protocol.Word {
	word := protocol.Word{Spaced: glyphs[0].spaced}
	characters := make([]rune, len(glyphs))
	sure, spacing := float32(1), float32(1)
	for i, g := range glyphs {
		characters[i] = g.character
		word.Conf += g.chance / float32(len(glyphs))
		sure *= g.chance
		if i > 0 {
			spacing *= 1 - g.spaced
		}
	}
	if len(frames) <= longestSearch {
		word.Spellings = s.spellings(frames)
	}
	if len(word.Spellings) == 0 {
		word.Spellings = []protocol.Spelling{{Text: plain(characters), Chance: sure}}
	}
	for i := range word.Spellings {
		word.Spellings[i].Chance = max(1e-12, word.Spellings[i].Chance*spacing)
	}
	word.Spellings = poolSigns(word.Spellings)
	favourNumbers(word.Spellings)
	word.Text, word.Sure = word.Spellings[0].Text, word.Spellings[0].Chance
	return word
}

// widestGap is the longest stretch of empty columns between two positions. If there is none, both its ends are otherwise.
func (s *strip) widestGap(left, right, otherwise float64) (from, to float64) {
	from, to = otherwise, otherwise
	for x := int(left); x < int(right); x++ {
		start := x
		for x < int(right) && s.isEmpty(x) {
			x++
		}
		if float64(x-start) > to-from {
			from, to = float64(start), float64(x)
		}
	}
	return from, to
}
