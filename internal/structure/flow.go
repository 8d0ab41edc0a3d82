package structure

import (
	"math"
	"regexp"

	"quire/internal/document"
)

// flow finds the blocks that go on from another column or page.
type flow struct {
	page int
	// text is the end of the last paragraph, item or listing, if only floats and asides have come since.
	text *Block
	// floated means that a float has.
	floated bool
	// table is the end of the last table, if only asides have come since.
	table *tableEnd
}

// continuedNote ends a caption such as "Table 2 (continued)", or is a note such as "Continued on next page".
var continuedNote = regexp.MustCompile(`(?i)(?:^|[(\[（—–,.:-]\s*|\d\s+)` +
	`(?:continued|cont['’]?d|cont|fortsetzung|suite|segue|continuación|vervolg|续表?|続き)(?: (?:on|from) [\w ]+)?[.)\]）]*$`)

// link sets Continues on a page's blocks. indents means that the document sets in the first rows of its paragraphs.
func (f *flow) link(page int, blocks []Block, words *speller, indents bool) {
	const maxNoteBytes = 120
	if page != f.page+1 || len(blocks) == 0 {
		*f = flow{}
	}
	f.page = page
	for i := range blocks {
		switch b := &blocks[i]; {
		case b.Aside():
		case f.table != nil && b.Table == nil && len(b.Text()) < maxNoteBytes && continuedNote.MatchString(b.Text()):
			b.Role, b.Level, b.Running = document.RoleMargin, 0, true
		case b.Table != nil:
			f.table, f.floated = f.table.extend(b), true
		case b.floats():
			f.table, f.floated = nil, true
		default:
			if b.Continues = f.text != nil && f.goesOn(*b, indents); b.Continues && b.Role != document.RoleCode {
				words.runOn(f.text.Spans[0], &b.Spans[0])
			}
			f.text, f.table, f.floated = endOf(*b), nil, false
		}
	}
}

// endOf keeps only what it takes to go on from a block. It is nil if nothing can.
func endOf(b Block) *Block {
	if !b.prose() && b.Role != document.RoleCode {
		return nil
	}
	last := len(b.Spans) - 1
	for last > 0 && b.Spans[last].Style&document.Superscript != 0 {
		last--
	}
	return &Block{Role: b.Role, Page: b.Page, Markup: b.Markup, Spans: []Span{b.Spans[last]}, set: b.set}
}

func (f *flow) goesOn(b Block, indents bool) bool {
	a := *f.text
	placed := a.set.placed() && b.set.placed()
	moved := a.Page != b.Page || placed && !b.set.follows(a.set) && b.set.box[0] > a.set.box.Centre()[0]
	switch {
	case a.Markup != b.Markup, !moved && !f.floated, placed && !a.set.sameSize(b.set):
		return false
	case a.Role == document.RoleCode || b.Role == document.RoleCode:
		return a.Role == b.Role && !f.floated
	case b.Role != document.RoleText, a.set.bold != b.set.bold && b.set.rows > 1, placed && (a.set.fixed || b.set.fixed):
		return false
	}
	end, start := a.Spans[0].Text, b.Spans[0].Text
	if !placed || isHyphenated(end) {
		return !endsSentence(end) && startsLower(start) && !isMarkupBlock(end)
	}
	return a.set.runsInto(b.set, end, start, indents && !f.floated)
}

// runsInto reports whether a paragraph that stops with end was stopped by the margin, and goes on with start.
func (s setting) runsInto(next setting, end, start string, indents bool) bool {
	const (
		emsPerLetter, raggedEms, justifiedEms = 0.55, 2, 0.5
		minColumnEms, maxWidthRatio           = 10, 1.25
	)
	column := s.box.Width()
	if s.rows == 1 {
		column = max(column, next.box.Width()-(s.firstLeft-s.box[0]))
	}
	spare := (column - (s.lastRight - s.box[0])) / s.size
	if s.rows == 1 {
		spare -= raggedEms // it may be set in
	}
	full := column > minColumnEms*s.size && spare < emsPerLetter*float64(width(firstWord(start)))+raggedEms
	switch {
	case !full, next.rows > 1 && next.indented():
		return false
	case startsLower(start):
		return !endsSentence(end) || spare < justifiedEms && s.rows > 1
	case next.box.Width() > maxWidthRatio*column:
		return false
	case endsSentence(end):
		return indents && lastRune(end) != ':' && min(s.rows, next.rows) > 1 && spare < justifiedEms &&
			math.Abs(next.box.Width()-column) < s.size
	default:
		return s.rows > 1 || next.rows > 1
	}
}
