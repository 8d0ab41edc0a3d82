package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river/rivertype"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/pipeline"
	"quire/internal/resource/tracing"
)

// sliceRun is one run of a slice.
type sliceRun struct {
	run
	service *Service
	// indices gives the page of the document at each position that was missing when the run began.
	indices map[int]int
	// failures is kept when pages are read one by one.
	failures map[int]error
	saver    *pageSaver
}

func (s *Service) runSlice(ctx context.Context, row *rivertype.JobRow, part slice) error {
	r := &sliceRun{run: run{row: row, job: part.Job}, service: s, indices: map[int]int{}, failures: map[int]error{}}
	return s.conclude(ctx, &r.run, r.work(ctx, part))
}

func (r *sliceRun) work(ctx context.Context, part slice) (err error) {
	s := r.service
	job, err := s.pending(ctx, part.Job)
	if err != nil {
		return err
	}
	ctx, span := s.workFor(ctx, job, "job slice")
	defer func() { tracing.End(span, err) }()
	missing, err := s.missingPages(ctx, part)
	if err != nil || len(missing) == 0 {
		return err
	}
	if route := s.route(job, part); route.Args.Kind() != r.row.Kind {
		// A fallback has moved the job to the other queue.
		return s.store.Transact(ctx, func(tx *store.Tx) error {
			_, err := s.queue.InsertTx(ctx, tx.SQL, route.Args, route.InsertOpts)
			return err
		})
	}
	if err := cmp.Or(r.checkLostRuns(), s.markRunning(ctx, job)); err != nil {
		return err
	}

	began := time.Now()
	return s.working.use(ctx, job, func(ctx context.Context, doc *pipeline.Document) error {
		if len(doc.Pages()) != job.NumPages {
			return document.Errorf(document.CodeCorruptDocument,
				"the document had %d pages when it was accepted, and opens with %d now", job.NumPages, len(doc.Pages()))
		}
		for _, position := range missing {
			r.indices[position] = doc.Pages()[position]
		}
		r.saver, r.abandon = s.newPageSaver(job, doc, time.Since(began)), r.reportFailures
		err := r.saver.during(ctx, func() error { return r.read(ctx, doc, missing) })
		r.progressed = r.saver.saved > 0
		if r.saver.saved == len(missing) {
			return nil // even if a second look at a short page failed
		}
		return err
	})
}

func (s *Service) markRunning(ctx context.Context, job *Job) error {
	if job.Status != Queued {
		return nil
	}
	return s.advance(ctx, job.ID, func(_ *store.Tx, job *Job) error {
		if job.Status == Queued {
			job.Status, job.Started = Running, time.Now()
		}
		return nil
	})
}

// read reads the pages together. Once that has failed or timed out it reads them one
// by one, so that the right page is reported and a slow machine still progresses.
func (r *sliceRun) read(ctx context.Context, doc *pipeline.Document, positions []int) error {
	if historyOf(r.row) == (history{}) {
		return r.readTogether(ctx, doc, positions)
	}
	var first error
	for _, position := range positions {
		err := explain(ctx, r.readTogether(ctx, doc, []int{position}))
		if err == nil {
			continue
		}
		if transient(err) {
			return err
		}
		r.failures[position], first = err, cmp.Or(first, err)
		if ctx.Err() != nil {
			break
		}
	}
	return first
}

func (r *sliceRun) readTogether(ctx context.Context, doc *pipeline.Document, positions []int) error {
	indices := make([]int, len(positions))
	for i, position := range positions {
		indices[i] = r.indices[position]
	}
	return r.service.opts.Tasks.Read(ctx, r.saver.job.Spec, doc, indices, func(page *document.Page) error {
		return r.saver.put(positions[slices.Index(indices, page.Index)], page)
	})
}

// reportFailures saves the pages that have had their attempts as unread.
func (r *sliceRun) reportFailures(ctx context.Context) (finished bool, err error) {
	for position, cause := range r.failures {
		why := "it kept failing: " + document.AsError(cause).Message
		if err := r.saver.put(position, &document.Page{Index: r.indices[position], Unread: why}); err != nil {
			return false, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, saveMargin)
	defer cancel()
	err = r.saver.flush(ctx)
	return r.saver.saved == len(r.indices), err
}
