// Package budget shares out what is scarce: it reads the limits that the process
// runs under, divides them into a plan, and keeps a fair ledger of what is in use.
package budget

import (
	"context"
	"slices"
	"sync"
)

// patience is how often the account at the front of the rotation lets a better
// ranked one pass. It bounds every wait, so nothing starves.
const patience = 8

// Ledger is a weighted semaphore, for bytes or for slots, whose turns go round
// the accounts that are waiting. Once it is an account's turn nothing smaller
// slips past, so a large reservation is served as soon as there is room.
type Ledger struct {
	capacity int64

	mu        sync.Mutex
	reserved  int64
	peak      int64
	waiting   int
	throttled bool
	rotation  []*lane
}

// lane is one account's waiters, oldest first.
type lane struct {
	account *account
	waiters []*waiter
	passed  int
}

type waiter struct {
	size    int64
	granted chan struct{}
}

// NewLedger makes a ledger that never has more than capacity reserved.
func NewLedger(capacity int64) *Ledger { return &Ledger{capacity: capacity} }

// Capacity is the most that can be reserved at once.
func (l *Ledger) Capacity() int64 { return l.capacity }

// Reserve waits for its turn and for room. A size above the capacity is cut down
// to it, and so runs alone. The caller must not wait here while holding another
// reservation from this ledger that cannot be released without this one.
func (l *Ledger) Reserve(ctx context.Context, size int64) (*Reservation, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	w := &waiter{size: l.clamp(size), granted: make(chan struct{})}
	l.mu.Lock()
	ln := l.laneOf(accountOf(ctx))
	ln.waiters = append(ln.waiters, w)
	l.waiting++
	l.grant()
	l.mu.Unlock()

	select {
	case <-w.granted:
		return &Reservation{ledger: l, size: w.size}, nil
	case <-ctx.Done():
		l.withdraw(ln, w)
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

// Throttle has the ledger, while on, grant a reservation only when no other is held.
func (l *Ledger) Throttle(on bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.throttled = on
	l.grant()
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

func (l *Ledger) laneOf(a *account) *lane {
	for _, ln := range l.rotation {
		if ln.account == a {
			return ln
		}
	}
	ln := &lane{account: a}
	l.rotation = append(l.rotation, ln)
	return ln
}

// withdraw undoes a cancelled wait, which may have been granted in the meantime.
func (l *Ledger) withdraw(ln *lane, w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(ln.waiters, w); i < 0 {
		l.reserved -= w.size
	} else {
		ln.waiters = slices.Delete(ln.waiters, i, i+1)
		l.waiting--
		l.rotation = slices.DeleteFunc(l.rotation, func(ln *lane) bool { return len(ln.waiters) == 0 })
	}
	l.grant()
}

// grant serves waiters in turn until one does not fit.
func (l *Ledger) grant() {
	for len(l.rotation) > 0 {
		i := l.next()
		ln := l.rotation[i]
		w := ln.waiters[0]
		if !l.take(w.size) {
			return
		}
		l.rotation[0].passed++
		ln.passed = 0
		ln.waiters = ln.waiters[1:]
		ln.account.countTurn(l)
		l.waiting--
		l.rotation = slices.Delete(l.rotation, i, i+1)
		if len(ln.waiters) > 0 {
			l.rotation = append(l.rotation, ln)
		}
		close(w.granted)
	}
}

// next is the place in the rotation of the lane whose turn it is.
func (l *Ledger) next() int {
	if l.rotation[0].passed >= patience {
		return 0
	}
	best, bestRank := 0, l.rotation[0].account.rank(l)
	for i, ln := range l.rotation {
		if rank := ln.account.rank(l); rank < bestRank {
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
		l.grant()
	} else if l.waiting > 0 || !l.take(size-r.size) {
		return false
	}
	r.size = size
	return true
}

// Release gives everything back. It is safe to call twice.
func (r *Reservation) Release() { r.Resize(0) }
