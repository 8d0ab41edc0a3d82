package sections_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/raster"
	"quire/internal/task/sections"
	"quire/internal/testkit/llmtest"
)

// articles is a page's Markdown with so many headings.
func articles(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "# Article %d\nIts text.\n", i+1)
	}
	return text.String()
}

func TestEveryHeadingOfAPageGetsItsRow(t *testing.T) {
	b := bookOf(articles(30))
	b.pages[0].Markdown = b.pages[0].Text
	assert.Len(t, b.build(t, options(nil)).Rows, 30)

	b.pages[0].Markdown = articles(50_001)
	_, err := sections.New(options(nil)).Build(t.Context(), b.input(t))
	assert.Equal(t, document.CodeTooLarge, document.CodeOf(err))
}

func TestHeadingsAndBookmarksAreReservedWhileTheyAreHeld(t *testing.T) {
	withHeadings, withBookmarks := bookOf(articles(100)), bookOf(articles(100))
	withHeadings.pages[0].Markdown = articles(100)
	for i := range 100 {
		withBookmarks.mark(fmt.Sprint("Article ", i+1), 1, 1)
	}
	for _, b := range []*book{withHeadings, withBookmarks} {
		opts, held := options(nil), int64(0)
		opts.Observe = func(string, time.Duration) { held = opts.Heap.Reserved() }
		assert.Len(t, b.build(t, opts).Rows, 100)
		assert.Greater(t, held, int64(100*100))
		assert.Zero(t, opts.Heap.Reserved())
	}
}

func TestDeepAndLongBookmarksAreKept(t *testing.T) {
	b := bookOf("1\na", "2\nb", "3\nc", "4\nd", "5\ne", "6\nf", "7\ng", "last")
	for level := 1; level <= 7; level++ {
		b.mark(strconv.Itoa(level), level, level)
	}
	lines := b.mark(strings.Repeat("x", 300), 1, 8).build(t, options(nil)).outline()
	assert.Equal(t, []string{`1/2/3/4/5/6 [6] "6\nf"`, `1/2/3/4/5/7 [7] "7\ng"`, strings.Repeat("x", 199) + `… [8] "last"`}, lines[5:])
}

func TestAModelsListOfHeadingsIsNotCutInSilence(t *testing.T) {
	maxItems := regexp.MustCompile(`"maxItems":(\d+)`)
	for onPage, listed := range map[int]int{12: 12, 45: 40} {
		model := llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
			var titles []string
			if call.Task == "page_memory.title_detection" && call.Images[0].Width == 1 {
				format, _ := json.Marshal(call.Fields["response_format"])
				allowed, _ := strconv.Atoi(string(maxItems.FindSubmatch(format)[1]))
				for i := range min(onPage, allowed) {
					titles = append(titles, fmt.Sprintf(`{"text": "Article %d"}`, i+1))
				}
			}
			return llmtest.Answer{Text: `{"summary": "Law.", "levels": [], "titles": [` + strings.Join(titles, ",") + `]}`}
		})
		out := bookOf(articles(onPage), "a", "b", "c", "d", "e", "f").build(t, options(model.Client(t)))
		assert.Len(t, out.Rows, listed)
		assert.Equal(t, listed < onPage, strings.Contains(out.Note, "pages [1] may have more"), out.Note)
	}
}

type panicking struct{ *book }

func (panicking) View(context.Context, int, raster.Target, func(*pixels.Image) error) error {
	panic("a bug")
}

func TestAPanicFailsOnlyItsDocument(t *testing.T) {
	b := bookOf("One", "Two")
	in := b.input(t)
	in.Doc, in.Images = panicking{b}, true
	_, err := sections.New(options(nil)).Build(t.Context(), in)
	require.ErrorContains(t, err, "a bug")
	assert.Equal(t, document.CodeInternal, document.CodeOf(err))
}
