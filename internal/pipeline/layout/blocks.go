package layout

import (
	"regexp"
	"slices"
	"strings"

	"quire/internal/document"
)

var caption = regexp.MustCompile(`^(?i:fig(?:ure|ura)?|tab(?:le|leau|elle|ella|la)?|abb(?:ildung)?|chart|exhibit|plate|` +
	`рис|таблица|[图圖図]表?|表)` +
	`\.?\s*(?:\d+(?:[.-]\d+)*|[IVX]+\b)(?:$|[.:：—–-]|\s+\P{Ll}|\p{Han})`)

// blocks reads one flow from the top.
func (a *arranger) blocks(flow []*unit) []block {
	finished, stacks := partition(flow, func(u *unit) bool { return u.block != nil })
	sortBy(finished, func(u *unit) float64 { return u.box[1] })
	rows := a.frame.rowsOf(piecesOf(stacks))

	var blocks []block
	for _, u := range finished {
		above := 0
		for above < len(rows) && rows[above].y() < u.box[1] {
			above++
		}
		blocks = append(append(blocks, a.textBlocks(rows[:above])...), *u.block)
		rows = rows[above:]
	}
	return append(blocks, a.textBlocks(rows)...)
}

func (a *arranger) textBlocks(rows []row) []block {
	return between(rows, a.listings(rows), func(rows []row) []block { return between(rows, a.tabulars(rows), a.paragraphs) })
}

// between puts the blocks of some runs of rows among those that are made of the other rows.
func between(rows []row, runs []tabular, others func([]row) []block) (blocks []block) {
	done := 0
	for _, t := range runs {
		blocks, done = slices.Concat(blocks, others(rows[done:t.start]), t.blocks), t.end
	}
	return append(blocks, others(rows[done:])...)
}

const (
	minIndentHeights = 0.7 // of a paragraph's first row, or of a list within a list
	longRowShare     = 0.7 // of the passage's width

	// Sizes of type, over that of the text around it.
	titleRatio, headingRatio, subheadingRatio, smallPrintRatio = 1.6, 1.25, 1.12, 0.9
)

// textRow is a row with what it takes to tell where paragraphs start.
type textRow struct {
	text   string
	x      span
	y      float64
	size   typeSize
	bold   bool
	marked bool // it starts with a bullet or a number
	// plainMarker means that only the text after that is bold, as in a list of terms.
	plainMarker bool
	note        bool // it starts with a raised mark
	// heading is the level that the file's tags or bookmarks give it, and opens means that it is that heading's first row.
	heading int
	opens   bool
}

func describe(r row) textRow {
	const maxMarkerLetters = 3 // a bullet or a number need not be bold
	t := textRow{text: r.text(), x: xSpan(boxOf(r)), y: r.y(), size: bodyType(r)}
	t.bold = !slices.ContainsFunc(r, func(p *piece) bool { return !p.bold && p.letters > maxMarkerLetters }) && r[len(r)-1].bold
	marker, rest := document.CutListMarker(t.text)
	t.marked, t.note, t.heading = marker != "" && rest != "", r.startsNote(), r[len(r)-1].heading
	if words := r.words(); t.marked && len(words) > 1 && !isBold(words[0]) && count(words, isBold) == len(words)-1 {
		t.bold, t.plainMarker = true, true
	}
	return t
}

// passage is consecutive rows of one flow.
type passage struct {
	rows  []textRow
	x     span
	pitch float64 // the usual distance between rows
	body  typeSize
}

func (a *arranger) paragraphs(rows []row) []block {
	const usualPitchDivisor = 3 // the lower tercile, since gaps between paragraphs are among the pitches
	if len(rows) == 0 {
		return nil
	}
	p := passage{rows: make([]textRow, len(rows)), x: xSpan(boxOf(rows[0])), body: a.body}
	var pitches []float64
	for i, r := range rows {
		p.rows[i] = describe(r)
		if p.x = p.x.union(p.rows[i].x); i > 0 {
			pitches = append(pitches, p.rows[i].y-p.rows[i-1].y)
		}
	}
	if slices.Sort(pitches); len(pitches) > 0 {
		p.pitch = pitches[len(pitches)/usualPitchDivisor]
	}

	a.markBookmarked(p.rows)

	var blocks []block
	var indents []float64 // of the open lists, outermost first
	start := 0
	for i := 1; i <= len(rows); i++ {
		if i < len(rows) && !p.breaksAt(start, i) {
			continue
		}
		b := a.classify(p, start, i, rows[start:i:i])
		if b.role == document.RoleList {
			indents = nest(indents, p.rows[start].x.from, p.rows[start].size.height)
			b.level = len(indents)
		} else {
			indents = nil
		}
		blocks, start = append(blocks, b), i
	}
	return blocks
}

