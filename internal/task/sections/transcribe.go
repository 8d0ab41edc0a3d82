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

// transcribe has the model read each page that wants text, once, and then divides the document.
func (r *run) transcribe(ctx context.Context) error {
	if r.Client != nil {
		wanting := slices.DeleteFunc(slices.Clone(r.sheets), func(s *sheet) bool { return s.wanting == "" })
		if err := each(ctx, r.NodeAssemblyConcurrency, wanting, r.transcribeSheet); err != nil {
			return err
		}
	}
	unread := slices.IndexFunc(r.sheets, func(s *sheet) bool { return s.wanting != "" })
	if unread >= 0 && !slices.ContainsFunc(r.sheets, func(s *sheet) bool { return s.text.size > 0 }) {
		return document.Errorf(document.CodeUnread, "no text was read; page %d: %s", r.sheets[unread].number(), r.sheets[unread].wanting)
	}
	return r.cutNodes()
}

func (r *run) transcribeSheet(ctx context.Context, s *sheet) error {
	if err := r.render(ctx, s); err != nil {
		return err
	}
	if !s.showsSomething() {
		s.wanting = s.unrenderable
		return nil
	}
	text, err := ask(ctx, r, llm.Request{
		Task: "page_memory.node_ocr", Model: r.Model, Parts: []llm.Part{r.imageOf(s), llm.Text(vision.Prompt)},
		MaxTokens: transcriptTokens, MaxContinuations: transcriptContinuations,
	}, func(reply *llm.Reply) (string, error) { return vision.Transcript(reply), reply.Flaw() })
	switch {
	case errors.Is(err, llm.ErrEmpty) && s.ink < faintInk:
		s.wanting = "the model gave an empty reply for this nearly blank page"
		return nil
	case err != nil:
		return err
	case text == "" && (s.ink >= faintInk || s.text.size > 0):
		s.wanting = "the page has ink, but the model found no text on it"
		return nil
	}
	s.wanting, s.bodyStart = "", 0
	s.text, err = r.scratch.put([]byte(text))
	return err
}
