package jobs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/resource/budget"
	"quire/internal/resource/team"
	"quire/internal/resource/tracing"
)

// Each team has queues of its own, which a replica works on while they have slices. So a team's slice never waits for
// another team's to end, however many those are. Their pages then take turns at the ledgers, as direct calls' do.

// queueOf names one of an owner's queues.
func queueOf(kind, owner string) string {
	if owner == "" {
		return kind
	}
	return fmt.Sprintf("%s_%.8x", kind, sha256.Sum256([]byte(owner)))
}

// unusedQueueLife is how long a replica goes on asking for the slices of a team that has none.
const unusedQueueLife = time.Minute

// followQueues has River work on the queues of the teams that have slices, and reports whether there is any work at all.
// Those that any replica is running count too, since they may need rescue.
func (s *Service) followQueues(ctx context.Context) (found bool, err error) {
	queues, err := s.store.Strings(ctx,
		"SELECT DISTINCT queue FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled')")
	if err != nil {
		return false, err
	}
	now := time.Now()
	for _, queue := range queues {
		if kind, _, _ := strings.Cut(queue, "_"); kind == localQueue || kind == modelQueue {
			err = errors.Join(err, s.addQueues(queue[len(kind):], now))
		}
	}
	for suffix, seen := range s.followed {
		if now.Sub(seen) > unusedQueueLife {
			delete(s.followed, suffix)
			err = errors.Join(err, s.queue.Queues().Remove(ctx, localQueue+suffix), s.queue.Queues().Remove(ctx, modelQueue+suffix))
		}
	}
	return len(queues) > 0, err
}

// addQueues adds both, since what ends in one often goes on in the other.
func (s *Service) addQueues(suffix string, now time.Time) (err error) {
	if _, following := s.followed[suffix]; !following {
		for kind, slices := range map[string]int{localQueue: s.opts.Local.Slices, modelQueue: s.opts.Model.Slices} {
			added := s.queue.Queues().Add(kind+suffix, river.QueueConfig{MaxWorkers: slices})
			if !errors.Is(added, &river.QueueAlreadyAddedError{}) {
				err = errors.Join(err, added)
			}
		}
	}
	if err == nil {
		s.followed[suffix] = now
	}
	return err
}

// workFor makes a run's work its job's team's, and a part of the trace of the call that sent the job.
func (s *Service) workFor(ctx context.Context, job *Job, name string) (context.Context, trace.Span) {
	t := s.opts.Teams().ByOwner(job.Owner)
	ctx = budget.WithAccount(team.With(tracing.FromParent(ctx, job.Outcome.Trace), t), budget.Background)
	return tracing.Start(ctx, name, trace.SpanKindConsumer, attribute.String("quire.job", job.ID), attribute.String("quire.team", t.Name))
}

// QueuedPages counts the pages that an owner's jobs have still to read.
func (s *Service) QueuedPages(ctx context.Context, owner string) (int, error) {
	return queuedPages(ctx, s.store, owner)
}

func queuedPages(ctx context.Context, db store.Querier, owner string) (pages int, err error) {
	err = db.Query(ctx, store.Into(&pages),
		"SELECT coalesce(sum(num_pages - pages_done), 0) FROM quire_jobs WHERE status IN ('queued', 'running') AND owner = "+store.OwnerOf("$1"),
		owner)
	return pages, err
}

// checkQueuedPages belongs in the transaction that adds a job. A member counts as one page, since none has been opened.
func (s *Service) checkQueuedPages(ctx context.Context, tx *store.Tx, job *Job) error {
	t, pages := team.Of(ctx), job.NumPages
	if job.Outcome.Members != nil {
		pages += job.Outcome.Members.Total
	}
	switch {
	case t.QueuedPages == 0:
		return nil
	case pages > t.QueuedPages: // and so would never fit
		return document.Errorf(document.CodeTooLarge,
			"%d pages are more than the %d that the team %s may have queued (max_queued_pages): send fewer at a time", pages, t.QueuedPages, t.Name)
	}
	if err := s.store.Serialise(ctx, tx, "owner "+t.Owner); err != nil {
		return err
	}
	queued, err := queuedPages(ctx, tx, t.Owner)
	if err == nil && queued+pages > t.QueuedPages {
		return document.Errorf(document.CodeOverloaded,
			"the team %s has %d pages queued, and may have %d (max_queued_pages); try again later", t.Name, queued,
			t.QueuedPages).After(fullQueueWait)
	}
	return err
}

// checkRoom holds the server to its limit of unfinished jobs, but not a team that has less than its share of them.
func (s *Service) checkRoom(ctx context.Context, owner string) error {
	var all, own, others int
	err := s.store.Query(ctx, store.Into(&all, &own, &others), `SELECT count(*), count(CASE WHEN owner = $1 THEN 1 END),
		count(DISTINCT CASE WHEN owner <> $1 THEN owner END) FROM quire_jobs WHERE finished_at IS NULL AND parent IS NULL`, owner)
	if err == nil && all >= s.opts.MaxQueued && !team.WithinShare(own, all, others+1, s.opts.MaxQueued) {
		return document.Errorf(document.CodeOverloaded,
			"the limit of %d unfinished jobs (jobs.max_queued) is reached; try again later", s.opts.MaxQueued).After(fullQueueWait)
	}
	return err
}
