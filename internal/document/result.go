package document

import (
	"encoding/json"
	"iter"
)

// Pages yields a document's pages in order, one in memory at a time. It can be
// ranged over more than once, and it ends after the first error.
type Pages = iter.Seq2[*Page, error]

// PagesOf yields pages that are already in memory.
func PagesOf(pages ...*Page) Pages {
	return func(yield func(*Page, error) bool) {
		for _, page := range pages {
			if !yield(page, nil) {
				return
			}
		}
	}
}

// Result is a document, read. What follows from its pages, such as the list of
// blank ones, is not repeated here.
type Result struct {
	// Engine is the engine that the document ended on.
	Engine      string `json:"engine"`
	Lang        string `json:"lang"`
	LangApplied bool   `json:"lang_applied"`
	// Repaired says what was wrong with a damaged file that could still be read.
	Repaired string   `json:"repaired,omitempty"`
	Metadata Metadata `json:"metadata,omitzero"`
	// Attachments names the files that are attached to a PDF or a message.
	Attachments []string `json:"attachments,omitempty"`
	// Structured is the outcome of field extraction, if it was asked for.
	Structured json.RawMessage `json:"structured,omitempty"`

	// Filename is the upload's, for the formats that name their source.
	Filename string `json:"-"`
	Pages    Pages  `json:"-"`
}
