package raster

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pdffile"
	"quire/internal/resource/budget"
	"quire/internal/testkit/testdoc"
)

// bytesRead is how much the pool's only worker has read from files.
func bytesRead(t *testing.T, r *Rasteriser) (n int64) {
	counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", r.opts.Pool.Workers()[0].PID))
	require.NoError(t, err)
	_, err = fmt.Sscanf(string(counts), "rchar: %d", &n)
	require.NoError(t, err)
	return n
}

// leastRead is the least that any of a document's last pages has the worker read. It is
// not the mean, since a worker that is kept waiting closes its documents.
func leastRead(t *testing.T, r *Rasteriser, doc *Document, read func(index int)) int64 {
	least, pages := int64(1<<62), len(doc.Info().Pages)
	for index := pages - 5; index < pages; index++ {
		before := bytesRead(t, r)
		read(index)
		least = min(least, bytesRead(t, r)-before)
	}
	return least
}

func TestAPageOfALargeDocumentReadsNoMoreThanOneOfASmall(t *testing.T) {
	ledger := budget.NewLedger(ceiling)
	r := start(t, Options{Ledger: ledger})
	for name, large := range map[string]testdoc.Report{
		"a form":       {Pages: 100, Fields: 10},
		"a bare form":  {Pages: 400, Fields: 25, Bare: true},
		"stamps":       {Pages: 1000, Stamp: true},
		"many objects": {Pages: 1000, Tags: 250},
	} {
		small := large
		small.Pages = 5
		cost := func(report testdoc.Report) int64 {
			doc := open(t, r, report.PDF())
			return leastRead(t, r, doc, func(index int) {
				layer, err := doc.textWithin(t.Context(), index, standard, ceiling/4)
				require.NoError(t, err)
				assert.Contains(t, texts(layer), testdoc.ReportLine(index))
				assert.GreaterOrEqual(t, len(layer.Lines), 1+report.Fields)
				if report.Fields > 0 {
					assert.Less(t, doc.lastText.Load(), int64(7*mib), "other pages' fields are not loaded")
				}
				page, err := doc.renderWithin(t.Context(), index, Target{DPI: 36}, ceiling/4)
				require.NoError(t, err)
				page.Image.Close()
			})
		}
		assert.Less(t, cost(large), 2*cost(small)+16<<10, name)
	}
	// What was kept open was paid for, and does not keep a page from having all there is.
	assert.Positive(t, ledger.Stats().Peak)
	all, err := ledger.Reserve(t.Context(), ceiling)
	require.NoError(t, err)
	all.Release()
}

func TestALeaseTakesAtMostHalfOfTheLedger(t *testing.T) {
	ledger := budget.NewLedger(100)
	l := leases{ledger: ledger, idle: map[int]*lease{}}
	first, second := l.take(1, 40), l.take(2, 40)
	assert.Equal(t, []int64{40, 10}, []int64{first.size, second.size})
	l.put(1, first, 30)
	l.put(2, second, 0)
	assert.EqualValues(t, 30, ledger.Stats().Reserved)
	l.put(1, l.take(1, 0), 0)
	assert.Zero(t, ledger.Stats().Reserved)
}

// Letters from one template share their content, and have fields of the same name.
func TestAPageShowsOnlyItsOwnFields(t *testing.T) {
	r := start(t, Options{})
	for _, sharedResources := range []bool{false, true} {
		var out bytes.Buffer
		w := pdffile.NewWriter(&out)
		tree, contents := w.Reserve(), w.Add("[%v]", w.AddDeflated("", []byte(show(20, 80, "Dear"))))
		resources := fmt.Sprintf("<</Font<</F<<%s>>>>/XObject<<>>>>", helvetica)
		if sharedResources {
			resources = w.Add("%s", resources).String()
		}
		names := []string{"Alice", "Bob", "Carol"}
		var pages, fields []pdffile.Ref
		for i, name := range names {
			fields = append(fields,
				w.Add("<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(%s)/DA(/F 12 Tf 0 g)/F 4/Rect[20 %d 120 %d]>>", name, 20*i, 20*i+20))
			pages = append(pages, w.Add("<</Type/Page/Parent %v/Contents %v/Resources %s/Annots[%v]>>", tree, contents, resources, fields[i]))
		}
		w.Put(tree, "<</Type/Pages/Count 3/Kids%v/MediaBox[0 0 200 100]>>", pages)
		require.NoError(t, w.Finish(w.Add("<</Type/Catalog/Pages %v/AcroForm<</Fields%v/DR %s>>>>", tree, fields, resources)))

		for _, data := range [][]byte{out.Bytes(), qpdf(t, out.Bytes(), "--object-streams=generate", "--encrypt", "", "owner", "256")} {
			doc := open(t, r, data)
			last := render(t, doc, 2, standard).Image.Pix
			for _, i := range []int{0, 1, 0, 2, 1} {
				assert.ElementsMatch(t, []string{"Dear", names[i]}, texts(text(t, doc, i)))
				assert.True(t, bytes.Equal(last, render(t, doc, 2, standard).Image.Pix))
			}
		}
	}
}
