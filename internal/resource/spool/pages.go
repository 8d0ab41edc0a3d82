package spool

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"sync"

	"quire/internal/document"
)

// Pages holds a document's finished pages. They arrive in any order and leave in order.
type Pages struct {
	order []int

	mu      sync.Mutex
	file    *File
	extents map[int]extent
	drafts  map[int]bool
	arrival chan struct{} // closed and replaced by each change
}

type extent struct{ offset, length int64 }

const (
	// IndexBytes is the memory that Pages takes for each page.
	IndexBytes = 64
	// loadFactor is how many times its size in the spool a page takes to load and format.
	loadFactor = 12
)

// NewPages makes room for the pages with these indices, in this order.
func (d *Dir) NewPages(indices []int) (*Pages, error) {
	file, err := d.Create()
	if err != nil {
		return nil, err
	}
	return &Pages{order: indices, file: file, extents: map[int]extent{}, drafts: map[int]bool{}, arrival: make(chan struct{})}, nil
}

// Put stores a page, in place of any earlier one with its index.
func (p *Pages) Put(page *document.Page) error { return p.put(page, false) }

// PutDraft stores a page that may yet be replaced. It does not leave until it is, or until Settle.
func (p *Pages) PutDraft(page *document.Page) error { return p.put(page, true) }

// Settle makes the drafts final.
func (p *Pages) Settle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drafts = map[int]bool{}
	p.announce()
}

func (p *Pages) put(page *document.Page, draft bool) error {
	data, err := encode(page)
	if err != nil {
		return fmt.Errorf("encode page %d: %w", page.Index, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := extent{offset: p.file.Size(), length: int64(len(data))}
	if _, err := p.file.Write(data); err != nil {
		return err
	}
	p.extents[page.Index] = at
	if delete(p.drafts, page.Index); draft {
		p.drafts[page.Index] = true
	}
	p.announce()
	return nil
}

func (p *Pages) announce() {
	close(p.arrival)
	p.arrival = make(chan struct{})
}

// All yields every page. One that was never put is an error.
func (p *Pages) All() StoredPages {
	return p.each(func(index int, _ <-chan struct{}) error {
		return fmt.Errorf("page %d was never read", index)
	})
}

// Follow yields each page as soon as it and all before it are there. If ctx ends
// while it is waiting, it ends with the cause.
func (p *Pages) Follow(ctx context.Context) StoredPages {
	return p.each(func(_ int, arrival <-chan struct{}) error {
		select {
		case <-arrival:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// each yields the pages in order, and calls missing for as long as the next is not there.
func (p *Pages) each(missing func(index int, arrival <-chan struct{}) error) StoredPages {
	return func(yield func(Stored, error) bool) {
		for _, index := range p.order {
			at, arrival := p.find(index)
			for arrival != nil {
				err := missing(index, arrival)
				if at, arrival = p.find(index); arrival != nil && err != nil {
					yield(Stored{}, err)
					return
				}
			}
			if !yield(Stored{Bytes: loadFactor * at.length, Load: func() (*document.Page, error) { return p.load(at) }}, nil) {
				return
			}
		}
	}
}

// find returns where a page is, or else a channel that closes when another arrives.
func (p *Pages) find(index int) (extent, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at, ok := p.extents[index]; ok && !p.drafts[index] {
		return at, nil
	}
	return extent{}, p.arrival
}

func (p *Pages) load(at extent) (*document.Page, error) {
	data := make([]byte, at.length)
	if _, err := p.file.ReadAt(data, at.offset); err != nil {
		return nil, fmt.Errorf("read spooled page: %w", err)
	}
	page, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("decode spooled page: %w", err)
	}
	return page, nil
}

// encoded is a page in the spool. A reply reads it several times, and gob reads its
// thousands of corners several times as fast as JSON. But gob cannot hold Meta.
type encoded struct {
	Page document.Page
	Meta []byte
}

func encode(page *document.Page) ([]byte, error) {
	meta, err := json.Marshal(page.Meta)
	if err != nil {
		return nil, err
	}
	s := encoded{*page, meta}
	s.Page.Meta = nil
	var data bytes.Buffer
	err = gob.NewEncoder(&data).Encode(s)
	return data.Bytes(), err
}

func decode(data []byte) (*document.Page, error) {
	var s encoded
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return nil, err
	}
	return &s.Page, json.Unmarshal(s.Meta, &s.Page.Meta)
}

// Close closes the file behind the pages, and forgets them. Nothing may be ranging over them.
func (p *Pages) Close() error {
	p.order, p.extents = nil, nil
	return p.file.Close()
}
