package mistral

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"quire/internal/api/server"
	"quire/internal/api/server/inline"
	"quire/internal/document"
)

// Request is the body of POST /v1/ocr. A null counts as left out.
type Request struct {
	Model    string    `json:"model"`
	Document Document  `json:"document"`
	Pages    Selection `json:"pages"`

	TableFormat   string `json:"table_format"`
	ExtractHeader bool   `json:"extract_header"`
	ExtractFooter bool   `json:"extract_footer"`
	IncludeBlocks *bool  `json:"include_blocks"` // true if left out
	IncludeImages bool   `json:"include_image_base64"`
	Confidence    string `json:"confidence_scores_granularity"`

	BoxAnnotation    *annotationFormat `json:"bbox_annotation_format"`
	Annotation       *annotationFormat `json:"document_annotation_format"`
	AnnotationPrompt string            `json:"document_annotation_prompt"`
}

type annotationFormat struct {
	JSONSchema struct {
		Schema map[string]json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

// Document says where the document is. Its "type" has a default, so the key that is set decides.
type Document struct {
	DocumentURL string   `json:"document_url"`
	ImageURL    imageURL `json:"image_url"`
	FileID      string   `json:"file_id"`
}

// UnmarshalJSON refuses a repeated key.
func (d *Document) UnmarshalJSON(text []byte) error {
	type plain Document
	return server.Unmarshal(text, (*plain)(d))
}

// URL is the document's address: inline.Taken if it came in the request, and empty if it has none.
func (d Document) URL() string { return cmp.Or(d.DocumentURL, string(d.ImageURL)) }

// imageURL is written as a string, or as {"url": string}.
type imageURL string

func (u *imageURL) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, (*string)(u))
	}
	return json.Unmarshal(text, &struct {
		URL *string `json:"url"`
	}{(*string)(u)})
}

// Selection is pages as in "0,2-4". It is written like that, or as a list of numbers.
type Selection string

// UnmarshalJSON takes either form.
func (s *Selection) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*string)(s))
	}
	var indices []int
	if err := json.Unmarshal(text, &indices); err != nil {
		return err
	}
	names := make([]string, len(indices))
	for i, index := range indices {
		names[i] = strconv.Itoa(index)
	}
	*s = Selection(strings.Join(names, ","))
	return nil
}

// Decode reads a request. If its document is a data URI, save is given the decoded
// bytes as they arrive, and must read them all. Faults in the JSON are encoding/json's errors.
func Decode(body io.Reader, save func(content io.Reader) error) (*Request, error) {
	text, err := inline.Take(body, func(topKey, key string) inline.Form {
		if topKey == "document" && (key == "document_url" || key == "image_url" || key == "url") {
			return inline.DataURI
		}
		return inline.None
	}, save)
	if err != nil {
		return nil, err
	}
	var req Request
	if err := server.Unmarshal(text, &req); err != nil {
		return nil, err
	}
	return &req, nil
}

// Check refuses options that cannot be honoured.
func (r *Request) Check() error {
	switch d := r.Document; {
	case d.DocumentURL != "" && d.ImageURL != "", d.URL() != "" && d.FileID != "":
		return document.Errorf(document.CodeInvalidField, "document must have only one of document_url, image_url and file_id")
	case !slices.Contains([]string{"", "markdown", "html"}, r.TableFormat):
		return document.Errorf(document.CodeInvalidField, "table_format must be markdown or html")
	case !slices.Contains([]string{"", "page", "block", "word"}, r.Confidence):
		return document.Errorf(document.CodeInvalidField, "confidence_scores_granularity must be page, block or word")
	case r.BoxAnnotation != nil:
		return document.Errorf(document.CodeInvalidField,
			"bbox_annotation_format cannot be used: this server does not cut out or describe images")
	case r.Annotation != nil && r.Annotation.JSONSchema.Schema == nil:
		return document.Errorf(document.CodeInvalidField, "document_annotation_format must have a json_schema.schema")
	default:
		return nil
	}
}

// AnnotationSchema is the annotation format as an inline schema for extraction, or "" if there is none.
func (r *Request) AnnotationSchema() string {
	if r.Annotation == nil {
		return ""
	}
	// It cannot fail, because every part of it has just been decoded.
	envelope, _ := json.Marshal(map[string]any{
		"type": "jsonschema", "schema": r.Annotation.JSONSchema.Schema, "prompt_hint": r.AnnotationPrompt,
	})
	return string(envelope)
}
