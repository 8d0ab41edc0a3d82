package wordlist

import (
	"slices"
	"unicode/utf8"
)

// Recognise names the languages that some words of one script are surely in, the one with the most words
// first. Identify always has an answer, and this has none for names, codes or a language without a list.
func Recognise(words []string) (codes []string) {
	const shortestWord, mostWords, fewestWords, leastShare, leastListed = 2, 120, 2, 0.15, 0.4
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return utf8.RuneCountInString(word) < shortestWord })
	if len(words) == 0 {
		return nil
	}
	mix, step := Identify(words, nil), 1+len(words)/mostWords
	var seen, listed float64
	for i := 0; i < len(words); i += step {
		if seen++; mix.Lists(words[i]) {
			listed++
		}
	}
	for _, p := range mix.parts[scriptOf(words[0])] {
		if listed >= leastListed*seen && p.share >= leastShare && p.share*listed > fewestWords-1 {
			codes = append(codes, p.code)
		}
	}
	return codes
}
