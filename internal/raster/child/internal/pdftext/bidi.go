package pdftext

import (
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

func isRightToLeft(g glyph) bool { return document.RightToLeft(g.first()) }
func isLeftToRight(g glyph) bool {
	return unicode.IsLetter(g.first()) && !document.RightToLeft(g.first())
}
func isDigit(g glyph) bool { return unicode.IsDigit(g.first()) }

// logical puts a line that is in visual order in the order that it is read in. It undoes
// Unicode's bidirectional algorithm for text without explicit embeddings.
func logical(visual []glyph) []glyph {
	// Spaces take part as glyphs, so that reversing keeps them between the same words.
	var line []glyph
	balance := 0
	for i, g := range visual {
		if g.spaceBefore && i > 0 {
			line = append(line, glyph{text: " "})
		}
		line = append(line, g)
		if isRightToLeft(g) {
			balance++
		} else if isLeftToRight(g) {
			balance--
		}
	}
	if balance > 0 {
		reverseRightToLeft(line)
	} else {
		reverseQuoted(line)
	}
	pairBrackets(line)

	read, spaced := line[:0], false
	for _, g := range line {
		if g.text != " " {
			g.spaceBefore = spaced
			read = append(read, g)
		}
		spaced = g.text == " "
	}
	return read
}

// reverseRightToLeft reverses a stretch, but for the Latin phrases and the numbers in it.
func reverseRightToLeft(stretch []glyph) {
	for i := 0; i < len(stretch); i++ {
		end := i
		switch {
		case isLeftToRight(stretch[i]):
			for j := i + 1; j < len(stretch) && !isRightToLeft(stretch[j]); j++ {
				if isLeftToRight(stretch[j]) || isDigit(stretch[j]) {
					end = j
				}
			}
		case isDigit(stretch[i]):
			for j := i + 1; j < len(stretch) && j <= end+2; j++ {
				if isDigit(stretch[j]) || j == end+1 && stretch[j].text == "%" {
					end = j
				} else if !strings.Contains(".,:/-٫٬", stretch[j].text) {
					break
				}
			}
		}
		slices.Reverse(stretch[i : end+1])
		i = end
	}
	slices.Reverse(stretch)
}

// reverseQuoted reverses each right-to-left phrase of a left-to-right line.
func reverseQuoted(line []glyph) {
	for i := 0; i < len(line); i++ {
		if !isRightToLeft(line[i]) {
			continue
		}
		end := i
		for j := i + 1; j < len(line) && !isLeftToRight(line[j]); j++ {
			if isRightToLeft(line[j]) {
				end = j
			}
		}
		reverseRightToLeft(line[i : end+1])
		i = end
	}
}

// pairBrackets makes brackets that touch one word only face it. Producers differ on
// whether a mirrored bracket maps to its shape or to its meaning, and pdfium mirrors some again.
func pairBrackets(line []glyph) {
	const opening, closing = "([{", ")]}"
	word := func(i int) bool {
		return i >= 0 && i < len(line) && (unicode.IsLetter(line[i].first()) || isDigit(line[i]))
	}
	for i, g := range line {
		kind := max(strings.IndexRune(opening, g.first()), strings.IndexRune(closing, g.first()))
		switch {
		case kind < 0 || len(g.text) > 1:
		case word(i+1) && !word(i-1):
			line[i].text = opening[kind : kind+1]
		case word(i-1) && !word(i+1):
			line[i].text = closing[kind : kind+1]
		}
	}
}

// unreverse mends a right-to-left ligature. pdfium turns its letters round with the rest
// of the line, unless they come from one presentation form, as these common ones may.
func unreverse(ligature string) string {
	if len(ligature) <= 2 || !strings.ContainsFunc(ligature, document.RightToLeft) ||
		slices.Contains([]string{"لا", "لأ", "لإ", "لآ", "الله", "لله"}, ligature) {
		return ligature
	}
	letters := []rune(ligature)
	slices.Reverse(letters)
	return string(letters)
}
