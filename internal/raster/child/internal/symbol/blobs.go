package symbol

import (
	"math/bits"

	"quire/internal/document"
)

// blob is ink that hangs together, if only by corners.
type blob struct {
	left, top, right, bottom int32 // the last two are past it
	area, runs               int32
	// stacked is how many of its pixels have another right above them.
	stacked int32
	// tips are its farthest points towards the top left, top right, bottom right and bottom left.
	tips [4]tip
	// joined is the blob that it has turned out to be a part of.
	joined *blob
}

// tip is a point, and how far it lies in some direction.
type tip struct{ reach, x, y int32 }

func (b *blob) width() int  { return int(b.right - b.left) }
func (b *blob) height() int { return int(b.bottom - b.top) }

func (b *blob) box() document.Box {
	return document.Box{float64(b.left), float64(b.top), float64(b.right), float64(b.bottom)}
}

// quad is the outline of a blob that is a rectangle, tilted or not.
func (b *blob) quad() (q document.Quad) {
	for i, t := range b.tips {
		q[i] = document.Point{float64(t.x), float64(t.y)}
	}
	return q
}

func (b *blob) root() *blob {
	for b.joined != nil {
		b = b.joined
	}
	return b
}

func (b *blob) add(o *blob) {
	b.left, b.top, b.right, b.bottom = min(b.left, o.left), min(b.top, o.top), max(b.right, o.right), max(b.bottom, o.bottom)
	b.area, b.runs, b.stacked = b.area+o.area, b.runs+o.runs, b.stacked+o.stacked
	for i := range b.tips {
		if o.tips[i].reach > b.tips[i].reach {
			b.tips[i] = o.tips[i]
		}
	}
}

// run is a stretch of ink in a row.
type run struct {
	from, to int32
	blob     *blob
}

func (r run) asBlob(y int32) blob {
	return blob{
		left: r.from, top: y, right: r.to, bottom: y + 1, area: r.to - r.from, runs: 1,
		tips: [4]tip{{-r.from - y, r.from, y}, {r.to - y, r.to, y}, {r.to + y + 1, r.to, y + 1}, {y + 1 - r.from, r.from, y + 1}},
	}
}

// blobs yields each blob once its last row has been seen, and then uses its memory again. So it holds only two rows' worth.
func (m *mask) blobs(yield func(*blob) bool) {
	var above, row []run
	var l labeller
	for y := range m.height + 1 {
		if row = row[:0]; y < m.height {
			row = m.appendRuns(row, y)
		}
		l.label(row, above, int32(y))
		for _, r := range above {
			if b := r.blob; b.joined == nil && int(b.bottom) == y {
				if !yield(b) {
					return
				}
				b.bottom, l.spent = -1, append(l.spent, b)
			}
		}
		l.free, l.spent = append(l.free, l.spent...), l.spent[:0]
		above, row = row, above
	}
}

// labeller gives runs their blobs. Those that are spent are free once no run of the row above leads to them.
type labeller struct{ free, spent []*blob }

func (l *labeller) label(row, above []run, y int32) {
	for i := range row {
		r := &row[i]
		own := r.asBlob(y)
		for len(above) > 0 && above[0].to < r.from {
			above = above[1:]
		}
		for _, over := range above {
			if over.from > r.to {
				break
			}
			own.stacked += min(r.to, over.to) - max(r.from, over.from)
			if other := over.blob.root(); r.blob == nil {
				r.blob = other
			} else if other != r.blob {
				r.blob.add(other)
				other.joined, l.spent = r.blob, append(l.spent, other)
			}
		}
		if r.blob != nil {
			r.blob.add(&own)
			continue
		}
		if len(l.free) == 0 {
			l.free = append(l.free, new(blob))
		}
		r.blob, l.free = l.free[len(l.free)-1], l.free[:len(l.free)-1]
		*r.blob = own
	}
	for i := range row {
		row[i].blob = row[i].blob.root()
	}
}

func (m *mask) appendRuns(runs []run, y int) []run {
	var carry uint64 // the last pixel of the word before
	inked := false
	for i, word := range m.row(y) {
		for edges := word ^ (word<<1 | carry); edges != 0; edges &= edges - 1 {
			x := int32(i*wordBits + bits.TrailingZeros64(edges))
			if inked = !inked; inked {
				runs = append(runs, run{from: x})
			} else {
				runs[len(runs)-1].to = x
			}
		}
		carry = word >> (wordBits - 1)
	}
	return runs
}
