package paddle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

func TestAGiantSignIsADrawingButAGiantLetterIsText(t *testing.T) {
	sized := func(text string, height float64) line {
		l := redaction(document.Box{0, 0, height, height}.Quad())
		l.Words[0].Text = text
		return l
	}
	text := []line{sized("a", 20), sized("b", 20), sized("c", 20), sized("+", 30), sized("W", 300), sized(document.Redaction, 300)}
	assert.Equal(t, text, withoutDrawings(append(slices.Clone(text), sized("<", 300))))
}
