package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"

	"quire/internal/task"
)

type digest = [sha256.Size]byte

// keptRead is a task that can outlive its request. Open WebUI hangs up after 300 s and
// sends the file again, so without it a long document would never be finished.
type keptRead struct {
	call   *Call // it owns the slot, the files and the memory
	cancel context.CancelFunc
	done   chan struct{}
	run    *task.Run
	err    error
	expiry *time.Timer
}

// startKept moves the call's slot and files to a read of its own.
func (c *Call) startKept(file Upload, spec task.Spec) *keptRead {
	own := *c
	own.Memory, own.open = c.server.Heap.Hold(), nil
	c.Ticket, c.Dir = nil, nil
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.Request.Context()))
	read := &keptRead{call: &own, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(read.done)
		read.run, read.err = own.runTask(ctx, file, spec)
	}()
	return read
}

func (r *keptRead) failed() bool {
	select {
	case <-r.done:
		return r.err != nil
	default:
		return false
	}
}

// Close stops the read, and removes all that it has.
func (r *keptRead) Close() error {
	r.cancel()
	<-r.done
	r.call.Close()
	r.call.Memory.Release()
	return nil
}

// runKept is RunTask, but it takes over the same task from a caller who hung up, and leaves its own for the next.
func (c *Call) runKept(file Upload, spec task.Spec) (*task.Run, error) {
	s, ctx := c.server, c.Request.Context()
	if s.Limits.Keep == 0 || file.Err != nil {
		return c.RunTask(file, spec)
	}
	key, err := readKey(Owner(c.Request), spec, file.Path)
	if err != nil {
		return nil, err
	}
	read := s.kept.take(key)
	if read == nil {
		read = c.startKept(file, spec)
	} else {
		c.Close()
	}
	select {
	case <-ctx.Done():
		if !s.kept.put(key, read, s.Limits.Keep, s.Limits.Requests) {
			_ = read.Close()
		}
		return nil, explain(ctx, ctx.Err())
	case <-read.done:
	}
	if c.CloseLater(read); read.err == nil {
		read.run.Result.Pages = s.ReplyPages(c.Request, read.run.Pages.All())
	}
	return read.run, read.err
}

// readKey is the same for two calls only if one caller asks the same of the same bytes.
func readKey(owner string, spec task.Spec, path string) (digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{owner, spec}); err != nil {
		return digest{}, err
	}
	_, err = io.Copy(hash, file)
	return digest(hash.Sum(nil)), err
}

// keptReads are the reads that no caller is waiting for.
type keptReads struct {
	mu     sync.Mutex
	reads  map[digest]*keptRead
	closed bool
}

// put keeps a read for a time, unless there is no room for it.
func (k *keptReads) put(key digest, read *keptRead, keep time.Duration, limit int) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed || k.reads[key] != nil || len(k.reads) >= limit {
		return false
	}
	k.reads[key] = read
	read.expiry = time.AfterFunc(keep, func() {
		if expired := k.take(key); expired != nil {
			_ = expired.Close()
		}
	})
	return true
}

// take hands over a read. One that has failed is worth another try, and is dropped.
func (k *keptReads) take(key digest) *keptRead {
	k.mu.Lock()
	read := k.reads[key]
	delete(k.reads, key)
	k.mu.Unlock()
	if read == nil {
		return nil
	}
	if read.expiry.Stop(); read.failed() {
		_ = read.Close()
		return nil
	}
	return read
}

// close ends every read, and keeps no more.
func (k *keptReads) close() {
	k.mu.Lock()
	reads := k.reads
	k.reads, k.closed = nil, true
	k.mu.Unlock()
	for _, read := range reads {
		read.expiry.Stop()
		go read.Close() //nolint:errcheck // it never fails; the queue waits for its slot
	}
}
