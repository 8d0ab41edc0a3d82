package textlayer

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// A font's samples tell a map that is wrong as a whole. One that is wrong in a single digit reads as
// well as a right one, and changes amounts, so each glyph of a document's numbers is read once.

// misspelt lists the words with a character that a font gives for what is plainly another digit.
func (r *Reader) misspelt(ctx context.Context, index int, layer *protocol.Layer) (words []protocol.WordIndex, err error) {
	unconfirmed := func(key uint64) bool { return key != 0 && !r.confirmed.at(key).Load() }
	var numbers []protocol.Number
	var quads []document.Quad
	for _, number := range layer.Numbers {
		if slices.ContainsFunc(number.Glyphs, unconfirmed) {
			numbers, quads = append(numbers, number), append(quads, number.Quad)
		}
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	seen, err := r.recognise(ctx, index, layer.Box(), quads)
	if err != nil {
		return nil, err
	}
	contradicted := map[uint64]rune{}
	for i, number := range numbers {
		r.compareNumber(number, seen[i], contradicted)
	}
	var wrong []rune
	for key, character := range contradicted {
		if unconfirmed(key) {
			wrong = append(wrong, character)
		}
	}
	for i, line := range layer.Lines {
		for j, word := range line.Words {
			if strings.ContainsAny(word.Text, string(wrong)) && strings.ContainsFunc(word.Text, unicode.IsDigit) {
				words = append(words, protocol.WordIndex{i, j})
			}
		}
	}
	return words, nil
}

// compareNumber confirms the glyphs that are read as they claim, and notes those that are surely read as another digit.
func (r *Reader) compareNumber(number protocol.Number, seen document.Line, contradicted map[uint64]rune) {
	const leastConf = 0.9
	sign := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	claim, reading := slices.DeleteFunc([]rune(number.Text), sign), slices.DeleteFunc([]rune(seen.Text), sign)
	keys := slices.DeleteFunc(slices.Clone(number.Glyphs), func(key uint64) bool { return key == 0 })
	if len(reading) != len(claim) || len(keys) != len(claim) {
		return
	}
	for i, key := range keys {
		switch {
		case reading[i] == claim[i] || unicode.IsLetter(claim[i]) != unicode.IsLetter(reading[i]) && lookAlike(claim[i], reading[i]):
			r.confirmed.at(key).Store(true)
		case unicode.IsDigit(reading[i]) && seen.Conf >= leastConf:
			contradicted[key] = claim[i]
		}
	}
}

// lookAlike reports whether a recogniser may take a letter and a digit for each other.
func lookAlike(a, b rune) bool {
	return slices.ContainsFunc([]string{"0OoDQ", "1lIi", "2Zz", "5Ss", "6b", "8B", "9gq"}, func(alike string) bool {
		return strings.ContainsRune(alike, a) && strings.ContainsRune(alike, b)
	})
}
