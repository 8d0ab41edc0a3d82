package layout

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

// record is the lines that make one row of a table.
type record struct {
	// cells has the phrases that start in each column, from the top.
	cells [][]phrase
	// top and bottom are the middles of its first and last lines.
	top, bottom float64
	size        float64
	// certain means that more than its wording parts it from the record above.
	certain bool
}

func newRecord(l tableLine, columns int) record {
	r := record{cells: make([][]phrase, columns), top: l.y, bottom: l.y, size: l.size}
	for _, p := range l.phrases {
		r.cells[p.first] = append(r.cells[p.first], p)
	}
	return r
}

func (r *record) add(below record) {
	for k, phrases := range below.cells {
		r.cells[k] = append(r.cells[k], phrases...)
	}
	r.bottom = below.bottom
}

func (r record) has(column int) bool { return len(r.cells[column]) > 0 }
func (r record) filled() int         { return count(r.cells, func(c []phrase) bool { return len(c) > 0 }) }
func (r record) onlyStub() bool      { return r.has(0) && r.filled() == 1 }

// complete reports whether the record could stand alone: it has a name, and something beside that.
func (r record) complete() bool {
	return r.filled() > 1 && (r.has(0) || slices.ContainsFunc(r.cells, func(c []phrase) bool {
		return len(c) > 0 && !c[0].isValue() && !runsOn("", c[0].text())
	}))
}

// clashes reports whether the records have values in the same column, of which a cell holds one.
func (r record) clashes(below record) bool {
	for k := 1; k < len(r.cells); k++ {
		if r.has(k) && below.has(k) {
			above, p := r.cells[k][len(r.cells[k])-1], below.cells[k][0]
			if p.isValue() && above.isValue() && r.cells[k][0].isValue() && (above.row[0].digits == 0 || !isUnfinished(above.text())) {
				return true
			}
		}
	}
	return false
}

// recordFinder tells the lines that start a row of a table from the rest of wrapped cells.
type recordFinder struct {
	columns columnSet
	// linePitch is the least usual distance between lines, and recordPitch that between the last
	// line of a record and the first of the next, or 0 if it is not known.
	linePitch, recordPitch float64
}

// records groups the lines of the bands between a table's rules. The more bands there are,
// the more it takes to find several records in one.
func records(bands [][]tableLine, columns columnSet) [][]record {
	const lowRank = 0.25
	var linePitches, recordPitches []float64
	tiers := make([][]record, len(bands))
	for b, band := range bands {
		tiers[b] = tiersOf(band, len(columns))
		var valued record
		for i, t := range tiers[b] {
			if i > 0 {
				pitch := t.top - tiers[b][i-1].bottom
				if linePitches = append(linePitches, pitch); t.has(0) && valued.clashes(t) && t.startsAnew() ||
					t.has(0) && t.filled() > 1 && t.startsAnew() && tiers[b][i-1].filled() > 0 && !t.hasValue() {
					recordPitches = append(recordPitches, pitch)
				}
			}
			if t.hasValue() {
				valued = t
			}
		}
	}
	low := func(pitches []float64) float64 {
		return document.Quantile(lowRank, pitches, func(pitch float64) (float64, float64) { return pitch, 1 })
	}
	f := recordFinder{columns, low(linePitches), low(recordPitches)}
	for b := range tiers {
		if tiers[b] = f.group(tiers[b]); len(tiers[b]) > 1 && !severalRecords(tiers[b], len(bands)) {
			for _, r := range tiers[b][1:] {
				tiers[b][0].add(r)
			}
			tiers[b] = tiers[b][:1]
		}
	}
	return tiers
}

func (r record) hasValue() bool {
	return slices.ContainsFunc(r.cells[1:], func(c []phrase) bool { return len(c) > 0 && c[0].isValue() })
}

// startsAnew reports whether none of the cells reads like the rest of another.
func (r record) startsAnew() bool {
	return !slices.ContainsFunc(r.cells, func(c []phrase) bool { return len(c) > 0 && !c[0].isValue() && runsOn("", c[0].text()) })
}

// tiersOf joins the lines that overlap, as those of cells do that are centred in their row.
func tiersOf(lines []tableLine, columns int) []record {
	const maxOverlapPitchHeights = 0.72
	var tiers []record
	for i, l := range lines {
		r := newRecord(l, columns)
		if i > 0 && l.y-lines[i-1].y < maxOverlapPitchHeights*max(l.size, lines[i-1].size) && !tiers[len(tiers)-1].clashes(r) &&
			!slices.ContainsFunc(lines[i-1].phrases, func(p phrase) bool { return r.has(p.first) }) {
			tiers[len(tiers)-1].add(r)
		} else {
			tiers = append(tiers, r)
		}
	}
	return tiers
}

func (f recordFinder) group(tiers []record) []record {
	const minBlankPitchRatio, minBlankPitchHeights = 1.45, 1.5
	var found []record
	for i, t := range tiers {
		if i > 0 {
			last := &found[len(found)-1]
			pitch := t.top - last.bottom
			t.certain = last.clashes(t) || pitch > max(minBlankPitchRatio*f.linePitch, minBlankPitchHeights*t.size)
			if !t.certain && f.continues(*last, t, tiers[i+1:]) {
				last.add(t)
				continue
			}
		}
		found = append(found, t)
	}
	return found
}

