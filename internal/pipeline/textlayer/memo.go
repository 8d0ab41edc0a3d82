package textlayer

import (
	"context"
	"sync"
)

// once is a value that the first to need it works out while others wait. A failure is not
// kept, since it may be only that caller's.
type once[T any] struct {
	start sync.Once
	turn  chan struct{}
	value *T
}

func (o *once[T]) get(ctx context.Context, work func() (T, error)) (T, error) {
	o.start.Do(func() { o.turn = make(chan struct{}, 1) })
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
	if o.value == nil {
		value, err := work()
		if err != nil {
			return value, err
		}
		o.value = &value
	}
	return *o.value, nil
}

// recent is a map that forgets the key that was used longest ago, so that memory does not follow the document.
type recent[K comparable, V any] struct {
	mu      sync.Mutex
	size    int
	clock   int
	entries map[K]*entry[V]
}

type entry[V any] struct {
	value V
	used  int
}

func newRecent[K comparable, V any](size int) *recent[K, V] {
	return &recent[K, V]{size: size, entries: map[K]*entry[V]{}}
}

// at is the value of a key, which starts as the zero value.
func (r *recent[K, V]) at(key K) *V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries[key] == nil {
		if len(r.entries) == r.size {
			r.forgetOldest()
		}
		r.entries[key] = &entry[V]{}
	}
	r.clock++
	r.entries[key].used = r.clock
	return &r.entries[key].value
}

func (r *recent[K, V]) forgetOldest() {
	var oldest K
	when := r.clock
	for key, e := range r.entries {
		if e.used <= when {
			oldest, when = key, e.used
		}
	}
	delete(r.entries, oldest)
}
