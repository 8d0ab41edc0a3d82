package task

import (
	"context"
	"encoding/json"
	"io"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
	"quire/internal/task/extract"
	"quire/internal/task/sections"
)

// Runner does the steps of a task: Check, Open, Read, Finish and, for a PDF, Searchable.
// A job takes them one by one, and a Run all at once. It is safe for concurrent use.
type Runner struct {
	Pipeline  *pipeline.Pipeline
	Spool     *spool.Spool
	Heap      *budget.Heap
	Extractor *extract.Extractor
	Sections  *sections.Builder
}

// Check refuses wrong values before any page is read, and completes spec, whose Plan it adds to memory.
// The Request stays as it was sent, so that a resend is known whatever the defaults have become.
func (r *Runner) Check(ctx context.Context, spec *Spec, memory *budget.Holding) error {
	// A caller who names no engine leaves scans to the model, which has to look at them anyway.
	spec.OwnTextOnly = spec.Task == Sections && spec.Request.Engine == "" && r.Sections.Transcribes()
	if _, err := r.Pipeline.Resolve(spec.Request); err != nil || !spec.Structured {
		return err
	}
	if spec.Format != format.JSON && spec.Format != format.NDJSON {
		return document.Errorf(document.CodeInvalidField, "structured needs format json or ndjson: %s has no place for the fields", spec.Format)
	}
	err := extract.Compiling(ctx, r.Heap, len(spec.Schema), func() (err error) {
		spec.Plan, err = r.Extractor.Prepare(ctx, spec.Schema)
		return err
	})
	if err != nil {
		return err
	}
	return memory.Add(int64(spec.Plan.Schema.Size()))
}

// Open opens the file at path, unless it is a document that the task cannot be done for.
func (r *Runner) Open(ctx context.Context, spec Spec, path string) (*pipeline.Document, error) {
	doc, err := r.Pipeline.Open(ctx, path, spec.Request)
	if err != nil {
		return nil, err
	}
	if err := r.checkDocument(spec, doc); err != nil {
		doc.Close()
		return nil, err
	}
	return doc, nil
}

func (r *Runner) checkDocument(spec Spec, doc *pipeline.Document) error {
	if info := doc.Info(); info.Message && len(info.Attachments) > 0 && !spec.HasMembers {
		return document.Errorf(document.CodeUnsupportedFormat,
			"the file is an e-mail with attachments, not a PDF or an image: %s", protocol.WhereToSend)
	}
	if spec.Task == Sections {
		return r.Sections.CheckLength(len(doc.Pages()))
	}
	if spec.Format == format.PDF {
		return spec.checkForPDF(doc.Info())
	}
	return nil
}

// Read reads the pages with these indices.
func (r *Runner) Read(ctx context.Context, spec Spec, doc *pipeline.Document, indices []int, save pipeline.Save) error {
	if spec.OwnTextOnly {
		return doc.ReadOwnText(ctx, indices, save)
	}
	return doc.Read(ctx, indices, save)
}

// NeedsFinish reports whether Finish has anything to do.
func (s Spec) NeedsFinish() bool { return s.Task == Sections || s.Plan != nil }

// Products is what Finish makes.
type Products struct {
	// Structured is the outcome of field extraction.
	Structured json.RawMessage
	// Writers has the sections in each format that they can be had in.
	Writers  map[format.Format]func(io.Writer) error
	sections *sections.Result
}

// Close gives up the file behind Writers.
func (p Products) Close() error {
	if p.sections == nil {
		return nil
	}
	return p.sections.Close()
}

// Finish does what needs all the pages. Its files go in dir.
func (r *Runner) Finish(ctx context.Context, spec Spec, doc *pipeline.Document, dir *spool.Dir, pages spool.StoredPages) (Products, error) {
	switch {
	case spec.Plan != nil:
		fields, err := r.Extractor.Run(ctx, spec.Plan, spool.LoadText(ctx, r.Heap, pages))
		return Products{Structured: fields}, err
	case spec.Task != Sections:
		return Products{}, nil
	case spec.OwnTextOnly && !r.Sections.Transcribes():
		return Products{}, document.Errorf(document.CodeNotConfigured,
			"the job's scans were left for a model to read, and this server has none (vlm.url)")
	}
	zipped := spec.Format == ZIP
	built, err := r.Sections.Build(ctx, sections.Input{
		Name: spec.BaseName(), Doc: doc, Dir: dir, Images: zipped, ChunkSize: spec.ChunkSize, Pages: spool.Load(ctx, r.Heap, pages),
	})
	if err != nil {
		return Products{}, err
	}
	products := Products{Writers: map[format.Format]func(io.Writer) error{format.JSON: built.WriteJSON}, sections: built}
	if zipped {
		products.Writers[ZIP] = built.WriteZIP
	}
	return products, nil
}
