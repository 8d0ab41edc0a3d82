package sections

import (
	"context"
	"errors"
	"slices"

	"quire/internal/document"
	"quire/internal/engine/vision"
	"quire/internal/llm"
)

const (
	transcriptTokens        = 1500
	transcriptContinuations = 4
	// faintInk is the share of ink up to which a scan of an empty sheet can have specks and shadows.
	faintInk = 0.005
)

// transcribe has the model read each page that lacks text, once, and then divides the document.
func (r *run) transcribe(ctx context.Context) error {
	if r.Client != nil {
		unread := slices.DeleteFunc(slices.Clone(r.pages), func(pg *pageInfo) bool { return pg.unread == "" })
		if err := each(ctx, r.NodeAssemblyConcurrency, unread, r.transcribePage); err != nil {
			return err
		}
	}
	unread := slices.IndexFunc(r.pages, func(pg *pageInfo) bool { return pg.unread != "" })
	if unread >= 0 && !slices.ContainsFunc(r.pages, func(pg *pageInfo) bool { return pg.text.size > 0 }) {
		return document.Errorf(document.CodeUnread, "no text was read; page %d: %s", r.pages[unread].number(), r.pages[unread].unread)
	}
	return r.cutNodes()
}

func (r *run) transcribePage(ctx context.Context, pg *pageInfo) error {
	if err := r.render(ctx, pg); err != nil {
		return err
	}
	if !pg.showsSomething() {
		pg.unread = pg.unrenderable
		return nil
	}
	text, err := ask(ctx, r, llm.Request{
		Task: "page_memory.node_ocr", Model: r.Model, Parts: []llm.Part{r.imageOf(pg), llm.Text(vision.Prompt)},
		MaxTokens: transcriptTokens, MaxContinuations: transcriptContinuations,
	}, func(reply *llm.Reply) (string, error) { return vision.Transcript(reply), reply.Flaw() })
	switch {
	case errors.Is(err, llm.ErrEmpty) && pg.ink < faintInk:
		pg.unread = "the model gave an empty reply for this nearly blank page"
		return nil
	case err != nil:
		return err
	case text == "" && (pg.ink >= faintInk || pg.text.size > 0):
		pg.unread = "the page has ink, but the model found no text on it"
		return nil
	}
	pg.unread, pg.bodyStart = "", 0
	pg.text, err = r.scratch.put([]byte(text))
	return err
}
