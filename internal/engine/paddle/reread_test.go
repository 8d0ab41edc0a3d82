package paddle

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

// reading is a line whose words are as wide as their letters. "a|b" is a that could nearly as
// well be b, and "a|b|99" one that has a chance of 99%. "~" before a word is a doubtful space, and "^" an unlikely one.
func reading(text string) line {
	var l line
	at := float32(0)
	for word := range strings.FieldsSeq(text) {
		w := protocol.Word{Conf: 1, Spaced: map[byte]float32{'~': 0.6, '^': 0.3}[word[0]]}
		if w.Spaced == 0 {
			w.Spaced = 1
		}
		parts := strings.Split(strings.TrimLeft(word, "~^"), "|")
		w.Spellings = []protocol.Spelling{{Text: parts[0], Chance: 1}}
		if len(parts) > 1 {
			percent, _ := strconv.Atoi(append(parts, "60")[2])
			w.Spellings = []protocol.Spelling{{Text: parts[0], Chance: float32(percent) / 100}, {Text: parts[1], Chance: 1 - float32(percent)/100}}
		}
		w.Text, w.Sure = parts[0], w.Spellings[0].Chance
		w.From, w.To, at = at+0.1, at+float32(len(w.Text))-0.1, at+float32(len(w.Text))
		l.Words = append(l.Words, w)
	}
	for i := range l.Words {
		l.Words[i].From /= at
		l.Words[i].To /= at
	}
	l.quad = document.Box{0, 0, 20 * float64(at), 40}.Quad()
	return l
}

func decoded(text string, languages ...string) string {
	lines := []line{reading(text)}
	d := newDecoder(lines, languages)
	lines[0].Words = d.settleSpaces(lines[0].Words)
	d.decode(lines)
	return lines[0].text()
}

func TestTheDecoderSettlesDoubts(t *testing.T) {
	for text, want := range map[string]string{
		"the hcuse|house|90 of a friend":                "the house of a friend",
		"they 1ike|like|90 it":                          "they like it",
		"the Zorbstion,|Zorbation, a zorbation":         "the Zorbation, a zorbation",
		"they were all in great diffi ~culty":           "they were all in great difficulty",
		"we are unable ^to come":                        "we are unable to come",
		"das ist die Hand|Band und das ist nicht schon": "das ist die Hand und das ist nicht schon",
		"wir sind fur|für|80 die Sache und nicht dort":  "wir sind für die Sache und nicht dort",
		"the coat is made of fur|für and not of wool":   "the coat is made of fur and not of wool",
	} {
		assert.Equal(t, want, decoded(text))
	}
}

func TestTheDecoderNeverChangesWhatIsLiteral(t *testing.T) {
	for _, word := range []string{
		"1840|1846", "10|to", "$1.00|$l.00", "T0TAL|TOTAL", "h0u5e|house", "teh@exampel.org|the@example.org",
		"www.hcuse.com|www.house.com", "hcuse.com|house.com", "my_hcuse|my_house", "Hcuse|House|99", "<b>old|<b-old",
	} {
		first, _, _ := strings.Cut(word, "|")
		assert.Equal(t, "the "+first+" to 1846", decoded("the "+word+" to 1846"))
	}
	assert.Equal(t, "pay 12 50 or 1250", decoded("pay 12 ~50 or 12 ^50"), "spaces between numbers go by the pixels")
	assert.Equal(t, "the hcuse", decoded("the hcuse|house", "sw"), "Swahili has no list")
}

func TestOnlyDoubtfulPassagesAreReadAgain(t *testing.T) {
	for text, want := range map[string][][2]int{
		"a b c d":                 nil,
		"a b c|e d e f g h i j|i": {{1, 4}, {8, 10}},
		"a|o b c d|a e f g h i j": {{0, 5}},
		"a b|h c d|a e f|t g":     {{0, 7}},
	} {
		var got [][2]int
		for _, p := range reading(text).doubtfulPassages(0.2, nil) {
			got = append(got, [2]int{p.first, p.end})
		}
		assert.Equal(t, want, got, text)
	}
}

func TestTwoReadingsAreMerged(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"the cat|cot sat", "the cot|cat|95 sat", "the cot sat"},
		{"the cat|cot|99 sat", "the cot|cat sat", "the cat sat"},
		{"bat|cat|50 sat", "hat|cat|50 sat", "cat sat"},
		{"it’s here", "it's here", "it’s here"},
		{"names in town", "namesin town", "names in town"},
		{"thexe|thexc sat", "the e sat", "the e sat"},
		{"₴4 a day", "240 a day", "₴4 a day"},
	} {
		l := reading(c.first)
		m := merger{decoder: newDecoder([]line{l}, []string{"en"}), trust: 0.6, unknown: "₴", slack: 0.01}
		l.merge(passage{end: len(l.Words), to: 1}, reading(c.second), m)
		assert.Equal(t, c.want, l.text())
	}
}

func TestASecondReadingChangesOnlyItsPassage(t *testing.T) {
	l := reading("a b c d e|c f g h")
	passages := l.doubtfulPassages(0.2, nil)
	require.Len(t, passages, 1)
	m := merger{trust: 0.8, slack: 0.01}

	patchy := reading("x")
	patchy.Missed = 0.6
	l.merge(passages[0], patchy, m)
	assert.Equal(t, "a b c d e f g h", l.text())

	l.merge(passages[0], reading("d c f"), m)
	assert.Equal(t, "a b c d c f g h", l.text())
	for i, w := range l.Words[1:] {
		assert.Less(t, l.Words[i].To, w.From)
	}
}
