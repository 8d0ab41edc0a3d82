package inference

import (
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"

	"quire/internal/engine/paddle/protocol"
)

// This file finds the ink of a line that its reading does not account for.

// The terms of the search for foreign stretches, in log odds.
const (
	// foreignBias is taken from each frame's odds, and mostOdds bounds what is left. A weaker sign only lowers a word's confidence.
	foreignBias, mostOdds = 1.0, 2.0
	// What it costs for the script to change at bare paper, and anywhere else.
	changeAtGap, changeInInk = 4.0, 7.0
)

// cutForeign finds the stretches of a line that are in a script which the recogniser only names, and
// makes spaces of their frames: its guesses there are junk.
func cutForeign(frames []frame, positions []float32, s *strip) (stretches []protocol.Stretch) {
	foreign := foreignFrames(frames)
	for from := 0; from < len(foreign); from++ {
		to := from
		for to < len(foreign) && foreign[to] {
			to++
		}
		if script, sure := foreignScript(frames[from:to]); sure {
			first, last := from, to-1
			for !frames[first].inked {
				first++
			}
			for !frames[last].inked {
				last--
			}
			if left, right := positions[first*s.frameWidth], positions[(last+1)*s.frameWidth-1]; !s.repeats(int(left), int(right)) {
				stretches = append(stretches, protocol.Stretch{From: left / float32(s.width), To: right / float32(s.width), Script: script})
			}
			for i := from; i < to; i++ {
				frames[i].guesses = [4]guess{{' ', 1}}
			}
		}
		from = to
	}
	return stretches
}

// foreignScript names the script of some frames. Worn Latin print and drawings look foreign too, but
// seldom surely so, and the print still reads well.
func foreignScript(frames []frame) (script protocol.Script, sure bool) {
	const leastShare, framesOfALetter, readsWell = 0.8, 7, 0.9
	shares := scriptShares(frames)
	var inked, letters, chances float32
	for i := range frames {
		if frames[i].inked {
			inked++
		}
		if best := frames[i].best(); unicode.IsLetter(best.character) && (i == 0 || frames[i-1].best().character != best.character) {
			letters, chances = letters+1, chances+best.chance
		}
	}
	script = shares.MostForeign()
	if script == protocol.Cyrillic || script == protocol.Greek { // too little for the other recogniser, so only letters that Latin has too
		return script, false
	}
	share := shares[script]
	if script == protocol.Han || script == protocol.Kana { // Japanese has both
		share = shares.CJK()
	}
	return script, share >= leastShare && (letters*framesOfALetter < inked || chances < readsWell*letters)
}

// foreignFrames is the likeliest division of the frames into foreign ones and others, by Viterbi's
// algorithm. It is nil if none looks foreign.
func foreignFrames(frames []frame) []bool {
	isForeign := func(f frame) bool { return f.inked && f.foreign > 0.5 && f.script != protocol.Inverted }
	if !slices.ContainsFunc(frames, isForeign) {
		return nil
	}
	changed := make([][2]bool, len(frames)) // whether the best way into each state comes from the other
	own, foreign := 0.0, -changeAtGap/2
	for i, f := range frames {
		cost, odds := changeAtGap, 0.0
		if f.inked {
			cost, odds = changeInInk, -mostOdds
		}
		if isForeign(f) {
			odds = min(mostOdds, math.Log(float64(f.foreign/max(1e-6, 1-f.foreign)))-foreignBias)
		}
		changed[i] = [2]bool{foreign-cost > own, own-cost > foreign}
		own, foreign = max(own, foreign-cost), max(foreign, own-cost)+odds
	}
	states, state := make([]bool, len(frames)), foreign-changeAtGap/2 > own
	for i := range slices.Backward(frames) {
		states[i] = state
		if state && changed[i][1] || !state && changed[i][0] {
			state = !state
		}
	}
	return states
}

