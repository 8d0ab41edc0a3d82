package budget_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/resource/budget"
)

func TestOrdinaryWorkPassesWorkThatNeedsMoreThanTheHeap(t *testing.T) {
	pages := budget.NewLedger(100 * budget.MiB)
	heap, ran := budget.NewHeap(64*budget.MiB, pages), false
	require.NoError(t, heap.Work(t.Context(), 40*budget.MiB, func() {
		assert.EqualValues(t, 40*budget.MiB, heap.Reserved()+pages.Stats().Reserved)
		assert.NoError(t, heap.Work(t.Context(), budget.MiB, func() { ran = true }))
	}))
	assert.True(t, ran)
	assert.Zero(t, heap.Reserved()+pages.Stats().Reserved)
}

func TestAFullHeapRefusesOnlyLargeHoldings(t *testing.T) {
	heap := budget.NewHeap(64*budget.MiB, budget.NewLedger(0))
	first, second := heap.Hold(), heap.Hold()
	require.NoError(t, first.Add(20*budget.MiB), "it is alone")
	assert.Equal(t, document.CodeOverloaded, document.CodeOf(first.Add(1)))
	assert.Equal(t, document.CodeOverloaded, document.CodeOf(second.Add(budget.MiB)))
	require.NoError(t, second.Add(8<<10))

	first.Remove(19 * budget.MiB)
	require.NoError(t, second.Add(budget.MiB))
	first.Release()
	second.Release()
	assert.Zero(t, heap.Reserved())
}

func TestOneVeryLargeOutlineIsHeldAtATime(t *testing.T) {
	heap := budget.NewHeap(64*budget.MiB, budget.NewLedger(0))
	large, err := heap.ReserveOutline(t.Context(), 30*budget.MiB)
	require.NoError(t, err)
	small, err := heap.ReserveOutline(t.Context(), budget.MiB/2)
	require.NoError(t, err)
	small.Release()

	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = heap.ReserveOutline(brief, 30*budget.MiB)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	large.Release()
	assert.Zero(t, heap.Reserved())
}
