package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/engine/paddle/wordlist"
)

const minDropCapitalHeights = 1.8

// joinDropCapitals makes each drop capital a part of the line that it starts. The line keeps its own outline.
func joinDropCapitals(lines []document.Line, f frame) []document.Line {
	const maxCapitals = 20 // more are a specimen of type
	tried := 0
	for i := 0; i < len(lines) && tried < maxCapitals; i++ {
		letter := strings.TrimLeft(lines[i].Text, `“"‘«„`)
		if first, size := utf8.DecodeRuneInString(letter); size != len(letter) || !unicode.IsUpper(first) {
			continue
		}
		tried++
		if first := firstBeside(f.box(lines[i].Quad), lines, f); first >= 0 {
			lines = slices.Clone(lines)
			lines[first] = startedWith(lines[i], lines[first])
			lines, i = slices.Delete(lines, i, i+1), i-1
		}
	}
	return lines
}

// firstBeside finds the highest of the lines of running text that start right after a tall letter, or gives -1.
func firstBeside(capital document.Box, lines []document.Line, f frame) int {
	const maxGapHeights, minWords = 1.5, 2
	first, beside := -1, 0
	for i, line := range lines {
		box, size := f.box(line.Quad), line.Quad.Thickness()
		if capital.Height() < minDropCapitalHeights*size || !ySpan(capital).contains(box.Centre()[1]) ||
			!(span{capital.Centre()[0], capital[2] + maxGapHeights*size}).contains(box[0]) {
			continue
		}
		if beside++; first < 0 || box[1] < f.box(lines[first].Quad)[1] {
			first = i
		}
	}
	if beside < 2 || len(lines[first].Words) < minWords {
		return -1
	}
	// After a capital that only heads a list or an index, the text starts afresh.
	if word := lines[first].Words[0].Text; !startsLower(word) && strings.ContainsFunc(word, unicode.IsLower) {
		return -1
	}
	return first
}

func startedWith(capital, line document.Line) document.Line {
	letter := document.Word{Text: capital.Text, Quad: capital.Quad, Conf: capital.Conf}
	words := strings.FieldsFunc(line.Text, func(c rune) bool { return !unicode.IsLetter(c) })
	if len(words) > 0 && strings.ContainsAny(capital.Text, "AÀEÈIOY") {
		if mix := wordlist.Identify(words, nil); mix.Lists(words[0]) && !mix.Lists(strings.Trim(capital.Text, `“"‘«„`)+words[0]) {
			line.Words = slices.Insert(slices.Clone(line.Words), 0, letter) // it is a word of its own
			line.Words[0].Quad = line.Quad.Part(0, 0.01)
			line.Text = capital.Text + " " + line.Text
			return line
		}
	}
	line.Words = slices.Clone(line.Words)
	line.Words[0].Text, line.Words[0].Conf = capital.Text+line.Words[0].Text, min(letter.Conf, line.Words[0].Conf)
	line.Text = capital.Text + line.Text
	return line
}

// trimDropCapitals finds the lines of body type that a drop capital makes several
// rows high, and keeps the top row: their middles would sort below the next line.
func (a *arranger) trimDropCapitals(pieces []*piece) {
	const maxLetterWidthRatio = 1.3
	for _, p := range pieces {
		if p.turn == 0 && p.size > minDropCapitalHeights*a.body.height && p.wordy() &&
			p.box.Width() < maxLetterWidthRatio*a.body.letterWidth*float64(p.letters) {
			p.size, p.box[3] = a.body.height, p.box[1]+a.body.height
		}
	}
}
