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

// documentCache keeps this replica's copies of jobs' documents, so that each is downloaded
// and opened once, and not for every slice.
type documentCache struct {
	spool *spool.Spool
	heap  *budget.Heap
	fetch func(context.Context, *Job, *spool.Dir) (*pipeline.Document, error)

	mu    sync.Mutex
	byJob map[string]*cachedDocument
}

type cachedDocument struct {
	// ended is cancelled when the copy is dropped.
	ended context.Context
	end   context.CancelFunc

	opening chan struct{} // a lock that can be waited for under a context
	dir     *spool.Dir
	memory  *budget.Holding
	doc     *pipeline.Document // written under both opening and documentCache.mu

	// Guarded by documentCache.mu.
	users     int
	idleSince time.Time
	retired   bool
}

func (s *Service) newDocumentCache() *documentCache {
	return &documentCache{spool: s.opts.Tasks.Spool, heap: s.opts.Tasks.Heap, fetch: s.Open, byJob: map[string]*cachedDocument{}}
}

// use gives work the job's document, under a context that ends if the copy is dropped.
func (c *documentCache) use(ctx context.Context, job *Job, work func(context.Context, *pipeline.Document) error) error {
	cached := c.acquire(job)
	defer c.release(cached)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(cached.ended, func() { cancel(errEnded) })()

	doc, err := c.open(ctx, job, cached)
	if err == nil {
		err = work(ctx, doc)
	}
	if err != nil && cached.ended.Err() != nil {
		return errEnded
	}
	return err
}

func (c *documentCache) acquire(job *Job) *cachedDocument {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.byJob[job.ID]
	// An open document never goes back to an engine, so it is of no use once it and the job disagree.
	if cached != nil && cached.doc != nil && cached.doc.Engine() != job.Outcome.Engine {
		c.retire(job.ID)
		cached = nil
	}
	if cached == nil {
		cached = &cachedDocument{opening: make(chan struct{}, 1), memory: c.heap.Hold()}
		cached.ended, cached.end = context.WithCancel(context.Background())
		c.byJob[job.ID] = cached
	}
	cached.users++
	return cached
}

// open has the first user fetch the document, and the next one if that fails.
func (c *documentCache) open(ctx context.Context, job *Job, cached *cachedDocument) (*pipeline.Document, error) {
	select {
	case cached.opening <- struct{}{}:
		defer func() { <-cached.opening }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if cached.doc != nil {
		return cached.doc, nil
	}
	dir, err := c.spool.NewDir()
	if err != nil {
		return nil, err
	}
	doc, err := c.fetch(ctx, job, dir)
	if err == nil {
		if err = cached.memory.Add(doc.HeapBytes()); err != nil {
			doc.Close()
		}
	}
	if err != nil {
		dir.Remove()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cached.dir, cached.doc = dir, doc
	return doc, nil
}

func (c *documentCache) release(cached *cachedDocument) {
	c.mu.Lock()
	cached.users--
	cached.idleSince = time.Now()
	cached.closeIfUnused()
	c.mu.Unlock()
	c.trim(time.Now())
}

// jobs lists the jobs that have a copy.
func (c *documentCache) jobs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.byJob))
}

// drop stops the work on a job's copy, and removes it.
func (c *documentCache) drop(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.byJob[id]; cached != nil {
		cached.end()
		c.retire(id)
	}
}

func (c *documentCache) dropAll() {
	for _, id := range c.jobs() {
		c.drop(id)
	}
}

// trim removes idle copies, but for the few most recently used.
func (c *documentCache) trim(now time.Time) {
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
func (c *documentCache) retire(id string) {
	cached := c.byJob[id]
	delete(c.byJob, id)
	cached.retired = true
	cached.closeIfUnused()
}

func (l *cachedDocument) closeIfUnused() {
	if l.retired && l.users == 0 && l.doc != nil {
		l.doc.Close()
		l.dir.Remove()
		l.memory.Release()
	}
}
