// Package admission decides, before an upload is read, whether the server takes
// on a request. A request that it admits is never turned away later.
package admission

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"quire/internal/document"
	"quire/internal/resource/team"
)

// ErrFull means that as many requests are under way as the queue allows.
var ErrFull = errors.New("the queue is full")

// ErrTeamFull means that a team has as many under way as its own limit allows.
var ErrTeamFull = errors.New("the team has its limit of requests")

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
// because it is the pipeline that shares the machine fairly among them. A team
// that has less than its share is let in even when others have filled it.
type Queue struct {
	limit int

	mu      sync.Mutex
	tickets map[*Ticket]struct{}
	empty   chan struct{} // non-nil once draining, and closed when no ticket is left
	waiters []*Ticket     // oldest first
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
	team     *team.Team
	admitted time.Time
	phase    phase
	started  chan struct{}
}

// Admit takes on a request, or returns ErrFull or ErrTeamFull.
func (q *Queue) Admit(caller *team.Team) (*Ticket, error) { return q.admit(caller, true) }

// Join takes on a request however full the queue is. It will wait in Start.
func (q *Queue) Join(caller *team.Team) (*Ticket, error) { return q.admit(caller, false) }

func (q *Queue) admit(caller *team.Team, needsRoom bool) (*Ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.empty != nil {
		return nil, ShuttingDown()
	}
	if needsRoom {
		now := time.Now()
		if err := q.load(func(t *Ticket) bool { return t.counts(now) }).check(caller, q.limit); err != nil {
			return nil, err
		}
	}
	t := &Ticket{queue: q, team: caller, admitted: time.Now(), started: make(chan struct{})}
	q.tickets[t] = struct{}{}
	return t, nil
}

// counts is false for a request with a slow upload.
func (t *Ticket) counts(now time.Time) bool {
	return t.phase != uploading || now.Sub(t.admitted) < uploadGrace
}

// load is a count of some requests, in all and by their teams' owners.
type load struct {
	all     int
	byOwner map[string]int
}

func (q *Queue) load(counts func(*Ticket) bool) load {
	l := load{byOwner: map[string]int{}}
	for t := range q.tickets {
		if counts(t) {
			l.all++
			l.byOwner[t.team.Owner]++
		}
	}
	return l
}

// check says why a team may not have one more.
func (l load) check(caller *team.Team, limit int) error {
	own, teams := l.byOwner[caller.Owner], len(l.byOwner)
	if own == 0 {
		teams++
	}
	switch {
	case caller.Requests > 0 && own >= caller.Requests:
		return ErrTeamFull
	case l.all >= limit && !team.WithinShare(own, l.all, teams, limit):
		return ErrFull
	default:
		return nil
	}
}

// ShuttingDown is what callers are told once the server has begun to stop.
func ShuttingDown() *document.Error {
	return document.Errorf(document.CodeUnavailable, "the server is shutting down; send the request again").After(5 * time.Second)
}

// Start says that the upload is whole, and waits for a slot to run in. A slot that is free is taken even
// if ctx has ended. If it was the team's own limit that kept it waiting, the error is also ErrTeamFull.
func (t *Ticket) Start(ctx context.Context) error {
	q := t.queue
	q.mu.Lock()
	t.phase, q.waiters = waiting, append(q.waiters, t)
	q.startWaiters()
	q.mu.Unlock()

	select {
	case <-t.started:
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.phase == running {
		return nil
	}
	q.waiters = slices.DeleteFunc(q.waiters, func(other *Ticket) bool { return other == t })
	if why := q.load(isRunning).check(t.team, q.limit); errors.Is(why, ErrTeamFull) {
		return errors.Join(ctx.Err(), why)
	}
	return ctx.Err()
}

func isRunning(t *Ticket) bool { return t.phase == running }

// startWaiters gives each free slot to the team that has the fewest.
func (q *Queue) startWaiters() {
	for len(q.waiters) > 0 {
		now, next := q.load(isRunning), -1
		for i, t := range q.waiters {
			if now.check(t.team, q.limit) == nil && (next < 0 || now.byOwner[t.team.Owner] < now.byOwner[q.waiters[next].team.Owner]) {
				next = i
			}
		}
		if next < 0 {
			return
		}
		t := q.waiters[next]
		q.tick()
		q.waiters, q.running, t.phase = slices.Delete(q.waiters, next, next+1), q.running+1, running
		close(t.started)
	}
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
		q.startWaiters()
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
		}
		if t.counts(now) {
			s.Depth++
		}
	}
	return s
}
