package budget

import (
	"cmp"
	"fmt"
)

// MiB is the unit of the settings.
const MiB = 1 << 20

const (
	// minPages is the least that is worth starting with: it renders an ordinary scan
	// at its usual resolution.
	minPages = 64 * MiB
	// wantPages is what pages keep before more workers are added: it decodes a
	// 48-megapixel photo or a JPEG 2000 scan.
	wantPages = 160 * MiB

	maxRasterWorkers = 4
)

// Needs is what a Plan is made from. A count or a budget of 0 is derived.
type Needs struct {
	Limit int64
	Cores int
	// StartBytes is what the first start takes, before there is any worker.
	StartBytes int64
	// EngineBytes and RasterBytes are the allowance of one worker.
	EngineBytes, RasterBytes int64
	// LargestEngineBytes is that of the largest kind of engine worker. EngineBytes is for the usual kind.
	LargestEngineBytes           int64
	EngineWorkers, RasterWorkers int
	// Pages is the configured budget for pages.
	Pages int64
	// SpoolInMemory means that the spool is on a tmpfs, and needs a share.
	SpoolInMemory bool
}

// Plan divides a memory limit. Its parts never add up to more than the limit.
type Plan struct {
	Limit int64
	// Headroom is left for the kernel, the programs' code and the page cache.
	Headroom int64
	// Server is the server process's own share.
	Server int64
	// Spool is the share of a spool that lives in memory, or 0.
	Spool int64
	// EngineWorkers and RasterWorkers can be busy at once.
	EngineWorkers, RasterWorkers int
	// Engines is the share of the engines' workers of every kind, busy or idle.
	Engines int64
	// Pages is the capacity of the ledger that pages reserve from.
	Pages int64
	// Ceiling is the most that one page may take. It is above Pages only for a
	// configured budget too small for an ordinary page, which then runs alone.
	Ceiling int64
}

// NewPlan fits as many workers into the limit as the cores can use, and gives the
// rest to pages. A limit too small to work in is an error that names the minimum.
func NewPlan(needs Needs) (Plan, error) {
	plan, spare := smallestPlan(needs)
	if spare < minPages || needs.Limit < needs.StartBytes {
		return Plan{}, fmt.Errorf("%d MiB of memory is too little: Quire needs at least %d MiB", needs.Limit/MiB, LeastLimit(needs)/MiB)
	}

	// add takes workers out of what is spare, for as long as keep is left.
	add := func(count *int, want int, each, keep int64) {
		for *count < want && spare-each >= keep {
			*count++
			spare -= each
		}
	}
	// grow raises the engines' share to want, if keep is left.
	grow := func(want, keep int64) bool {
		more := max(0, want-plan.Engines)
		if more > 0 && spare-more < keep {
			return false
		}
		plan.Engines, spare = plan.Engines+more, spare-more
		return true
	}
	addEngines := func(want int, keep int64) {
		for plan.EngineWorkers < want && grow(int64(plan.EngineWorkers+1)*needs.EngineBytes, keep) {
			plan.EngineWorkers++
		}
	}
	// Being able to read every script comes before speed.
	largest := max(needs.LargestEngineBytes, needs.EngineBytes)
	grow(largest, minPages)
	// A count that the operator gave is met even if large pages then lose resolution.
	addEngines(needs.EngineWorkers, minPages)
	add(&plan.RasterWorkers, needs.RasterWorkers, needs.RasterBytes, minPages)
	addEngines(cmp.Or(needs.EngineWorkers, needs.Cores), wantPages)
	add(&plan.RasterWorkers, cmp.Or(needs.RasterWorkers, min(needs.Cores/2, maxRasterWorkers)), needs.RasterBytes, wantPages)
	for n := 1; n <= plan.EngineWorkers; n++ {
		grow(int64(n)*largest, wantPages)
	}
	// A PDF's own text is all the raster workers' doing, and one would leave a second core idle.
	add(&plan.RasterWorkers, cmp.Or(needs.RasterWorkers, min(needs.Cores, 2)), needs.RasterBytes, 2*wantPages)
	// With plenty left, a second engine's workers stay warm beside the first's.
	for n := 1; n <= plan.EngineWorkers; n++ {
		grow(int64(plan.EngineWorkers)*needs.EngineBytes+int64(n)*largest, needs.Limit/2)
	}

	plan.Pages = min(cmp.Or(needs.Pages, spare), spare)
	plan.Ceiling = max(plan.Pages, minPages)
	return plan, nil
}

// LeastLimit is the smallest limit, in whole MiB, that has room for one worker of each kind.
func LeastLimit(needs Needs) int64 {
	for needs.Limit = MiB; ; needs.Limit += MiB {
		if _, spare := smallestPlan(needs); spare >= minPages && needs.Limit >= needs.StartBytes {
			return needs.Limit
		}
	}
}

// smallestPlan is the plan with one worker of each kind, and what it leaves over.
func smallestPlan(needs Needs) (plan Plan, spare int64) {
	plan = Plan{
		Limit:         needs.Limit,
		Headroom:      max(needs.Limit/16, 32*MiB),
		Server:        min(max(needs.Limit/10, 64*MiB), 1024*MiB),
		EngineWorkers: 1,
		RasterWorkers: 1,
		Engines:       needs.EngineBytes,
	}
	if needs.SpoolInMemory {
		plan.Spool = needs.Limit / 8
	}
	return plan, needs.Limit - plan.Headroom - plan.Server - plan.Spool - needs.EngineBytes - needs.RasterBytes
}
