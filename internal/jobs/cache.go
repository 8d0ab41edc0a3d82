package jobs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"quire/internal/pipeline"
	"quire/internal/resource/budget"
	"quire/internal/resource/spool"
)

const (
	// maxIdleCopies and maxIdleTime bound what is kept for slices that may go to another replica.
	maxIdleCopies = 4
	maxIdleTime   = time.Minute
)

// copies keeps this replica's copies of jobs' documents, so that each is downloaded
// and opened once, and not for every slice.
type copies struct {
	spool *spool.Spool
	heap  *budget.Heap
	fetch func(context.Context, *Job, *spool.Dir) (*pipeline.Document, error)

	mu    sync.Mutex
	byJob map[string]*localCopy
}

type localCopy struct {
	// ended is cancelled when the copy is dropped.
	ended context.Context
	end   context.CancelFunc

	opening chan struct{} // a lock that can be waited for under a context
	dir     *spool.Dir
	memory  *budget.Holding
	doc     *pipeline.Document // written under both opening and copies.mu

	// Guarded by copies.mu.
	users     int
	idleSince time.Time
	retired   bool
}

func (s *Service) newCopies() *copies {
	return &copies{spool: s.opts.Tasks.Spool, heap: s.opts.Tasks.Heap, fetch: s.Open, byJob: map[string]*localCopy{}}
}

// lend gives use the job's document, under a context that ends if the copy is dropped.
func (c *copies) lend(ctx context.Context, job *Job, use func(context.Context, *pipeline.Document) error) error {
	held := c.acquire(job)
	defer c.release(held)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(held.ended, func() { cancel(errEnded) })()

	doc, err := c.open(ctx, job, held)
	if err == nil {
		err = use(ctx, doc)
	}
	if err != nil && held.ended.Err() != nil {
		return errEnded
	}
	return err
}

func (c *copies) acquire(job *Job) *localCopy {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.byJob[job.ID]
	// An open document never goes back to an engine, so it is of no use once it and the job disagree.
	if held != nil && held.doc != nil && held.doc.Engine() != job.Outcome.Engine {
		c.retire(job.ID)
		held = nil
	}
	if held == nil {
		held = &localCopy{opening: make(chan struct{}, 1), memory: c.heap.Hold()}
		held.ended, held.end = context.WithCancel(context.Background())
		c.byJob[job.ID] = held
	}
	held.users++
	return held
}

// open has the first user fetch the document, and the next one if that fails.
func (c *copies) open(ctx context.Context, job *Job, held *localCopy) (*pipeline.Document, error) {
	select {
	case held.opening <- struct{}{}:
		defer func() { <-held.opening }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if held.doc != nil {
		return held.doc, nil
	}
	dir, err := c.spool.NewDir()
	if err != nil {
		return nil, err
	}
	doc, err := c.fetch(ctx, job, dir)
	if err == nil {
		if err = held.memory.Add(doc.HeapBytes()); err != nil {
			doc.Close()
		}
	}
	if err != nil {
		dir.Remove()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held.dir, held.doc = dir, doc
	return doc, nil
}

func (c *copies) release(held *localCopy) {
	c.mu.Lock()
	held.users--
	held.idleSince = time.Now()
	held.closeIfUnused()
	c.mu.Unlock()
	c.trim(time.Now())
}

// jobs lists the jobs that have a copy.
func (c *copies) jobs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.byJob))
}

// drop stops the work on a job's copy, and removes it.
func (c *copies) drop(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.byJob[id]; held != nil {
		held.end()
		c.retire(id)
	}
}

func (c *copies) dropAll() {
	for _, id := range c.jobs() {
		c.drop(id)
	}
}

// trim removes idle copies, but for the few most recently used.
func (c *copies) trim(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := slices.DeleteFunc(slices.Collect(maps.Keys(c.byJob)), func(id string) bool { return c.byJob[id].users > 0 })
	slices.SortFunc(idle, func(a, b string) int { return c.byJob[b].idleSince.Compare(c.byJob[a].idleSince) })
	for i, id := range idle {
		if i >= maxIdleCopies || now.Sub(c.byJob[id].idleSince) > maxIdleTime {
			c.retire(id)
		}
	}
}

// retire hands a copy out no more. Its last user closes it.
func (c *copies) retire(id string) {
	held := c.byJob[id]
	delete(c.byJob, id)
	held.retired = true
	held.closeIfUnused()
}

func (l *localCopy) closeIfUnused() {
	if l.retired && l.users == 0 && l.doc != nil {
		l.doc.Close()
		l.dir.Remove()
		l.memory.Release()
	}
}
