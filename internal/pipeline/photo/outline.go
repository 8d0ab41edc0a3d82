package photo

import "slices"

// cropToSheet cuts a mesh down to the sheet: to its print, and from there on each side to its edge.
// A mesh that meets no print comes back without nodes.
func (p *paper) cropToSheet(m mesh) mesh {
	left, top, right, bottom := m.columns, m.rows, -1, -1
	for i, node := range m.nodes {
		if column, row := i%m.columns, i/m.columns; p.shows(node) && p.printed[p.cellAt(node)] {
			left, top, right, bottom = min(left, column), min(top, row), max(right, column), max(bottom, row)
		}
	}
	if right < 0 {
		return mesh{}
	}
	columns, rows, first := right-left+1, bottom-top+1, top*m.columns+left
	return m.part(
		left-p.margin(m, first, m.columns, rows, -1, left),
		top-p.margin(m, first, 1, columns, -m.columns, top),
		right+p.margin(m, first+columns-1, m.columns, rows, 1, m.columns-1-right),
		bottom+p.margin(m, first+(rows-1)*m.columns, 1, columns, m.columns, m.rows-1-bottom),
	)
}

// margin is how many nodes, of at most room, the sheet goes on beyond one side of its print. The
// side has count nodes from first on. From each a walk goes outward, and the sheet reaches as far
// as most walks still find paper. So it takes in a picture that has a margin beyond it, and does
// not run out through a stretch of its edge that has no contrast.
func (p *paper) margin(m mesh, first, along, count, outward, room int) int {
	const leastNodes = 1 // so that no letter touches the flat picture's edge
	onPaper := make([]int, room+1)
	for start := first; start < first+count*along; start += along {
		last := p.cellAt(m.nodes[start])
		for n := 1; n <= room && p.shows(m.nodes[start+n*outward]); n++ {
			if cell := p.cellAt(m.nodes[start+n*outward]); p.areAlike(last, cell, samePaperShare) {
				onPaper[n], last = onPaper[n]+1, cell
			}
		}
	}
	for n, walks := range slices.Backward(onPaper) {
		if 2*walks > count {
			return n
		}
	}
	return min(leastNodes, room)
}
