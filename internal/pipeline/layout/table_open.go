package layout

import (
	"math"
	"slices"

	"quire/internal/document"
)

// openTables takes the tables that are ruled one way only, or striped. Left to the
// search for gutters, their wrapped cells would pass for columns of text.
func (a *arranger) openTables(free rules, pieces []*piece) (tables []*unit, rest []*piece) {
	const minAcrossHeights, minDownHeights = 8, 2.5
	sortBy(pieces, (*piece).y)
	try := func(box document.Box) {
		if g, taken := a.openGrid(box, pieces); g != nil {
			edges := document.Box{box[0], min(box[1], g.ys[0]), box[2], max(box[3], g.ys[g.rows()])}
			tables = append(tables, a.tableUnit(g, edges))
			pieces = slices.DeleteFunc(pieces, func(p *piece) bool { return taken[p] })
		}
	}
	for _, dividers := range a.equalRules(slices.Concat(free.across, a.tintEdges), minAcrossHeights) {
		for len(dividers) > 1 {
			used, rows := a.leadingBands(dividers, pieces)
			const maxHeaderRows = 3
			if used >= minTableEdges || used == 2 && rows <= maxHeaderRows {
				try(document.Box{dividers[0].from, dividers[0].at, dividers[0].to, dividers[used-1].at})
			}
			dividers = dividers[used:]
		}
	}
	for _, dividers := range a.equalRules(free.down, minDownHeights) {
		if len(dividers) >= minTableEdges {
			box := document.Box{dividers[0].at, dividers[0].from, dividers[len(dividers)-1].at, dividers[0].to}
			if inside := piecesIn(pieces, box); !mostlyWords(inside) {
				try(box)
			}
		}
	}
	return tables, pieces
}

// equalRules groups the rules that start and end together, the longest first.
func (a *arranger) equalRules(set ruleSet, minHeights float64) [][]rule {
	long, _ := partition(set, func(r rule) bool { return r.length() > minHeights*a.body.height })
	groups := clusters(long, func(p, q rule) bool { return math.Abs(p.from-q.from)+math.Abs(p.to-q.to) < a.body.height })
	for i := range groups {
		sortBy(groups[i], func(r rule) float64 { return r.at })
		groups[i] = slices.CompactFunc(groups[i], func(p, q rule) bool { return math.Abs(p.at-q.at) < a.body.height/2 })
	}
	sortBy(groups, func(group []rule) float64 { return -group[0].length() })
	return groups
}

// piecesIn lists the pieces, which are sorted from the top, whose middles are in the box.
func piecesIn(pieces []*piece, box document.Box) []*piece {
	inside, _ := partition(within(pieces, ySpan(box)), func(p *piece) bool { return xSpan(box).contains(p.x()) })
	return inside
}

// leadingBands counts the leading rules that have cells between them, and the rows of that text.
func (a *arranger) leadingBands(dividers []rule, pieces []*piece) (used, rowCount int) {
	const maxRecordRows, minCelledShare, maxBlankHeights, maxSubheadingHeights = 8, 0.3, 4.5, 3
	reach := dividers[0].grow(a.body.height)
	for i := 1; i < len(dividers); i++ {
		y := span{dividers[i-1].at, dividers[i].at}
		between := piecesIn(pieces, document.Box{reach.from, y.from, reach.to, y.to})
		rows := a.frame.rowsOf(between)
		celled := share(rows, func(r row) bool { return len(a.phrases(r)) > 1 })
		// A subheading, a name over several columns, or a record with one cell.
		lone := len(rows) > 0 && boxOf(between).Width() < reach.length()*longRowShare &&
			y.length() < (maxSubheadingHeights+float64(len(rows)-1))*a.body.height && len(rows) <= 2 &&
			(i > 1 || boxOf(between)[0] > reach.middle()-reach.length()/maxRecordRows*2)
		wrappedRecord := i > 1 && len(rows) > 0 && celled > 0 && len(rows) <= maxRecordRows && len(a.phrases(rows[0])) > 1
		if celled < minCelledShare && !lone && !wrappedRecord || reach.union(xSpan(boxOf(between))) != reach ||
			len(rows) > maxRecordRows && mostlyWords(between) && (i == 1 || areProse(rows)) ||
			widestBlank(rows, y) > maxBlankHeights*a.body.height ||
			slices.ContainsFunc(rows, func(r row) bool { return caption.MatchString(r.text()) }) {
			break
		}
		if rowCount += len(rows); celled > 0 {
			used = i
		}
	}
	return used + 1, rowCount
}

