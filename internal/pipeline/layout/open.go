package layout

import (
	"math"
	"slices"

	"quire/internal/document"
)

const minTableEdges = 3 // each way, which makes two rows or columns

// openTables takes the tables that are ruled across only: three or more equal rules
// with columns between them. Their wrapped cells would pass for columns of text.
func (a *arranger) openTables(pieces []*piece) (tables []*unit, rest []*piece) {
	const minRuleHeights = 8
	long, _ := partition(a.rules.across, func(r rule) bool { return r.length() > minRuleHeights*a.body.height })
	taken := map[*piece]bool{}
	sortBy(pieces, (*piece).y)
	for _, dividers := range clusters(long, func(p, q rule) bool {
		return math.Abs(p.from-q.from)+math.Abs(p.to-q.to) < a.body.height
	}) {
		sortBy(dividers, func(r rule) float64 { return r.at })
		for len(dividers) >= minTableEdges {
			used, inside := a.leadingRecords(dividers, pieces, taken)
			if g := a.openGrid(dividers[:used], inside); g != nil {
				box := document.Box{dividers[0].from, dividers[0].at, dividers[0].to, dividers[used-1].at}
				tables = append(tables, a.tableUnit(g, box))
				for _, p := range inside {
					taken[p] = true
				}
			}
			dividers = dividers[used:]
		}
	}
	return tables, slices.DeleteFunc(pieces, func(p *piece) bool { return taken[p] })
}

// leadingRecords counts the leading rules that have cells between them, and returns that text.
// The pieces are sorted from the top.
func (a *arranger) leadingRecords(dividers []rule, pieces []*piece, taken map[*piece]bool) (used int, inside []*piece) {
	const maxRecordRows, minCelledShare = 8, 0.3
	reach := dividers[0].grow(a.body.height)
	for used = 1; used < len(dividers); used++ {
		between, _ := partition(within(pieces, span{dividers[used-1].at, dividers[used].at}), func(p *piece) bool {
			return !taken[p] && reach.contains(p.x())
		})
		rows := a.frame.rowsOf(between)
		celled := share(rows, func(r row) bool { return len(r.cells()) > 1 })
		subheading := len(rows) == 1 && used > 1 && boxOf(between).Width() < reach.length()/2
		if celled < minCelledShare && !subheading || reach.union(xSpan(boxOf(between))) != reach ||
			len(rows) > maxRecordRows && mostlyWords(between) ||
			slices.ContainsFunc(rows, func(r row) bool { return caption.MatchString(r.text()) }) {
			break
		}
		inside = append(inside, between...)
	}
	return used, inside
}

// openGrid returns nil unless the text lines up in columns.
func (a *arranger) openGrid(dividers []rule, pieces []*piece) *grid {
	const minRecords, maxRowsPerRecord = 3, 4
	if len(dividers) < minTableEdges {
		return nil
	}
	rows := a.frame.rowsOf(pieces)
	aligned := a.alignedGrid(rows, row.cells)
	if aligned == nil || labelled(rows) {
		return nil
	}
	// With a rule under most records, the rules tell which rows are wrapped.
	if records := len(dividers) - 1; records < minRecords || len(rows) > maxRowsPerRecord*records || aligned.rows == records {
		return aligned
	}
	m := ruling{rules: rules{across: dividers}, xs: []float64{dividers[0].from}, slack: a.body.height / 2}
	for _, r := range dividers {
		m.ys = append(m.ys, r.at)
	}
	for i, column := range aligned.extents[1:] {
		x := (aligned.extents[i].to + column.from) / 2
		m.xs, m.down = append(m.xs, x), append(m.down, rule{x, span{m.ys[0], m.ys[len(m.ys)-1]}})
	}
	m.xs = append(m.xs, dividers[0].to)
	return a.ruledGrid(m, pieces)
}
