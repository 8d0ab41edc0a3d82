package format

import (
	"io"

	"quire/internal/document"
)

// Stream writes ndjson while a document is being read: a record for each page,
// then Finish or Fail. Each record has reached the writer when its call returns.
type Stream struct {
	out      *output
	repaired string
	summary  Summary
}

// NewStream starts a stream. repaired is what Result.Repaired will be.
func NewStream(w io.Writer, repaired string) *Stream {
	return &Stream{out: newOutput(w), repaired: repaired}
}

// pageRecord is a page object, with what the document object would say about that page.
type pageRecord struct {
	Type string `json:"type"`
	pageObject
	Blank      bool              `json:"blank,omitempty"`
	NoText     bool              `json:"no_text,omitempty"`
	Unread     string            `json:"unread,omitempty"`
	Stamps     []detectionObject `json:"stamps,omitempty"`
	Signatures []detectionObject `json:"signatures,omitempty"`
}

// PageRecord is a page as ndjson has it, ready for encoding/json. repaired is the document's Result.Repaired.
func PageRecord(page *document.Page, repaired string) any {
	return pageRecord{
		"page", newPageObject(page, repaired), page.Blank, page.NoText, page.Unread,
		detectionObjects(page, "stamp"), detectionObjects(page, "signature"),
	}
}

// Page writes the next page.
func (s *Stream) Page(page *document.Page) error {
	s.summary.Add(page)
	return s.out.line(PageRecord(page, s.repaired))
}

// Summary adds up the pages written so far.
func (s *Stream) Summary() *Summary { return &s.summary }

// Finish ends the stream with the summary record. It ranges over result.Pages only for a long list of pages.
func (s *Stream) Finish(result *document.Result) error {
	fields := append([]Field{{"type", "summary"}}, headFields(result)...)
	fields = append(fields, tailFields(result, &s.summary)...)
	return s.out.line(Object(append(fields, Field{"tally", s.summary.Tally()})...))
}

// Fail ends the stream with an error record that is safe to show to the client.
func (s *Stream) Fail(cause error) error {
	failure := document.AsError(cause)
	return s.out.line(Object(Field{"type", "error"}, Field{"code", failure.Code}, Field{"detail", failure.Message}))
}

func writeNDJSON(w io.Writer, result *document.Result, _ Options) error {
	stream := NewStream(w, result.Repaired)
	for page, err := range result.Pages {
		if err != nil {
			_ = stream.Fail(err) // the caller needs the first error
			return err
		}
		if err := stream.Page(page); err != nil {
			return err
		}
	}
	return stream.Finish(result)
}
