package inference

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/engine/paddle/protocol"
)

func TestCollapse(t *testing.T) {
	var frames []frame
	for _, c := range "hhe\x00l\x00llo  a" {
		frames = append(frames, frame{guesses: [4]guess{{c, 1}}})
	}
	var text []rune
	for _, g := range collapse(frames, make([]float32, 2*len(frames))) {
		if g.spaced > 0 {
			text = append(text, ' ')
		}
		text = append(text, g.character)
	}
	assert.Equal(t, "hello a", string(text))
}

// everyPath sums the chance of each spelling over all the ways through the frames.
func everyPath(frames []frame, text string, last rune, chance float32, sums map[string]float32) {
	if len(frames) == 0 {
		sums[text] += chance
		return
	}
	for _, g := range frames[0].guesses {
		longer := text
		if g.character != blank && g.character != last {
			longer += string(g.character)
		}
		everyPath(frames[1:], longer, g.character, chance*g.chance, sums)
	}
}

func TestTheSearchSumsEveryPathOfASpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	var s search
	for range 300 {
		frames := make([]frame, 1+random.IntN(4))
		for i := range frames {
			a, b := 0.1+0.3*random.Float32(), 0.1+0.3*random.Float32()
			frames[i].guesses = [4]guess{{'a', a}, {'b', b}, {blank, 1 - a - b}}
		}
		want := map[string]float32{}
		everyPath(frames, "", blank, 1, want)
		found := s.spellings(frames)
		require.Len(t, found, min(len(want)-1, mostSpellings))
		for i, spelling := range found {
			require.InDelta(t, want[spelling.Text], spelling.Chance, 1e-5, spelling.Text)
			require.LessOrEqual(t, spelling.Chance, found[max(0, i-1)].Chance)
		}
	}
}

func TestALetterAmongDigitsNeedsToBeClear(t *testing.T) {
	best := func(first, second string, chance float32) string {
		spellings := []protocol.Spelling{{Text: first, Chance: chance}, {Text: second, Chance: 1 - chance}}
		favourNumbers(spellings)
		assert.InDelta(t, 1, spellings[0].Chance+spellings[1].Chance, 1e-5)
		return spellings[0].Text
	}
	assert.Equal(t, "100", best("1o0", "100", 0.8))
	assert.Equal(t, "1O0", best("1O0", "100", 0.95))
	assert.Equal(t, "B1O", best("B1O", "B10", 0.6), "a code has letters")
}
