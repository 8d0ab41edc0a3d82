package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"quire/internal/document"
	"quire/internal/jobs/store"
)

const (
	// maxLostRuns ends a job whose slice is running every time that its server dies.
	maxLostRuns = 30
	// outagePause keeps a slice's slot after a wait, or an outage would have it race through the whole queue.
	outagePause = time.Second
	// maxSnooze is the most that River honours without its scheduler, which needs a leader.
	maxSnooze = 4 * time.Second
)

// history is what the earlier runs of a slice met. It is kept in River's metadata.
type history struct {
	Failures int `json:"failures"`
	// StalledSince is when runs began to find no engine or to run out of time, with no page to show.
	StalledSince time.Time `json:"stalled_since,omitzero"`
}

const historyKey = "quire"

func historyOf(row *rivertype.JobRow) history {
	var metadata map[string]json.RawMessage
	var h history
	if json.Unmarshal(row.Metadata, &metadata) == nil {
		_ = json.Unmarshal(metadata[historyKey], &h) // a first run has none
	}
	return h
}

// backoff is the wait before the next run: a second, and four times as long after each failure.
func (h history) backoff() time.Duration {
	return min(time.Second<<(2*min(h.Failures, 5)), 5*time.Minute)
}

// decision is what follows a run that ended in an error.
type decision int

const (
	resume decision = iota // at once: nothing is wrong
	wait                   // for something else to mend, at no cost to the slice
	retry                  // using up an attempt
	giveUp                 // on what failed: it has had its attempts
	refuse                 // the job: trying again would change nothing
)

// decide classifies the error of a run, and adds it to h.
func (s *Service) decide(h *history, err error, progressed bool, now time.Time) decision {
	if progressed {
		h.StalledSince = time.Time{}
	}
	code, timedOut := document.CodeOf(err), errors.Is(err, errTimedOut)
	switch {
	case errors.Is(err, errStopping), timedOut && progressed:
		return resume
	case transient(err):
		return wait
	case code.CallerFault():
		return refuse
	case code == document.CodeEngineUnavailable, timedOut:
		if h.StalledSince.IsZero() {
			h.StalledSince = now
		}
		if now.Sub(h.StalledSince) < s.opts.Patience {
			return wait
		}
	}
	if h.Failures++; h.Failures < s.opts.MaxAttempts {
		return retry
	}
	return giveUp
}

// transient reports whether err is backpressure or a store's outage, which no page is to blame for.
func transient(err error) bool {
	switch document.CodeOf(err) {
	case document.CodeModelBusy, document.CodeOverloaded, document.CodeUnavailable, document.CodeStorageFull:
		return true
	default:
		return false
	}
}

// persist stores work that is done, even if ctx has ended. Until it has, persist
// waits out a store that is down, rather than have the work done again.
func persist(ctx context.Context, save func(context.Context) error) error {
	for {
		err := save(context.WithoutCancel(ctx))
		if !transient(err) || !store.Sleep(ctx, outagePause) {
			return err
		}
	}
}

// Why a run's context ends, besides errEnded.
var (
	errTimedOut = document.Errorf(document.CodeTimeout,
		"it took longer than one run may (jobs.slice_timeout_s, jobs.model_slice_timeout_s or jobs.finish_timeout_s)")
	errStopping = document.Errorf(document.CodeUnavailable, "the server is stopping")
)

// explain puts the reason that a run's context ended, if it has, in place of the error that this caused.
func explain(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case err == nil || cause == nil:
		return err
	case errors.Is(cause, errEnded):
		return errEnded
	case errors.Is(cause, context.DeadlineExceeded):
		return errTimedOut
	default:
		return errStopping
	}
}

// run is one try at a slice or at finishing a job.
type run struct {
	row *rivertype.JobRow
	job string
	// progressed means that it saved a page.
	progressed bool
	// abandon, if set, reports what failed and lets the job go on. It returns false
	// if there is more for another run to do. Without it, giving up fails the job.
	abandon func(context.Context) (finished bool, err error)
}

// checkLostRuns fails for a run whose earlier runs all vanished. River counts those
// as attempts, along with failures, and takes back the attempt of a run that waits.
func (r *run) checkLostRuns() error {
	if r.row.Attempt-historyOf(r.row).Failures > maxLostRuns {
		return errKeepsCrashing
	}
	return nil
}

var errKeepsCrashing = document.Errorf(document.CodeInternal,
	"the server stopped or crashed %d times while it worked on this job", maxLostRuns)

// conclude turns the end of a run into River's terms.
func (s *Service) conclude(ctx context.Context, r *run, err error) error {
	if err = explain(ctx, err); err == nil || isOver(err) {
		return nil
	}
	h := historyOf(r.row)
	next := s.decide(&h, err, r.progressed, time.Now())
	if metadataErr := river.MetadataSet(ctx, historyKey, h); metadataErr != nil {
		return metadataErr
	}
	if errors.Is(err, errKeepsCrashing) {
		next = refuse
	}

	switch next {
	case resume:
		return river.JobSnooze(0)
	case wait:
		s.log.DebugContext(ctx, "slice waits", "job", r.job, "error", err)
		store.Sleep(ctx, outagePause)
		return river.JobSnooze(min(cmp.Or(document.AsError(err).RetryAfter, outagePause), maxSnooze))
	case retry:
		s.log.WarnContext(ctx, "slice failed; will try again", "job", r.job, "failures", h.Failures, "error", err)
		return errors.New(document.AsError(err).Message) // River stores it, and the cause is for the log
	}

	s.log.ErrorContext(ctx, "slice failed for good", "job", r.job, "error", err)
	finished := true
	if ctx = context.WithoutCancel(ctx); next == giveUp && r.abandon != nil {
		finished, err = r.abandon(ctx)
	} else {
		cause := err
		err = s.advance(ctx, r.job, func(_ *store.Tx, job *Job) error {
			job.fail(cause)
			return nil
		})
	}
	if isOver(err) || err == nil && finished {
		return nil
	}
	return river.JobSnooze(outagePause)
}
