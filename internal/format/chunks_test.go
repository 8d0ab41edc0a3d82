package format_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/format"
)

type chunk struct {
	Text     string
	Headings []string
	Pages    []int
	Boxes    []struct {
		Page int
		BBox document.Box
	}
}

func chunksOf(t *testing.T, size int, pages ...*document.Page) []chunk {
	t.Helper()
	var out strings.Builder
	require.NoError(t, format.Write(&out, format.Chunks, resultOf(pages...), format.Options{ChunkSize: &size, Margins: format.MarginsKeep}))
	var reply struct{ Chunks []chunk }
	require.NoError(t, json.Unmarshal([]byte(out.String()), &reply))
	return reply.Chunks
}

func TestAChunkSaysWhereItIsFrom(t *testing.T) {
	first, second := pageOf(0, "1 Birds", "They fly.", "1.1 Wings", "There are two."), pageOf(1, "2 Cats", "They nap.")
	for _, region := range []*document.Region{&first.Regions[0], &first.Regions[2], &second.Regions[0]} {
		region.Role = document.RoleHeading
	}
	chunks := chunksOf(t, 200, first, second)
	require.Len(t, chunks, 3)
	assert.Equal(t, "## 1.1 Wings\n\nThere are two.", chunks[1].Text)
	assert.Equal(t, []string{"1 Birds", "1.1 Wings"}, chunks[1].Headings)
	assert.Equal(t, []string{"2 Cats"}, chunks[2].Headings)
	assert.Equal(t, []int{1}, chunks[2].Pages)
	require.Len(t, chunks[2].Boxes, 1)
	assert.Equal(t, document.Box{10, 10, 100, 60}, chunks[2].Boxes[0].BBox)
}

func TestEachPartOfATableHasItsHeader(t *testing.T) {
	rows := [][]string{header}
	for i := range 40 {
		rows = append(rows, []string{fmt.Sprint("article ", i), "9.50"})
	}
	chunks, records := chunksOf(t, 200, tablePage(0, rows...)), 0
	for _, c := range chunks {
		assert.True(t, strings.HasPrefix(c.Text, "| Item | Price |\n| --- | --- |\n| article "), c.Text)
		records += strings.Count(c.Text, "9.50")
	}
	assert.Greater(t, len(chunks), 4)
	assert.Equal(t, 40, records)
}

func TestChunksKeepToTheirSizeAndLoseNoWord(t *testing.T) {
	random, word := rand.New(rand.NewPCG(7, 8)), regexp.MustCompile(`Z[a-z]{3}`)
	roles := []document.Role{
		document.RoleText, document.RoleText, document.RoleHeading, document.RoleList, document.RoleCode, document.RoleFigure,
		document.RoleCaption, document.RoleFootnote, document.RoleHeader,
	}
	for range 150 {
		var want []string
		text := func(most int) (text string) {
			for range 1 + random.IntN(most) {
				n := rune(len(want))
				want = append(want, string([]rune{'Z', 'a' + n/676, 'a' + n/26%26, 'a' + n%26}))
				text += want[n] + []string{" ", " ", ". ", " <*> "}[random.IntN(4)]
			}
			return strings.TrimSpace(text)
		}
		var pages []*document.Page
		for i := range 1 + random.IntN(3) {
			if random.IntN(4) == 0 {
				pages = append(pages, tablePage(i, []string{"A", "B"}, []string{text(60), text(3)}, []string{text(3), text(3)}))
				continue
			}
			page := pageOf(i, text(8), text(120), text(20), text(5))
			for k := range page.Regions {
				page.Regions[k].Role = roles[random.IntN(len(roles))]
			}
			pages = append(pages, page)
		}
		size := 200 + random.IntN(400)
		var got []string
		for _, c := range chunksOf(t, size, pages...) {
			require.LessOrEqual(t, utf8.RuneCountInString(c.Text), size)
			require.NotEmpty(t, c.Pages)
			got = append(got, word.FindAllString(c.Text, -1)...)
		}
		require.ElementsMatch(t, want, got)
		require.ElementsMatch(t, want, word.FindAllString(written(t, format.Markdown, resultOf(pages...)), -1))
	}
}