// continues reports whether t belongs to the record above it.
func (f recordFinder) continues(above, t record, rest []record) bool {
	const maxTightRatio, minTighterHeights = 0.86, 0.25
	if t.top-above.bottom < min(maxTightRatio*f.recordPitch, f.recordPitch-minTighterHeights*t.size) {
		return true
	}
	shared, wrapped, runOn := 0, 0, 0
	for k := range t.cells {
		if t.has(k) && above.has(k) {
			shared++
			if f.wraps(above.cells[k], t.cells[k][0]) {
				wrapped++
			}
			if runsOn(above.cells[k][len(above.cells[k])-1].text(), t.cells[k][0].text()) {
				runOn++
			}
		}
	}
	switch {
	case shared == 0: // values under their name
		return above.onlyStub() && t.hasValue()
	case shared < t.filled(): // values beside the last line of their name
		return above.onlyStub() && wrapped == shared
	case !t.has(0):
		return runOn > 0 || shared == 1 && !t.hasValue() && above.filled() > 1
	case t.onlyStub() && above.filled() > 1:
		name := t.cells[0][0]
		if isMarker(name.text()) && above.has(0) && name.x.from < above.cells[0][0].x.from-toleranceHeights*t.size {
			return false // (b) to the left of the names heads the next group
		}
		return runOn > 0 && !name.isValue() || f.hangs(above, t, rest)
	case t.hasValue():
		return false
	default:
		return wrapped == shared || runOn == shared && shared < above.filled() ||
			wrapped > 0 && shared > 1 && !startsLower(above.cells[0][0].text()) && startsLower(t.cells[0][0].text())
	}
}

// wraps reports whether p reads on from a cell, and its first word would not have fitted there.
func (f recordFinder) wraps(cell []phrase, p phrase) bool {
	last := cell[len(cell)-1]
	text := last.text()
	if isUnfinished(text) {
		return true
	}
	// Where every entry starts in lower case, only the length of a line says that it wraps.
	const minWords = 3
	entry := startsLower(cell[0].text()) && len(strings.Fields(text)) < minWords
	return runsOn(text, p.text()) && !entry && f.fills(last, p)
}

func (f recordFinder) fills(above, p phrase) bool {
	const slackHeights, maxIndentHeights = 1, 3
	column, size := f.columns[above.first], p.row[0].size
	word, _, _ := strings.Cut(p.text(), " ")
	width := p.x.length() * float64(utf8.RuneCountInString(word)) / float64(max(utf8.RuneCountInString(p.text()), 1))
	indent := min(max(above.x.from-column.from, 0), maxIndentHeights*size)
	return indent+above.x.length()+width+slackHeights*size > column.length()
}

// hangs reports whether a line with only a name is the indented rest of the one above, and no subheading.
func (f recordFinder) hangs(above, t record, rest []record) bool {
	if !above.has(0) {
		return false
	}
	first, last, p := above.cells[0][0], above.cells[0][len(above.cells[0])-1], t.cells[0][0]
	slack := toleranceHeights * t.size
	leads := len(rest) > 0 && (!rest[0].has(0) || rest[0].cells[0][0].x.from > p.x.from-slack)
	return p.x.from > first.x.from+slack && !leads && p.bold() == last.bold() && f.fills(last, p)
}

// runsOn reports whether the wording says that below is the rest of above.
func runsOn(above, below string) bool {
	last, _ := utf8.DecodeLastRuneInString(above)
	first, _ := utf8.DecodeRuneInString(below)
	const minUnspacedLetters = 8
	marker, _ := document.CutListMarker(below)
	return marker == "" && (startsLower(below) || first == '(') || isUnfinished(above) ||
		document.Unspaced(last) && document.Unspaced(first) && utf8.RuneCountInString(above) >= minUnspacedLetters
}

func isUnfinished(text string) bool {
	last, size := utf8.DecodeLastRuneInString(text)
	return len(text) > size && strings.ContainsRune("-–,/&", last) && !strings.HasSuffix(text, ",-") && !placeholder.MatchString(text) ||
		strings.Count(text, "(") > strings.Count(text, ")") && strings.Contains(text, " ")
}

// severalRecords reports whether the records that were found between two rules are rows of their own.
func severalRecords(found []record, bands int) bool {
	const minRecordBands, minEntries = 3, 3
	complete, certain := count(found, record.complete), count(found, func(r record) bool { return r.certain && r.filled() > 1 })
	entries := !slices.ContainsFunc(found, func(r record) bool { return !r.startsAnew() || r.filled() != found[0].filled() })
	values := count(found, func(r record) bool { return r.certain && r.hasValue() })
	subheading := found[0].onlyStub() && found[1].has(0) && found[1].hasValue() &&
		(isLabel(found[0].cells[0][0].text()) || found[0].cells[0][0].bold() && !found[1].cells[0][0].bold())
	switch {
	case complete >= 2 && certain > 0, values >= minEntries, subheading:
		return true
	case bands < minRecordBands:
		return complete > bands || bands == 1 && complete > 0
	default:
		return complete >= minEntries && entries
	}
}

// edgeAbove is where a record's row starts.
func (r record) edgeAbove(above record) float64 {
	const reachHeights = 0.6
	return math.Max(r.top-reachHeights*r.size, (above.bottom+r.top)/2)
}
