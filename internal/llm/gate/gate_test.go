package gate_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/llm/gate"
	"quire/internal/testkit/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = time.Minute

func connect(tb testing.TB, server *testenv.Redis, ttl time.Duration, opts gate.Options) gate.Gate {
	tb.Helper()
	g, err := gate.NewRedis(server.URL, ttl, opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = g.Close() }) // some tests have closed it already
	return g
}

// forEachKind runs a test on three views of one gate: the same Local, or three replicas.
func forEachKind(t *testing.T, opts gate.Options, test func(*testing.T, []gate.Gate)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		g := gate.NewLocal(opts)
		test(t, []gate.Gate{g, g, g})
		require.NoError(t, g.Close())
	})
	t.Run("redis", func(t *testing.T) {
		server := testenv.StartRedis(t)
		test(t, []gate.Gate{connect(t, server, time.Hour, opts), connect(t, server, time.Hour, opts), connect(t, server, time.Hour, opts)})
		assert.Empty(t, server.Do("KEYS", "*"), "keys left when the work is done")
	})
}

func acquire(t *testing.T, g gate.Gate) gate.Lease {
	t.Helper()
	lease, err := g.Acquire(t.Context())
	require.NoError(t, err)
	return lease
}

func requireBusy(t *testing.T, g gate.Gate, setting string) {
	t.Helper()
	_, err := g.Acquire(t.Context())
	require.ErrorContains(t, err, setting)
	require.Equal(t, document.CodeModelBusy, document.CodeOf(err))
	require.Positive(t, document.AsError(err).RetryAfter)
}

func TestManyCallersNeverPassTheLimitAndNobodyStarves(t *testing.T) {
	forEachKind(t, gate.Options{Limit: 4, Wait: patience}, func(t *testing.T, gates []gate.Gate) {
		// Callers come straight back until every one of them has had three turns.
		var inFlight, unserved atomic.Int64
		unserved.Store(60)
		var callers sync.WaitGroup
		for i := range 60 {
			callers.Go(func() {
				for turn := 1; unserved.Load() > 0; turn++ {
					lease, err := gates[i%3].Acquire(t.Context())
					if !assert.NoError(t, err) {
						unserved.Store(0)
						return
					}
					assert.LessOrEqual(t, inFlight.Add(1), int64(4))
					time.Sleep(time.Millisecond)
					inFlight.Add(-1)
					lease.Release()
					if turn == 3 {
						unserved.Add(-1)
					}
				}
			})
		}
		callers.Wait()
	})
}

func TestAFullGateRefusesAfterTheWait(t *testing.T) {
	forEachKind(t, gate.Options{Limit: 2, Wait: 300 * time.Millisecond}, func(t *testing.T, gates []gate.Gate) {
		first, second := acquire(t, gates[0]), acquire(t, gates[1])
		assert.Equal(t, []int{1, 2}, []int{first.InFlight, second.InFlight})
		requireBusy(t, gates[2], "vlm_wait_timeout_seconds")

		first.Release()
		first.Release()
		third := acquire(t, gates[2])
		requireBusy(t, gates[0], "vlm_max_inflight") // the second Release freed nothing
		second.Release()
		third.Release()
	})
}

func TestACancelledWaiterBlocksNobody(t *testing.T) {
	forEachKind(t, gate.Options{Limit: 1, Wait: patience}, func(t *testing.T, gates []gate.Gate) {
		held := acquire(t, gates[0])
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := gates[1].Acquire(ctx)
		require.Equal(t, document.CodeTimeout, document.CodeOf(err), "the caller's own deadline is not overload")
		held.Release()
		acquire(t, gates[2]).Release()
	})
}

func TestALeaseIsRenewedWhileItsReplicaLives(t *testing.T) {
	t.Parallel()
	const ttl = 1500 * time.Millisecond
	server := testenv.StartRedis(t)
	defer acquire(t, connect(t, server, ttl, gate.Options{Limit: 1})).Release()
	requireBusy(t, connect(t, server, ttl, gate.Options{Limit: 1, Wait: 2 * ttl}), "vlm_max_inflight")
}

