package llm

import (
	"slices"
	"unicode/utf8"
)

const (
	// A loop has more than baseRepeats units, and a short one shortUnitChars/length more.
	baseRepeats, shortUnitChars = 4, 12
	longestUnit                 = 250 // characters in the longest repetition that is looked for
	// tailBytes holds enough of the longest units to pass the test.
	tailBytes = (baseRepeats + 1) * longestUnit * utf8.UTFMax
	// shortestEndedLoop keeps a reply that the model itself ended on a row of dots
	// or underscores, as forms do, from being taken for a loop.
	shortestEndedLoop = 120
)

// EarlyLoop says when to hang up on a reply that has begun to repeat itself.
type EarlyLoop struct {
	Abort bool
	// The text is tested at MinChars characters and every Step after, and the
	// call ends when Persistence tests in a row find a loop.
	MinChars, Step, Persistence int
}

// endsInLoop reports whether text ends with one unit, repeated more often than
// writing does, over at least minSpan characters.
func endsInLoop(text string, minSpan int) bool {
	tail := []rune(text[max(0, len(text)-tailBytes):])
	for n := 1; n <= min(longestUnit, len(tail)); n++ {
		unit, repeats := tail[len(tail)-n:], 1
		for end := len(tail) - n; end >= n && slices.Equal(tail[end-n:end], unit); end -= n {
			repeats++
		}
		if repeats > baseRepeats+shortUnitChars/n && repeats*n >= minSpan {
			return true
		}
	}
	return false
}

// loopWatch applies EarlyLoop to one growing text.
type loopWatch struct {
	EarlyLoop
	chars, tested, hits int
}

// looping is told of each piece as it is added to text.
func (w *loopWatch) looping(text, piece string) bool {
	w.chars += utf8.RuneCountInString(piece)
	if !w.Abort || w.chars < w.MinChars || w.tested > 0 && w.chars < w.tested+w.Step {
		return false
	}
	w.tested = w.chars
	if endsInLoop(text, 0) {
		w.hits++
	} else {
		w.hits = 0
	}
	return w.hits >= max(1, w.Persistence)
}
