// Package admission decides, before an upload is read, whether the server takes
// on a request. A request that it admits is never turned away later.
package admission

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"quire/internal/document"
)

// ErrFull means that as many requests are under way as the queue allows.
var ErrFull = errors.New("the queue is full")

const (
	// uploadGrace is how long a request counts against the limit while its upload
	// is still arriving. It is long enough to bound a burst. After it the request
	// counts again only once its upload is whole, so slow senders shut nobody out.
	uploadGrace = 500 * time.Millisecond

	// drainSample is how many finished requests the drain rate is taken from.
	drainSample = 32

	minRetryAfter = time.Second
	maxRetryAfter = time.Minute
)

// Queue bounds the requests under way. Those within its limit all run at once,
// because it is the pipeline that shares the machine fairly among them.
type Queue struct {
	limit int
	slots *semaphore.Weighted

	mu      sync.Mutex
	tickets map[*Ticket]struct{}
	empty   chan struct{} // non-nil once draining, and closed when no ticket is left
	running int
	// busy is a clock that runs only while a request does, so that an idle
	// night does not pass for a slow drain. It was last brought up to date at busyAt.
	busy     time.Duration
	busyAt   time.Time
	finishes []time.Duration // busy clock values: the last few finishes, and the one before them
}

// NewQueue makes a queue that runs up to limit requests.
func NewQueue(limit int) *Queue {
	return &Queue{
		limit:    limit,
		slots:    semaphore.NewWeighted(int64(limit)),
		tickets:  map[*Ticket]struct{}{},
		finishes: []time.Duration{0},
	}
}

type phase int

const (
	uploading phase = iota
	waiting
	running
)

// Ticket is one admitted request.
type Ticket struct {
	queue    *Queue
	admitted time.Time
	phase    phase
}

// Admit takes on a request, or returns ErrFull.
func (q *Queue) Admit() (*Ticket, error) { return q.admit(true) }

// Join takes on a request however full the queue is. It will wait in Start.
func (q *Queue) Join() (*Ticket, error) { return q.admit(false) }

func (q *Queue) admit(needsRoom bool) (*Ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.empty != nil {
		return nil, ShuttingDown()
	}
	if needsRoom && q.stats().Depth >= q.limit {
		return nil, ErrFull
	}
	t := &Ticket{queue: q, admitted: time.Now()}
	q.tickets[t] = struct{}{}
	return t, nil
}

// ShuttingDown is what callers are told once the server has begun to stop.
func ShuttingDown() *document.Error {
	return document.Errorf(document.CodeUnavailable, "the server is shutting down; send the request again").After(5 * time.Second)
}

// Start says that the upload is whole, and waits for a slot to run in. A slot
// that is free is taken even if ctx has ended.
func (t *Ticket) Start(ctx context.Context) error {
	q := t.queue
	q.mu.Lock()
	t.phase = waiting
	q.mu.Unlock()

	if !q.slots.TryAcquire(1) {
		if err := q.slots.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tick()
	q.running++
	t.phase = running
	return nil
}

// Done gives up the request's slot. It may be called more than once, but not during Start.
func (t *Ticket) Done() {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, held := q.tickets[t]; !held {
		return
	}
	delete(q.tickets, t)
	if t.phase == running {
		q.tick()
		q.running--
		q.finishes = append(q.finishes[max(0, len(q.finishes)-drainSample):], q.busy)
		q.slots.Release(1)
	}
	if q.empty != nil && len(q.tickets) == 0 {
		close(q.empty)
	}
}

func (q *Queue) tick() {
	now := time.Now()
	if q.running > 0 {
		q.busy += now.Sub(q.busyAt)
	}
	q.busyAt = now
}

// RetryAfter is how long it will take for a slot to come free, at the rate at
// which requests have been finishing.
func (q *Queue) RetryAfter() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.tick()
	gap := (q.busy - q.finishes[0]) / time.Duration(max(1, len(q.finishes)-1))
	ahead := max(1, q.stats().Depth-q.limit+1)
	return min(max(gap*time.Duration(ahead), minRetryAfter), maxRetryAfter)
}

// Drain admits no more requests, and returns a channel that is closed when the last one is done.
func (q *Queue) Drain() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.empty == nil {
		q.empty = make(chan struct{})
		if len(q.tickets) == 0 {
			close(q.empty)
		}
	}
	return q.empty
}

// Stats is the queue at one moment.
type Stats struct {
	Limit int `json:"limit"`
	// Depth is what counts against Limit: all requests but those with a slow upload.
	Depth     int  `json:"depth"`
	Uploading int  `json:"uploading"`
	Waiting   int  `json:"waiting"`
	Running   int  `json:"running"`
	Draining  bool `json:"draining"`
}

// Stats describes the queue now.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stats()
}

func (q *Queue) stats() Stats {
	s := Stats{Limit: q.limit, Running: q.running, Draining: q.empty != nil}
	now := time.Now()
	for t := range q.tickets {
		if t.phase == waiting {
			s.Waiting++
		}
		if t.phase == uploading {
			s.Uploading++
			if now.Sub(t.admitted) >= uploadGrace {
				continue
			}
		}
		s.Depth++
	}
	return s
}