// areProse reports whether both ends of most rows are running text.
func areProse(rows []row) bool {
	const minShare = 0.6
	return share(rows, func(r row) bool { return r[0].wordy() && r[len(r)-1].wordy() }) > minShare
}

func widestBlank(rows []row, y span) float64 {
	widest := 0.0
	for _, r := range rows {
		widest, y.from = max(widest, r.y()-y.from), r.y()
	}
	return max(widest, y.length())
}

// openGrid reads the text in a box, and the rows above and below that go with it. It returns nil
// unless that is a whole table.
func (a *arranger) openGrid(box document.Box, pieces []*piece) (g *grid, taken map[*piece]bool) {
	reach := xSpan(box).grow(a.body.height / 2)
	inside := piecesIn(pieces, document.Box{reach.from, box[1], reach.to, box[3]})
	seed := a.frame.rowsOf(inside)
	if len(seed) == 0 || labelled(seed) || a.hasNamesBeside(seed, pieces, reach) {
		return nil, nil
	}
	around := func(y span) []row {
		near, _ := partition(within(pieces, y), func(p *piece) bool { return xSpan(p.core()).overlap(reach) > 0 })
		return a.frame.rowsOf(near)
	}
	const maxHeaderHeights = 12
	above := around(span{box[1] - maxHeaderHeights*a.body.height, box[1]})
	rows := slices.Concat(above, seed, around(span{box[3], math.Inf(1)}))
	start, end := len(above), len(above)+len(seed)
	if len(seed) == 1 && end < len(rows) && len(a.phrases(rows[end])) > 1 { // only its header is ruled
		end++
	}
	s := a.newSheet(rows[start:end])
	for s != nil {
		from, to := a.extend(s, rows, start, end)
		if n := a.recordRun(rows[to:]); to == end && n > 0 && a.goesOn(s, rows[to:to+n]) {
			to += n
		}
		if from == start && to == end {
			break
		}
		start, end = from, to
		s = a.newSheet(rows[start:end])
	}
	if s == nil || a.isText(s) {
		return nil, nil
	}
	if g = s.grid(); !g.regular() || g.isChart() {
		return nil, nil
	}
	taken = map[*piece]bool{}
	for _, p := range slices.Concat(rows[start:end]...) {
		taken[p] = true
	}
	return g, taken
}

// recordRun is tabularRun for rows that may start with a subheading.
func (a *arranger) recordRun(rows []row) int {
	if len(rows) > 1 && len(a.phrases(rows[0])) == 1 && !caption.MatchString(rows[0].text()) {
		if n := a.tabularRun(rows[1:]); n > 0 {
			return 1 + n
		}
	}
	return a.tabularRun(rows)
}

// goesOn reports whether rows right under a table's rules are more of its records.
func (a *arranger) goesOn(s *sheet, rows []row) bool {
	last, next := s.lines[len(s.lines)-1], a.linesOf(rows).lines
	return len(next) > 1 && next[0].y-last.y < maxPitchHeights*last.size && len(s.lines) < len(next) && a.shareColumns(s.lines, next)
}

// hasNamesBeside reports whether the rules are only those of some columns of amounts, whose names are further left.
func (a *arranger) hasNamesBeside(rows []row, pieces []*piece, x span) bool {
	const minShare = 0.6
	return share(rows, func(r row) bool {
		return a.phrases(r)[0].isValue() && slices.ContainsFunc(within(pieces, span{r.y(), r.y()}.grow(toleranceHeights*r[0].size)),
			func(p *piece) bool { return p.box[2] < x.from && !p.numeric() })
	}) >= minShare
}
