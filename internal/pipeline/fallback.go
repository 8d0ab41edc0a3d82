package pipeline

import (
	"context"
	"slices"
	"sync"
)

// maxLostPages is how many pages in a row an engine may lose before it is blamed.
const maxLostPages = 3

// fallbackChain is a document's engine and those that would take over from it. It only
// moves forwards, so a document does not go back to an engine that has failed it.
type fallbackChain struct {
	engines []*queuedEngine

	mu        sync.Mutex
	at        int
	lostPages int
	// firstFailure is what the caller hears if every engine fails: it is about the one asked for.
	firstFailure error
}

func (c *fallbackChain) current() *queuedEngine {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.engines[c.at]
}

// named is the one whose engine has this name.
func (c *fallbackChain) named(engine string) *queuedEngine {
	return c.engines[slices.IndexFunc(c.engines, func(s *queuedEngine) bool { return s.info.Name == engine })]
}

func (c *fallbackChain) succeeded() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lostPages = 0
}

// failed records that s failed on a page. It returns the engine to try next, and
// whether this call is the one that moved on to it; or else the error to report.
func (c *fallbackChain) failed(s *queuedEngine, err error) (next *queuedEngine, moved bool, report error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s != c.engines[c.at] {
		return c.engines[c.at], false, nil
	}
	last := c.at == len(c.engines)-1
	if classify(err).page != nil {
		if c.lostPages++; c.lostPages < maxLostPages || last {
			return nil, false, err
		}
	} else if c.firstFailure == nil {
		c.firstFailure = err
	}
	if last {
		return nil, false, c.firstFailure
	}
	c.at++
	c.lostPages = 0
	return c.engines[c.at], true, nil
}

// withFallback runs read on the document's engine, and on the next for as long as
// the engine is to blame for the failure.
func (d *Document) withFallback(ctx context.Context, read func(*queuedEngine) error) error {
	for s := d.engines.current(); ; {
		err := read(s)
		if err == nil {
			d.engines.succeeded()
			return nil
		}
		if ctx.Err() != nil || !classify(err).engine {
			return err
		}
		next, moved, report := d.engines.failed(s, err)
		if report != nil {
			return report
		}
		if moved {
			d.p.opts.Logger.WarnContext(ctx, "engine fallback", "from", s.Name, "to", next.Name, "error", err)
			d.p.opts.Observer.Fallback(s.Name, next.Name)
		}
		s = next
	}
}
