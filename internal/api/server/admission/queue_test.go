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
)

func run(t *testing.T, q *admission.Queue) *admission.Ticket {
	t.Helper()
	ticket, err := q.Admit()
	require.NoError(t, err)
	require.NoError(t, ticket.Start(t.Context()))
	return ticket
}

func TestABurstIsBoundedBeforeAnyUploadEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := admission.NewQueue(1)
		first, err := q.Admit()
		require.NoError(t, err)
		_, err = q.Admit()
		require.ErrorIs(t, err, admission.ErrFull)

		first.Done()
		first.Done()
		run(t, q)
	})
}

func TestASlowUploadShutsNobodyOutAndIsStillServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := admission.NewQueue(1)
		slow, err := q.Admit()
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
		_, err := q.Join()
		require.NoError(t, err)
		assert.Equal(t, 6*time.Second, q.RetryAfter(), "two must finish before there is room")
	})
}

func TestDrainRefusesNewRequestsAndWaitsForTheRest(t *testing.T) {
	q := admission.NewQueue(2)
	ticket := run(t, q)
	empty := q.Drain()

	_, err := q.Join()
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
			enter := []func() (*admission.Ticket, error){q.Admit, q.Join}[i%2]
			callers.Go(func() {
				time.Sleep(arrive)
				ticket, err := enter()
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
