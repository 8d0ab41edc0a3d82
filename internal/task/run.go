package task

import (
	"context"
	"errors"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

// sectionsBytesPerPage is about what sections keep in memory for a page.
const sectionsBytesPerPage = 1 << 10

// Run is a task that is done while its caller waits. All that it makes stays in the spool until it is closed.
type Run struct {
	Spec Spec
	// Pages can be followed while Do lasts.
	Pages *spool.Pages
	// Do sets these. The Pages of Result are left for the caller to load.
	Result   *document.Result
	Products Products
	PDF      *PDF

	runner *Runner
	doc    *pipeline.Document
	dir    *spool.Dir
	memory *budget.Holding
	// What has been added to memory for doc, and for all that outlasts it.
	docBytes, resultBytes int64
}

// Start opens the file at path, in dir, and makes room for its pages. The caller must go on to Do and Close.
func (r *Runner) Start(ctx context.Context, spec Spec, path string, dir *spool.Dir, memory *budget.Holding) (*Run, error) {
	doc, err := r.Open(ctx, spec, path)
	if err != nil {
		return nil, err
	}
	perPage := int64(spool.IndexBytes)
	if spec.Task == Sections {
		perPage += sectionsBytesPerPage
	}
	run := &Run{
		Spec: spec, Result: doc.Result(nil), runner: r, doc: doc, dir: dir, memory: memory,
		docBytes: doc.HeapBytes(), resultBytes: perPage * int64(len(doc.Pages())),
	}
	if err = memory.Add(run.docBytes + run.resultBytes); err == nil {
		if run.Pages, err = dir.NewPages(doc.Pages()); err == nil {
			return run, nil
		}
		memory.Remove(run.docBytes + run.resultBytes)
	}
	doc.Close()
	return nil, err
}

// Do reads the pages, makes the rest of the result, and closes the document.
func (r *Run) Do(ctx context.Context) error {
	doc := r.doc
	r.doc = nil
	defer r.memory.Remove(r.docBytes)
	defer doc.Close()
	err := r.runner.Read(ctx, r.Spec, doc, doc.Pages(), func(page *document.Page) error {
		if doc.MayReplace(page) {
			return r.Pages.PutDraft(page)
		}
		return r.Pages.Put(page)
	})
	if r.Pages.Settle(); err != nil {
		return err
	}
	if r.Products, err = r.runner.Finish(ctx, r.Spec, doc, r.dir, r.Pages.All()); err != nil {
		return err
	}
	if err := r.memory.Add(int64(len(r.Products.Structured))); err != nil {
		return err
	}
	r.resultBytes += int64(len(r.Products.Structured))
	r.Result = doc.Result(nil)
	r.Result.Structured = r.Products.Structured
	if r.Spec.Format == format.PDF {
		r.PDF, err = r.runner.Searchable(ctx, r.Spec, doc, r.dir, r.Pages.All())
	}
	return err
}

// Close gives up the result's files and memory.
func (r *Run) Close() error {
	r.memory.Remove(r.resultBytes)
	err := errors.Join(r.Pages.Close(), r.Products.Close())
	if r.PDF != nil {
		err = errors.Join(err, r.PDF.Close())
	}
	return err
}
