package sections

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"quire/internal/llm"
)

const (
	tagTokens = 400
	// promptBytes is how much of a page's or section's text the model is given.
	promptBytes   = 4000
	summaryImages = 5
	// summaryNotes is how many pages of a long section lend their tags to its summary.
	summaryNotes = 24

	summaryLength   = 600 // as tagSchema has it
	maxSummaryChars = 2000
	maxNoteChars    = 300
	emptySummary    = "EMPTY"

	tagFormat = ` Name the people, organisations, places, dates, products and technical terms that matter most in it. ` +
		`Write in the document's language. Answer only with JSON: {"summary": "...", "entities": [{"text": "...", "type": "..."}]}.`
	tagSchema = `{"type":"object","required":["summary","entities"],"additionalProperties":false,"properties":{` +
		`"summary":{"type":"string","minLength":1,"maxLength":600},"entities":{"type":"array","maxItems":12,` +
		`"items":{"type":"object","required":["text","type"],"additionalProperties":false,` +
		`"properties":{"text":{"type":"string","maxLength":80},"type":{"type":"string","maxLength":24}}}}}}`
)

// tag is what a page or a section is about.
type tag struct {
	Summary  string   `json:"summary"`
	Entities []entity `json:"entities"`
}

type entity struct {
	Text string `json:"text"`
	Type string `json:"type"`
}

// UnmarshalJSON also takes a bare name, which models give at times.
func (e *entity) UnmarshalJSON(data []byte) error {
	type fields entity
	if json.Unmarshal(data, &e.Text) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(e))
}

func decodeTag(reply *llm.Reply) (t tag, err error) {
	data, err := reply.JSON()
	if err != nil {
		return t, err
	}
	if json.Unmarshal(data, &t) != nil || strings.TrimSpace(t.Summary) == "" {
		return t, errors.New("the model's reply has no summary and entities")
	}
	kept := tag{Summary: tidy(markIfFull(t.Summary, summaryLength), maxSummaryChars)}
	for _, e := range t.Entities {
		e = entity{Text: tidy(e.Text, maxTitleChars), Type: tidy(e.Type, maxTitleChars)}
		if e.Text != "" && !slices.ContainsFunc(kept.Entities, func(seen entity) bool { return strings.EqualFold(seen.Text, e.Text) }) {
			kept.Entities = append(kept.Entities, e)
		}
	}
	return kept, nil
}

// describe asks for a tag and stores it. The vision model is used only if there are images.
func (r *run) describe(ctx context.Context, task string, images []llm.Part, prompt string) (blob, error) {
	model := r.Model
	if len(images) == 0 {
		model = cmp.Or(r.TextModel, model)
	}
	t, err := ask(ctx, r, llm.Request{
		Task: task, Model: model, Parts: append(images, llm.Text(prompt+tagFormat)), MaxTokens: tagTokens, Schema: json.RawMessage(tagSchema),
	}, decodeTag)
	if err != nil {
		return blob{}, err
	}
	data, _ := json.Marshal(t) // it holds only strings
	return r.scratch.put(data)
}

// loadTag gives the zero tag for what has none.
func (r *run) loadTag(b blob) (t tag, err error) {
	if b.size == 0 {
		return t, nil
	}
	data, err := r.scratch.get(b)
	if err != nil {
		return t, err
	}
	return t, json.Unmarshal(data, &t)
}

// tag describes one page. An empty page gets no tag, and costs no call.
func (r *run) tag(ctx context.Context, pg *pageInfo) (err error) {
	const task, prompt = "page_memory.tag", "Summarise this page in two sentences."
	if r.TagMode != "text" || pg.text.size == 0 {
		if err := r.render(ctx, pg); err != nil {
			return err
		}
		if pg.showsSomething() {
			pg.tag, err = r.describe(ctx, task, []llm.Part{r.imageOf(pg)}, prompt)
			return err
		}
	}
	text, err := r.excerpt([]piece{{text: pg.text}})
	if text == "" || err != nil {
		return err
	}
	pg.tag, err = r.describe(ctx, task, nil, "<page>\n"+text+"\n</page>\n"+prompt)
	return err
}

// excerpt is the start of the pieces' text.
func (r *run) excerpt(pieces []piece) (string, error) {
	var text []byte
	for _, p := range pieces {
		data, err := r.scratch.get(blob{offset: p.text.offset, size: min(p.text.size, int64(promptBytes-len(text)))})
		if err != nil {
			return "", err
		}
		if text = append(append(text, data...), '\n'); len(text) >= promptBytes {
			break
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(text), "")), nil
}

func (r *run) summarise(ctx context.Context) error {
	if r.Client == nil {
		return nil
	}
	return each(ctx, r.NodeAssemblyConcurrency, r.nodes, r.summariseNode)
}

func (r *run) summariseNode(ctx context.Context, n *node) error {
	pieces := slices.DeleteFunc(r.pieces(n), func(p piece) bool { return p.tag.size == 0 })
	switch {
	case len(pieces) == 0:
		return nil
	case len(pieces) == 1 && pieces[0].whole():
		n.tag = pieces[0].tag
		return nil
	}

	var images []llm.Part
	for _, p := range spread(pieces, summaryImages) {
		if r.TagMode != "text" && p.showsSomething() {
			images = append(images, r.imageOf(p.pageInfo))
		}
	}
	var prompt strings.Builder
	for _, p := range spread(pieces, summaryNotes) {
		t, err := r.loadTag(p.tag)
		if err != nil {
			return err
		}
		fmt.Fprintf(&prompt, "Page %d: %s\n", p.number(), tidy(t.Summary, maxNoteChars))
	}
	text, err := r.excerpt(pieces)
	if err != nil {
		return err
	}
	fmt.Fprintf(&prompt, "The section begins:\n<text>\n%s\n</text>\n", text)
	if n.level > 0 {
		fmt.Fprintf(&prompt, "Its title is %q, and its first and last pages may also hold other sections, which you must leave out. ", n.title)
	}
	n.tag, err = r.describe(ctx, "page_memory.node_summary", images, prompt.String()+"Summarise the whole section in three sentences.")
	return err
}

// spread picks up to count pieces evenly, from the first to the last.
func spread(pieces []piece, count int) []piece {
	if len(pieces) <= count {
		return pieces
	}
	picked := make([]piece, count)
	for i := range picked {
		picked[i] = pieces[i*(len(pieces)-1)/(count-1)]
	}
	return picked
}
