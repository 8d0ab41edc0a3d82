package paddle

import (
	"cmp"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"quire/internal/engine/paddle/protocol"
)

// sureSpace is the chance from which a space stays, whatever the words beside it.
const sureSpace = 0.995

// apart is added to the log odds of a space between letters, since the lists make two words rarer than they are side by side.
const apart = 1

// settleSpaces joins the words of a reading wherever the space between them is less likely than not.
// A nil decoder goes by the pixels alone.
func (d *decoder) settleSpaces(words []protocol.Word) []protocol.Word {
	var settled []protocol.Word
	for _, next := range words {
		if len(settled) == 0 || next.Spaced >= sureSpace {
			settled = append(settled, next)
			continue
		}
		last := &settled[len(settled)-1]
		whole := joined(*last, next)
		odds := math.Log(float64(next.Spaced / (1 - next.Spaced)))
		if d != nil && meetInLetters(last.Text, next.Text) {
			odds += d.support([]protocol.Word{*last, next}) - d.support([]protocol.Word{whole}) + apart
		}
		chance := float32(1 / (1 + math.Exp(-math.Abs(odds))))
		if odds < 0 {
			*last = scaled(whole, chance)
		} else {
			*last = scaled(*last, chance)
			next.Spaced = 1
			settled = append(settled, scaled(next, chance))
		}
	}
	return settled
}

// meetInLetters reports whether a space parts two letters, of words that a list may have a say in.
func meetInLetters(left, right string) bool {
	before, _ := utf8.DecodeLastRuneInString(left)
	after, _ := utf8.DecodeRuneInString(right)
	listed := func(c rune) bool { return unicode.Is(unicode.Latin, c) || protocol.IsCyrillicOrGreek(c) }
	return listed(before) && listed(after) && !isLiteral(left) && !isLiteral(right)
}

// joined is two neighbours as one word.
func joined(left, right protocol.Word) protocol.Word {
	const mostSpellings = 16
	var spellings []protocol.Spelling
	for _, a := range left.Spellings {
		for _, b := range right.Spellings {
			spellings = append(spellings, protocol.Spelling{Text: a.Text + b.Text, Chance: max(1e-12, a.Chance*b.Chance)})
		}
	}
	slices.SortStableFunc(spellings, func(a, b protocol.Spelling) int { return cmp.Compare(b.Chance, a.Chance) })
	share := float32(len(right.Text)) / float32(len(left.Text)+len(right.Text))
	return protocol.Word{
		Text: spellings[0].Text, Sure: spellings[0].Chance, Spellings: spellings[:min(len(spellings), mostSpellings)],
		From: left.From, To: right.To, Spaced: left.Spaced,
		SkipsDigit: left.SkipsDigit || right.SkipsDigit, Struck: left.Struck && right.Struck,
		Conf:    left.Conf + share*(right.Conf-left.Conf),
		Foreign: left.Foreign + share*(right.Foreign-left.Foreign),
	}
}

// scaled is a word whose chances all rest on one more thing being so.
func scaled(w protocol.Word, chance float32) protocol.Word {
	w.Spellings, w.Sure = slices.Clone(w.Spellings), w.Sure*chance
	for i := range w.Spellings {
		w.Spellings[i].Chance *= chance
	}
	return w
}
