package structure

import (
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

// Pieces is a block that can be cut: between a table's rows, a listing's rows, or any other block's words.
type Pieces struct {
	block Block
	// skip is how many rows of the block's table are its header.
	skip, count int
}

// Pieces divides the block. No piece of text is longer than maxRunes.
func (b Block) Pieces(maxRunes int) Pieces {
	if b.Table != nil {
		p := Pieces{block: b}
		if rows := b.Table.rows(); !b.Continues && RowCount(b.Table.Header) < rows {
			p.skip = RowCount(b.Table.Header)
		}
		p.count = b.Table.rows() - p.skip
		return p
	}
	whole := b.Spans
	b.Spans = nil
	for _, span := range whole {
		words := []string{span.Text}
		if b.Role != document.RoleCode {
			words = strings.Fields(span.Text)
		}
		for _, word := range words {
			for runes := []rune(word); ; span.Gap, span.startsRow = NoGap, false {
				n := min(len(runes), maxRunes)
				if space := strings.LastIndexByte(string(runes[:n]), ' '); n < len(runes) && space > 0 { // in a row of code
					n = utf8.RuneCountInString(string(runes[:n])[:space])
				}
				span.Text, runes = string(runes[:n]), runes[n:]
				if b.Spans = append(b.Spans, span); len(runes) == 0 {
					break
				}
			}
			if span.Gap, span.startsRow = Space, false; b.Role == document.RoleCode {
				span.Gap = NewLine
			}
		}
	}
	return Pieces{block: b, count: len(b.Spans)}
}

// Len is the number of pieces.
func (p Pieces) Len() int { return p.count }

// Slice is a block of the pieces from first up to end.
func (p Pieces) Slice(first, end int) Block {
	b := p.block
	if first > 0 {
		b.Continues = true
	}
	if b.Table == nil {
		b.Spans = b.Spans[first:end]
		return b
	}
	from := p.skip + first
	if first == 0 {
		from = 0
	}
	b.Table, b.Spans = &Table{Cells: rowRange(b.Table.Cells, from, p.skip+end), Header: b.Table.Header}, nil
	var box document.Box
	for _, c := range b.Table.Cells {
		box = box.Union(c.Box)
	}
	if box != (document.Box{}) {
		b.Box = box
	}
	return b
}

// Pause is the best place to cut at or before end: after a sentence or a row, if that keeps at least half of what is from first on.
func (p Pieces) Pause(first, end int) int {
	if p.block.Table != nil || end == p.count {
		return end
	}
	spans := p.block.Spans
	for _, good := range []func(int) bool{
		func(i int) bool {
			return spans[i].Gap == NewLine || spans[i].Gap == Space && endsSentence(spans[i-1].Text) && !startsLower(spans[i].Text)
		},
		func(i int) bool {
			return spans[i].Gap != NoGap || strings.ContainsRune("。！？", lastRune(spans[i-1].Text))
		},
	} {
		for i := end; 2*(i-first) > end-first; i-- {
			if good(i) {
				return i
			}
		}
	}
	return end
}

// AsText is a table as a paragraph, with a row for each cell after the name of its column. It is for rows that are too long for a table.
func (b Block) AsText() Block {
	text := Block{Role: document.RoleText, Page: b.Page, Box: b.Box, Regions: b.Regions}
	names := make([]string, ColumnCount(b.Table.Header))
	for _, c := range b.Table.Header {
		for column := c.Column; column < c.Column+c.ColumnSpan; column++ {
			names[column] = strings.TrimSpace(names[column] + " " + c.Text)
		}
	}
	cells := b.Table.Cells
	if rows := RowCount(b.Table.Header); !b.Continues && rows < b.Table.rows() {
		cells = rowRange(cells, rows, b.Table.rows())
	} else if !b.Continues {
		names = nil
	}
	for _, c := range cells {
		if c.Column < len(names) && names[c.Column] != "" {
			c.Text = names[c.Column] + ": " + c.Text
		}
		text.Spans = append(text.Spans, plainSpans(c.Text, b.Page, b.Box)...)
	}
	return text
}
