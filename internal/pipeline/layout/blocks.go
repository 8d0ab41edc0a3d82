package layout

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

var (
	caption = regexp.MustCompile(`^(?i:fig(?:ure|ura)?|tab(?:le|leau|elle|ella|la)?|abb(?:ildung)?|chart|exhibit|plate|` +
		`рис|таблица|[图圖図]表?|表)` +
		`\.?\s*(?:\d+(?:[.-]\d+)*|[IVX]+\b)(?:$|[.:：—–-]|\s+\P{Ll}|\p{Han})`)
	sectionNumber = regexp.MustCompile(`^(\d{1,2}(?:\.\d{1,2})*)\.?\s+[\p{Lu}\p{Lo}]`)
)

// sectionDepth is 2 for a text that starts like "3.1 Method".
func sectionDepth(text string) (depth int, numbered bool) {
	match := sectionNumber.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	return strings.Count(match[1], ".") + 1, true
}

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
	var blocks []block
	done := 0
	for _, t := range a.tabulars(rows) {
		blocks, done = slices.Concat(blocks, a.paragraphs(rows[done:t.start]), t.blocks), t.end
	}
	return append(blocks, a.paragraphs(rows[done:])...)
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
}

func describe(r row) textRow {
	const maxMarkerLetters = 3 // a bullet or a number need not be bold
	t := textRow{text: r.text(), x: xSpan(boxOf(r)), y: r.y(), size: bodyType(r)}
	t.bold = !slices.ContainsFunc(r, func(p *piece) bool { return !p.bold && p.letters > maxMarkerLetters }) && r[len(r)-1].bold
	marker, rest := document.CutListMarker(t.text)
	t.marked = marker != "" && rest != ""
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
		maxPitchRatio, minShrinkRatio                         = 1.3, 1 / headingRatio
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
	switch {
	case pitch > maxPitchHeights*height, pitch > maxPitchRatio*usual, before.x.overlap(r.x) < 0:
		return true
	case growth > headingRatio || growth < minShrinkRatio, before.bold != r.bold && (short || ended):
		return true
	case r.marked:
		return first.marked || ended || short || i == start+1
	case startsLower(r.text):
		return false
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

func (a *arranger) classify(p passage, start, end int, rows []row) block {
	text := textOf(rows, " ")
	if caption.MatchString(text) {
		return block{role: document.RoleCaption, rows: rows}
	}
	if level := a.headingLevel(p, start, end, text, bodyType(slices.Concat(rows...))); level > 0 {
		return block{role: document.RoleHeading, level: level, rows: rows}
	}
	if p.rows[start].marked {
		return block{role: document.RoleList, rows: rows}
	}
	return block{role: document.RoleText, rows: rows}
}

// headingLevel is 0 for what is no heading. Levels follow from the size of the body
// text and not from the page's other headings, so that pages agree.
func (a *arranger) headingLevel(p passage, start, end int, text string, size typeSize) int {
	const maxRows, maxRunes, maxLeadRunes, deepestLevel = 3, 160, 70, 6
	runes, first := []rune(text), p.rows[start]
	letters := count(runes, unicode.IsLetter)
	if end-start > maxRows || len(runes) > maxRunes || letters < 2 || 2*letters < len(runes) || endsWith(text, ",;，；。") {
		return 0
	}
	depth, numbered := sectionDepth(text)
	inList := first.marked && (!numbered || start > 0 && p.rows[start-1].marked || end < len(p.rows) && p.rows[end].marked)
	plain := !inList && !endsWith(text, ".:") && !startsLower(text)
	// Without a change of type, only a short line that leads into running text stands out.
	leads := end == start+1 && end < len(p.rows) && len(runes) < maxLeadRunes &&
		p.rows[end].x.length() > max(first.x.length(), longRowShare*p.x.length())
	switch scale := size.over(a.body); {
	case scale >= titleRatio:
		return 1
	case numbered && plain && (scale >= subheadingRatio || first.bold || leads):
		return min(depth+1, deepestLevel)
	case scale >= headingRatio && !inList, scale >= subheadingRatio && plain && first.bold:
		return 2
	case plain && scale > smallPrintRatio && (first.bold || leads && (capitals(text) || scale >= subheadingRatio)):
		return 3
	default:
		return 0
	}
}
