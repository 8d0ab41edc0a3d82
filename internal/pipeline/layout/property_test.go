package layout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline/layout"
)

// scatter is a page of paragraphs, tables, rules and figures, thrown over each other.
// No two of its words are the same.
func scatter(seed uint64, groups int) *sketch {
	random := rand.New(rand.NewPCG(seed, 0))
	s := &sketch{page: document.Page{Width: 2000, Height: 2000}}
	serial := 0
	for range groups {
		var picture strings.Builder
		columns, words, ruled := 1+random.IntN(4), 1+random.IntN(5), random.IntN(3)
		border := strings.Repeat("┼"+strings.Repeat("═", 7*words+1), columns) + "┼\n"
		for range 1 + random.IntN(8) {
			if ruled > 0 {
				picture.WriteString(border)
			}
			for range columns {
				picture.WriteString([]string{"  ", "  ", "│ "}[ruled])
				for range words {
					serial++
					fmt.Fprintf(&picture, "%c%05s ", []rune("wW(א字")[random.IntN(5)], spell(serial))
				}
			}
			picture.WriteString("\n")
		}
		group := draw(picture.String())
		if ruled == 0 && random.IntN(2) == 0 {
			group = drawRows(picture.String())
		}
		group.turn([]float64{0, 0, 0, 0, 2, 90, 180, 270, 37}[random.IntN(9)])
		x, y := 1500*random.Float64()-200, 1500*random.Float64()-200
		group.move(document.Transform{1, 0, 0, 1, x, y})
		s.add(group.page.Lines...)
		s.marks.Rules = append(s.marks.Rules, group.marks.Rules...)
		if random.IntN(3) == 0 {
			s.marks.Figures = append(s.marks.Figures, document.Box{x, y, x + 900*random.Float64(), y + 900*random.Float64()})
		}
	}
	return s
}

// spell writes a number in letters, so that it can pass for a word.
func spell(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprintf("%05d", n))
}

func sortedWords(texts ...string) []string {
	return slices.Sorted(strings.FieldsSeq(strings.Join(texts, " ")))
}

func lineTexts(lines []document.Line) []string {
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}

func TestNoWordIsDroppedOrRepeated(t *testing.T) {
	for seed := range uint64(400) {
		s := scatter(seed, 1+int(seed%9))
		want := sortedWords(lineTexts(s.page.Lines)...)
		page := s.arranged()
		require.Equal(t, want, sortedWords(page.Text), "text, seed %d", seed)
		require.Equal(t, want, sortedWords(lineTexts(page.Lines)...), "lines, seed %d", seed)

		next, tables := 0, page.Tables
		for _, region := range page.Regions {
			for _, i := range region.Lines {
				require.Equal(t, next, i, "regions hold each line once and in order, seed %d", seed)
				require.Equal(t, region.Box, region.Box.Union(page.Lines[i].Quad.Box()), "seed %d", seed)
				next++
			}
			if region.Role == document.RoleTable {
				require.Equal(t, sortedWords(region.Text), sortedWords(slices.Concat(tables[0].Rows...)...), "table, seed %d", seed)
				tables = tables[1:]
			}
		}
		require.Len(t, page.Lines, next, "seed %d", seed)
		require.Empty(t, tables, "seed %d", seed)
	}
}

func TestLinesWithoutWordsComeBackUntouched(t *testing.T) {
	for seed := range uint64(200) {
		s := scatter(seed, 1+int(seed%6))
		for i := range s.page.Lines {
			s.page.Lines[i].Words = nil
		}
		byText := func(a, b document.Line) int { return strings.Compare(a.Text, b.Text) }
		require.Equal(t, slices.SortedFunc(slices.Values(s.page.Lines), byText),
			slices.SortedFunc(slices.Values(s.arranged().Lines), byText), "seed %d", seed)
	}
}

func TestDegeneratePages(t *testing.T) {
	page := &document.Page{}
	layout.Arrange(page, document.Marks{Figures: []document.Box{{}}, Rules: []document.Quad{{}}})
	assert.Empty(t, page.Regions)

	page.Lines = []document.Line{{Text: "no"}, {Text: ""}, {Text: "known"}, {Text: "place"}}
	layout.Arrange(page, document.Marks{})
	assert.Equal(t, "no\nknown\nplace", page.Text)
	assert.Len(t, page.Lines, 4)
}

func BenchmarkArrange(b *testing.B) {
	for _, lines := range []int{300, 3000, 30000} {
		for name, s := range map[string]*sketch{
			"columns": draw(strings.Repeat(strings.Repeat("a line of running text in a column   ", 6)+"\n", lines/6)),
			"table":   draw(strings.Repeat(strings.Repeat("12,345   ", 30)+"\n", lines/30)),
			"scatter": scatter(1, lines/10),
		} {
			b.Run(fmt.Sprintf("%s/%d", name, lines), func(b *testing.B) {
				for b.Loop() {
					s.arranged()
				}
			})
		}
	}
}
