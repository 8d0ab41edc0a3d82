package budget_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/budget"
	"quire/internal/document"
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
