package sections_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/llm"
	"quire/internal/raster"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/task/sections"
	"quire/internal/testkit/llmtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// book is a document whose page n is a black image n pixels wide, so that a script can tell which it is shown.
type book struct {
	pages     []*document.Page
	bookmarks []document.Bookmark
	broken    int // a page, from 1, that cannot be rendered
	views     atomic.Int32
}

func bookOf(texts ...string) *book {
	b := &book{}
	for i, text := range texts {
		b.pages = append(b.pages, &document.Page{Index: i, Text: text})
	}
	return b
}

// arrange makes each line of a page a region, which is a paragraph unless it is given another role.
func arrange(page *document.Page, others ...document.Region) {
	for line := range strings.Lines(page.Text) {
		region := document.Region{Role: document.RoleText, Text: strings.TrimSpace(line)}
		if i := slices.IndexFunc(others, func(r document.Region) bool { return r.Text == region.Text }); i >= 0 {
			region = others[i]
		}
		page.Regions = append(page.Regions, region)
	}
}

func headingOf(text string, level int) document.Region {
	return document.Region{Role: document.RoleHeading, Text: text, Level: level}
}

func (b *book) mark(title string, level, number int) *book {
	b.bookmarks = append(b.bookmarks, document.Bookmark{Title: title, Level: level, Page: number - 1})
	return b
}

func (b *book) Outline(context.Context) ([]document.Bookmark, error) {
	return slices.Clone(b.bookmarks), nil
}

func (b *book) View(_ context.Context, index int, _ raster.Target, look func(*pixels.Image) error) error {
	b.views.Add(1)
	if index+1 == b.broken {
		return &document.PageError{Why: "it is damaged"}
	}
	return look(pixels.New(pixels.Shape{Width: index + 1, Height: 8, Channels: pixels.Grey}))
}

type row struct {
	Path, Content, Summary, Keywords string
	Pages                            []int
	Length                           int
	Extra                            struct {
		Images []string `json:"page_images"`
	} `json:"extra_metadata"`
}

type reply struct {
	Rows      []row
	Summaries bool
	Note      string
	Unread    []struct{ Page int } `json:"unread_pages"`
}

func options(client *llm.Client) sections.Options {
	return sections.Options{Client: client, Heap: budget.NewHeap(64*budget.MiB, budget.NewLedger(0)), Config: sections.Config{
		Model: "vision", TextModel: "text", ScopeConcurrency: 5, TagConcurrency: 4, TitleDetectionConcurrency: 3, NodeAssemblyConcurrency: 3,
	}}
}

func (b *book) input(t *testing.T) sections.Input {
	sp := spool.New(t.TempDir(), 1<<30)
	t.Cleanup(sp.Close)
	dir, err := sp.NewDir()
	require.NoError(t, err)
	return sections.Input{Name: "b.pdf", Pages: document.PagesOf(b.pages...), Doc: b, Dir: dir}
}

func (b *book) build(t *testing.T, opts sections.Options) (out reply) {
	t.Helper()
	result, err := sections.New(opts).Build(t.Context(), b.input(t))
	require.NoError(t, err)
	defer result.Close()
	var data bytes.Buffer
	require.NoError(t, result.WriteJSON(&data))
	require.NoError(t, json.Unmarshal(data.Bytes(), &out))
	return out
}

func (r reply) outline() (lines []string) {
	for _, row := range r.Rows {
		lines = append(lines, fmt.Sprintf("%s %v %q", strings.TrimPrefix(row.Path, "b.pdf/"), row.Pages, row.Content))
	}
	return lines
}

func TestTextIsDividedAtItsBookmarks(t *testing.T) {
	b := bookOf("Cover", "Part I\n1 Birds\nThey fly.", "More on birds.\n\n2 Cats\nThey nap.",
		"Acme\nPart II\nIntro.", "", "Notes\nA", "Notes\nB").
		mark("Part I", 1, 0).mark("Birds", 2, 2).mark("Cats", 2, 3).mark("Either/or", 2, 3).
		mark("Part II", 1, 4).mark("Notes", 2, 6).mark("Notes", 2, 7).mark("Nowhere", 1, 0)
	arrange(b.pages[3], document.Region{Role: document.RoleHeader, Text: "Acme"})
	out := b.build(t, options(nil))
	assert.Equal(t, []string{
		`Root [1] "Cover"`,
		`Part I/Birds [2 3] "Part I\n1 Birds\nThey fly.\n\nMore on birds."`,
		`Part I/Cats [3] "2 Cats\nThey nap."`,
		`Part I/Either-or [3] "[SAME-AS b.pdf/Part I/Cats p3]"`,
		`Part II [4 5] "Acme\n\nPart II\n\nIntro."`,
		`Part II/Notes [6] "Notes\nA"`,
		`Part II/Notes (2) [7] "Notes\nB"`,
	}, out.outline())
	assert.False(t, out.Summaries)
	assert.Contains(t, out.Note, "no summaries")
	assert.Zero(t, b.views.Load())
}

