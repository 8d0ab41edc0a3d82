package sections

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/llm"
)

const (
	// A model is not asked to divide a bookmarked section of up to shortSection
	// pages, nor a document of up to shortDocument pages that has no bookmarks.
	shortSection  = 4
	shortDocument = 6

	// A model is asked for up to usualTitles on a page, and again for mostTitles if it gives that many.
	usualTitles, mostTitles = 8, 40
	titleTokens             = 300 // for usualTitles
	titleLength             = 120

	hierarchyBatch    = 100 // headings in one call
	tokensPerHeading  = 24
	defaultProminence = 0.5
)

// runScopes finds the headings and tags the pages of each top-level section.
// Neither needs the other, so they are two passes that can overlap.
func (r *run) runScopes(ctx context.Context) error {
	bookmarks, err := r.in.Doc.Outline(ctx)
	if err != nil {
		return err
	}
	shortest := shortSection
	if !r.assignBookmarks(bookmarks) {
		shortest = shortDocument
	}
	if r.Client == nil { // reading the pages has found their headings, at no cost
		shortest = 0
	}

	var passes []func(context.Context) error
	topLevel := func(pg *pageInfo) bool {
		return slices.ContainsFunc(pg.bookmarks, func(h heading) bool { return h.level == 1 })
	}
	for _, scope := range divide(r.pages, topLevel) {
		passes = append(passes, func(ctx context.Context) error { return r.findHeadings(ctx, scope, shortest) })
		if r.Client != nil {
			passes = append(passes, func(ctx context.Context) error {
				defer r.time(timeTagging)()
				return each(ctx, r.TagConcurrency, scope, r.tag)
			})
		}
	}
	return each(ctx, r.ScopeConcurrency, passes, func(ctx context.Context, pass func(context.Context) error) error { return pass(ctx) })
}

// divide splits pages before each one that starts a span.
func divide(pages []*pageInfo, starts func(*pageInfo) bool) (spans [][]*pageInfo) {
	from := 0
	for i := 1; i <= len(pages); i++ {
		if i == len(pages) || starts(pages[i]) {
			spans, from = append(spans, pages[from:i]), i
		}
	}
	return spans
}

// findHeadings leaves headings on the pages of the scope's sections that are longer than shortest.
func (r *run) findHeadings(ctx context.Context, scope []*pageInfo, shortest int) error {
	sections := divide(scope, func(pg *pageInfo) bool { return len(pg.bookmarks) > 0 })
	long := slices.DeleteFunc(sections, func(section []*pageInfo) bool { return len(section) <= shortest })
	if r.Client != nil {
		stop := r.time(timeTitleDetection)
		if err := each(ctx, r.TitleDetectionConcurrency, slices.Concat(long...), r.detectTitles); err != nil {
			return err
		}
		stop()
	}
	defer r.time(timeHierarchy)()
	for _, section := range long {
		if dropRepeats(section); r.Client == nil {
			continue
		}
		if err := r.nest(ctx, section); err != nil {
			return err
		}
	}
	return nil
}

const (
	titlePrompt = `List the headings that start a chapter or section on this page, from top to bottom, exactly as written. ` +
		`Leave out running headers, footers, captions, and anything in a table or in a table of contents. ` +
		`Give each a prominence from 0 to 1, where 1 is a chapter's title. Answer only with JSON: ` +
		`{"titles": [{"text": "...", "prominence": 0.5}]}. If there is none, the list is empty.`
	titleSchema = `{"type":"object","required":["titles"],"additionalProperties":false,"properties":{"titles":{"type":"array","maxItems":%d,` +
		`"items":{"type":"object","required":["text","prominence"],"additionalProperties":false,` +
		`"properties":{"text":{"type":"string","maxLength":%d},"prominence":{"enum":[0.1,0.3,0.5,0.7,0.9,1]}}}}}}`

	hierarchyPrompt = `These are headings found in one part of a document, in reading order. Give each its level, from 1 for the ` +
		`highest to 6, going by its numbering, wording and prominence. Give level 0 to any that is not a heading. ` +
		`Answer only with JSON: {"levels": [{"id": 1, "level": 1}]}.`
	hierarchySchema = `{"type":"object","required":["levels"],"additionalProperties":false,` +
		`"properties":{"levels":{"type":"array","maxItems":%d,` +
		`"items":{"type":"object","required":["id","level"],"additionalProperties":false,` +
		`"properties":{"id":{"type":"integer","minimum":1,"maximum":%[1]d},"level":{"type":"integer","minimum":0,"maximum":6}}}}}}`
)

