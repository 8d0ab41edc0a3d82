package budget_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/resource/budget"
	"quire/internal/resource/team"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func reserve(ctx context.Context, t *testing.T, l *budget.Ledger, size int64) *budget.Reservation {
	t.Helper()
	r, err := l.Reserve(ctx, size)
	require.NoError(t, err)
	return r
}

// queue records the order in which waiters are served. Each gives its share straight back.
type queue struct {
	t      *testing.T
	ledger *budget.Ledger
	mu     sync.Mutex
	served string
}

func (q *queue) join(ctx context.Context, name string, size int64) {
	go func() {
		r, err := q.ledger.Reserve(ctx, size)
		if !assert.NoError(q.t, err) {
			return
		}
		q.mu.Lock()
		q.served += name
		q.mu.Unlock()
		r.Release()
	}()
	synctest.Wait()
}

func (q *queue) order() string {
	synctest.Wait()
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.served
}

// veteran is an account that has had enough turns not to count as starting out.
func veteran(t *testing.T, l *budget.Ledger, priority budget.Priority) context.Context {
	ctx := budget.WithAccount(t.Context(), priority)
	for range 5 {
		reserve(ctx, t, l, 1).Release()
	}
	return ctx
}

func TestTurnsGoRoundAccountsAndNewcomersGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, ledger: budget.NewLedger(1)}
		a, b := veteran(t, q.ledger, budget.Interactive), veteran(t, q.ledger, budget.Interactive)
		job := veteran(t, q.ledger, budget.Background)
		held := reserve(t.Context(), t, q.ledger, 1)
		q.join(job, "j", 1)
		for range 3 {
			q.join(a, "a", 1)
		}
		for range 3 {
			q.join(b, "b", 1)
		}
		q.join(budget.WithAccount(t.Context(), budget.Interactive), "N", 1)
		held.Release()
		assert.Equal(t, "Nabababj", q.order())
	})
}

func TestTeamsTakeTurnsHoweverManyCallersEachHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, ledger: budget.NewLedger(1)}
		held := reserve(team.With(t.Context(), team.Named("a")), t, q.ledger, 1)
		for range 5 {
			q.join(budget.WithAccount(team.With(t.Context(), team.Named("a")), budget.Interactive), "a", 1)
		}
		job := budget.WithAccount(team.With(t.Context(), team.Named("b")), budget.Background)
		q.join(job, "b", 1)
		q.join(job, "b", 1)
		held.Release()
		assert.Equal(t, "babaaaa", q.order(), "a had the last turn")
	})
}

func TestAJobIsNotPassedForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, ledger: budget.NewLedger(1)}
		job := veteran(t, q.ledger, budget.Background)
		held := reserve(t.Context(), t, q.ledger, 1)
		q.join(job, "j", 1)
		for range 10 {
			q.join(t.Context(), "i", 1)
		}
		held.Release()
		assert.Equal(t, "iiiiiiiijii", q.order())
	})
}

func TestSmallReservationsDoNotSlipPastALargeOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, ledger: budget.NewLedger(10)}
		held := reserve(t.Context(), t, q.ledger, 3)
		q.join(t.Context(), "L", 1000) // cut down to the capacity
		q.join(t.Context(), "s", 1)
		assert.Empty(t, q.order())
		assert.Nil(t, q.ledger.TryReserve(1))
		assert.False(t, held.Resize(4))
		held.Release()
		assert.Equal(t, "Ls", q.order())
		assert.Equal(t, budget.Stats{Capacity: 10, Peak: 10}, q.ledger.Stats())
	})
}

func TestACancelledWaiterBlocksNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, ledger: budget.NewLedger(10)}
		reserve(t.Context(), t, q.ledger, 3)
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() {
			_, err := q.ledger.Reserve(ctx, 10)
			assert.ErrorIs(t, err, assert.AnError)
		}()
		synctest.Wait()
		q.join(t.Context(), "s", 1)
		cancel(assert.AnError)
		assert.Equal(t, "s", q.order())
	})
}

func TestGuardAdmitsOneAtATimeWhileMemoryIsTight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{t: t, ledger: budget.NewLedger(100)}
		var room, changes atomic.Int64
		setRoom := func(n int64) {
			room.Store(n)
			time.Sleep(time.Second)
		}
		room.Store(50)
		go budget.Guard{Ledger: q.ledger, Room: room.Load, Margin: 10, OnChange: func(bool) { changes.Add(1) }}.Run(t.Context())

		reserve(t.Context(), t, q.ledger, 1)
		setRoom(9)
		q.join(t.Context(), "a", 1)
		setRoom(15)
		assert.Empty(t, q.order())
		setRoom(20)
		assert.Equal(t, "a", q.order())
		assert.EqualValues(t, 2, changes.Load())
	})
}

// spender reserves at random, holds for a while and gives back. A patient one never gives up.
type spender struct {
	ledger  *budget.Ledger
	inUse   *atomic.Int64
	random  *rand.Rand
	patient bool
}

func (s spender) spend(ctx context.Context, t *testing.T) {
	pause := func() time.Duration { return time.Duration(s.random.IntN(20)) * time.Millisecond }
	capacity, maxPasses := s.ledger.Capacity(), time.Hour
	if !s.patient {
		maxPasses = 10 * pause()
	}
	ctx, cancel := context.WithTimeout(ctx, maxPasses)
	defer cancel()
	r, err := s.ledger.Reserve(ctx, s.random.Int64N(capacity*3/2))
	if err != nil {
		assert.False(t, s.patient, "a patient waiter starved")
		return
	}
	r.Resize(s.random.Int64N(capacity))
	assert.LessOrEqual(t, s.inUse.Add(r.Size()), capacity)
	time.Sleep(pause())
	s.inUse.Add(-r.Size())
	r.Release()
	r.Release()
}

// Whatever the sizes, priorities, resizes and cancellations: never over the capacity,
// nobody starves, and nothing is left reserved.
func TestLedgerProperties(t *testing.T) {
	const accounts, lanes, rounds, capacity = 8, 3, 12, 100
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			ledger, inUse := budget.NewLedger(capacity), new(atomic.Int64)
			var all sync.WaitGroup
			for a := range uint64(accounts) {
				ctx := budget.WithAccount(t.Context(), budget.Priority(a%2))
				for queue := range uint64(lanes) {
					s := spender{ledger, inUse, rand.New(rand.NewPCG(seed, a*lanes+queue)), queue == 0}
					all.Go(func() {
						for range rounds {
							s.spend(ctx, t)
						}
					})
				}
			}
			all.Wait()
			stats := ledger.Stats()
			assert.Zero(t, stats.Reserved, "seed %d", seed)
			assert.Zero(t, stats.Waiting, "seed %d", seed)
			assert.LessOrEqual(t, stats.Peak, int64(capacity), "seed %d", seed)
		})
	}
}
