package structure

import (
	"strings"

	"quire/internal/document"
)

// row is the words of one row of a region.
type row []word

type word struct {
	document.Word
	gap Gap
}

// rowsOf finds the words of the lines in a region's text, which alone says where rows end. It fails if they differ.
func rowsOf(text string, lines []*document.Line) (rows []row, ok bool) {
	var current row
	for _, line := range lines {
		words := line.Words
		if len(words) == 0 {
			for field := range strings.FieldsSeq(line.Text) {
				words = append(words, document.Word{Text: field, Quad: line.Quad})
			}
		}
		for _, w := range words {
			if w.Text = strings.TrimSpace(w.Text); w.Text == "" {
				continue
			}
			before, after, found := strings.Cut(text, w.Text)
			between := strings.ReplaceAll(before, document.StruckMark, "")
			if !found || strings.TrimSpace(between) != "" || strings.Contains(w.Text, "\n") {
				return nil, false
			}
			gap := Space
			if between == "" {
				gap = NoGap
			} else if strings.Contains(between, "\n") && len(current) > 0 {
				rows, current = append(rows, current), nil
			}
			current, text = append(current, word{w, gap}), after
		}
	}
	return append(rows, current), len(current) > 0 && strings.TrimSpace(strings.ReplaceAll(text, document.StruckMark, "")) == ""
}

func (r row) box(of func(document.Quad) document.Box) document.Box {
	var box document.Box
	for _, w := range r {
		box = box.Union(of(w.Quad))
	}
	return box
}

// appendSpans makes a span of each run of words in one style.
func (r row) appendSpans(spans []Span, page int) []Span {
	box := r.box(document.Quad.Box)
	for start := 0; start < len(r); {
		first := r[start]
		var text strings.Builder
		text.WriteString(first.Text)
		end := start + 1
		for ; end < len(r) && r[end].Style == first.Style && r[end].Link == first.Link; end++ {
			text.WriteString(r[end].gap.String() + r[end].Text)
		}
		span := Span{Text: text.String(), Gap: first.gap, Style: first.Style, Link: first.Link, Page: page, Box: box}
		if start == 0 {
			span.Gap, span.startsRow = NewLine, true
		}
		spans, start = append(spans, span), end
	}
	return spans
}

// splitRows parts spans where each row starts.
func splitRows(spans []Span) (rows [][]Span) {
	start := 0
	for i := 1; i <= len(spans); i++ {
		if i == len(spans) || spans[i].startsRow {
			rows, start = append(rows, spans[start:i:i]), i
		}
	}
	return rows
}

// unwrap takes out the ends of rows that only the margin forced.
func (b *Block) unwrap(words *speller) {
	const (
		minProseLetters = 25 // narrower rows are an address or a label
		maxBrokenShare  = 0.75
	)
	if b.Markup || b.set.fixed || b.Role == document.RoleCode || b.Role == document.RoleMargin {
		return
	}
	rows := splitRows(b.Spans)
	texts, widest := make([]string, len(rows)), 0
	for i, r := range rows {
		texts[i] = textOf(r)
		widest = max(widest, width(texts[i]))
	}
	for i := 1; i < len(rows); i++ {
		before, next := &rows[i-1][len(rows[i-1])-1], &rows[i][0]
		// If the next word would have fitted with room to spare, the writer ended the row.
		ended := float64(width(texts[i-1])+width(firstWord(texts[i]))) < maxBrokenShare*float64(widest)
		runsOn := startsLower(texts[i]) && !strings.ContainsAny(firstWord(texts[i]), "@.") || isHyphenated(texts[i-1])
		if b.prose() && !runsOn && (ended || widest < minProseLetters && b.Role == document.RoleText) {
			continue
		}
		words.runOn(*before, next)
		mend(before, next)
	}
}

// mend takes the hyphen off the end of a row, if the next row goes on with the word.
func mend(before, next *Span) {
	if next.mendsWord {
		before.Text, next.mendsWord = strings.TrimRight(before.Text, hyphens), false
	}
}