// detectTitles gives each title the level that its prominence suggests, for nest to improve on.
func (r *run) detectTitles(ctx context.Context, pg *pageInfo) error {
	stop := r.time(timeTitleRender)
	err := r.render(ctx, pg)
	if stop(); err != nil || !pg.showsSomething() {
		return err
	}
	type title struct {
		Text       string
		Prominence any
	}
	var titles []title
	for _, allowed := range []int{usualTitles, mostTitles} {
		titles, err = ask(ctx, r, llm.Request{
			Task: "page_memory.title_detection", Model: r.Model, Parts: []llm.Part{r.imageOf(pg), llm.Text(titlePrompt)},
			MaxTokens: titleTokens * allowed / usualTitles, Schema: json.RawMessage(fmt.Sprintf(titleSchema, allowed, titleLength)),
		}, listIn[title]("titles"))
		if len(titles) != allowed { // a server that gives more does not hold to the schema, and so has cut nothing
			break
		}
	}
	pg.titlesCut = len(titles) >= mostTitles
	for _, t := range titles[:min(len(titles), mostTitles)] {
		prominence, ok := t.Prominence.(float64)
		if !ok {
			prominence = defaultProminence
		}
		if text := tidy(markIfFull(t.Text, titleLength), maxTitleChars); document.Fold(text) != "" {
			pg.found = append(pg.found, heading{title: text, level: levelFor(prominence)})
		}
	}
	return err
}

func levelFor(prominence float64) int { return 1 + int((1-min(max(prominence, 0), 1))*(maxLevel-1)) }

// nest has the text model give the section's headings their levels.
func (r *run) nest(ctx context.Context, section []*pageInfo) error {
	type candidate struct {
		*heading
		page int
	}
	var candidates []candidate
	for _, pg := range section {
		for i := range pg.found {
			candidates = append(candidates, candidate{&pg.found[i], pg.number()})
		}
	}
	if len(candidates) < 2 {
		return nil
	}
	for batch := range slices.Chunk(candidates, hierarchyBatch) {
		var list strings.Builder
		for i, c := range batch {
			title, _ := json.Marshal(c.title) // a string always encodes
			fmt.Fprintf(&list, `{"id": %d, "page": %d, "prominence": %.1f, "heading": %s}`+"\n",
				i+1, c.page, 1-float64(c.level-1)/(maxLevel-1), title)
		}
		type assigned struct {
			ID    int
			Level *int
		}
		levels, err := ask(ctx, r, llm.Request{
			Task: "page_memory.hierarchy", Model: cmp.Or(r.TextModel, r.Model), Parts: []llm.Part{llm.Text(list.String() + "\n" + hierarchyPrompt)},
			MaxTokens: tokensPerHeading * (len(batch) + 2), Schema: json.RawMessage(fmt.Sprintf(hierarchySchema, len(batch))),
		}, listIn[assigned]("levels"))
		if err != nil {
			return err
		}
		for _, p := range levels {
			if 1 <= p.ID && p.ID <= len(batch) && p.Level != nil {
				batch[p.ID-1].level = min(*p.Level, maxLevel)
			}
		}
	}
	for _, pg := range section {
		pg.found = slices.DeleteFunc(pg.found, func(h heading) bool { return h.level < 1 })
	}
	return nil
}
