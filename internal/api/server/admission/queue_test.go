package admission_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/server/admission"
	"quire/internal/document"
	"quire/internal/resource/team"
)

var claims = team.Named("claims")

func run(t *testing.T, q *admission.Queue) *admission.Ticket {
	t.Helper()
	ticket, err := q.Admit(claims)
	require.NoError(t, err)
	require.NoError(t, ticket.Start(t.Context()))
	return ticket
}

func TestABurstIsBoundedBeforeAnyUploadEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := admission.NewQueue(1)
		first, err := q.Admit(claims)
		require.NoError(t, err)
		_, err = q.Admit(claims)
		require.ErrorIs(t, err, admission.ErrFull)

		first.Done()
		first.Done()
		run(t, q)
	})
}

func TestASlowUploadShutsNobodyOutAndIsStillServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := admission.NewQueue(1)
		slow, err := q.Admit(claims)
		require.NoError(t, err)
		time.Sleep(time.Second)
		quick := run(t, q)

		started := make(chan error)
		go func() { started <- slow.Start(t.Context()) }()
		synctest.Wait()
		assert.Equal(t, admission.Stats{Limit: 1, Depth: 2, Waiting: 1, Running: 1}, q.Stats())

		quick.Done()
		require.NoError(t, <-started)
	})
}

func TestRetryAfterFollowsTheDrainRateAndIgnoresIdleTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := admission.NewQueue(1)
		serve := func(count int, each time.Duration) {
			for range count {
				ticket := run(t, q)
				time.Sleep(each)
				ticket.Done()
				time.Sleep(time.Hour)
			}
		}
		serve(3, 7*time.Second)
		assert.Equal(t, 7*time.Second, q.RetryAfter())
		serve(40, 3*time.Second)
		assert.Equal(t, 3*time.Second, q.RetryAfter())

		run(t, q)
		_, err := q.Join(claims)
		require.NoError(t, err)
		assert.Equal(t, 6*time.Second, q.RetryAfter(), "two must finish before there is room")
	})
}

func TestDrainRefusesNewRequestsAndWaitsForTheRest(t *testing.T) {
	q := admission.NewQueue(2)
	ticket := run(t, q)
	empty := q.Drain()

	_, err := q.Join(claims)
	assert.Equal(t, document.CodeUnavailable, document.CodeOf(err))
	select {
	case <-empty:
		t.Fatal("drained with a request still running")
	default:
	}
	ticket.Done()
	<-empty
}

func TestNeverOverTheLimitAndNothingLeaks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 3
		q := admission.NewQueue(limit)
		random := rand.New(rand.NewPCG(1, 2))
		upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }

		var callers sync.WaitGroup
		for i := range 500 {
			arrive, upload, patience, work := upTo(time.Minute), upTo(time.Second), upTo(5*time.Second), upTo(2*time.Second)
			enter := []func(*team.Team) (*admission.Ticket, error){q.Admit, q.Join}[i%2]
			callers.Go(func() {
				time.Sleep(arrive)
				ticket, err := enter(claims)
				if err != nil {
					return
				}
				defer ticket.Done()
				time.Sleep(upload)
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if ticket.Start(ctx) == nil {
					assert.LessOrEqual(t, q.Stats().Running, limit)
					time.Sleep(work)
				}
			})
		}
		callers.Wait()

		assert.Equal(t, admission.Stats{Limit: limit}, q.Stats())
		for range limit {
			run(t, q)
		}
	})
}

// admitAll returns how many requests a team is let in, and why no more.
func admitAll(t *testing.T, q *admission.Queue, caller *team.Team) (count int, why error) {
	for {
		ticket, err := q.Admit(caller)
		if err != nil {
			return count, err
		}
		require.NoError(t, ticket.Start(t.Context()))
		count++
	}
}

func TestATeamThatFillsTheQueueShutsOutNoOther(t *testing.T) {
	q := admission.NewQueue(6)
	var counts []int
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		count, why := admitAll(t, q, team.Named(name))
		require.ErrorIs(t, why, admission.ErrFull)
		counts = append(counts, count)
	}
	assert.Equal(t, []int{6, 3, 2, 1, 0}, counts, "each has its share, up to twice the limit")
}

func TestATeamsOwnLimitHoldsBackOnlyThatTeam(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, limited := admission.NewQueue(6), team.Named("limited")
		limited.Requests = 2
		count, why := admitAll(t, q, limited)
		assert.Equal(t, 2, count)
		require.ErrorIs(t, why, admission.ErrTeamFull)

		waiter, err := q.Join(limited)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		started := make(chan error)
		go func() { started <- waiter.Start(ctx) }()
		synctest.Wait()
		run(t, q)
		require.ErrorIs(t, <-started, admission.ErrTeamFull)
	})
}
