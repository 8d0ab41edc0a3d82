package jobs

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"quire/internal/document"
	"quire/internal/jobs/store"
)

const maintenanceInterval = 2 * time.Second

// Backlog is the work that all replicas together have still to do.
type Backlog struct {
	// Jobs have not ended, and Pages is how many of their pages are not saved yet.
	Jobs, Pages int
	oldest      time.Time
}

// Age is how long ago the first of the jobs was accepted, or 0 if there is none.
func (b *Backlog) Age(now time.Time) time.Duration {
	if b.oldest.IsZero() {
		return 0
	}
	return max(0, now.Sub(b.oldest))
}

// Backlog is as of a moment ago, or nil while the database cannot be reached. It does not wait.
func (s *Service) Backlog() *Backlog { return s.backlog.Load() }

func (s *Service) measureBacklog(ctx context.Context) (*Backlog, error) {
	var (
		backlog Backlog
		oldest  sql.NullInt64
	)
	err := s.store.Query(ctx, store.Into(&backlog.Jobs, &backlog.Pages, &oldest),
		"SELECT count(*) - count(parent), coalesce(sum(num_pages - pages_done), 0), min(created_at) FROM quire_jobs WHERE finished_at IS NULL")
	if err != nil {
		return nil, err
	}
	backlog.oldest = timeOf(oldest)
	return &backlog, nil
}

// maintain is what every replica does by the clock.
func (s *Service) maintain(ctx context.Context) (err error) {
	defer document.Contain(&err)
	s.working.trim(time.Now())
	s.previews.trim(time.Now())
	backlog, err := s.measureBacklog(ctx)
	wasUp := s.backlog.Swap(backlog) != nil
	if err == nil {
		err = errors.Join(s.dropUnless(ctx, s.working, "finished_at IS NULL"), s.dropUnless(ctx, s.previews, "status <> 'cancelled'"),
			s.expire(ctx))
	}
	if !wasUp || ctx.Err() != nil { // an outage is reported once
		return nil
	}
	return err
}

// dropUnless catches up with what other replicas have ended or erased.
func (s *Service) dropUnless(ctx context.Context, cached *documentCache, wanted string) error {
	for _, id := range cached.jobs() {
		if _, err := s.find(ctx, "id = $1 AND "+wanted, id); isOver(err) {
			cached.drop(id)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// pending finds a job that there is still work to do for.
func (s *Service) pending(ctx context.Context, id string) (*Job, error) {
	job, err := s.find(ctx, "id = $1 AND finished_at IS NULL", id)
	if err == nil && job.damage != nil {
		return nil, s.advance(ctx, id, func(*store.Tx, *Job) error { return job.damage }) // which ends it
	}
	return job, err
}

// isOver reports whether err only means that the job needs no more work.
func isOver(err error) bool { return errors.Is(err, errEnded) || errors.Is(err, errNoSuchJob) }