func TestSelectedPagesKeepTheirBookmarksAsContext(t *testing.T) {
	b := bookOf("One", "Two", "Deep", "still deep", "Three").mark("One", 1, 1).mark("Two", 1, 2).mark("Deep", 2, 3).mark("Three", 1, 5)
	b.pages = b.pages[3:4]
	assert.Equal(t, []string{`Two/Deep [4] "still deep"`}, b.build(t, options(nil)).outline())
}

func TestWithoutBookmarksOrAModelHeadingsDivide(t *testing.T) {
	b := bookOf("Report\nIntro.\nCosts\nHigh.", "## Risks\nFew.", "")
	arrange(b.pages[0], headingOf("Report", 1), headingOf("Costs", 2))
	b.pages[1].Markdown, b.pages[2].Unread = b.pages[1].Text, "it is damaged"
	out := b.build(t, options(nil))
	assert.Equal(t, []string{`Report [1] "Report\n\nIntro."`, `Report/Costs [1] "Costs\n\nHigh."`, `Report/Risks [2 3] "Risks\n\nFew."`},
		out.outline())
	assert.Equal(t, []struct{ Page int }{{3}}, out.Unread)
}

func TestWithoutAModelHeadingsDivideAShortBookmarkedSection(t *testing.T) {
	b := bookOf("Chapter 1\nBirds\nAbstract.\n1.1 Wings\nTwo.").mark("Chapter 1: Birds", 1, 1)
	arrange(b.pages[0], headingOf("Chapter 1", 1), headingOf("Birds", 1), headingOf("1.1 Wings", 1))
	assert.Equal(t, []string{`Chapter 1: Birds [1] "Chapter 1 Birds\n\nAbstract."`, `Chapter 1: Birds/1.1 Wings [1] "1.1 Wings\n\nTwo."`},
		b.build(t, options(nil)).outline())
}

func TestEveryWordIsInOneRowInOrderWhateverTheHeadings(t *testing.T) {
	random, sameAs := rand.New(rand.NewPCG(3, 4)), regexp.MustCompile(`\[SAME-AS .* p\d+\]`)
	word := func(n int) string { return string([]rune{'É', 'a' + rune(n/26), 'a' + rune(n%26), '.'}) }
	for range 200 {
		b := bookOf(make([]string, 1+random.IntN(8))...)
		var words []string
		for _, page := range b.pages {
			for range random.IntN(5) {
				words = append(words, word(len(words)))
				page.Text += words[len(words)-1] + "\n"
			}
		}
		title := func() string { return word(random.IntN(len(words) + 1)) }
		var headings []document.Region
		for range random.IntN(8) {
			b.mark(title(), 1+random.IntN(3), random.IntN(len(b.pages)+1))
			headings = append(headings, headingOf(title(), 1+random.IntN(3)))
		}
		for _, page := range b.pages {
			arrange(page, headings...)
		}

		var got []string
		var pages []int
		paths := map[string]bool{}
		out := b.build(t, options(nil))
		for _, row := range out.Rows {
			got, pages = append(got, strings.Fields(sameAs.ReplaceAllString(row.Content, ""))...), append(pages, row.Pages...)
			require.Len(t, []rune(row.Content), row.Length)
			paths[row.Path] = true
		}
		require.Equal(t, words, got)
		require.Len(t, paths, len(out.Rows))
		require.True(t, slices.IsSorted(pages), pages)
		require.Len(t, slices.Compact(pages), len(b.pages))
	}
}

// model finds a chapter on page 2 and a subsection on page 5, and answers later pages sooner.
func model(call llmtest.Call) llmtest.Answer {
	page := 0
	if len(call.Images) > 0 {
		page = call.Images[0].Width
	}
	text := map[string]string{
		"page_memory.title_detection": `{"titles":[]}`,
		"page_memory.hierarchy":       `{"levels":[{"id":1,"level":1},{"id":2,"level":0},{"id":3,"level":2}]}`,
		"page_memory.tag":             fmt.Sprintf(`{"summary":"About %d","entities":[{"text":"Ada","type":"person"},"ada","Rome"]}`, page),
		"page_memory.node_ocr":        fmt.Sprintf("# Title %d\nScan %[1]d", page),
		"page_memory.node_summary":    fmt.Sprintf(`{"summary":"From %d with %d images"}`, page, len(call.Images)),
	}[call.Task]
	if call.Task == "page_memory.title_detection" && slices.Contains([]int{2, 3, 5}, page) {
		text = fmt.Sprintf(`{"titles":[{"text":"Title %d","prominence":0.9}]}`, page)
	}
	return llmtest.Answer{Text: text, Delay: time.Duration(12-page) * time.Millisecond}
}

