// Package wordlist says how likely a word is in the languages of a page. It knows how often each
// language's common words occur, and how its other words tend to be spelt.
package wordlist

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

const (
	// gramOrder is the length of the longest run of letters that a list has a chance for.
	gramOrder = 4
	// backOff is the log of what it costs to fall back on a shorter run, and unknownLetter of a letter that a language lacks.
	backOff, unknownLetter = -1.4, -9
	// unlistedShare is the share of all words that no list has.
	unlistedShare = 0.1
)

type language struct {
	code string
	list table
}

// sharedLists are the codes that have another's list.
var sharedLists = map[string]string{"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil", "mo": "ro"}

// fold is a word as the lists have it.
func (l language) fold(word string) string {
	if l.code == "tr" {
		word = strings.ToLowerSpecial(unicode.TurkishCase, word)
	}
	return strings.ReplaceAll(strings.ToLower(word), "ß", "ss")
}

// chance is that of a word, which is all letters, or of one that starts so if it is not whole.
func (l language) chance(word string, whole bool) float64 {
	word = l.fold(word)
	spelt := math.Exp(l.spelling(word, whole))
	listed, _ := l.list.logChance(word)
	if !whole {
		return math.Exp(listed) + spelt
	}
	return (1-unlistedShare)*math.Exp(listed) + unlistedShare*spelt
}

// spelling is the log of the chance of a folded word's letters, each after those before it.
func (l language) spelling(word string, whole bool) (sum float64) {
	letters := []rune("^" + word)
	if whole {
		letters = append(letters, '$')
	}
	for end := 2; end <= len(letters); end++ {
		step := float64(unknownLetter)
		for start, cost := max(0, end-gramOrder), 0.0; start < end; start, cost = start+1, cost+backOff {
			if known, ok := l.list.logChance("#" + string(letters[start:end])); ok {
				step = cost + known
				break
			}
		}
		sum += step
	}
	return sum
}

// Mix is the languages of a page, each with its share. The zero value has none.
type Mix struct {
	parts []part
}

type part struct {
	language
	share float64
}

// Identify finds the languages of a page from some of its words. If any codes are named, it is
// those languages and English, which turns up in every other; or none, if no named one has a list.
func Identify(words, named []string) Mix {
	const mostWords, rounds, mostLanguages, leastShare, unlisted = 120, 6, 3, 0.04, 1e-8
	parts := candidates(named)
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
	var mix Mix
	total := 0.0
	for _, p := range parts[:min(len(parts), mostLanguages)] {
		if p.share >= leastShare*parts[0].share {
			mix.parts, total = append(mix.parts, p), total+p.share
		}
	}
	for i := range mix.parts {
		mix.parts[i].share /= total
	}
	return mix
}

// candidates are the languages that a page may be in, with what each counts for, in words, before any is seen.
func candidates(named []string) (parts []part) {
	const english, asked, other = 1, 3, 0.1
	anyNamed := false
	for _, l := range languages {
		switch {
		case slices.ContainsFunc(named, func(code string) bool { return cmp.Or(sharedLists[code], code) == l.code }):
			parts, anyNamed = append(parts, part{l, asked}), true
		case l.code == "en":
			parts = append(parts, part{l, english})
		case len(named) == 0:
			parts = append(parts, part{l, other})
		}
	}
	if len(named) > 0 && !anyNamed {
		return nil
	}
	return parts
}

// Languages are the codes of the mix, the largest share first.
func (m Mix) Languages() []string {
	codes := make([]string, len(m.parts))
	for i, p := range m.parts {
		codes[i] = p.code
	}
	return codes
}

// Chance is that of a word, which is all letters, in any case. If it is not whole, it is that of a word that starts so.
func (m Mix) Chance(word string, whole bool) (sum float64) {
	for _, p := range m.parts {
		sum += p.share * p.chance(word, whole)
	}
	return sum
}

// Lists reports whether a language of the mix has the word among its common ones.
func (m Mix) Lists(word string) bool {
	return slices.ContainsFunc(m.parts, func(p part) bool {
		_, listed := p.list.logChance(p.fold(word))
		return listed
	})
}