func TestADeadReplicasSlotComesBackUnderTraffic(t *testing.T) {
	t.Parallel()
	server, opts := testenv.StartRedis(t), gate.Options{Limit: 2, Wait: patience}
	dead, live := connect(t, server, time.Second, opts), connect(t, server, time.Second, opts)
	acquire(t, dead)
	require.NoError(t, dead.Close())

	require.Eventually(t, func() bool {
		lease := acquire(t, live)
		defer lease.Release()
		return lease.InFlight == 1
	}, patience, 20*time.Millisecond)
}

func TestRedisGoingDownIsRetryableAndItsCountRecovers(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	g := connect(t, server, time.Hour, gate.Options{Limit: 3, Wait: patience})
	running, finishing := acquire(t, g), acquire(t, g)

	server.Stop()
	requireBusy(t, g, "redis.url")
	finishing.Release()

	server.Start()
	require.Eventually(t, func() bool {
		lease, err := g.Acquire(t.Context())
		if err != nil {
			return false
		}
		defer lease.Release()
		return lease.InFlight == 2 // this one, and the call that outlived the restart
	}, patience, 20*time.Millisecond)
	running.Release()
	assert.Zero(t, server.Do("EXISTS", gate.InFlightKey))
}

func TestAUserWithoutChannelsCanUseTheGate(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	server.Do("ACL", "SETUSER", "quire", "on", ">secret", "~*", "+@all", "resetchannels")
	g := connect(t, &testenv.Redis{URL: "redis://quire:secret@" + server.Addr}, time.Hour, gate.Options{Limit: 1, Wait: patience})
	for range 3 {
		acquire(t, g).Release()
	}
}

func TestARestartCostsNoCallAndTheSubscriptionComesBack(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	g := connect(t, server, time.Hour, gate.Options{Limit: 1, Wait: patience})
	for range 2 {
		require.Eventually(t, func() bool { return len(server.Do("PUBSUB", "CHANNELS").([]any)) == 1 }, patience, 20*time.Millisecond)
		acquire(t, g).Release()
		server.Stop()
		server.Start()
	}
}

func TestAURLNamesTheDatabaseOrASocket(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	databases := map[string]string{server.URL + "/1": "db1:", server.URL + "?db=2": "db2:", "unix://" + server.Socket + "?db=3": "db3:"}
	for url, want := range databases {
		lease := acquire(t, connect(t, &testenv.Redis{URL: url}, time.Hour, gate.Options{Limit: 1}))
		assert.Contains(t, string(server.Do("INFO", "keyspace").([]byte)), want)
		lease.Release()
	}
}

func TestABadURLDoesNotShowItsPassword(t *testing.T) {
	for _, url := range []string{"redis://u:hunter2@127.0.0.1:port", "redis://:hunter2@127.0.0.1/db", "http://:hunter2@127.0.0.1", "unix://"} {
		_, err := gate.NewRedis(url, time.Minute, gate.Options{Limit: 1})
		require.ErrorContains(t, err, "redis.url")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

// BenchmarkHandOver is the gate by itself: 60 callers on three replicas, whose calls take 200 ms.
func BenchmarkHandOver(b *testing.B) {
	const limit, callers, call = 4, 60, 200 * time.Millisecond
	server, opts := testenv.StartRedis(b), gate.Options{Limit: limit, Wait: patience}
	gates := []gate.Gate{connect(b, server, time.Hour, opts), connect(b, server, time.Hour, opts), connect(b, server, time.Hour, opts)}
	var held atomic.Int64
	for b.Loop() {
		var calls sync.WaitGroup
		for i := range callers {
			calls.Go(func() {
				if lease, err := gates[i%len(gates)].Acquire(b.Context()); assert.NoError(b, err) {
					start := time.Now()
					time.Sleep(call)
					held.Add(int64(time.Since(start)))
					lease.Release()
				}
			})
		}
		calls.Wait()
	}
	b.ReportMetric(100*float64(held.Load())/float64(limit*b.Elapsed()), "%-slots-in-use")
}