func TestAModelReadsDividesAndSummarisesAScan(t *testing.T) {
	b := bookOf("", "", "", "Its own text", "", "", "", "", "", "", "")
	b.broken = 11
	server := llmtest.New(t, model)
	out := b.build(t, options(server.Client(t)))

	require.Len(t, out.Rows, 3)
	assert.Equal(t, []string{`Root [1] "# Title 1\nScan 1"`, `Title 2 [2 3 4] "# Title 2\nScan 2\n\n# Title 3\nScan 3\n\nIts own text"`},
		out.outline()[:2])
	assert.Equal(t, []any{"b.pdf/Title 2/Title 5", []int{5, 6, 7, 8, 9, 10, 11}}, []any{out.Rows[2].Path, out.Rows[2].Pages})
	assert.Equal(t, []string{"About 1", "Ada;Rome", "From 2 with 3 images", "From 5 with 5 images"},
		[]string{out.Rows[0].Summary, out.Rows[0].Keywords, out.Rows[1].Summary, out.Rows[2].Summary})
	assert.Equal(t, []struct{ Page int }{{11}}, out.Unread)

	calls := map[string]int{}
	for _, call := range server.Calls() {
		calls[fmt.Sprint(strings.TrimPrefix(call.Task, "page_memory."), " ", call.Fields["model"])]++
	}
	assert.Equal(t, map[string]int{
		"title_detection vision": 10, "hierarchy text": 1, "tag vision": 10, "node_ocr vision": 9, "node_summary vision": 2,
	}, calls)
	assert.EqualValues(t, 11, b.views.Load(), "each page is rendered once")
}

func TestAShortDocumentIsOneRowAndTextModeSendsNoImages(t *testing.T) {
	server := llmtest.New(t, model)
	opts, b := options(server.Client(t)), bookOf("1", "2", "3", "4", "5", "6")
	opts.TagMode = "text"
	out := b.build(t, opts)
	require.Len(t, out.Rows, 1)
	assert.Equal(t, "From 0 with 0 images", out.Rows[0].Summary)
	assert.Zero(t, b.views.Load())
}

func TestAFailureInAnyStageFailsTheWhole(t *testing.T) {
	faults := llmtest.Faults()
	faults["prose"] = llmtest.Answer{Text: "I would rather not."}
	var builds sync.WaitGroup // most of each is the pause before a second try
	for _, task := range []string{"title_detection", "hierarchy", "tag", "node_ocr", "node_summary"} {
		for name, fault := range faults {
			if name == "prose" && task == "node_ocr" { // there it is a transcript
				continue
			}
			server := llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
				if call.Task == "page_memory."+task {
					return fault
				}
				return model(call)
			})
			client := server.Client(t, func(o *llm.Options) {
				if fault.Stall {
					o.Timeout = time.Second
				}
			})
			in := bookOf(make([]string, 7)...).input(t)
			builds.Go(func() {
				_, err := sections.New(options(client)).Build(t.Context(), in)
				assert.Contains(t, []document.Code{document.CodeModelFailed, document.CodeModelBusy}, document.CodeOf(err), "%s: %s", task, name)
			})
		}
	}
	builds.Wait()
}

func TestOneBadReplyIsAskedForAgain(t *testing.T) {
	server := llmtest.New(t, llmtest.InTurn(llmtest.Answer{Text: "{}"}, llmtest.Answer{Text: `{"summary":"Good"}`}))
	assert.Equal(t, "Good", bookOf("Text").build(t, options(server.Client(t))).Rows[0].Summary)
}

func TestNothingReadIsAnError(t *testing.T) {
	b := bookOf("")
	b.pages[0].Unread = "it is damaged"
	_, err := sections.New(options(nil)).Build(t.Context(), b.input(t))
	assert.Equal(t, document.CodeUnread, document.CodeOf(err))
}

func TestAZIPHoldsTheImagesThatItsRowsName(t *testing.T) {
	in := bookOf("One", "Two").input(t)
	in.Images = true
	result, err := sections.New(options(nil)).Build(t.Context(), in)
	require.NoError(t, err)
	defer result.Close()
	var data bytes.Buffer
	require.NoError(t, result.WriteZIP(&data))

	archive, err := zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
	require.NoError(t, err)
	index, err := archive.Open("sections.json")
	require.NoError(t, err)
	var out reply
	require.NoError(t, json.NewDecoder(index).Decode(&out))
	require.Len(t, out.Rows[0].Extra.Images, 2)
	for i, name := range out.Rows[0].Extra.Images {
		file, err := archive.Open(name)
		require.NoError(t, err)
		size, err := jpeg.DecodeConfig(file)
		require.NoError(t, err)
		assert.Equal(t, i+1, size.Width)
	}
}

func TestMemoryDoesNotFollowTheText(t *testing.T) {
	const pages, pageBytes = 400, 50_000
	in := bookOf().input(t)
	in.Pages = func(yield func(*document.Page, error) bool) {
		for i := range pages {
			if !yield(&document.Page{Index: i, Text: strings.Repeat("x", pageBytes)}, nil) {
				return
			}
		}
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	result, err := sections.New(options(nil)).Build(t.Context(), in)
	require.NoError(t, err)
	assert.Less(t, heap()-before, int64(pages*pageBytes/20))
	require.NoError(t, result.Close())
}
