package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/llmtest"
	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

type sectionsReply struct {
	Summaries bool
	Note      string
	Config    map[string]any `json:"page_memory_config"`
	Timers    map[string]float64
	Rows      []struct {
		Path, Content, Summary, Keywords string
		Pages                            []int
	}
}

// numberedByWidth makes page n a little wider than page n-1, so that a script can tell them apart.
func numberedByWidth(count int) []testdoc.Page {
	pages := make([]testdoc.Page, count)
	for i := range pages {
		pages[i] = testdoc.Text(fmt.Sprintf("Heading %d", i+1), fmt.Sprintf("The text of page %d.", i+1))
		pages[i].Width, pages[i].Height = float64(360+9*i), 144
	}
	return pages
}

// chapters is 35 born-digital pages, with a bookmark on every seventh.
func chapters() []byte {
	pages := numberedByWidth(35)
	for i := 0; i < len(pages); i += 7 {
		pages[i].Bookmark = pages[i].Lines[0]
	}
	return testdoc.TextPDF(pages...)
}

func eightScans() []byte { return testdoc.PDF(numberedByWidth(8)...) }

// reader answers for numberedByWidth's pages, and takes the heading of every fourth for a title.
func reader(delay time.Duration) llmtest.Script {
	return func(call llmtest.Call) llmtest.Answer {
		page := 0
		if len(call.Images) > 0 {
			page = 1 + (call.Images[0].Width-1000+12)/25 // 360 and 9 points, at 200 DPI
		}
		text := tagReply
		switch call.Task {
		case "page_memory.title_detection":
			if text = `{"titles":[]}`; page%4 == 1 {
				text = fmt.Sprintf(`{"titles":[{"text":"Heading %d","prominence":1}]}`, page)
			}
		case "page_memory.hierarchy":
			text = `{"levels":[{"id":1,"level":1},{"id":2,"level":1}]}`
		case "page_memory.node_ocr":
			text = fmt.Sprintf("Heading %d\nThe text of page %[1]d.", page)
		}
		return llmtest.Answer{Text: text, Delay: delay}
	}
}

// assertComplete wants every page once, in order, with its text and a summary.
func (r sectionsReply) assertComplete(tb testing.TB, pages int) {
	tb.Helper()
	var text, want []string
	var numbers []int
	for _, row := range r.Rows {
		text, numbers = append(text, strings.Fields(row.Content)...), append(numbers, row.Pages...)
		assert.Equal(tb, []string{"A page.", "Ada"}, []string{row.Summary, row.Keywords})
	}
	for _, page := range numberedByWidth(pages) {
		want = append(want, strings.Fields(page.Truth())...)
	}
	assert.Equal(tb, want, text)
	assert.Len(tb, numbers, pages)
	assert.True(tb, slices.IsSorted(numbers))
}

func TestSectionsWithAModel(t *testing.T) {
	model := llmtest.New(t, reader(0))
	server := harness.Start(t, harness.Settings{"vlm.url": model.URL, "vlm.text_model": "writer"}, variables("IMAGE_MODEL=looker"))
	build := func(data []byte, fields ...string) (out sectionsReply) {
		call(t, server.Client, harness.Upload("/v1/sections", data, fields...)).Expect(t, http.StatusOK).Decode(t, &out)
		return out
	}

	out := build(chapters())
	out.assertComplete(t, 35)
	assert.Equal(t, []any{"upload/Heading 8/Heading 9", []int{9, 10, 11, 12}}, []any{out.Rows[3].Path, out.Rows[3].Pages})
	assert.Subset(t, out.Config, map[string]any{
		"model": "looker", "text_model": "writer", "vlm_gate": "local", "scope_concurrency": 5.0, "tag_concurrency": 4.0,
		"title_detection_concurrency": 3.0, "node_assembly_concurrency": 3.0,
		"vlm_max_inflight": 16.0, "vlm_lease_ttl_seconds": 600.0, "vlm_wait_timeout_seconds": 120.0,
	})
	for _, timer := range []string{"title_render", "node_ocr", "node_summary", "node_rows"} {
		assert.Positive(t, out.Timers[timer+"_s"], timer)
		assert.Equal(t, 1.0, server.Metric(t, "quire_stage_duration_seconds_count", `stage="page_memory.`+timer+`"`), timer)
	}
	transcribed := func() float64 { return server.Metric(t, "quire_model_calls_total", "node_ocr") }
	assert.Zero(t, transcribed())

	out = build(eightScans())
	out.assertComplete(t, 8)
	assert.Len(t, out.Rows, 2)
	assert.Equal(t, 8.0, transcribed())

	assert.Contains(t, build(scan(), "engine", "paddle").Rows[0].Content, greeting)
	assert.Equal(t, 8.0, transcribed(), "a named engine reads the scans itself")
	for _, made := range model.Calls() {
		assert.Equal(t, made.Task == "page_memory.hierarchy", made.Fields["model"] == "writer")
	}
	awaitIdle(t, server)
}

