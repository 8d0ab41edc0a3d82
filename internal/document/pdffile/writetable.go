package pdffile

import (
	"cmp"
	"encoding/binary"
	"slices"
)

func (w *Writer) writeTable(trailer Dict) {
	w.printf("xref\n")
	w.written = append(w.written, written{Ref: Ref{Generation: 0xffff}})
	for _, run := range w.runs() {
		w.printf("%d %d\n", run[0].Number, len(run))
		for _, object := range run {
			state := 'n'
			if object.Number == 0 {
				state = 'f'
			}
			w.printf("%010d %05d %c \n", object.offset, object.Generation, state)
		}
	}
	trailer["/Size"] = w.next
	w.printf("trailer\n%s\n", Source(trailer))
}

func (w *Writer) writeTableStream(trailer Dict) {
	self := w.Reserve()
	w.written = append(w.written, written{Ref: self, offset: w.out.n})
	var index Array
	var table []byte
	for _, run := range w.runs() {
		index = append(index, run[0].Number, len(run))
		for _, object := range run {
			const plain, packed = 1, 2
			kind, at := byte(plain), object.offset
			if object.container != 0 {
				kind, at = packed, int64(object.container)
			}
			table = binary.BigEndian.AppendUint64(append(table, kind), uint64(at)<<16|uint64(object.Generation))
		}
	}
	trailer["/Size"], trailer["/Index"] = w.next, index
	w.PutDeflated(self, "/Type/XRef/W[1 6 2]"+trailer.Entries(), table)
}

// written is where an object is in the output. The generation of one in an object stream is its index there.
type written struct {
	Ref
	offset    int64
	container int
}

// runs groups the objects by consecutive numbers. Of one that was written twice, the later counts.
func (w *Writer) runs() (runs [][]written) {
	slices.SortFunc(w.written, func(a, b written) int { return cmp.Or(a.Number-b.Number, cmp.Compare(b.offset, a.offset)) })
	objects := slices.CompactFunc(w.written, func(a, b written) bool { return a.Number == b.Number })
	for start, i := 0, 1; i <= len(objects); i++ {
		if i == len(objects) || objects[i].Number != objects[i-1].Number+1 {
			runs, start = append(runs, objects[start:i]), i
		}
	}
	return runs
}
