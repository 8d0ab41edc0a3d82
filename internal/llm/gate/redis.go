package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"
	"golang.org/x/sync/semaphore"

	"quire/internal/document"
)

const (
	// pollEvery catches what is not announced: a lease that ran out, or a lost message.
	pollEvery = 200 * time.Millisecond
	// placeTTL is how long a dead replica's place in the queue can hold up a slot.
	placeTTL = 10 * pollEvery
	// renewAtLeastEvery bounds how long a restarted Redis does not know of running calls.
	renewAtLeastEvery = time.Second
	renewalsPerTTL    = 3
	resubscribeEvery  = time.Second
	// connections is one for the longest waiter, and one for renewals and releases.
	connections = 2

	commandTimeout = 3 * time.Second
	// quietAfterFailure spares a queue of callers from each waiting out commandTimeout.
	quietAfterFailure = 250 * time.Millisecond
	retryWhenDown     = 5 * time.Second
)

// Redis is a gate shared by every replica that uses the same Redis database.
//
// Only a replica's longest waiter stands in the shared queue, so the load on Redis
// follows the number of replicas and not of callers, and replicas are served in rotation.
type Redis struct {
	opts   Options
	ttl    time.Duration
	dialer *dialer
	pool   *redis.Pool
	front  *semaphore.Weighted // held by the caller who stands in the shared queue
	freed  chan struct{}

	// syncing keeps a renewal from putting back a lease that was released meanwhile.
	syncing sync.Mutex

	mu        sync.Mutex
	ids       map[string]bool // true: held; false: given up, but Redis may not know yet
	failure   error
	failureAt time.Time

	stop       context.CancelFunc
	background sync.WaitGroup
}

// NewRedis makes a gate whose leases last for ttl unless they are renewed.
// Redis need not be up yet.
func NewRedis(url string, ttl time.Duration, opts Options) (*Redis, error) {
	dialer, err := newDialer(url)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &Redis{
		opts: opts, ttl: ttl, dialer: dialer, pool: &redis.Pool{Dial: dialer.dialForScripts, MaxIdle: connections},
		front: semaphore.NewWeighted(1), freed: make(chan struct{}, 1), ids: map[string]bool{}, stop: stop,
	}
	g.background.Go(func() { repeat(ctx, resubscribeEvery, func() { g.subscribe(ctx) }) })
	g.background.Go(func() { repeat(ctx, min(ttl/renewalsPerTTL, renewAtLeastEvery), g.syncLeases) })
	return g, nil
}

// repeat runs step now, and then once in each period until ctx ends.
func repeat(ctx context.Context, period time.Duration, step func()) {
	for ticks := time.Tick(period); ctx.Err() == nil; {
		step()
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// subscribe passes on the announcements of freed slots for as long as one connection lasts.
func (g *Redis) subscribe(ctx context.Context) {
	conn, err := g.dialer.dial()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	channel := redis.PubSubConn{Conn: conn}
	_ = channel.Subscribe(freedChannel) // a failure shows in conn.Err
	for conn.Err() == nil {
		if _, announced := channel.ReceiveWithTimeout(0).(redis.Message); announced {
			select {
			case g.freed <- struct{}{}:
			default: // one pending announcement is enough
			}
		}
	}
}

// Acquire implements Gate.
func (g *Redis) Acquire(ctx context.Context) (Lease, error) {
	return g.opts.within(ctx, func(ctx context.Context) (Lease, error) {
		if err := g.front.Acquire(ctx, 1); err != nil {
			return Lease{}, err
		}
		defer g.front.Release(1)
		if err := g.recentFailure(); err != nil {
			return Lease{}, unreachable(err)
		}

		id := rand.Text()
		inFlight, err := g.queue(ctx, id)
		if err != nil {
			g.release(id) // its place, or a lease whose reply never arrived
			return Lease{}, err
		}
		g.mark(id, true)
		return Lease{InFlight: inFlight, Release: sync.OnceFunc(func() { g.release(id) })}, nil
	})
}

// queue stands in the shared queue until id has a lease, and returns the count in flight.
func (g *Redis) queue(ctx context.Context, id string) (int, error) {
	for {
		inFlight, err := g.run(takeScript, id, g.opts.Limit, g.ttl.Milliseconds(), placeTTL.Milliseconds())
		if err != nil {
			return 0, unreachable(err)
		}
		if inFlight > 0 {
			return inFlight, nil
		}
		select {
		case <-g.freed:
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func unreachable(cause error) error {
	return document.Errorf(document.CodeModelBusy,
		"model calls cannot be counted, because Redis (redis.url) is not answering").Because(cause).After(retryWhenDown)
}

func (g *Redis) mark(id string, held bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ids[id] = held
}

func (g *Redis) release(id string) {
	g.mark(id, false)
	g.syncLeases()
}

// syncLeases renews the leases that are held and removes those given up. What it
// cannot do now stays for the next time.
func (g *Redis) syncLeases() {
	g.syncing.Lock()
	defer g.syncing.Unlock()
	held, gone := g.sortIDs()
	if len(held)+len(gone) == 0 || g.recentFailure() != nil {
		return
	}
	args := append([]any{freedChannel, g.ttl.Milliseconds(), len(held)}, held...)
	if _, err := g.run(syncScript, append(args, gone...)...); err != nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, id := range gone {
		delete(g.ids, id.(string))
	}
}

func (g *Redis) sortIDs() (held, gone []any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, isHeld := range g.ids {
		if isHeld {
			held = append(held, id)
		} else {
			gone = append(gone, id)
		}
	}
	return held, gone
}

// run does not follow a caller's context: a script that was abandoned half way
// could still take a lease after the caller had given it up.
func (g *Redis) run(script *redis.Script, args ...any) (result int, err error) {
	for range connections + 2 { // every idle connection may have gone stale, and a new one be sent on to another node
		conn := g.pool.Get()
		result, err = redis.Int(script.Do(conn, append([]any{InFlightKey, queueKey, queueTTLKey}, args...)...))
		broken := conn.Err() != nil
		_ = conn.Close() // back to the pool
		if timeout, ok := errors.AsType[net.Error](err); !broken || ok && timeout.Timeout() {
			break
		}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	g.failure, g.failureAt = err, time.Now()
	return result, err
}

func (g *Redis) recentFailure() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.failureAt) > quietAfterFailure {
		return nil
	}
	return g.failure
}

// Close implements Gate. Leases that are still held run out by themselves.
func (g *Redis) Close() error {
	g.stop()
	g.background.Wait()
	return g.pool.Close()
}
