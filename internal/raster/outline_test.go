package raster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
)

// outlined is a PDF whose bookmarks each have the next under this key.
func outlined(t *testing.T, count int, key, title string) []byte {
	s := newSheet(100, 100)
	next := s.Reserve()
	s.catalog = fmt.Sprintf("/Outlines<</First %v>>", next)
	for i := range count {
		ref := next
		next = s.Reserve()
		s.Put(ref, "<</Title(%s%d)/Dest[0/Fit]%s %v>>", title, i, key, next)
	}
	s.Put(next, "null")
	return s.draw(t)
}

func TestAnOutlineIsWholeOrRefused(t *testing.T) {
	r := start(t, Options{})
	for _, c := range []struct {
		count      int
		key, title string
		last       document.Bookmark
	}{
		{6000, "/Next", "No. ", document.Bookmark{Title: "No. 5999", Level: 1}},
		{100, "/First", "No. ", document.Bookmark{Title: "No. 99", Level: 100}},
		{1, "/Next", strings.Repeat("a", 500), document.Bookmark{Title: strings.Repeat("a", 199) + "…", Level: 1}},
	} {
		outline, err := open(t, r, outlined(t, c.count, c.key, c.title)).Outline(t.Context())
		require.NoError(t, err)
		require.Len(t, outline, c.count)
		assert.Equal(t, c.last, outline[c.count-1])
	}
	_, err := open(t, r, outlined(t, 50_001, "/Next", "")).Outline(t.Context())
	assert.Equal(t, document.CodeTooLarge, document.CodeOf(err))
	assert.ErrorContains(t, err, "over 50000 bookmarks")
}