func nest(indents []float64, x, textHeight float64) []float64 {
	for len(indents) > 0 && x < indents[len(indents)-1]+minIndentHeights*textHeight {
		indents = indents[:len(indents)-1]
	}
	return append(indents, x)
}

// breaksAt reports whether row i ends the paragraph that began at start.
func (p passage) breaksAt(start, i int) bool {
	const (
		shortfallHeights, shortRowShare, hangingIndentHeights = 3, 0.6, 0.3
		maxPitchRatio, maxExactPitchRatio, minShrinkRatio     = 1.3, 1.12, 1 / headingRatio
	)
	first, before, r := p.rows[start], p.rows[i-1], p.rows[i]
	height := max(before.size.height, r.size.height)
	pitch, growth := r.y-before.y, r.size.over(before.size)
	ended := endsSentence(before.text)
	short := before.x.to < min(r.x.to, p.x.to)-shortfallHeights*height || before.x.length() < shortRowShare*p.x.length()
	long := r.x.length() > longRowShare*p.x.length()
	_, numbered := sectionDepth(first.text)
	indent := (r.x.from - before.x.from) / height
	usual := max(p.pitch*max(1, min(r.size.over(p.body), before.size.over(p.body))), height)
	spaced := r.size.exact && pitch > maxExactPitchRatio*usual
	switch {
	case r.opens, r.heading != before.heading, p.startsFootnote(first, r):
		return true
	case r.heading > 0 && pitch < maxPitchHeights*height:
		return false
	case pitch > maxPitchHeights*height, pitch > maxPitchRatio*usual, before.x.overlap(r.x) < 0:
		return true
	case growth > headingRatio || growth < minShrinkRatio, before.bold != r.bold && (short || ended):
		return true
	case r.marked:
		return first.marked || ended || short || i == start+1
	case startsLower(r.text):
		return spaced && ended && short
	case spaced && (ended || short):
		return true
	case first.marked && i == start+1 && indent > hangingIndentHeights:
		return false // a hanging indent
	case short && (first.marked && indent < hangingIndentHeights ||
		long && (ended || numbered && i == start+1 || capitals(before.text) && !capitals(r.text))):
		return true
	default:
		return indent > minIndentHeights && (ended && (long || short) || short && long) ||
			(short || ended) && caption.MatchString(r.text)
	}
}

func (p passage) startsFootnote(first, r textRow) bool {
	return r.note && (first.note || r.size.over(p.body) < 1)
}

func (a *arranger) classify(p passage, start, end int, rows []row) block {
	text := textOf(rows, " ")
	size := bodyType(slices.Concat(rows...))
	switch first := p.rows[start]; {
	case caption.MatchString(text):
		return block{role: document.RoleCaption, rows: rows}
	case first.heading > 0:
		return block{role: document.RoleHeading, level: first.heading, declared: true, rows: rows}
	case a.isFootnote(first, size):
		return block{role: document.RoleFootnote, rows: rows}
	}
	if level := a.headingLevel(p, start, end, text, size); level > 0 {
		return block{role: document.RoleHeading, level: level, rows: rows}
	}
	if p.rows[start].marked {
		return block{role: document.RoleList, rows: rows}
	}
	return block{role: document.RoleText, rows: rows}
}

// startsNote reports whether the row starts with a raised number or sign.
func (r row) startsNote() bool {
	if words := r[0].spelt; len(words) > 0 && words[0].Style&document.Superscript != 0 {
		return len(words) > 1 || len(r) > 1
	}
	mark, rest := document.CutNoteMark(r.text())
	return mark != "" && rest != "" && strings.IndexAny(r[0].text, "⁰¹²³⁴⁵⁶⁷⁸⁹†‡") == 0
}

// isFootnote reports whether a paragraph is low on the page, and starts with a mark. One that is not raised counts in small print.
func (a *arranger) isFootnote(first textRow, size typeSize) bool {
	const highestShare = 0.4
	mark, rest := document.CutNoteMark(first.text)
	return first.y > a.bounds[1]+highestShare*a.bounds.Height() &&
		(first.note || mark != "" && rest != "" && size.over(a.body) < smallPrintRatio && !startsLower(rest))
}
