package budget

import (
	"context"
	"time"
)

// guardInterval is shorter than the time that it takes to read a page.
const guardInterval = 250 * time.Millisecond

// Guard backs the ledger's estimates with what is really in use. Estimates miss a
// neighbour in the same cgroup, and anything that was priced too low.
type Guard struct {
	Ledger *Ledger
	// Room is how far the real use is below the limit.
	Room func() int64
	// Margin is the room under which pages are admitted one at a time. The guard lets
	// go at twice that, so that it does not flap.
	Margin int64
	// OnChange hears when memory becomes tight, and when it stops being so.
	OnChange func(tight bool)
}

// Run watches until ctx ends.
func (g Guard) Run(ctx context.Context) {
	ticker := time.NewTicker(guardInterval)
	defer ticker.Stop()
	tight := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !tight && g.Ledger.Stats().Reserved == 0 {
			continue // an idle server should cost no CPU
		}
		if room := g.Room(); !tight && room < g.Margin || tight && room >= 2*g.Margin {
			tight = !tight
			g.Ledger.Throttle(tight)
			g.OnChange(tight)
		}
	}
}
