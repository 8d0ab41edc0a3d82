package paddle

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/engine/paddle/protocol"
)

// merger makes one reading of two.
type merger struct {
	decoder *decoder
	// trust is the share of the say that the second reading has.
	trust float64
	// unknown are the characters that the second reading could not have.
	unknown string
	// slack is how far two ends of a word may be apart, as a share of the line, and still be the same.
	slack float32
}

// merge goes along two readings of the same ink. Where they agree on a word's ends, its
// spellings are pooled. Where they divide the ink differently, the better supported stands.
func (m merger) merge(first, second []protocol.Word) (merged []protocol.Word) {
	for len(first)+len(second) > 0 {
		a, b := m.overlapping(first, second)
		switch {
		case m.isBeyond(first[:a]):
			merged = append(merged, first[:a]...)
		case a == 1 && b == 1 && first[0].SkipsDigit && !second[0].SkipsDigit && len(second[0].Text) > len(first[0].Text):
			merged = append(merged, second[0]) // it has the digit that the ink has room for
		case a == 1 && b == 1 && differInARun(first[0].Text, second[0].Text): // recognisers drop repeats, and hardly ever add one
			byLength := func(v, w protocol.Word) int { return len(v.Text) - len(w.Text) }
			merged = append(merged, slices.MaxFunc([]protocol.Word{first[0], second[0]}, byLength))
		case a == 1 && b == 1:
			merged = append(merged, m.pool(first[0], second[0]))
		case m.prefersSecond(first[:a], second[:b]):
			for _, w := range second[:b] {
				w.Struck = a > 0 && first[0].Struck && first[a-1].Struck // only the whole line tells a stroke from a rule
				merged = append(merged, w)
			}
		default:
			merged = append(merged, first[:a]...)
		}
		first, second = first[a:], second[b:]
	}
	return merged
}

// differInARun reports whether two words differ only in the length of runs of a digit or a sign, one of them long.
func differInARun(a, b string) bool {
	const longRun = 4
	long := false
	squeezed := func(text string) []rune {
		runes, run := []rune(text), 1
		for i := 1; i < len(runes); i++ {
			if run++; runes[i] != runes[i-1] {
				run = 1
			}
			long = long || run >= longRun && !unicode.IsLetter(runes[i])
		}
		return slices.Compact(runes)
	}
	return len(a) != len(b) && slices.Equal(squeezed(a), squeezed(b)) && long
}

// overlapping counts the words at the start of each reading that cover the same stretch of ink.
func (m merger) overlapping(first, second []protocol.Word) (a, b int) {
	var end float32
	if len(second) == 0 || len(first) > 0 && first[0].From <= second[0].From {
		a, end = 1, first[0].To
	} else {
		b, end = 1, second[0].To
	}
	reaches := func(w protocol.Word) bool { return min(w.From+m.slack, (w.From+w.To)/2) < end }
	for {
		switch {
		case a < len(first) && b > 0 && reaches(first[a]):
			a, end = a+1, max(end, first[a].To)
		case b < len(second) && a > 0 && reaches(second[b]):
			b, end = b+1, max(end, second[b].To)
		default:
			return a, b
		}
	}
}

// isBeyond reports whether the words surely have a character that the second reading could not.
func (m merger) isBeyond(words []protocol.Word) bool {
	return slices.ContainsFunc(words, func(w protocol.Word) bool {
		var chance float32
		for _, s := range w.Spellings {
			if strings.ContainsAny(s.Text, m.unknown) {
				chance += s.Chance
			}
		}
		return chance*(1-w.Foreign) > 0.5
	})
}

func (m merger) prefersSecond(first, second []protocol.Word) bool {
	// A word that only the second reading has is added if that is sure of it, and one that only the first has
	// is kept unless that is unsure. Otherwise the trusted reading has a head start, in log odds.
	const sureEnough, unsure, headStart, spacesLean = 0.8, 0.6, 8, -0.3
	lean := m.trust - 0.5
	switch {
	case len(first) == 0:
		return float64(second[0].Sure) > sureEnough-lean
	case len(second) == 0:
		return float64(first[0].Sure*(1-first[0].Foreign)) < unsure+lean
	case slices.ContainsFunc(first, func(w protocol.Word) bool { return w.Foreign > 0.5 }):
		return lean > 0
	case letters(first) == letters(second):
		lean = min(lean, spacesLean) // they differ in spaces alone, which the first model sees better
	}
	return m.decoder.support(second)+headStart*lean > m.decoder.support(first)
}

func letters(words []protocol.Word) string {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(protocol.PlainSigns(w.Text))
	}
	return text.String()
}

// pool weighs each spelling by its chances in both readings.
func (m merger) pool(first, second protocol.Word) protocol.Word {
	if first.Foreign > 0.5 && m.trust > 0.5 {
		return second
	}
	// A spelling that a reading does not list has a small part of the chance that it has left over.
	type distribution struct {
		chances        map[string]float64
		rest, unlisted float64
	}
	var distributions [2]distribution
	var spellings []protocol.Spelling
	for i, w := range []protocol.Word{first, second} {
		o := distribution{chances: map[string]float64{}, rest: 1}
		for _, s := range w.Spellings {
			key := protocol.PlainSigns(s.Text)
			if o.chances[key] == 0 && distributions[0].chances[key] == 0 {
				spellings = append(spellings, s)
			}
			o.chances[key] += float64(s.Chance)
			o.rest -= float64(s.Chance)
		}
		o.rest = max(o.rest, 1e-4)
		o.unlisted = 0.001 + o.rest/100
		distributions[i] = o
	}
	const sharpness = 1.2 // over 1, since two readings that agree are surer than either
	both := func(a, b float64) float64 { return math.Pow(a, sharpness*(1-m.trust)) * math.Pow(b, sharpness*m.trust) }
	total := both(distributions[0].rest, distributions[1].rest) / 4
	for i, s := range spellings {
		key := protocol.PlainSigns(s.Text)
		weight := both(distributions[0].chances[key]+distributions[0].unlisted, distributions[1].chances[key]+distributions[1].unlisted)
		spellings[i].Chance, total = float32(weight), total+weight
	}
	for i := range spellings {
		spellings[i].Chance /= float32(total)
	}
	slices.SortStableFunc(spellings, func(a, b protocol.Spelling) int { return cmp.Compare(b.Chance, a.Chance) })
	first.Spellings, first.Text, first.Sure = spellings, spellings[0].Text, spellings[0].Chance
	first.SkipsDigit = first.SkipsDigit && second.SkipsDigit
	first.Conf += float32(m.trust) * (second.Conf - first.Conf)
	return first
}
