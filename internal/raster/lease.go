package raster

import (
	"sync"
	"time"

	"quire/internal/raster/protocol"
	"quire/internal/resource/budget"
)

// leaseLife outlasts the documents that a lease pays for. A reservation that needs
// those bytes waits no longer, because it holds up the calls that would renew the lease.
const leaseLife = protocol.OpenPDFLife + time.Second

// leases pays, from the ledger, for the large documents that workers keep open between calls.
type leases struct {
	ledger *budget.Ledger

	mu    sync.Mutex
	total int64
	idle  map[int]*lease // by the process id of a worker that is between calls
}

type lease struct {
	bytes *budget.Reservation // nil until it first grows
	size  int64
	lapse *time.Timer
}

// take gives a worker's lease to a call, grown to wanted if that can be had at once.
// Leases get at most half of the ledger.
func (l *leases) take(pid int, wanted int64) *lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := &lease{}
	if old := l.idle[pid]; old != nil {
		old.lapse.Stop()
		delete(l.idle, pid)
		e.bytes, e.size = old.bytes, old.size
	}
	if wanted > e.size {
		l.resize(e, min(wanted, l.ledger.Capacity()/2-l.total+e.size))
	}
	return e
}

// put takes a lease back, and keeps no more of it than the worker now needs.
func (l *leases) put(pid int, e *lease, needed int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.resize(e, min(e.size, needed)); e.size == 0 {
		return
	}
	l.idle[pid] = e
	e.lapse = time.AfterFunc(leaseLife, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.idle[pid] == e {
			delete(l.idle, pid)
			l.resize(e, 0)
		}
	})
}

func (l *leases) resize(e *lease, size int64) {
	switch {
	case size == e.size:
		return
	case e.bytes == nil:
		if e.bytes = l.ledger.TryReserve(size); e.bytes == nil {
			return
		}
	case !e.bytes.Resize(size):
		return
	}
	l.total, e.size = l.total+size-e.size, size
}
