package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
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

	commandTimeout = 3 * time.Second
	// quietAfterFailure spares a queue of callers from each waiting out commandTimeout.
	quietAfterFailure = 250 * time.Millisecond
	retryWhenDown     = 5 * time.Second
)

// silenceLibrary stops go-redis from writing to stderr what it also returns as errors.
var silenceLibrary = sync.OnceFunc(logging.Disable)

// Redis is a gate shared by every replica that uses the same Redis database.
//
// Only a replica's longest waiter stands in the shared queue, so the load on Redis
// follows the number of replicas and not of callers, and turns go round the replicas.
type Redis struct {
	opts   Options
	ttl    time.Duration
	client *redis.Client
	front  *semaphore.Weighted // held by the caller who stands in the shared queue
	freed  <-chan *redis.Message

	// syncing keeps a renewal from putting back a lease that was released meanwhile.
	syncing sync.Mutex

	mu        sync.Mutex
	ids       map[string]bool // true: held; false: given up, but Redis may not know yet
	failure   error
	failureAt time.Time

	subscription *redis.PubSub
	stop         context.CancelFunc
	background   sync.WaitGroup
}

// NewRedis makes a gate whose leases last for ttl unless they are renewed.
// Redis need not be up yet.
func NewRedis(url string, ttl time.Duration, opts Options) (*Redis, error) {
	settings, err := redis.ParseURL(url)
	if err != nil {
		// The parser's error would quote the password.
		return nil, errors.New("redis.url is not a redis://, rediss:// or unix:// URL")
	}
	settings.ContextTimeoutEnabled = true
	settings.DialTimeout = commandTimeout
	settings.DialerRetries = 1
	settings.MaxRetries = 1 // for a connection that went stale
	settings.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	silenceLibrary()

	ctx, stop := context.WithCancel(context.Background())
	g := &Redis{
		opts: opts, ttl: ttl, client: redis.NewClient(settings),
		front: semaphore.NewWeighted(1), ids: map[string]bool{}, stop: stop,
	}
	g.subscription = g.client.Subscribe(ctx, freedChannel) // reconnects by itself
	announcements := g.subscription.Channel()
	freed := make(chan *redis.Message, 1)
	g.freed = freed
	g.background.Go(func() {
		for message := range announcements {
			select {
			case freed <- message:
			default: // one pending announcement is enough
			}
		}
	})
	g.background.Go(func() { g.renew(ctx) })
	return g, nil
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

func (g *Redis) renew(ctx context.Context) {
	ticker := time.NewTicker(min(g.ttl/3, renewAtLeastEvery))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			g.syncLeases()
		case <-ctx.Done():
			return
		}
	}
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
func (g *Redis) run(script *redis.Script, args ...any) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	result, err := script.Run(ctx, g.client, []string{InFlightKey, queueKey, queueTTLKey}, args...).Int()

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
	err := g.subscription.Close()
	g.background.Wait()
	return errors.Join(err, g.client.Close())
}
