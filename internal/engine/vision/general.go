package vision

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/document/tabletext"
	"quire/internal/engine"
	"quire/internal/engine/vision/fence"
	"quire/internal/llm"
)

// noText lets a model say that a page is blank, so that an empty reply is always a fault.
const noText = "[no text]"

// Prompt asks any vision model for a page's text. Transcript reads the answer.
const Prompt = "Transcribe all the text on this page, exactly as written and in reading order, as Markdown. " +
	"Do not translate, summarise or comment. If the page has no text, answer " + noText + "."

// Transcript is the page's Markdown in a reply to Prompt.
func Transcript(reply *llm.Reply) string {
	text := fence.Strip(reply.Text)
	if strings.EqualFold(strings.TrimSuffix(text, "."), noText) {
		return ""
	}
	return text
}

// New makes the engine "vlm", for any vision model. It shows pages at up to longestSide pixels.
func New(opts Options, longestSide int) *Engine {
	opts.Prompt = cmp.Or(opts.Prompt, Prompt)
	return &Engine{opts: opts, name: "vlm", returns: engine.Returns{Tables: true, Meta: true}, protocol: general{longestSide}}
}

type general struct{ longestSide int }

func (g general) size(page pixels.Shape) (int, int) { return within(page, g.longestSide) }

func (general) read(ctx context.Context, r *pageCall) (*document.Page, error) {
	reply, err := r.ask(ctx, imageFirst)
	if errors.Is(err, llm.ErrEmpty) {
		return r.emptyPage(r.staged.Source), nil
	}
	if err != nil {
		return nil, err
	}
	page := pageOf(reply, r.staged.Source)
	page.Text = Transcript(reply)
	page.Markdown, page.Tables = page.Text, tabletext.Parse(page.Text, reply.Confidence)
	return page, nil
}
