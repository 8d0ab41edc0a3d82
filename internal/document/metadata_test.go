package document_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

func TestPageLabels(t *testing.T) {
	ranges := []document.LabelRange{
		{First: 1, Prefix: "Cover"},
		{First: 2, Style: "r", Start: 3},
		{First: 4, Style: "D", Prefix: "A-", Start: 3},
		{First: 5, Style: "a", Prefix: "B", Start: 26},
		{First: 7, Style: "R", Start: 1999},
		{First: 8, Style: "A", Start: 1 << 30},
	}
	for index, want := range []string{"", "Cover", "iii", "iv", "A-3", "Bz", "Baa", "MCMXCIX", "1073741824"} {
		assert.Equal(t, want, document.PageLabel(ranges, index))
	}
}
