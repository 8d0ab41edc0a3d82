package pipeline

import (
	"testing"

	"github.com/stretchr/testify/require"

	"quire/internal/document"
)

func FuzzSelectPages(f *testing.F) {
	for _, seed := range []string{"", "0,2-4", "3-,1,1", "-1", "9-2", "0-2147483647", " 1 , 2 ", ","} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, last uint8) {
		pages, err := selectPages(text, int(last)+1, false)
		if err != nil {
			require.True(t, document.CodeOf(err).CallerFault())
			return
		}
		require.NotEmpty(t, pages)
		require.IsIncreasing(t, pages)
		require.GreaterOrEqual(t, pages[0], 0)
		require.LessOrEqual(t, pages[len(pages)-1], int(last))
	})
}
