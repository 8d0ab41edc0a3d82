package textlayer

import (
	"context"
	"slices"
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
	size int

	mu      sync.Mutex
	entries []*entry[K, V] // the last one used comes last
}

type entry[K, V any] struct {
	key   K
	value V
}

// at is the value of a key, which starts as the zero value.
func (r *recent[K, V]) at(key K) *V {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := &entry[K, V]{key: key}
	if i := slices.IndexFunc(r.entries, func(e *entry[K, V]) bool { return e.key == key }); i >= 0 {
		found = r.entries[i]
		r.entries = slices.Delete(r.entries, i, i+1)
	} else if len(r.entries) == r.size {
		r.entries = slices.Delete(r.entries, 0, 1)
	}
	r.entries = append(r.entries, found)
	return &found.value
}
