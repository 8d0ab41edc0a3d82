package budget_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/resource/budget"
)

func needs(limitMiB int64, cores int) budget.Needs {
	return budget.Needs{Limit: limitMiB * mib, Cores: cores, EngineBytes: 190 * mib, RasterBytes: 50 * mib}
}

func plan(t *testing.T, n budget.Needs) budget.Plan {
	t.Helper()
	p, err := budget.NewPlan(n)
	require.NoError(t, err)
	return p
}

func TestWorkersFollowCoresAndMemory(t *testing.T) {
	for _, test := range []struct {
		limitMiB                int64
		cores, engines, rasters int
	}{
		{512, 64, 1, 1},
		{768, 2, 2, 1},
		{1024, 2, 2, 2},
		{4096, 1, 1, 1},
		{4096, 4, 4, 2},
		{65536, 32, 32, 4},
	} {
		p := plan(t, needs(test.limitMiB, test.cores))
		assert.Equal(t, []int{test.engines, test.rasters}, []int{p.EngineWorkers, p.RasterWorkers}, "%+v", test)
	}
}

func TestConfiguredCountsAndBudgetWinWhereTheyFit(t *testing.T) {
	n := needs(4096, 2)
	n.EngineWorkers, n.RasterWorkers, n.Pages = 3, 6, 16*mib
	p := plan(t, n)
	assert.Equal(t, []int64{3, 6, 16 * mib, 64 * mib}, []int64{int64(p.EngineWorkers), int64(p.RasterWorkers), p.Pages, p.Ceiling})

	n.Limit, n.Pages = 512*mib, 4096*mib
	p = plan(t, n)
	assert.Equal(t, 1, p.EngineWorkers)
	assert.Less(t, p.Pages, int64(200*mib))
}

func TestSmallWorkersFitWhereLargeOnesDoNot(t *testing.T) {
	for _, test := range []struct{ limitMiB, workers, enginesMiB int64 }{
		{320, 1, 64},
		{512, 2, 190},
		{1024, 2, 380},
	} {
		n := needs(test.limitMiB, 2)
		n.EngineBytes, n.LargestEngineBytes = 64*mib, 190*mib
		p := plan(t, n)
		assert.Equal(t, []int64{test.workers, test.enginesMiB}, []int64{int64(p.EngineWorkers), p.Engines / mib}, "%+v", test)
	}
}

func TestALimitTooSmallNamesTheMinimum(t *testing.T) {
	_, err := budget.NewPlan(needs(399, 2))
	require.EqualError(t, err, "399 MiB of memory is too little: Quire needs at least 400 MiB")
	plan(t, needs(400, 2))

	n := needs(410, 2)
	n.StartBytes = 420 * mib
	_, err = budget.NewPlan(n)
	require.ErrorContains(t, err, "at least 420 MiB")
}

func TestAPlanNeverExceedsItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n := needs(460+random.Int64N(1<<random.IntN(17)), 1+random.IntN(64))
		n.EngineWorkers, n.RasterWorkers = random.IntN(8), random.IntN(8)
		n.Pages, n.SpoolInMemory = random.Int64N(3)*random.Int64N(2048*mib), random.IntN(2) == 0
		n.EngineBytes, n.LargestEngineBytes = (60+random.Int64N(130))*mib, 190*mib
		p := plan(t, n)
		total := p.Headroom + p.Server + p.Spool + p.Ceiling +
			p.Engines + int64(p.RasterWorkers)*n.RasterBytes
		require.LessOrEqual(t, total, n.Limit, "%+v", n)
		require.GreaterOrEqual(t, p.Engines, int64(p.EngineWorkers)*n.EngineBytes)
	}
}
