package scripts

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// run is a stretch of a row for the second engine.
type run struct {
	span
	quad           document.Quad
	script, remedy string
	// guesses are the first engine's words in it. They stay only if it is optional, and is not read.
	guesses  []token
	optional bool
	// gluedLeft means that no space parts it from the word on its left.
	gluedLeft bool

	reading document.Line
}

func (r *run) isRead() bool { return len(r.reading.Words) > 0 }

func (r *run) doubt() document.Doubt {
	return document.Doubt{Kind: document.DoubtScript, Quad: r.quad, Script: r.script, Remedy: r.remedy}
}

// offer gives the run a reading, which it keeps if that is sure enough, and better than what it has.
// A reading with nothing of another script shows only that the first engine's sure words were right.
func (r *run) offer(line document.Line, least float64) {
	unsure := func(t token) bool { return t.Conf < sureConf }
	switch {
	case isForeign(line.Text):
	case r.optional:
		return
	case len(r.guesses) > 0 && !slices.ContainsFunc(r.guesses, unsure) && r.isCoveredByGuesses():
		r.optional = true
		return
	default:
		least = max(least, fluentConf)
	}
	if line.Conf >= least && line.Conf > r.reading.Conf {
		r.reading = line
	}
}

// isCoveredByGuesses reports whether the first engine's words leave no room in the run for another character.
func (r *run) isCoveredByGuesses() bool {
	const roomHeights = 0.8
	left := r.quad.Length()
	for _, t := range r.guesses {
		left -= t.Quad.Length()
	}
	return left < roomHeights*r.quad.Thickness()
}

// isForeign reports whether a text has a letter or a digit that the first engine lacks.
func isForeign(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool {
		return c > unicode.MaxLatin1 && unicode.In(c, unicode.Letter, unicode.Digit) &&
			!unicode.In(c, unicode.Latin, unicode.Cyrillic, unicode.Greek)
	})
}

// tokens are the words of the run's reading. Where that has nothing foreign, or is unsure, a sure guess stands in their place.
func (r *run) tokens(in *row) []token {
	const unsureConf = 0.5
	var tokens []token
	for _, word := range r.reading.Words {
		tokens = append(tokens, token{Word: word, span: in.spanOf(word.Quad)})
	}
	for _, guess := range r.guesses {
		over, rest := partition(tokens, func(t token) bool { return t.overlap(guess.span) > min(t.length(), guess.length())/2 })
		stands := func(t token) bool {
			return isForeign(t.Text) && (t.Conf >= unsureConf || t.length() > 2*guess.length())
		}
		if guess.Conf >= sureConf && len(over) > 0 && !slices.ContainsFunc(over, stands) {
			tokens = append(rest, guess)
		}
	}
	slices.SortStableFunc(tokens, func(a, b token) int { return cmp.Compare(a.middle(), b.middle()) })
	tokens[0].glued = r.gluedLeft
	return tokens
}
