package paddle

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAUnitAfterMicroIsInLatinLetters(t *testing.T) {
	const greekMu = "\u03bc"
	assert.Equal(t, spelt{"µM"}, spell(greekMu+"M"))
	assert.Equal(t, spelt{2: greekMu + "ε"}, spell("µε"))
}
