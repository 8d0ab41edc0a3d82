package mistral

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/structure"
	"quire/internal/task/extract"
)

type usage struct {
	Pages int   `json:"pages_processed"`
	Bytes int64 `json:"doc_size_bytes"`
}

// WriteReply answers req, whose document had size bytes, with one page in memory at a time.
// It writes nothing and fails if an annotation was asked for and none could be made.
func WriteReply(w io.Writer, req *Request, result *document.Result, summary *format.Summary, size int64) error {
	annotation, err := annotationOf(result.Structured)
	if err != nil {
		return err
	}
	fields := []format.Field{
		{Key: "model", Value: cmp.Or(req.Model, result.Engine)},
		{Key: "usage_info", Value: usage{summary.NumPages, size}},
		{Key: "document_annotation", Value: annotation},
	}
	if summary.Unread.Count > 0 { // the key is Quire's own, as in its other replies
		fields = append(fields, format.Field{Key: "unread_pages", Value: summary.UnreadPages(result.Pages)})
	}
	if summary.Doubtful.Count > 0 {
		fields = append(fields, format.Field{Key: "doubtful_pages", Value: summary.DoubtfulPages(result.Pages)})
	}
	writer := &pageWriter{req: req}
	pages := format.BlockArray(result.Pages, func(page structure.Page) any { return writer.object(page) })
	return format.WriteValue(w, format.Object(append(fields, format.Field{Key: "pages", Value: pages})...))
}

func annotationOf(structured json.RawMessage) (*string, error) {
	if structured == nil {
		return nil, nil
	}
	var extracted extract.Outcome
	switch err := json.Unmarshal(structured, &extracted); {
	case err != nil:
		return nil, fmt.Errorf("decode the extracted fields: %w", err)
	case extracted.ParseError != "" || extracted.ValidationError != "":
		return nil, document.Errorf(document.CodeModelFailed, "the model's annotation does not follow document_annotation_format")
	case string(extracted.Fields) == "null":
		return nil, nil
	}
	return new(string(extracted.Fields)), nil
}
