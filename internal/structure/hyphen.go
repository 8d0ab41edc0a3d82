package structure

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/engine/paddle/wordlist"
)

const (
	softHyphen = "\u00AD"
	hyphens    = "-\u2010" + softHyphen
	// maxCompounds is how many hyphenated words a document's survey remembers.
	maxCompounds = 1024
)

// compounds are the sorted hashes of the pairs of words that a document joins with a hyphen within a row.
type compounds []uint32

func compoundKey(left, right string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.ToLower(left + "-" + right)))
}

func (c *compounds) add(text string) {
	for len(*c) < maxCompounds {
		before, after, found := strings.Cut(text, "-")
		if !found {
			return
		}
		if left, right := trailingLetters(before), leadingLetters(after); left != "" && right != "" {
			if at, known := slices.BinarySearch(*c, compoundKey(left, right)); !known {
				*c = slices.Insert(*c, at, compoundKey(left, right))
			}
		}
		text = after
	}
}

func (c compounds) has(left, right string) bool {
	_, known := slices.BinarySearch(c, compoundKey(left, right))
	return known
}

func trailingLetters(text string) string {
	return text[len(strings.TrimRightFunc(text, unicode.IsLetter)):]
}

func leadingLetters(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsLetter))]
}

func isHyphenated(text string) bool {
	stem := strings.TrimRight(text, hyphens)
	return stem != text && stem != "" && !strings.HasSuffix(stem, " ")
}

// speller decides how the end of one row of a page meets the start of the next.
type speller struct {
	compounds compounds
	text      string        // the page's
	mix       *wordlist.Mix // its languages, once they are needed
}

var (
	address = regexp.MustCompile(`://|^\W*www\.|\w@\w`)
	// addressRest is what can only be the rest of an address, and no word.
	addressRest = regexp.MustCompile(`^[\w~%-]+(?:[./=?#_][\w~%-]|/)`)

	// conjunctions follow a hyphen that stands for the end of the next word, as in "pre- and postwar".
	conjunctions = []string{"and", "or", "und", "oder", "bzw", "sowie", "och", "og", "eller"}
	// closedCompounds are the languages that write their compounds as one word.
	closedCompounds = []string{"de", "nl", "sv", "da", "nb", "fi", "hu", "is"}
)

// runOn sets the gap before the first span of a row, so that it follows the row before on the same line.
func (s *speller) runOn(before Span, next *Span) {
	left, right := lastWord(before.Text), firstWord(next.Text)
	end := lastRune(left)
	linked := func(joined string) bool {
		return before.Link != "" && before.Link == next.Link && strings.Contains(before.Link, strings.Trim(joined, "()<>[].,;:"))
	}
	next.Gap = NoGap
	switch {
	case linked(left + right), document.Unspaced(end) && document.Unspaced(firstRune(right)):
	case isHyphenated(left):
		stem := strings.TrimRight(left, hyphens)
		next.mendsWord = strings.HasSuffix(left, softHyphen) || linked(stem+right) || !s.ownsHyphen(stem, right)
		if !next.mendsWord && slices.Contains(conjunctions, right) {
			next.Gap = Space
		}
	case (end == '–' || end == '—') && len(left) > len("–"):
	case strings.HasSuffix(left, "://"), address.MatchString(left) && strings.ContainsRune("/._=?&#", end) && addressRest.MatchString(right):
	default:
		next.Gap = Space
	}
}

// ownsHyphen reports whether a word that is broken after stem would have the hyphen on one line too.
func (s *speller) ownsHyphen(stem, rest string) bool {
	// A compound's halves are at least this much less likely side by side than each alone would suggest.
	const compoundRatio, minHalfLetters = 0.5, 3
	left, right := trailingLetters(stem), leadingLetters(rest)
	if left == "" || right == "" || !startsLower(right) && unicode.IsLower(lastRune(left)) || address.MatchString(stem) ||
		s.compounds.has(left, right) {
		return true
	}
	mix := s.languages()
	switch halves := mix.Lists(left) && mix.Lists(right); {
	case slices.Contains(conjunctions, right):
		return !mix.Lists(left + right)
	case width(left) == 1, startsLower(right) && width(left) > 1 && left == strings.ToUpper(left) && left != strings.ToLower(left):
		return true // as in "x-axis" and "PDF-based"
	case slices.Contains(closedCompounds, mix.Languages()[0]), !halves, strings.Contains(s.text, left+right):
		return false
	case strings.Contains(stem, "-") && !mix.Lists(left+right):
		return true
	default:
		return min(width(left), width(right)) >= minHalfLetters &&
			mix.Chance(left+right, true) < compoundRatio*mix.Chance(left, true)*mix.Chance(right, true)
	}
}

func (s *speller) languages() wordlist.Mix {
	if s.mix == nil {
		s.mix = new(wordlist.Identify(strings.FieldsFunc(s.text, func(r rune) bool { return !unicode.IsLetter(r) }), nil))
	}
	return *s.mix
}
