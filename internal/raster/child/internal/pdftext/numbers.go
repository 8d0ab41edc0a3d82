package pdftext

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

const (
	// idealDigits is the length of a number that gives a recogniser enough to go by, and is still quick to read.
	idealDigits = 6
	maxNumbers  = 256
)

// numberGlyph is one shape of a font, and what the font says it means.
type numberGlyph struct {
	font, text string
	shape      [4]int16
}

func (n numberGlyph) key() uint64 {
	sum := fnv.New64a()
	_, _ = sum.Write(fmt.Append(nil, n))
	return sum.Sum64() | 1 // never 0
}

// sampleNumbers picks numbers until every glyph that is in any number is in one of them.
func sampleNumbers(lines []run) (numbers []protocol.Number) {
	type candidate struct {
		line   *run
		word   []glyph
		digits int
	}
	var candidates []candidate
	for i := range lines {
		for word := range lines[i].words() {
			if digits := digitsOf(word); digits > 0 && !lines[i].vertical && !lines[i].faint() {
				candidates = append(candidates, candidate{&lines[i], word, min(digits, idealDigits)})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.digits, a.digits) })
	seen := map[numberGlyph]bool{}
	identify := func(g glyph) numberGlyph { return numberGlyph{g.font.ID, g.text, g.shape} }
	for _, c := range candidates {
		if len(numbers) == maxNumbers || !slices.ContainsFunc(c.word, func(g glyph) bool { return g.alphanumeric() && !seen[identify(g)] }) {
			continue
		}
		number := protocol.Number{Sample: protocol.Sample{Text: spelling(c.word), Quad: c.line.outline(c.word, sampleMargin)}}
		for _, g := range c.word {
			var key uint64
			if g.alphanumeric() {
				key, seen[identify(g)] = identify(g).key(), true
			}
			number.Glyphs = append(number.Glyphs, key)
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// digitsOf counts the digits of a legible word that has more digits than letters, and one letter at most, and is 0 for any other.
func digitsOf(word []glyph) (digits int) {
	letters := 0
	for _, g := range word {
		switch {
		case g.size < legibleSize || g.font == noFont || g.look&document.Struck != 0 || utf8.RuneCountInString(g.text) != 1:
			return 0
		case '0' <= g.first() && g.first() <= '9':
			digits++
		case g.alphanumeric():
			letters++
		}
	}
	if letters > 1 || letters >= digits || len(word) > sampleGlyphs {
		return 0
	}
	return digits
}
