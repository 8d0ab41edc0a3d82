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

// pageSaver saves the pages of one run. They wait in it, compressed, so that a database
// that is slow or down holds nothing of the memory budget.
type pageSaver struct {
	service *Service
	job     *Job // as the run found it
	doc     *pipeline.Document
	arrived chan struct{}

	// Only one flush runs at a time, and these are its own.
	saved        int
	fetching     time.Duration // not yet added to the job's timers
	readingSince time.Time

	mu    sync.Mutex
	pages map[int]compressedPage // by position
}

func (s *Service) newPageSaver(job *Job, doc *pipeline.Document, fetching time.Duration) *pageSaver {
	return &pageSaver{
		service: s, job: job, doc: doc, arrived: make(chan struct{}, 1),
		fetching: fetching, readingSince: time.Now(), pages: map[int]compressedPage{},
	}
}

// put takes a page without waiting.
func (p *pageSaver) put(position int, page *document.Page) error {
	compressed, err := p.service.compressor.compress(page)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pages[position] = compressed
	select {
	case p.arrived <- struct{}{}:
	default:
	}
	return nil
}

// during saves the pages that read puts, as they come, and the rest when it returns.
func (p *pageSaver) during(ctx context.Context, read func() error) error {
	if p.service.opts.Rereads { // a saved page is final
		readErr := read()
		return cmp.Or(p.flush(ctx), readErr)
	}
	done := make(chan struct{})
	var saving sync.WaitGroup
	var savingErr error
	saving.Go(func() {
		defer document.Contain(&savingErr)
		for {
			select {
			case <-p.arrived:
				_ = p.flush(ctx) // the last flush tries again, and reports
			case <-done:
				return
			}
		}
	})
	readErr := read()
	close(done)
	saving.Wait()
	return cmp.Or(savingErr, p.flush(ctx), readErr)
}

// flush saves the pages that have been put.
func (p *pageSaver) flush(ctx context.Context) error {
	p.mu.Lock()
	pages := maps.Clone(p.pages)
	p.mu.Unlock()
	if len(pages) == 0 {
		return nil
	}
	now := time.Now()
	if err := persist(ctx, func(ctx context.Context) error { return p.save(ctx, pages, now) }); err != nil {
		return err
	}
	p.saved, p.fetching, p.readingSince = p.saved+len(pages), 0, now

	p.mu.Lock()
	defer p.mu.Unlock()
	for position := range pages {
		delete(p.pages, position)
	}
	return nil
}

func (p *pageSaver) save(ctx context.Context, pages map[int]compressedPage, now time.Time) error {
	return p.service.advance(ctx, p.job.ID, func(tx *store.Tx, job *Job) error {
		job.Fetching += p.fetching
		job.Reading += now.Sub(p.readingSince)
		// A fallback that has been saved meanwhile stands.
		if job.Outcome.Engine == p.job.Outcome.Engine {
			now := p.doc.Result(nil)
			job.Outcome.Engine, job.Outcome.LangApplied = now.Engine, now.LangApplied
		}
		for position, page := range pages {
			if err := insertPage(ctx, tx, job, position, page); err != nil {
				return err
			}
		}
		return p.service.afterPages(ctx, tx, job)
	})
}

// afterPages ends a job whose last page has just come in, or queues what is left to do.
func (s *Service) afterPages(ctx context.Context, tx *store.Tx, job *Job) error {
	if job.PagesDone < job.NumPages || !job.Read.IsZero() {
		return nil
	}
	job.Read = time.Now()
	switch {
	case job.Spec.Task == task.OCR && job.PagesUnread > 0 && job.pagesWithText == 0 && !job.Spec.HasMembers:
		job.fail(document.Errorf(document.CodeUnread,
			"no text was read, and %d of %d page(s) are unread; the result says why", job.PagesUnread, job.NumPages))
	case !job.Spec.NeedsFinish() && !job.makesPDF():
		job.endOwnPart()
	default:
		_, err := s.queue.InsertTx(ctx, tx.SQL, finishing{Job: job.ID}, &river.InsertOpts{Queue: queueOf(modelQueue, job.Owner)})
		return err
	}
	return nil
}
