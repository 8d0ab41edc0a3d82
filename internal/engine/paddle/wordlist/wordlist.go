// Package wordlist says how likely a word is in the languages of a page. It knows how often each
// language's common words occur, and how its other words tend to be spelt.
package wordlist

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// gramOrder is the length of the longest run of letters that a list has a chance for.
	gramOrder = 4
	// backOff is the log of what it costs to fall back on a shorter run, and unknownLetter of a letter that a language lacks.
	backOff, unknownLetter = -1.4, -9
	// unlistedShare is the share of all words that no list has.
	unlistedShare = 0.1
)

// script is an index into languages.
type script int

const (
	latin script = iota
	cyrillic
	greek
	scriptCount
)

// scriptOf goes by a word's first letter.
func scriptOf(word string) script {
	switch first, _ := utf8.DecodeRuneInString(word); {
	case first < 'Ά':
		return latin
	case unicode.Is(unicode.Cyrillic, first):
		return cyrillic
	case unicode.Is(unicode.Greek, first):
		return greek
	default:
		return latin
	}
}

type language struct {
	code string
	list table
}

// sharedLists are the codes that have another's list.
var sharedLists = map[string]string{"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil", "mo": "ro"}

// fold is a word as the lists have it.
func (l language) fold(word string) string {
	switch l.code {
	case "tr":
		word = strings.ToLowerSpecial(unicode.TurkishCase, word)
	case "el":
		word = strings.ReplaceAll(word, "ς", "σ")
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
