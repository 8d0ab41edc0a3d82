package budget

import (
	"context"
	"sync"

	"quire/internal/resource/team"
)

// Priority orders one team's accounts: the lower one goes first.
type Priority int

// The priorities of work.
const (
	Interactive Priority = iota // a caller is waiting
	Background                  // a job
)

// account is one request or job slice. Ledgers give turns to accounts, not to pages.
type account struct {
	priority Priority
	// owner is its team's.
	owner string

	mu    sync.Mutex
	turns map[*Ledger]int
}

type accountKey struct{}

// WithAccount opens an account for all reservations made under the returned context.
func WithAccount(ctx context.Context, priority Priority) context.Context {
	return context.WithValue(ctx, accountKey{}, &account{priority: priority, owner: team.Of(ctx).Owner})
}

// accountOf gives a reservation made outside any account one of its own.
func accountOf(ctx context.Context) *account {
	if a, ok := ctx.Value(accountKey{}).(*account); ok {
		return a
	}
	return &account{owner: team.Of(ctx).Owner}
}

// freshTurns is how many turns at a ledger count as starting out: enough for a
// one-page request to price, inspect and render its page.
const freshTurns = 3

// rank orders accounts at a ledger: by priority, and then those starting out first.
func (a *account) rank(l *Ledger) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	rank := 2 * int(a.priority)
	if a.turns[l] >= freshTurns {
		rank++
	}
	return rank
}

func (a *account) countTurn(l *Ledger) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turns == nil {
		a.turns = map[*Ledger]int{}
	}
	a.turns[l]++
}
