package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"math"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"quire/internal/jobs/store"
)

// The kinds of queue that each team has, for Options.Local and Options.Model.
const (
	localQueue = "local"
	modelQueue = "model"
	// noticeQueue is apart, so that no receiver holds up a page.
	noticeQueue = "notice"
)

const (
	// postgresPoll is how soon an idle replica sees new work, since LISTEN does not
	// work through a connection pooler. A busy one fetches as each slice ends.
	postgresPoll = 250 * time.Millisecond
	// sqlitePoll only finds slices whose wait is over: River hears of new ones within 50 ms.
	sqlitePoll    = time.Second
	fetchCooldown = 5 * time.Millisecond
	// saveMargin lets a slice that ran out of time save its pages before it counts as lost.
	saveMargin = 5 * time.Second
	// keepSlices is how long River's rows for ended slices are kept at least, for the operator's sake.
	keepSlices = time.Hour
)

// slice is some of a job's pages, by their positions among them. The JSON and the
// kinds below are stored; a change of meaning needs a new kind.
type slice struct {
	Job  string `json:"job"`
	From int    `json:"from"`
	To   int    `json:"to"`
}

// River keeps a timeout for each kind, and rescues a lost run by it.
type (
	localSlice struct{ slice }
	modelSlice struct{ slice }
	finishing  struct {
		Job string `json:"job"`
	}
	unpacking finishing
)

func (localSlice) Kind() string { return "read" }
func (modelSlice) Kind() string { return "read_with_model" }
func (finishing) Kind() string  { return "finish" }
func (unpacking) Kind() string  { return "unpack" }

// worker adapts a function to River.
type worker[T river.JobArgs] struct {
	river.WorkerDefaults[T]
	timeout time.Duration
	work    func(context.Context, *rivertype.JobRow, T) error
}

func addWorker[T river.JobArgs](workers *river.Workers, timeout time.Duration, work func(context.Context, *rivertype.JobRow, T) error) {
	river.AddWorker(workers, &worker[T]{timeout: timeout, work: work})
}

func (w *worker[T]) Timeout(*river.Job[T]) time.Duration { return w.timeout }

func (w *worker[T]) NextRetry(run *river.Job[T]) time.Time {
	return time.Now().Add(historyOf(run.JobRow).backoff())
}

func (w *worker[T]) Work(ctx context.Context, run *river.Job[T]) error {
	return w.work(ctx, run.JobRow, run.Args)
}

func (s *Service) newQueue() (*river.Client[*sql.Tx], error) {
	workers := river.NewWorkers()
	addWorker(workers, s.opts.Local.Timeout, func(ctx context.Context, row *rivertype.JobRow, args localSlice) error {
		return s.runSlice(ctx, row, args.slice)
	})
	addWorker(workers, s.opts.Model.Timeout, func(ctx context.Context, row *rivertype.JobRow, args modelSlice) error {
		return s.runSlice(ctx, row, args.slice)
	})
	addWorker(workers, s.opts.FinishTimeout, s.runFinish)
	addWorker(workers, s.opts.FinishTimeout, s.runUnpack)
	addWorker(workers, noticeTimeout, s.runNotice)

	poll := sqlitePoll
	if s.store.Shared() {
		poll = postgresPoll
	}
	shortest := min(s.opts.Local.Timeout, s.opts.Model.Timeout, s.opts.FinishTimeout)
	return river.NewClient(s.store.Queue(), &river.Config{
		Workers:             workers,
		Queues:              map[string]river.QueueConfig{noticeQueue: {MaxWorkers: noticesAtOnce}},
		Logger:              slog.New(newThrottledHandler(s.log.Handler())),
		PollOnly:            s.store.Shared(),
		FetchPollInterval:   poll,
		FetchCooldown:       fetchCooldown,
		FetchOnlyKnownKinds: true,
		// River must never discard a slice, which would leave its job running for ever. See retry.go.
		MaxAttempts:                 math.MaxInt16,
		JobTimeout:                  shortest,
		RescueStuckJobsAfter:        shortest + saveMargin,
		SoftStopTimeout:             max(s.opts.Grace, time.Millisecond), // 0 would be no limit
		CompletedJobRetentionPeriod: keepSlices,
	})
}

func (s *Service) queueSlices(ctx context.Context, tx *store.Tx, job *Job) error {
	// In batches, since River returns every row that it inserts.
	const batch = 500
	var params []river.InsertManyParams
	for from := 0; from < job.NumPages; from += s.opts.SlicePages {
		to := min(from+s.opts.SlicePages, job.NumPages)
		params = append(params, s.route(job, slice{Job: job.ID, From: from, To: to}))
		if len(params) == batch || to == job.NumPages {
			if _, err := s.queue.InsertManyTx(ctx, tx.SQL, params); err != nil {
				return err
			}
			params = nil
		}
	}
	return nil
}

// route gives a slice the kind and the queue of the job's engine, and its priority.
func (s *Service) route(job *Job, part slice) river.InsertManyParams {
	opts := &river.InsertOpts{Queue: queueOf(localQueue, job.Owner), Priority: priority(part.From)}
	if !s.opts.Tasks.Pipeline.Remote(job.request()) {
		return river.InsertManyParams{Args: localSlice{part}, InsertOpts: opts}
	}
	opts.Queue = queueOf(modelQueue, job.Owner)
	return river.InsertManyParams{Args: modelSlice{part}, InsertOpts: opts}
}

// priority puts the early pages of all of a team's jobs before their late ones, so that a
// letter does not wait for an archive. River has four levels.
func priority(position int) int {
	switch {
	case position < 16:
		return 1
	case position < 128:
		return 2
	case position < 1024:
		return 3
	default:
		return 4
	}
}