// missed finds the strokes that are too far from any glyph to belong to it, apart from those of the
// foreign stretches. It returns their share of all, and the stretches that have enough for a few letters.
func missed(glyphs []glyph, foreign []protocol.Stretch, s *strip) (share float32, stretches []protocol.Stretch) {
	const fewLetters = 20 // edges
	reach := float64(s.height) * 0.55
	var far []float32
	for _, edge := range s.edges {
		x, at := float64(edge), float32(edge)/float32(s.width)
		i := sort.Search(len(glyphs), func(i int) bool { return glyphs[i].to+reach >= x })
		if (i == len(glyphs) || glyphs[i].from-reach > x) &&
			!slices.ContainsFunc(foreign, func(f protocol.Stretch) bool { return f.From <= at && at <= f.To }) {
			far = append(far, at)
		}
	}
	slices.Sort(far)
	for from, to := 0, 1; to <= len(far); to++ {
		if to < len(far) && float64(far[to]-far[to-1])*float64(s.width) < reach {
			continue
		}
		if to-from >= fewLetters {
			stretches = append(stretches, protocol.Stretch{From: far[from], To: far[to-1], Script: protocol.Latin})
		}
		from = to
	}
	return float32(len(far)) / float32(max(1, len(s.edges))), stretches
}

// skipsDigit reports whether two neighbouring digits of a word are so far apart, with ink between
// them, that another stands there. Digits are set at an even pitch, and no word list vouches for them.
func skipsDigit(glyphs []glyph, s *strip) bool {
	const leastSteps, tooFar = 5, 1.75 // a short number with a narrow 1 is as uneven
	var steps []float64
	var longest, middle float64
	for i := 1; i < len(glyphs); i++ {
		if a, b := glyphs[i-1], glyphs[i]; unicode.IsDigit(a.character) && unicode.IsDigit(b.character) {
			step := b.middle() - a.middle()
			if steps = append(steps, step); step > longest {
				longest, middle = step, a.middle()+step/2
			}
		}
	}
	if len(steps) < leastSteps {
		return false
	}
	slices.Sort(steps)
	usual := steps[len(steps)/2]
	from, to := s.widestGap(middle-longest/2, middle+longest/2, 0)
	return longest > tooFar*usual && to-from < usual/2
}

// isStruck reports whether a thin line runs through the middle of a word, between the strip's columns from and to.
func (s *strip) isStruck(text string, from, to int) bool {
	letters := 0
	for _, c := range text {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			letters++
		}
	}
	if letters < 2 || to-from < s.height*3/4 || strings.ContainsFunc(text, func(c rune) bool { return unicode.Is(unicode.Han, c) }) {
		return false
	}
	for y := s.height * 14 / 32; y <= s.height*19/32; y++ {
		// A form's rule may cross a word too, but goes on beyond the line.
		if s.hasStroke(y, from, to, letters) && !s.isInkNear(1, y) && !s.isInkNear(s.width-2, y) {
			return true
		}
	}
	return false
}

// hasStroke reports whether ink runs unbroken along a row, and is alone in the gaps between the letters.
func (s *strip) hasStroke(y, from, to, letters int) bool {
	for x := from; x < to; x++ {
		if !s.isInkNear(x, y) {
			return false
		}
	}
	// Serifs that touch are unbroken too, but have the letters on one side only.
	gaps, above, below, inGap, beyond := 0, 0, 0, false, s.height/10
	for x := from + 2; x < to-2; x++ {
		var over, under bool
		for away := beyond; away <= 3*beyond; away++ {
			over, under = over || s.isInk(x, y-away), under || s.isInk(x, y+1+away)
		}
		if over {
			above++
		}
		if under {
			below++
		}
		if !over && !under && !inGap {
			gaps++
		}
		inGap = !over && !under
	}
	return gaps >= max(1, letters*2/3) && 3*min(above, below) > to-from
}

func (s *strip) isInk(x, y int) bool {
	return (level(s.bandOf(y)[x], y)-s.paper)*(s.ink-s.paper)*5 > s.depth()*s.depth()*2
}

func (s *strip) isInkNear(x, y int) bool { return s.isInk(x, y) || s.isInk(x, y+1) }
