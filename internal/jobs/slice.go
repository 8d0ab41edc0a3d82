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
)

// reading is one run of a slice.
type reading struct {
	run
	service *Service
	// indices gives the page of the document at each place that was missing when the run began.
	indices map[int]int
	// failures is kept when pages are read one by one.
	failures map[int]error
	out      *outbox
}

func (s *Service) runSlice(ctx context.Context, row *rivertype.JobRow, part slice) error {
	r := &reading{run: run{row: row, job: part.Job}, service: s, indices: map[int]int{}, failures: map[int]error{}}
	return s.conclude(ctx, &r.run, r.work(ctx, part))
}

func (r *reading) work(ctx context.Context, part slice) error {
	s := r.service
	job, err := s.pending(ctx, part.Job)
	if err != nil {
		return err
	}
	missing, err := s.missingPages(ctx, part)
	if err != nil || len(missing) == 0 {
		return err
	}
	if route := s.route(job, part); route.Args.Kind() != r.row.Kind {
		// A fallback has moved the job to the other lane.
		return s.store.Transact(ctx, func(tx *store.Tx) error {
			_, err := s.queue.InsertTx(ctx, tx.SQL, route.Args, route.InsertOpts)
			return err
		})
	}
	if err := cmp.Or(r.checkLosses(), s.markRunning(ctx, job)); err != nil {
		return err
	}

	began := time.Now()
	return s.copies.lend(ctx, job, func(ctx context.Context, doc *pipeline.Document) error {
		if len(doc.Pages()) != job.NumPages {
			return document.Errorf(document.CodeCorruptDocument,
				"the document had %d pages when it was accepted, and opens with %d now", job.NumPages, len(doc.Pages()))
		}
		for _, place := range missing {
			r.indices[place] = doc.Pages()[place]
		}
		r.out, r.abandon = s.newOutbox(job, doc, time.Since(began)), r.reportFailures
		err := r.out.during(ctx, func() error { return r.read(ctx, doc, missing) })
		r.progressed = r.out.saved > 0
		if r.out.saved == len(missing) {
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
// by one, so that the blame falls on the right page and a slow machine still gets on.
func (r *reading) read(ctx context.Context, doc *pipeline.Document, places []int) error {
	if historyOf(r.row) == (history{}) {
		return r.readTogether(ctx, doc, places)
	}
	var first error
	for _, place := range places {
		err := explain(ctx, r.readTogether(ctx, doc, []int{place}))
		if err == nil {
			continue
		}
		if passing(err) {
			return err
		}
		r.failures[place], first = err, cmp.Or(first, err)
		if ctx.Err() != nil {
			break
		}
	}
	return first
}

func (r *reading) readTogether(ctx context.Context, doc *pipeline.Document, places []int) error {
	indices := make([]int, len(places))
	for i, place := range places {
		indices[i] = r.indices[place]
	}
	return r.service.opts.Tasks.Read(ctx, r.out.job.Spec, doc, indices, func(page *document.Page) error {
		return r.out.put(places[slices.Index(indices, page.Index)], page)
	})
}

// reportFailures saves the pages that have had their attempts as unread.
func (r *reading) reportFailures(ctx context.Context) (finished bool, err error) {
	for place, cause := range r.failures {
		why := "it kept failing: " + document.AsError(cause).Message
		if err := r.out.put(place, &document.Page{Index: r.indices[place], Unread: why}); err != nil {
			return false, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, saveMargin)
	defer cancel()
	err = r.out.flush(ctx)
	return r.out.saved == len(r.indices), err
}
