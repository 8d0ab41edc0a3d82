// Package extract has a language model fill in a schema from a document's text,
// and keeps the schemas.
package extract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"quire/internal/document"
	"quire/internal/llm"
	"quire/internal/resource/budget"
)

// maxContinuations lets a long list of items outgrow MaxTokens.
const maxContinuations = 3

// Options set up an Extractor.
type Options struct {
	// Disabled says why there is no extraction and how to turn it on. If it is empty, Client is set.
	Disabled string
	Client   *llm.Client
	Model    string
	Store    *Store
	Heap     *budget.Heap
	// DefaultSchema stands in for a request's empty schema field.
	DefaultSchema string
	MaxTokens     int
	// A text of more than MaxChars characters is read in parts, of which there may be MaxParts.
	MaxChars, MaxParts int
	// Validate checks the fields against a JSON Schema.
	Validate bool
}

// Extractor extracts fields. It is safe for concurrent use.
type Extractor struct{ opts Options }

// New makes an Extractor.
func New(opts Options) *Extractor { return &Extractor{opts: opts} }

// Outcome is the API's "structured" object.
type Outcome struct {
	Schema          string          `json:"schema"`
	Fields          json.RawMessage `json:"fields"`
	Note            string          `json:"_note,omitempty"`
	Parts           int             `json:"_parts,omitempty"`
	Conflicts       []string        `json:"_conflicts,omitempty"`
	ParseError      string          `json:"_parse_error,omitempty"`
	Raw             string          `json:"_raw,omitempty"`
	ValidationError string          `json:"_validation_error,omitempty"`
}

// Run extracts the plan's fields from all the text of pages. No text, a reply
// that is not JSON and fields that break the schema are told in the result, not as errors.
func (x *Extractor) Run(ctx context.Context, plan *Plan, pages document.Pages) (json.RawMessage, error) {
	if x.opts.Disabled != "" { // a stored plan may come to a replica that is set up otherwise
		return nil, document.Errorf(document.CodeNotConfigured, "structured extraction is off: %s", x.opts.Disabled)
	}
	out := &Outcome{Schema: plan.Label}
	parts, textBytes, err := x.countParts(pages, out)
	if err != nil {
		return nil, err
	}
	// A part is held as it was read, joined, in its prompt, and twice in the request's JSON.
	const copies = 5
	memory, err := x.opts.Heap.ReserveText(ctx, copies*int64(textBytes+len(plan.Schema.Body)+len(plan.Schema.PromptHint)))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	if err := x.readParts(ctx, plan, pages, parts, out); err != nil {
		return nil, err
	}
	if out.Fields != nil && x.opts.Validate && plan.Schema.Type == TypeJSONSchema {
		err := Compiling(ctx, x.opts.Heap, len(plan.Schema.Body), func() error {
			validator, err := newValidator(plan.Schema.Body)
			if err == nil {
				out.ValidationError = validator.violation(out.Fields)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(out)
}

// countParts counts the parts, so that a text with too many costs no model call, and notes what it lacks.
// textBytes is the size of the longest part or page.
func (x *Extractor) countParts(pages document.Pages, out *Outcome) (parts, textBytes int, err error) {
	flawed := 0
	watched := func(yield func(*document.Page, error) bool) {
		for page, err := range pages {
			if err == nil {
				textBytes = max(textBytes, len(page.Text))
				if page.Unread != "" || page.Degraded != "" {
					flawed++
				}
			}
			if !yield(page, err) {
				return
			}
		}
	}
	for text, err := range split(watched, x.opts.MaxChars) {
		if err != nil {
			return 0, 0, err
		}
		textBytes = max(textBytes, len(text))
		if parts++; parts > x.opts.MaxParts {
			return 0, 0, document.Errorf(document.CodeTooLarge,
				"the text is too long for extraction: over %d parts (ocr.extract_max_parts) of %d characters "+
					"(ocr.extract_max_chars); choose fewer pages", x.opts.MaxParts, x.opts.MaxChars)
		}
	}
	switch {
	case parts == 0:
		out.Note = "the document has no text to extract from"
	case flawed > 0:
		out.Note = fmt.Sprintf("%d page(s) were not read in full, so fields may be missing", flawed)
	}
	if parts > 1 {
		out.Parts = parts
	}
	return parts, textBytes, nil
}

func (x *Extractor) readParts(ctx context.Context, plan *Plan, pages document.Pages, parts int, out *Outcome) error {
	var merged merger
	part := 0
	for text, err := range split(pages, x.opts.MaxChars) {
		if err != nil {
			return err
		}
		part++
		reply, err := x.opts.Client.Complete(ctx, llm.Request{
			Task: "extract.fields", Model: x.opts.Model, Parts: []llm.Part{llm.Text(plan.prompt(text, part, parts))},
			MaxTokens: x.opts.MaxTokens, MaxContinuations: maxContinuations, Schema: plan.replySchema(),
		})
		if errors.Is(err, llm.ErrTooLong) {
			return document.Errorf(document.CodeTooLarge,
				"the text does not fit the extraction model's context; raise that on its server, or lower ocr.extract_max_chars (%d)",
				x.opts.MaxChars).Because(err)
		}
		if err != nil {
			return err
		}
		fields, err := reply.JSON()
		if err != nil {
			out.Fields, out.Conflicts, out.ParseError, out.Raw = nil, nil, err.Error(), reply.Text
			return nil // the contract makes this a result
		}
		if out.Fields, out.Conflicts, err = merged.add(fields); err != nil {
			return err
		}
	}
	return nil
}
