package decode

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// sweepEvery is how much garbage may pile up. Left alone, the collector would
	// allow as much as the worker's whole live heap, which no price could foresee.
	sweepEvery = 2 << 20
	// garbageAllowance covers that, the collector's own work, and small fixed buffers.
	garbageAllowance = 3 * sweepEvery
)

// sweeper bounds the garbage of a loop whose steps allocate.
type sweeper struct{ swept uint64 }

func (s *sweeper) sweep() {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	switch allocated := sample[0].Value.Uint64(); {
	case s.swept == 0:
		s.swept = allocated
	case allocated-s.swept > sweepEvery:
		s.swept = allocated
		runtime.GC()
	}
}

// collect gives the system back what a step that took this much memory has left behind.
func collect(taken int64) {
	if taken > sweepEvery {
		debug.FreeOSMemory()
	}
}