func TestSectionsWithoutAModel(t *testing.T) {
	server := shared.Server(t)
	reply := server.Do(t, harness.Upload("/v1/sections", chapters(), "format", "zip", "pages", "5-8")).Expect(t, http.StatusOK)
	archive := openZIP(t, reply.Body)
	assert.Equal(t, "pages/page-0009.jpg", archive.File[4].Name)
	index, err := archive.Open("sections.json")
	require.NoError(t, err)
	var out sectionsReply
	require.NoError(t, json.NewDecoder(index).Decode(&out))
	assert.False(t, out.Summaries)
	assert.Contains(t, out.Note, "no summaries")
	require.Len(t, out.Rows, 2)
	assert.Equal(t, []any{"upload/Heading 8", []int{8, 9}}, []any{out.Rows[1].Path, out.Rows[1].Pages})

	call(t, server.Client, harness.Upload("/v1/sections", scan())).Expect(t, http.StatusOK).Decode(t, &out)
	assert.Equal(t, greeting, out.Rows[0].Content)
	refused(t, server.Do(t, harness.Upload("/v1/sections", scan(), "format", "hocr")), http.StatusBadRequest, "invalid_field", "json or zip")
	server.Do(t, harness.Form("/v1/sections")).Expect(t, http.StatusUnprocessableEntity)
}

func TestSectionSettingsTakeEffect(t *testing.T) {
	widths := map[string]int{"title_detection": 2, "tag": 5, "node_ocr": 4}
	var mu sync.Mutex
	running, peaks := map[string]int{}, map[string]int{}
	count := func(task string, change int) bool {
		mu.Lock()
		defer mu.Unlock()
		running[task] += change
		peaks[task] = max(peaks[task], running[task])
		return peaks[task] >= widths[task]
	}
	model := llmtest.New(t, func(call llmtest.Call) llmtest.Answer {
		task := strings.TrimPrefix(call.Task, "page_memory.")
		count(task, +1)
		defer count(task, -1)
		assert.Eventually(t, func() bool { return count(task, 0) }, harness.Patience, 20*time.Millisecond)
		return reader(0)(call)
	})
	server := harness.Start(t,
		harness.Settings{"vlm.url": model.URL, "page_memory.max_pages": 8, "page_memory.longest_side": 300, "page_memory.tag_mode": "text"},
		variables("PAGE_MEMORY_SCOPE_CONCURRENCY=1", "PAGE_MEMORY_TITLE_DETECTION_CONCURRENCY=2",
			"PAGE_MEMORY_TAG_CONCURRENCY=5", "PAGE_MEMORY_NODE_ASSEMBLY_CONCURRENCY=4"))

	server.Do(t, harness.Upload("/v1/sections", eightScans())).Expect(t, http.StatusOK)
	assert.Subset(t, peaks, widths)
	assert.Equal(t, 5, model.Peak(), "one pass at a time")
	calls := model.Calls()
	assert.InDelta(t, 300, calls[0].Images[0].Width, 1)
	assert.Empty(t, calls[len(calls)-1].Images, "a summary in text mode")
	refused(t, server.Do(t, harness.Upload("/v1/sections", chapters())),
		http.StatusRequestEntityTooLarge, "too_large", "page_memory.max_pages")
}

// BenchmarkSectionsSpeedUp wants the default concurrencies 2.5 times as fast as 1. Run it with -benchtime 1x.
func BenchmarkSectionsSpeedUp(b *testing.B) {
	settings := harness.Settings{"vlm.url": llmtest.New(b, reader(200*time.Millisecond)).URL}
	parallel := harness.Start(b, settings)
	serial := harness.Start(b, settings, variables("PAGE_MEMORY_SCOPE_CONCURRENCY=1", "PAGE_MEMORY_TAG_CONCURRENCY=1",
		"PAGE_MEMORY_TITLE_DETECTION_CONCURRENCY=1", "PAGE_MEMORY_NODE_ASSEMBLY_CONCURRENCY=1"))
	for pages, data := range map[int][]byte{35: chapters(), 8: eightScans()} {
		b.Run(fmt.Sprint(pages, " pages"), func(b *testing.B) {
			seconds := func(server *harness.Server) float64 {
				server.Do(b, oneTag()).Expect(b, http.StatusOK) // starts its workers
				start := time.Now()
				var out sectionsReply
				server.Do(b, harness.Upload("/v1/sections", data)).Expect(b, http.StatusOK).Decode(b, &out)
				out.assertComplete(b, pages)
				return time.Since(start).Seconds()
			}
			for b.Loop() {
				slow, fast := seconds(serial), seconds(parallel)
				b.ReportMetric(slow, "s-serial")
				b.ReportMetric(fast, "s-parallel")
				assert.GreaterOrEqual(b, slow/fast, 2.5)
			}
		})
	}
}
