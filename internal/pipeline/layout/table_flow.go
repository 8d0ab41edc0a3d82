package layout

import (
	"regexp"
	"slices"

	"quire/internal/document"
)

// tabular is a run of a flow's rows that are read by their cells, and not as paragraphs.
type tabular struct {
	start, end int
	blocks     []block
}

// tabulars finds the tables without rules, the forms and the side-by-side addresses among a flow's rows.
func (a *arranger) tabulars(rows []row) []tabular {
	var found []tabular
	done := 0
	for i := 0; i < len(rows); {
		n := a.tabularRun(rows[i:])
		if n == 0 {
			i++
			continue
		}
		if t, ok := a.readRun(rows[done:], i-done, i+n-done); ok {
			t.start, t.end = t.start+done, t.end+done
			found, done = append(found, t), t.end
		}
		i = max(i+n, done)
	}
	return found
}

// tabularRun counts the leading rows that could be a table or a form: rows of several
// cells, and between them the odd subheading or the rest of a wrapped cell.
func (a *arranger) tabularRun(rows []row) int {
	const maxRowGapHeights, maxLoneRows, maxLoneWidthShare = 3.2, 5, 0.65
	var lines []tableLine
	var ends []int // of the rows that the lines come from
	n := 0
	var extent span
	for i, r := range rows {
		box := boxOf(r)
		if caption.MatchString(r.text()) || i-n > maxLoneRows ||
			i > 0 && r.y()-rows[i-1].y() > maxRowGapHeights*max(r[0].size, rows[i-1][0].size) {
			break
		}
		if i > 0 && isTypedRule(r) {
			continue
		}
		phrases := a.phrases(r)
		if len(phrases) > 2 || len(phrases) == 2 && !isMarker(r.cells()[0].text()) {
			if n == 0 {
				extent = xSpan(box)
			}
			n, extent = i+1, extent.union(xSpan(box))
		} else if i == 0 || box.Width() > maxLoneWidthShare*extent.length() {
			break
		}
		if lines, ends = append(lines, newTableLine(r, phrases)), append(ends, n); len(lines) > maxRunLines {
			break
		}
	}
	if cut := a.nextTable(lines[:count(ends, func(end int) bool { return end < n })+min(n, 1)]); cut > 0 {
		return ends[cut-1]
	}
	return n
}

// maxRunLines is more than a page holds of type that can be read.
const maxRunLines = 2000

// nextTable finds the line after a blank at which the header comes again, or the columns change. It is 0 if there is none.
func (a *arranger) nextTable(lines []tableLine) int {
	const minBlankPitchRatio, sampleLines, maxRepeatLines = 1.6, 8, 3
	if len(lines) < 2 {
		return 0
	}
	var blanks []int
	least := lines[len(lines)-1].y - lines[0].y
	for i := 1; i < len(lines); i++ {
		least = min(least, max(lines[i].y-lines[i-1].y, lines[i].size))
	}
	for i := 2; i < len(lines); i++ {
		if lines[i].y-lines[i-1].y > minBlankPitchRatio*least {
			blanks = append(blanks, i)
		}
	}
	for _, i := range blanks {
		above, below := lines[max(0, i-sampleLines):i], lines[i:min(i+sampleLines, len(lines))]
		head := lines[0].phrases[0]
		repeats := !head.isValue() && slices.ContainsFunc(below[:min(maxRepeatLines, len(below))], func(l tableLine) bool {
			return len(l.phrases) > 1 && l.phrases[0].text() == head.text() && !l.phrases[1].isValue() || len(l.phrases) > 1 &&
				l.phrases[0].text() == head.text() && len(a.linesAfterRule(l, lines)) > 0
		})
		if repeats || !a.shareColumns(above, below) {
			return i
		}
	}
	return 0
}

// linesAfterRule is the lines right under l, if something as high as a line is missing between: a typed rule.
func (a *arranger) linesAfterRule(l tableLine, lines []tableLine) []tableLine {
	const minPitchHeights = 1.8
	i := slices.IndexFunc(lines, func(m tableLine) bool { return m.y > l.y })
	if i < 0 || lines[i].y-l.y < minPitchHeights*l.size && len(a.rules.across.within(span{l.y, lines[i].y})) == 0 {
		return nil
	}
	return lines[i:]
}

// shareColumns reports whether two groups of lines could be parts of one table.
func (a *arranger) shareColumns(above, below []tableLine) bool {
	const maxStrayShare = 0.3
	columns, lines := a.columnsOf(below), above
	if other := a.columnsOf(above); len(other) > len(columns) {
		columns, lines = other, below
	}
	stray, all := 0, 0
	for _, l := range lines {
		if len(l.phrases) > 1 {
			all += len(l.phrases)
			stray += count(a.cutAtGutters(l.phrases, columns, false), func(p phrase) bool {
				first, end := columns.reached(p.core())
				return end != first+1
			})
		}
	}
	return float64(stray) <= maxStrayShare*float64(all)
}

