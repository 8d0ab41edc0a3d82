package wordlist

import (
	"cmp"
	"math"
	"slices"
)

// Mix is the languages of a page, each with its share of the words in its script. The zero value has none.
type Mix struct {
	parts [scriptCount][]part
	// words is how many were seen in each script.
	words [scriptCount]int
}

type part struct {
	language
	share float64
}

// Identify finds the languages of a page from some of its words. If any codes are named, it is
// those languages and English, which turns up in every other; or none, if no named one has a list.
func Identify(words, named []string) (mix Mix) {
	var byScript [scriptCount][]string
	for _, word := range words {
		byScript[scriptOf(word)] = append(byScript[scriptOf(word)], word)
	}
	anyNamed := len(named) == 0
	for s, ofScript := range languages {
		parts, isNamed := candidates(ofScript, named)
		mix.parts[s], mix.words[s], anyNamed = shares(byScript[s], parts), len(byScript[s]), anyNamed || isNamed
	}
	if !anyNamed {
		return Mix{}
	}
	return mix
}

// shares finds the likeliest few among the languages of one script.
func shares(words []string, parts []part) (kept []part) {
	const mostWords, rounds, mostLanguages, leastShare, unlisted = 120, 6, 3, 0.04, 1e-8
	var chances [][]float64 // of each word in each language
	for i := 0; i < len(words); i += 1 + len(words)/mostWords {
		row := make([]float64, len(parts))
		for j, p := range parts {
			listed, _ := p.list.logChance(p.fold(words[i]))
			row[j] = math.Exp(listed) + unlisted
		}
		chances = append(chances, row)
	}
	// Expectation-maximisation. Each language keeps a start of its own, which decides when there are few words.
	start := slices.Clone(parts)
	for range rounds {
		next := slices.Clone(start)
		for _, row := range chances {
			total := 0.0
			for j, p := range parts {
				total += p.share * row[j]
			}
			for j, p := range parts {
				next[j].share += p.share * row[j] / total
			}
		}
		parts = next
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.share, a.share) })
	total := 0.0
	for _, p := range parts[:min(len(parts), mostLanguages)] {
		if p.share >= leastShare*parts[0].share {
			kept, total = append(kept, p), total+p.share
		}
	}
	for i := range kept {
		kept[i].share /= total
	}
	return kept
}

// candidates are the languages of a script that a page may be in, with what each counts for, in words, before any is seen.
func candidates(ofScript []language, named []string) (parts []part, anyNamed bool) {
	const usual, asked, other = 1, 3, 0.1
	isNamed := func(l language) bool {
		return slices.ContainsFunc(named, func(code string) bool { return cmp.Or(sharedLists[code], code) == l.code })
	}
	anyNamed = slices.ContainsFunc(ofScript, isNamed)
	for i, l := range ofScript {
		switch {
		case isNamed(l):
			parts = append(parts, part{l, asked})
		case i == 0 && (!anyNamed || l.code == "en"):
			parts = append(parts, part{l, usual})
		case !anyNamed:
			parts = append(parts, part{l, other})
		}
	}
	return parts, anyNamed
}

// Languages are the codes of the mix, the one with the most words first. Without any words, they are those in Latin script.
func (m Mix) Languages() (codes []string) {
	var seen []part
	for s, parts := range m.parts {
		for _, p := range parts {
			if m.words[s] > 0 || script(s) == latin && m.words == [scriptCount]int{} {
				seen = append(seen, part{p.language, p.share * float64(max(1, m.words[s]))})
			}
		}
	}
	slices.SortStableFunc(seen, func(a, b part) int { return cmp.Compare(b.share, a.share) })
	for _, p := range seen {
		codes = append(codes, p.code)
	}
	return codes
}

// Chance is that of a word, which is all letters, in any case. If it is not whole, it is that of a word that starts so.
func (m Mix) Chance(word string, whole bool) (sum float64) {
	for _, p := range m.parts[scriptOf(word)] {
		sum += p.share * p.chance(word, whole)
	}
	return sum
}

// Lists reports whether a language of the mix has the word among its common ones.
func (m Mix) Lists(word string) bool {
	return slices.ContainsFunc(m.parts[scriptOf(word)], func(p part) bool {
		_, listed := p.list.logChance(p.fold(word))
		return listed
	})
}
