package mistral

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"quire/internal/document"
	"quire/internal/format"
)

// Reply is the answer to a request, but for its pages.
type Reply struct {
	request *Request
	pages   document.Pages
	summary *format.Summary

	Model string `json:"model"`
	Usage struct {
		Pages int   `json:"pages_processed"`
		Bytes int64 `json:"doc_size_bytes"`
	} `json:"usage_info"`
	Annotation *string `json:"document_annotation"`
}

// NewReply answers req, whose document had size bytes. It fails if an annotation was asked for and none could be made.
func NewReply(req *Request, result *document.Result, summary *format.Summary, size int64) (*Reply, error) {
	r := &Reply{request: req, pages: result.Pages, summary: summary, Model: cmp.Or(req.Model, result.Engine)}
	r.Usage.Pages, r.Usage.Bytes = summary.NumPages, size
	if result.Structured == nil {
		return r, nil
	}
	var extracted struct {
		Fields    json.RawMessage `json:"fields"`
		NotJSON   string          `json:"_parse_error"`
		Violation string          `json:"_validation_error"`
	}
	if err := json.Unmarshal(result.Structured, &extracted); err != nil {
		return nil, fmt.Errorf("decode the extracted fields: %w", err)
	}
	if extracted.NotJSON != "" || extracted.Violation != "" {
		return nil, document.Errorf(document.CodeModelFailed, "the model's annotation does not follow document_annotation_format")
	}
	if string(extracted.Fields) != "null" {
		r.Annotation = new(string(extracted.Fields))
	}
	return r, nil
}

// Write streams the reply, with one page in memory at a time.
func (r *Reply) Write(w io.Writer) error {
	head, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if _, err := w.Write(head[:len(head)-1]); err != nil {
		return err
	}
	if r.summary.Unread.Count > 0 { // the key is Quire's own, as in its other replies
		if _, err := io.WriteString(w, `,"unread_pages":`); err != nil {
			return err
		}
		if err := r.summary.WriteUnread(w, r.pages); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(w, `,"pages":`); err != nil {
		return err
	}
	writer := &pageWriter{req: r.request}
	if err := format.WriteArray(w, r.pages, func(page *document.Page) any { return writer.object(page) }); err != nil {
		return err
	}
	_, err = io.WriteString(w, "}\n")
	return err
}
