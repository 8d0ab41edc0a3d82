// Package jobs reads documents in the background, durably, on one machine or many.
//
// A job is a row of our own table, which is the truth about it, and a set of short
// slices of pages in River's queue. Any replica may run any slice, and more than
// once: a page is saved the first time only, in the transaction that counts it.
package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"quire/internal/jobs/store"
	"quire/internal/jobs/webhook"
	"quire/internal/resource/team"
	"quire/internal/task"
)

// Options is what jobs use, and how they behave.
type Options struct {
	Store  *store.Store
	Tasks  *task.Runner
	Logger *slog.Logger
	// Teams says whose jobs are whose now.
	Teams func() *team.Directory
	// OnEnd hears of each job that this replica ends, but for members.
	OnEnd func(team, status string)
	// Webhooks tells those who have asked that their jobs have ended.
	Webhooks *webhook.Sender

	// Retention is how long a job is kept after it ends.
	Retention time.Duration
	// MaxBytes bounds what all jobs keep in blobs. 0 is no limit.
	MaxBytes int64
	// MaxQueued bounds the jobs that have not ended.
	MaxQueued  int
	SlicePages int
	// Rereads means that the pipeline may revise a page at the end of its slice.
	Rereads bool
	// Local is for slices that this machine's engines read, and Model for those that a model server does.
	Local, Model QueueOptions
	// FinishTimeout bounds one run of what follows the reading. That takes a slot of the Model queue.
	FinishTimeout time.Duration
	// MaxAttempts is how often a failing page is tried. It is at least 2.
	MaxAttempts int
	// Patience is how long an unreachable engine, or running out of time, is not held against a page.
	Patience time.Duration
	// Grace is how long running slices get to finish when the service stops.
	Grace time.Duration
}

// QueueOptions is how one kind of slice is run.
type QueueOptions struct {
	// Slices is how many this replica runs at once for one team.
	Slices  int
	Timeout time.Duration
}

// Service accepts jobs, answers for them, and works on them while Run lasts.
type Service struct {
	opts  Options
	store *store.Store
	log   *slog.Logger
	queue *river.Client[*sql.Tx]
	// followed has when each team's queues last had slices, by the end of their names. It is Run's own.
	followed map[string]time.Time
	// submitted starts a queue that is idle.
	submitted chan struct{}
	// A document stays in working until its job ends, and in previews until that is erased.
	working, previews *documentCache
	compressor        compressor
	backlog           atomic.Pointer[Backlog]
}

// New makes a service. It does not touch the store.
func New(opts Options) (*Service, error) {
	s := &Service{opts: opts, store: opts.Store, log: opts.Logger, submitted: make(chan struct{}, 1), followed: map[string]time.Time{}}
	s.working, s.previews = s.newDocumentCache(), s.newDocumentCache()
	var err error
	s.queue, err = s.newQueue()
	return s, err
}

// Run works on jobs until ctx ends. It then lets running slices finish, for up to
// Options.Grace; those that do not keep the pages they have, and go back in the queue.
func (s *Service) Run(ctx context.Context) {
	select {
	case <-s.store.Ready():
	case <-ctx.Done():
		return
	}
	var maintaining sync.WaitGroup
	defer maintaining.Wait()
	maintaining.Go(func() {
		for more := true; more; more = store.Sleep(ctx, maintenanceInterval) {
			if err := s.maintain(ctx); err != nil {
				s.log.ErrorContext(ctx, "job maintenance failed", "error", err)
			}
		}
	})
	for s.awaitSlices(ctx) {
		if err := s.runUntilIdle(ctx); err != nil && store.Sleep(ctx, maintenanceInterval) {
			s.log.WarnContext(ctx, "the job queue did not start; trying again", "error", err)
		}
	}
}

// Close removes the copies of documents, once Run has returned and no call is under way.
func (s *Service) Close() {
	s.working.dropAll()
	s.previews.dropAll()
}
