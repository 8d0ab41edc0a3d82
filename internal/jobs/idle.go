package jobs

import (
	"context"
	"time"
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

// awaitSlices reports false if ctx ended first.
func (s *Service) awaitSlices(ctx context.Context) bool {
	poll := sqliteIdlePoll
	if s.store.Shared() {
		poll = postgresPoll
	}
	for ctx.Err() == nil {
		found, err := s.followQueues(ctx)
		if found {
			return true
		}
		wait := poll
		if err != nil { // Service.maintain reports it
			wait = min(poll, maintenanceInterval)
		}
		s.pause(ctx, wait)
	}
	return false
}

// pause ends early for a new job. It reports false if ctx has ended.
func (s *Service) pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-s.submitted:
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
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
	for s.pause(ctx, idleCheckInterval) {
		if found, err := s.followQueues(ctx); err == nil && !found && s.queue.Stop(ctx) == nil {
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
