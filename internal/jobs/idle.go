package jobs

import (
	"context"
	"time"

	"quire/internal/jobs/store"
)

// River runs only while it has slices. No option stops its timers. Over an idle minute on SQLite,
// they and its leader took 1.5% of a core, against 0.07% without, and kept writing to the disk.
const (
	// idleCheckInterval leaves River's leader the time to clear out old rows.
	idleCheckInterval = 2 * time.Second
	// sqliteIdlePoll only finds a job whose commit was reported to have failed: the others wake the queue.
	sqliteIdlePoll = 30 * time.Second
	// stopMargin is how long past the grace a stop waits for the database.
	stopMargin = 5 * time.Second
)

func (s *Service) wake() {
	select {
	case s.submitted <- struct{}{}:
	default:
	}
}

// hasSlices counts those that any replica is running too, since they may need rescue.
func (s *Service) hasSlices(ctx context.Context) (found bool, err error) {
	err = s.store.Query(ctx, store.Into(&found),
		"SELECT true FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled') LIMIT 1")
	return found, err
}

// awaitSlices reports false if ctx ended first.
func (s *Service) awaitSlices(ctx context.Context) bool {
	poll := sqliteIdlePoll
	if s.store.Shared() {
		poll = postgresPoll
	}
	for ctx.Err() == nil {
		found, err := s.hasSlices(ctx)
		if found {
			return true
		}
		wait := poll
		if err != nil { // Service.maintain reports it
			wait = min(poll, maintenanceInterval)
		}
		select {
		case <-s.submitted:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return false
}

// runUntilIdle runs River until it has no slices left, or ctx ends. It fails only if River does not start.
func (s *Service) runUntilIdle(ctx context.Context) error {
	if !s.store.Shared() {
		// We hold the data folder and run nothing yet, so what is marked as running
		// died with the last process. River would find that out only by age.
		if _, err := s.store.Exec(ctx, "UPDATE river_job SET state = 'available' WHERE state = 'running'"); err != nil {
			return err
		}
	}
	if err := s.queue.Start(ctx); err != nil {
		return err
	}
	for store.Sleep(ctx, idleCheckInterval) {
		if found, err := s.hasSlices(ctx); err == nil && !found && s.queue.Stop(ctx) == nil {
			s.log.DebugContext(ctx, "the job queue is idle")
			return nil
		}
	}
	// The end of Start's context has begun the stop.
	select {
	case <-s.queue.Stopped():
	case <-time.After(s.opts.Grace + stopMargin):
		s.log.WarnContext(ctx, "stopping with slices still marked as running; they will be run again")
	}
	return nil
}
