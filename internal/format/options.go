package format

import (
	"slices"

	"quire/internal/document"
)

// Options say how a result is written. They are fields of a request, and a job stores them.
type Options struct {
	// Margins is what becomes of running titles, page numbers and the like.
	Margins Margins `json:"margins,omitempty"`
	// PageMarkers puts a comment where each page starts.
	PageMarkers bool `json:"page_markers,omitempty"`
	// PageMarkdown gives each page of the JSON its Markdown.
	PageMarkdown bool `json:"page_markdown,omitempty"`
	// ChunkSize is the most characters in a chunk, or nil for the default.
	ChunkSize *int `json:"chunk_size,omitempty"`
	// Table has CSV and XLSX hold only one table: "3.0" is the first on page 3.
	Table string `json:"table,omitempty"`
	// FormFeeds ends each page of a text with a form feed, as pdftotext does.
	FormFeeds bool `json:"form_feeds,omitempty"`
}

// Margins is a way to write the text in a page's margins. By default it is a comment,
// but chunks leave out page numbers and what page after page repeats.
type Margins string

// The ways.
const (
	MarginsComment Margins = "comment"
	MarginsKeep    Margins = "keep"
	MarginsDrop    Margins = "drop"
)

// Sizes of chunks, in characters. One chunk is kept in memory for as long as a client takes.
const (
	minChunkSize, defaultChunkSize, maxChunkSize = 200, 2000, 32_000
)

// Check refuses values that cannot be honoured in a format.
func (o Options) Check(f Format) error {
	_, tableIsPlace := parseTablePlace(o.Table)
	switch {
	case o.Table != "" && (!tableIsPlace || f != CSV && f != XLSX):
		return document.Errorf(document.CodeInvalidField, "table needs format csv or xlsx, and a page and a position on it, as in 3.0")
	case !slices.Contains([]Margins{"", MarginsComment, MarginsKeep, MarginsDrop}, o.Margins):
		return document.Errorf(document.CodeInvalidField, "margins must be %s, %s or %s", MarginsComment, MarginsKeep, MarginsDrop)
	case o.ChunkSize != nil && (*o.ChunkSize < minChunkSize || *o.ChunkSize > maxChunkSize):
		return document.Errorf(document.CodeInvalidField, "chunk_size must be from %d to %d characters", minChunkSize, maxChunkSize)
	case o.PageMarkdown && f == NDJSON:
		return document.Errorf(document.CodeInvalidField,
			"page_markdown needs format json: Markdown is written from the whole document, and ndjson sends each page as it is read")
	default:
		return nil
	}
}
