package inference

import (
	"slices"
	"unicode"

	"quire/internal/engine/paddle/protocol"
)

const (
	// leastCyrillicGreek is how many frames of a line have to look Cyrillic or Greek for it to be read as such. A letter has four.
	leastCyrillicGreek = 3
	// Under surelyLatin, a word's foreign share keeps it Latin whatever else it could be read as. From likelyForeign, it never is.
	surelyLatin, likelyForeign = 0.15, 0.5
)

// showsCyrillicOrGreek reports whether the Latin recogniser's frames call for the other's.
func showsCyrillicOrGreek(frames []frame) bool {
	var sum float32
	for i := range frames {
		if f := &frames[i]; f.inked && f.foreign > surelyLatin && (f.script == protocol.Cyrillic || f.script == protocol.Greek) {
			sum += f.foreign
		}
	}
	return sum >= leastCyrillicGreek
}

// keepLatinWords puts the Latin recogniser's frames in place of the other's wherever a word is in
// Latin script, since only that one has its accents.
func keepLatinWords(other, latin []frame) {
	for from := 0; from < len(other); {
		to := from
		for to < len(other) && other[to].best().character != ' ' {
			to++
		}
		if isLatinWord(latin[from:to], other[from:to]) {
			copy(other[from:to], latin[from:to])
		}
		from = to + 1
	}
}

func isLatinWord(latin, other []frame) bool {
	var foreign, inked float32
	for i := range latin {
		if latin[i].inked {
			foreign, inked = foreign+latin[i].foreign, inked+1
		}
	}
	// Digits are left to the other, which knows when 000 or 3 is letters.
	hasLetter := slices.ContainsFunc(latin, func(f frame) bool { return unicode.IsLetter(f.best().character) })
	hasOwnLetter := slices.ContainsFunc(other, func(f frame) bool { return protocol.IsCyrillicOrGreek(f.best().character) })
	return hasLetter && (foreign < surelyLatin*inked || foreign < likelyForeign*inked && !hasOwnLetter)
}
