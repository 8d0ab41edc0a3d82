// Package task is what a caller can ask for: a document's text, with or without extracted
// fields, or its sections. It declares, parses and checks the options, and does the work,
// for every route of the API and for jobs alike.
package task

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/task/extract"
)

// Kind is what a task makes of its document.
type Kind string

// The kinds of task.
const (
	OCR      Kind = "ocr"
	Sections Kind = "sections"
)

// ZIP is the format of Sections that adds the pages' images to the JSON.
const ZIP format.Format = "zip"

// Spec is a task as it was asked for. Each field of Request and of Output is an option, under its JSON name.
//
// A job stores this JSON, and knows a resend by its hash. So fields keep their names and
// their order, and a new one is omitempty.
type Spec struct {
	Task     Kind   `json:"task"`
	Filename string `json:"filename"`
	// Bytes is the size of a job's upload.
	Bytes   int64            `json:"bytes"`
	Request pipeline.Request `json:"request"`
	// Plan is set by Check, if fields are to be extracted.
	Plan *extract.Plan `json:"plan,omitempty"`
	// OwnTextOnly is set by Check. It leaves pages that need OCR empty, for a model to transcribe with the sections.
	OwnTextOnly bool `json:"own_text_only,omitempty"`
	// HasMembers means that the documents inside the file are read too, each as a task of its own.
	HasMembers bool `json:"has_members,omitempty"`
	Output
	// Webhook is the address that is told when a job ends.
	Webhook string `json:"webhook_url,omitempty"`
	// Reply is what another API than the native one needs to answer for a job.
	Reply json.RawMessage `json:"reply,omitempty"`

	// Structured and Schema are what Plan is made from.
	Structured bool   `json:"-"`
	Schema     string `json:"-"`
}

// Output has the options that change only how a result is written. So a job's are defaults, which each download may replace.
type Output struct {
	Format               format.Format `json:"format,omitempty"`
	InvalidateSignatures bool          `json:"invalidate_signatures,omitempty"`
	format.Options
	document.PDFOptions
}

// ResultName is what to save the result as.
func (s Spec) ResultName() string { return s.stem() + s.Format.Extension() }

func (s Spec) stem() string {
	name := s.BaseName()
	return strings.TrimSuffix(name, path.Ext(name))
}

// BaseName is the upload's name without any folder.
func (s Spec) BaseName() string { return path.Base(cmp.Or(s.Filename, "document")) }