func isMarker(text string) bool {
	marker, rest := document.CutListMarker(text + " ")
	return marker != "" && rest == ""
}

// readRun makes a table of rows[start:end] if their cells align, and a form of labelled values.
func (a *arranger) readRun(rows []row, start, end int) (tabular, bool) {
	const minFormGapHeights, minSpreadShare = 3, 0.5
	run := rows[start:end]
	if blocks, n := a.addressBlocks(rows[start:], len(run)); n > 0 {
		return tabular{start, start + n, blocks}, true
	}
	form := tabular{start, end, []block{{role: document.RoleText, label: document.LabelForm, rows: run}}}
	if labelled(run) {
		return form, true
	}
	if s := a.newSheet(run); s != nil && !a.isText(s) {
		from, to := a.extend(s, rows, start, end)
		if to-from > len(run) {
			s = a.newSheet(rows[from:to])
		}
		if s != nil {
			if g := s.grid(); g.regular() && !g.isChart() {
				return tabular{from, to, []block{g.block()}}, true
			}
		}
	}
	// A detector also breaks running text at wide spaces, but not at gaps like these.
	spread := share(run, func(r row) bool {
		inked := 0.0
		for _, p := range r {
			if !onlyDots(p.text) {
				inked += p.box.Width()
			}
		}
		return boxOf(r).Width()-inked > minFormGapHeights*r[0].size*float64(len(a.phrases(r))-1) && len(r) > 1
	})
	return form, spread >= minSpreadShare && len(run) > 1
}

func labelled(rows []row) bool {
	const minLabelledShare = 0.5
	return share(rows, func(r row) bool { return isLabel(r.cells()[0].text()) }) >= minLabelledShare
}

var itemNumber = regexp.MustCompile(`^(?:[A-Z]|\d{1,4})(?:\.\d{1,2})*\.?$`)

// isText reports whether the columns are an accident of running text, or come from its numbers or indents.
func (a *arranger) isText(s *sheet) bool {
	const mostShare, nearlyAllShare, maxSpaceHeights, minLinesPerEntry = 0.5, 0.8, 2, 1.5
	paired, _ := partition(s.lines, func(l tableLine) bool { return len(l.phrases) > 1 })
	readsAcross := share(paired, func(l tableLine) bool {
		return slices.ContainsFunc(l.phrases, phrase.wordy) && !slices.ContainsFunc(l.phrases[1:], phrase.isValue) &&
			l.phrases[1].x.from-l.phrases[0].x.to < maxSpaceHeights*l.size
	})
	if s.hasProse(paired) || s.isLooselySet() {
		return true
	}
	if s.header > 0 && (s.body()[0].ruled || len(s.lines[0].phrases) > 1 && s.lines[0].phrases[1].bold() && !s.body()[0].phrases[0].bold()) {
		return false
	}
	if len(s.columns) > 2 {
		return readsAcross > mostShare && len(paired) < len(s.lines)
	}
	numbered := share(paired, func(l tableLine) bool { return itemNumber.MatchString(l.phrases[0].text()) && !l.phrases[1].isValue() })
	described := share(s.lines, func(l tableLine) bool {
		return l.phrases[len(l.phrases)-1].first == 1 && l.phrases[len(l.phrases)-1].wordy()
	})
	return readsAcross > mostShare || numbered > nearlyAllShare ||
		described >= mostShare && float64(len(s.lines)) >= minLinesPerEntry*float64(len(paired))
}

// hasProse reports whether a column is a paragraph, beside whose lines stands something that has nothing to do with it.
func (s *sheet) hasProse(paired []tableLine) bool {
	const minRunOnShare, minColumnLines = 0.5, 12
	columns := 0
	for k := range s.columns {
		if share(paired, func(l tableLine) bool {
			return slices.ContainsFunc(l.phrases, func(p phrase) bool { return p.first == k && p.wordy() && startsLower(p.text()) }) &&
				!slices.ContainsFunc(l.phrases, phrase.isValue)
		}) > minRunOnShare {
			columns++
		}
	}
	headed := s.header > 1 || s.body()[0].ruled || s.lines[0].phrases[0].bold()
	return columns > 0 && !headed || columns > 1 && len(paired) >= minColumnLines*len(s.bands())
}

// isLooselySet reports whether the lines are a few of a paragraph's, whose wide spaces happen to line up.
func (s *sheet) isLooselySet() bool {
	const maxLines = 4
	return len(s.lines) <= maxLines && !slices.ContainsFunc(s.lines[1:], func(l tableLine) bool {
		return !startsLower(l.phrases[0].text()) || !slices.ContainsFunc(l.phrases[:min(2, len(l.phrases))], phrase.wordy) ||
			!l.phrases[0].wordy() && len(l.phrases) < minTableEdges
	})
}
