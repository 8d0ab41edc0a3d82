package layout

import (
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// margins takes off the running header and footer, so that they join no column.
func (a *arranger) margins(pieces []*piece) (header, footer []block, rest []*piece) {
	header, rest = a.margin(pieces, document.RoleHeader, func(b document.Box) span {
		return span{b[1] - a.bounds[1], b[3] - a.bounds[1]}
	})
	footer, rest = a.margin(rest, document.RoleFooter, func(b document.Box) span {
		return span{a.bounds[3] - b[3], a.bounds[3] - b[1]}
	})
	return header, footer, rest
}

// margin looks for a row or two, set apart at one edge. depth measures from that edge.
func (a *arranger) margin(pieces []*piece, role document.Role, depth func(document.Box) span) ([]block, []*piece) {
	const (
		zoneShare       = 0.13 // of the page's height
		numberZoneShare = 0.2  // for a bare page number
		fewLines        = 5    // a page with no more than these has no header or footer
	)
	sortBy(pieces, func(p *piece) float64 { return depth(p.box).from })
	n, reach := 0, 0.0
	for n < len(pieces) && (n == 0 || depth(pieces[n].core()).from-reach < a.body.height) {
		reach = max(reach, depth(pieces[n].core()).to)
		if n++; reach > numberZoneShare*a.bounds.Height() {
			return nil, pieces
		}
	}
	if n == 0 || len(pieces)-n <= fewLines {
		return nil, pieces
	}
	rows := a.frame.rowsOf(pieces[:n])
	if reach > zoneShare*a.bounds.Height() && !row(pieces[:n]).isNumber() || !a.isRunningHead(rows) {
		return nil, pieces
	}
	return []block{{role: role, rows: rows}}, pieces[n:]
}

// isRunningHead tells a running title or a page number from a heading, a caption or a short paragraph.
func (a *arranger) isRunningHead(rows []row) bool {
	const maxCapitalsRatio = 1.1
	text, size := textOf(rows, " "), bodyType(slices.Concat(rows...)).over(a.body)
	_, numbered := sectionDepth(text)
	switch {
	case len(rows) == 1 && size < titleRatio && hasPageNumber(rows[0]):
		return true
	case len(rows) > 2, size > headingRatio, caption.MatchString(text), rows[0].startsNote(), rows[0][0].heading > 0,
		len(a.bookmarks[document.TitleKey(text)]) > 0 && size >= subheadingRatio:
		return false
	case size < smallPrintRatio:
		return true
	case numbered, len(rows) == 2 && startsLower(rows[1].text()):
		return false
	default:
		return strings.ContainsFunc(text, unicode.IsDigit) || len(rows[0].cells()) > 1 || capitals(text) && size < maxCapitalsRatio
	}
}

// hasPageNumber reports whether a number stands well apart at one end of the row.
func hasPageNumber(r row) bool {
	const minGapHeights = 1.5
	apart := func(number, other *piece) bool {
		return row{number}.isNumber() && xSpan(number.box).overlap(xSpan(other.box)) < -minGapHeights*other.size
	}
	last := len(r) - 1
	return last > 0 && (apart(r[0], r[1]) || apart(r[last], r[last-1]))
}
