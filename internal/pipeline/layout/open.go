package layout

import (
	"math"
	"slices"

	"quire/internal/document"
)

// openTables takes the tables that are ruled across only: three or more equal rules
// with columns between them. Their wrapped cells would pass for columns of text.
func (s *sheet) openTables(pieces []*piece) (tables []*unit, rest []*piece) {
	long, _ := partition(s.rules.across, func(r rule) bool { return r.length() > 8*s.body.height })
	taken := map[*piece]bool{}
	sortBy(pieces, (*piece).y)
	for _, ladder := range clusters(long, func(a, b rule) bool {
		return math.Abs(a.from-b.from)+math.Abs(a.to-b.to) < s.body.height
	}) {
		sortBy(ladder, func(r rule) float64 { return r.at })
		for len(ladder) > 2 {
			rungs, inside := s.climb(ladder, pieces, taken)
			if g := s.openGrid(ladder[:rungs], inside); g != nil {
				box := document.Box{ladder[0].from, ladder[0].at, ladder[0].to, ladder[rungs-1].at}
				tables = append(tables, s.tableUnit(g, box))
				for _, p := range inside {
					taken[p] = true
				}
			}
			ladder = ladder[rungs:]
		}
	}
	return tables, slices.DeleteFunc(pieces, func(p *piece) bool { return taken[p] })
}

// climb counts the leading rules that have cells between them, and returns that text.
// The pieces are sorted from the top.
func (s *sheet) climb(ladder []rule, pieces []*piece, taken map[*piece]bool) (rungs int, inside []*piece) {
	const tallestRecord = 8 // rows
	reach := ladder[0].grow(s.body.height)
	for rungs = 1; rungs < len(ladder); rungs++ {
		between, _ := partition(within(pieces, span{ladder[rungs-1].at, ladder[rungs].at}), func(p *piece) bool {
			return !taken[p] && reach.contains(p.x())
		})
		rows := s.frame.rowsOf(between)
		celled := share(rows, func(r row) bool { return len(r.cells()) > 1 })
		subheading := len(rows) == 1 && rungs > 1 && boxOf(between).Width() < reach.length()/2
		if celled < 0.3 && !subheading || reach.union(xSpan(boxOf(between))) != reach ||
			len(rows) > tallestRecord && mostlyWords(between) ||
			slices.ContainsFunc(rows, func(r row) bool { return caption.MatchString(r.text()) }) {
			break
		}
		inside = append(inside, between...)
	}
	return rungs, inside
}

// openGrid returns nil unless the text lines up in columns.
func (s *sheet) openGrid(ladder []rule, pieces []*piece) *grid {
	if len(ladder) < 3 {
		return nil
	}
	rows := s.frame.rowsOf(pieces)
	aligned := s.alignedGrid(rows, row.cells)
	if aligned == nil || labelled(rows) {
		return nil
	}
	// With a rule under most records, the rules tell which rows are wrapped.
	if records := len(ladder) - 1; records < 3 || len(rows) > 4*records || aligned.rows == records {
		return aligned
	}
	m := mesh{rules: rules{across: ladder}, xs: []float64{ladder[0].from}, slack: s.body.height / 2}
	for _, r := range ladder {
		m.ys = append(m.ys, r.at)
	}
	for i, column := range aligned.extents[1:] {
		x := (aligned.extents[i].to + column.from) / 2
		m.xs, m.down = append(m.xs, x), append(m.down, rule{x, span{m.ys[0], m.ys[len(m.ys)-1]}})
	}
	m.xs = append(m.xs, ladder[0].to)
	return s.ruledGrid(m, pieces)
}
