// Package budget shares out what is scarce: it reads the limits that the process
// runs under, divides them into a plan, and keeps a fair ledger of what is in use.
package budget

import (
	"context"
	"slices"
	"sort"
	"sync"
)

// maxPasses is how often the account at the front of the rotation lets a better
// ranked one pass. It bounds every wait, so nothing starves.
const maxPasses = 8

// Ledger is a weighted semaphore, for bytes or for slots, whose turns go round the teams that
// are waiting, and each team's round its accounts. Once it is an account's turn nothing smaller
// slips past, so a large reservation is served as soon as there is room.
type Ledger struct {
	capacity int64

	mu        sync.Mutex
	reserved  int64
	peak      int64
	waiting   int
	throttled bool
	teams     []*teamQueues // those that wait, in the order of their last turns
	turns     int64
	lastTurn  map[string]int64 // by owner
}

// teamQueues is the accounts of one team that are waiting.
type teamQueues struct {
	owner    string
	rotation []*queue
}

// queue is one account's waiters, oldest first.
type queue struct {
	account *account
	waiters []*waiter
	passed  int
}

type waiter struct {
	size  int64
	ready chan struct{}
}

// NewLedger makes a ledger that never has more than capacity reserved.
func NewLedger(capacity int64) *Ledger {
	return &Ledger{capacity: capacity, lastTurn: map[string]int64{}}
}

// Capacity is the most that can be reserved at once.
func (l *Ledger) Capacity() int64 { return l.capacity }

// Reserve waits for its turn and for room. A size above the capacity is cut down
// to it, and so runs alone. The caller must not wait here while holding another
// reservation from this ledger that cannot be released without this one.
func (l *Ledger) Reserve(ctx context.Context, size int64) (*Reservation, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	w := &waiter{size: l.clamp(size), ready: make(chan struct{})}
	l.mu.Lock()
	q := l.queueOf(accountOf(ctx))
	q.waiters = append(q.waiters, w)
	l.waiting++
	l.serve()
	l.mu.Unlock()

	select {
	case <-w.ready:
		return &Reservation{ledger: l, size: w.size}, nil
	case <-ctx.Done():
		l.withdraw(q, w)
		return nil, context.Cause(ctx)
	}
}

// TryReserve takes only room that nobody is waiting for. It returns nil if there is none.
func (l *Ledger) TryReserve(size int64) *Reservation {
	r := &Reservation{ledger: l}
	if !r.Resize(size) {
		return nil
	}
	return r
}

// Throttle has the ledger, while on, allow a reservation only when no other is held.
func (l *Ledger) Throttle(on bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.throttled = on
	l.serve()
}

// Stats is a ledger at one moment.
type Stats struct {
	Capacity, Reserved, Peak int64
	Waiting                  int
}

// Stats reports what is reserved and how many are waiting.
func (l *Ledger) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Stats{Capacity: l.capacity, Reserved: l.reserved, Peak: l.peak, Waiting: l.waiting}
}

func (l *Ledger) clamp(size int64) int64 { return min(max(size, 0), l.capacity) }

func (l *Ledger) queueOf(a *account) *queue {
	i := slices.IndexFunc(l.teams, func(t *teamQueues) bool { return t.owner == a.owner })
	if i < 0 {
		// A team that has just come goes before those that have had a turn since its last.
		i = sort.Search(len(l.teams), func(i int) bool { return l.lastTurn[l.teams[i].owner] > l.lastTurn[a.owner] })
		l.teams = slices.Insert(l.teams, i, &teamQueues{owner: a.owner})
	}
	t := l.teams[i]
	for _, q := range t.rotation {
		if q.account == a {
			return q
		}
	}
	q := &queue{account: a}
	t.rotation = append(t.rotation, q)
	return q
}

// withdraw undoes a cancelled wait, which may have been served in the meantime.
func (l *Ledger) withdraw(q *queue, w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(q.waiters, w); i < 0 {
		l.reserved -= w.size
	} else {
		q.waiters = slices.Delete(q.waiters, i, i+1)
		l.waiting--
		l.teams = slices.DeleteFunc(l.teams, func(t *teamQueues) bool {
			t.rotation = slices.DeleteFunc(t.rotation, func(q *queue) bool { return len(q.waiters) == 0 })
			return len(t.rotation) == 0
		})
	}
	l.serve()
}

// serve serves waiters in turn until one does not fit.
func (l *Ledger) serve() {
	for len(l.teams) > 0 {
		t := l.teams[0]
		i := t.next(l)
		q := t.rotation[i]
		w := q.waiters[0]
		if !l.take(w.size) {
			return
		}
		l.turns++
		l.lastTurn[t.owner] = l.turns
		t.rotation[0].passed++
		q.passed = 0
		q.waiters = q.waiters[1:]
		q.account.countTurn(l)
		l.waiting--
		t.rotation = slices.Delete(t.rotation, i, i+1)
		if len(q.waiters) > 0 {
			t.rotation = append(t.rotation, q)
		}
		if l.teams = slices.Delete(l.teams, 0, 1); len(t.rotation) > 0 {
			l.teams = append(l.teams, t)
		}
		close(w.ready)
	}
}

// next is the position in the rotation of the queue whose turn it is.
func (t *teamQueues) next(l *Ledger) int {
	if t.rotation[0].passed >= maxPasses {
		return 0
	}
	best, bestRank := 0, t.rotation[0].account.rank(l)
	for i, q := range t.rotation {
		if rank := q.account.rank(l); rank < bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

func (l *Ledger) take(size int64) bool {
	if l.reserved+size > l.capacity || l.throttled && l.reserved > 0 {
		return false
	}
	l.reserved += size
	l.peak = max(l.peak, l.reserved)
	return true
}

// Reservation is a share of a ledger, held until it is released.
type Reservation struct {
	ledger *Ledger
	size   int64 // guarded by the ledger
}

// Size is what is held now.
func (r *Reservation) Size() int64 {
	r.ledger.mu.Lock()
	defer r.ledger.mu.Unlock()
	return r.size
}

// Resize changes what is held without waiting, and reports whether it could.
// Shrinking always works. Growing takes only room that nobody is waiting for.
func (r *Reservation) Resize(size int64) bool {
	l := r.ledger
	size = l.clamp(size)
	l.mu.Lock()
	defer l.mu.Unlock()
	if size <= r.size {
		l.reserved -= r.size - size
		l.serve()
	} else if l.waiting > 0 || !l.take(size-r.size) {
		return false
	}
	r.size = size
	return true
}

// Release gives everything back. It is safe to call twice.
func (r *Reservation) Release() { r.Resize(0) }
