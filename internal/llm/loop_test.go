package llm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoopStartsAboveTheThresholdForItsLength(t *testing.T) {
	var long strings.Builder
	for i := range longestUnit {
		long.WriteRune(rune(0x20000 + i))
	}
	for unit, allowed := range map[string]int{"é": 16, "ab": 10, "abcde": 6, "twelve chars": 5, "thirteen char": 4, long.String(): 4} {
		assert.False(t, endsInLoop("Start:"+strings.Repeat(unit, allowed), 0), unit)
		assert.True(t, endsInLoop("Start:"+strings.Repeat(unit, allowed+1), 0), unit)
	}
}

func TestASignatureLineIsNotALoop(t *testing.T) {
	assert.False(t, endsInLoop("Signed: "+strings.Repeat("_", 60), shortestEndedLoop))
}

func TestARepetitionThatEndsIsNotHungUpOn(t *testing.T) {
	watch := loopWatch{EarlyLoop: EarlyLoop{Abort: true, MinChars: 20, Step: 20, Persistence: 2}}
	dots, text := strings.Repeat(".", 20), ""
	for i, piece := range []string{dots, "the quick brown foxes", dots, ".", dots} {
		text += piece
		assert.Equal(t, i == 4, watch.looping(text, piece), i)
	}
}
