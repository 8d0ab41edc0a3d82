package jobs

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/pipeline"
	"quire/internal/task"
)

// outbox saves the pages of one run. They wait in it, packed, so that a database
// that is slow or down holds nothing of the memory budget.
type outbox struct {
	service *Service
	job     *Job // as the run found it
	doc     *pipeline.Document
	arrived chan struct{}

	// Only one flush runs at a time, and these are its own.
	saved        int
	fetching     time.Duration // not yet added to the job's timers
	readingSince time.Time

	mu    sync.Mutex
	pages map[int]packedPage // by place
}

func (s *Service) newOutbox(job *Job, doc *pipeline.Document, fetching time.Duration) *outbox {
	return &outbox{
		service: s, job: job, doc: doc, arrived: make(chan struct{}, 1),
		fetching: fetching, readingSince: time.Now(), pages: map[int]packedPage{},
	}
}

// put takes a page without waiting.
func (o *outbox) put(place int, page *document.Page) error {
	packed, err := o.service.packer.pack(page)
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pages[place] = packed
	select {
	case o.arrived <- struct{}{}:
	default:
	}
	return nil
}

// during saves the pages that read puts, as they come, and the rest when it returns.
func (o *outbox) during(ctx context.Context, read func() error) error {
	if o.service.opts.Rereads { // a saved page is final
		readErr := read()
		return cmp.Or(o.flush(ctx), readErr)
	}
	done := make(chan struct{})
	var saving sync.WaitGroup
	var savingErr error
	saving.Go(func() {
		defer document.Contain(&savingErr)
		for {
			select {
			case <-o.arrived:
				_ = o.flush(ctx) // the last flush tries again, and reports
			case <-done:
				return
			}
		}
	})
	readErr := read()
	close(done)
	saving.Wait()
	return cmp.Or(savingErr, o.flush(ctx), readErr)
}

// flush saves the pages in hand.
func (o *outbox) flush(ctx context.Context) error {
	o.mu.Lock()
	pages := maps.Clone(o.pages)
	o.mu.Unlock()
	if len(pages) == 0 {
		return nil
	}
	now := time.Now()
	if err := persist(ctx, func(ctx context.Context) error { return o.save(ctx, pages, now) }); err != nil {
		return err
	}
	o.saved, o.fetching, o.readingSince = o.saved+len(pages), 0, now

	o.mu.Lock()
	defer o.mu.Unlock()
	for place := range pages {
		delete(o.pages, place)
	}
	return nil
}

func (o *outbox) save(ctx context.Context, pages map[int]packedPage, now time.Time) error {
	return o.service.advance(ctx, o.job.ID, func(tx *store.Tx, job *Job) error {
		job.Fetching += o.fetching
		job.Reading += now.Sub(o.readingSince)
		// A fallback that has been saved meanwhile stands.
		if job.Outcome.Engine == o.job.Outcome.Engine {
			job.Outcome.Result = *o.doc.Result(nil)
		}
		for place, page := range pages {
			if err := insertPage(ctx, tx, job, place, page); err != nil {
				return err
			}
		}
		return o.service.afterPages(ctx, tx, job)
	})
}

// afterPages ends a job whose last page has just come in, or queues what is left to do.
func (s *Service) afterPages(ctx context.Context, tx *store.Tx, job *Job) error {
	if job.PagesDone < job.NumPages || !job.Read.IsZero() {
		return nil
	}
	job.Read = time.Now()
	switch {
	case job.Spec.Task == task.OCR && job.PagesUnread > 0 && job.pagesWithText == 0:
		job.fail(document.Errorf(document.CodeUnread,
			"no text was read, and %d of %d page(s) are unread; the result says why", job.PagesUnread, job.NumPages))
	case !job.Spec.NeedsFinish():
		job.end(Done)
	default:
		_, err := s.queue.InsertTx(ctx, tx.SQL, finishing{Job: job.ID}, &river.InsertOpts{Queue: modelQueue})
		return err
	}
	return nil
}
