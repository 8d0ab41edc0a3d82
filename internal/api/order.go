package api

import (
	"net/http"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/task/extract"
)

// order is what the fields of a form ask for.
type order struct {
	request              pipeline.Request
	format               format.Format
	invalidateSignatures bool
	structured           bool
	schema               string
	// plan is set by resolve, if structured is.
	plan *extract.Plan
}

// parseOrder reads the fields that all the multipart routes share. It reports
// wrong types, along with whatever else has been noted in the form.
func parseOrder(r *http.Request, f *form) (*order, error) {
	o := &order{
		request: pipeline.Request{
			Engine:           f.text("engine"),
			DPI:              valueOr(f.integer("dpi"), 0),
			Lang:             f.text("lang"),
			Quality:          f.text("quality"),
			WordList:         f.boolean("word_list"),
			Pages:            f.text("pages"),
			Password:         f.text("password"),
			TextLayer:        f.text("text_layer"),
			Detect:           f.text("detect"),
			MaxTokens:        valueOr(f.integer("max_tokens"), 0),
			MaxContinuations: f.integer("max_continuations"),
			Layout:           f.boolean("layout"),
			NativeDPI:        valueOr(f.boolean("native_dpi"), false),
			ImageFormat:      f.text("page_image_format"),
			Unlock:           valueOr(f.boolean("unlock"), false),
		},
		invalidateSignatures: valueOr(f.boolean("invalidate_signatures"), false),
		structured:           valueOr(f.boolean("structured"), false),
	}
	if o.structured {
		o.schema = f.fileText("schema")
	}
	factor, formatName := f.number("max_dpi_factor"), f.text("format")
	if err := f.err(); err != nil {
		return nil, err
	}

	// The pipeline would take 0 for a field that was left out.
	if o.request.MaxDPIFactor = valueOr(factor, 0); factor != nil && *factor < 1 {
		return nil, document.Errorf(document.CodeInvalidField, "max_dpi_factor must be at least 1.0")
	}
	var err error
	o.format, err = chooseFormat(r, formatName)
	return o, err
}

// chooseFormat goes by the field, else the Accept header.
func chooseFormat(r *http.Request, field string) (format.Format, error) {
	if field != "" {
		return format.Parse(field)
	}
	return format.Negotiate(r.Header.Get("Accept")), nil
}

// resolve checks the order's values and fills in the defaults, before any page is read.
func (s *Server) resolve(r *http.Request, o *order) (err error) {
	if o.request, err = s.opts.Pipeline.Resolve(o.request); err != nil || !o.structured {
		return err
	}
	if o.format != format.JSON && o.format != format.NDJSON {
		return document.Errorf(document.CodeInvalidField, "structured needs format json or ndjson: %s has no place for the fields", o.format)
	}
	if err := s.compiling(r, len(o.schema), func() (err error) {
		o.plan, err = s.opts.Extractor.Prepare(r.Context(), o.schema)
		return err
	}); err != nil {
		return err
	}
	schema := o.plan.Schema // a stored one was not charged as a field
	return outcomeOf(r).memory.Add(int64(len(schema.Body) + len(schema.Description) + len(schema.Language) + len(schema.PromptHint)))
}
