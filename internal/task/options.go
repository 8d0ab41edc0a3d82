package task

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
)

// Form is the fields that a caller sent. It notes each that is wrong, for Err to report them together.
type Form interface {
	// Get parses a field into a string, int, float64 or bool, or a pointer to one. It leaves that alone if the field was not sent.
	Get(name string, into any) (sent bool)
	// FileText is a field that is often the content of a user's file.
	FileText(name string) string
	// Refuse notes those of the fields that were sent, and have not been asked for.
	Refuse(names ...string)
	Err() error
}

// OptionNames lists every option. A route refuses those that it cannot honour.
var OptionNames = append(slices.Sorted(maps.Keys(options(&pipeline.Request{}, &Output{}))), "structured", "schema")

// sectionsOptions are those that Sections takes. OCR takes all.
var sectionsOptions = []string{"engine", "lang", "quality", "dpi", "pages", "password", "text_layer", "format", "chunk_size"}

// options points to each field of the structs, by its JSON name.
func options(structs ...any) map[string]any {
	pointers := map[string]any{}
	for _, pointer := range structs {
		for field, value := range reflect.ValueOf(pointer).Elem().Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous {
				maps.Copy(pointers, options(value.Addr().Interface()))
			} else if field.Tag.Get("option") != "-" {
				pointers[name] = value.Addr().Interface()
			}
		}
	}
	return pointers
}

// fill sets those of the named options that are fields of the structs.
func fill(form Form, names []string, structs ...any) {
	pointers := options(structs...)
	for _, name := range names {
		if into := pointers[name]; into != nil {
			form.Get(name, into)
		}
	}
}

// ParseKind reads a kind's name in any case. The empty name is OCR.
func ParseKind(name string) (Kind, error) {
	switch kind := Kind(strings.ToLower(strings.TrimSpace(name))); kind {
	case "", OCR:
		return OCR, nil
	case Sections:
		return kind, nil
	default:
		return "", document.Errorf(document.CodeInvalidField, "task must be %s or %s", OCR, Sections)
	}
}

// Parse reads a task's options, and reports wrong types along with whatever else the form has noted.
// Without a format among them, the Accept header decides.
func Parse(kind Kind, form Form, accept string) (Spec, error) {
	s := Spec{Task: kind}
	if kind == Sections {
		fill(form, sectionsOptions, &s.Request, &s.Output)
		form.Refuse(OptionNames...)
	} else {
		fill(form, OptionNames, &s.Request, &s.Output)
		if form.Get("structured", &s.Structured); s.Structured {
			s.Schema = form.FileText("schema")
		}
	}
	if err := form.Err(); err != nil {
		return s, err
	}
	// The pipeline would take 0 for a field that was left out.
	if kind == OCR && s.Request.MaxDPIFactor < 1 && form.Get("max_dpi_factor", new(float64)) {
		return s, document.Errorf(document.CodeInvalidField, "max_dpi_factor must be at least 1.0")
	}
	err := s.chooseFormat(accept)
	return s, err
}

// ParseOutput is Parse for a download of a job's result, which may set only how that is written.
func (s *Spec) ParseOutput(form Form, accept string) error {
	if s.Format == format.JSON { // as it is for a job that named none
		s.Format = ""
	}
	if s.Task == Sections { // its rows were made with the job
		form.Refuse("margins", "page_markers", "page_markdown", "chunk_size")
	}
	fill(form, OptionNames, &s.Output)
	form.Get("unlock", &s.Request.Unlock)
	form.Refuse(OptionNames...)
	if err := form.Err(); err != nil {
		return err
	}
	return s.chooseFormat(accept)
}

func (s *Spec) chooseFormat(accept string) (err error) {
	switch name := format.Format(strings.ToLower(strings.TrimSpace(string(s.Format)))); {
	case s.Task == OCR && s.Format == "":
		s.Format = format.Negotiate(accept)
	case s.Task == OCR:
		s.Format, err = format.Parse(string(name))
	case name == ZIP, name == "" && strings.HasPrefix(accept, ZIP.ContentType()):
		s.Format = ZIP
	case name == format.JSON, name == "":
		s.Format = format.JSON
	default:
		err = document.Errorf(document.CodeInvalidField, "format must be json or zip")
	}
	return cmp.Or(err, s.Check(s.Format), s.checkPDFOptions())
}
