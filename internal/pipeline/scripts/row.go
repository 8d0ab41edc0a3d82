package scripts

import (
	"cmp"
	"slices"
	"strings"

	"quire/internal/document"
)

// row is a line that the first engine found, with its words and its doubts. It may have only doubts.
type row struct {
	line document.Line
	// named are the doubts that have a script, and others the rest.
	named, others []document.Doubt

	// kept are the words that stay, and runs the stretches between them that are read again.
	kept []token
	runs []*run
}

// span is a stretch of a row, between two shares of its length.
type span struct{ from, to float64 }

func (s span) length() float64         { return s.to - s.from }
func (s span) middle() float64         { return (s.from + s.to) / 2 }
func (s span) contains(x float64) bool { return s.from <= x && x <= s.to }
func (s span) overlap(o span) float64  { return min(s.to, o.to) - max(s.from, o.from) }

// token is a word at its place in a row.
type token struct {
	document.Word
	span
	// first marks a word of the first engine, whose characters are from left to right whatever surrounds them.
	first bool
	// glued means that no space parts it from the token on its left.
	glued bool
}

func rowsOf(page *document.Page) []*row {
	var rows []*row
	for _, line := range page.Lines {
		rows = append(rows, &row{line: line})
	}
	for _, d := range page.Doubts {
		i := slices.IndexFunc(rows[:len(page.Lines)], func(r *row) bool { return r.holds(d.Quad) })
		if i < 0 {
			i, rows = len(rows), append(rows, &row{line: document.Line{Quad: d.Quad}})
		}
		if d.Kind == document.DoubtScript {
			rows[i].named = append(rows[i].named, d)
		} else {
			rows[i].others = append(rows[i].others, d)
		}
	}
	return rows
}

// boxOf is a quad's place in the row, which is the unit square.
func (r *row) boxOf(q document.Quad) document.Box {
	return document.UnitSquareTo(r.line.Quad).Invert().ApplyQuad(q).Box()
}

func (r *row) spanOf(q document.Quad) span {
	box := r.boxOf(q)
	return span{box[0], box[2]}
}

// holds reports whether a quad was cut from this row.
func (r *row) holds(q document.Quad) bool {
	const slack = 0.1
	box, limits := r.boxOf(q), document.Box{0, 0, 1, 1}.Grow(slack, slack)
	return limits.Union(box) == limits && box.Height() > 1-2*slack
}

// height is the row's thickness as a share of its length.
func (r *row) height() float64 { return r.line.Quad.Thickness() / max(1, r.line.Quad.Length()) }

// usualDirection reports whether most of the page's letters are read from right to left.
func usualDirection(rows []*row) (rightToLeft bool) {
	balance := 0
	for _, r := range rows {
		for _, t := range r.kept {
			balance += document.RightToLeftBalance(t.Text)
		}
		for _, run := range r.runs {
			balance += document.RightToLeftBalance(run.reading.Text)
		}
	}
	return balance > 0
}

// writeTo adds the row's line to a page, and what is still in doubt.
func (r *row) writeTo(page *document.Page, rightToLeft bool) {
	tokens, changed := r.kept, false
	for _, run := range r.runs {
		switch {
		case run.isRead():
			tokens, changed = append(tokens, run.tokens(r)...), true
		case run.optional:
			tokens = append(tokens, run.guesses...)
		default:
			page.Doubts, changed = append(page.Doubts, run.doubt()), true
		}
	}
	for _, d := range r.others {
		replaces := func(run *run) bool { return (run.isRead() || !run.optional) && run.contains(r.spanOf(d.Quad).middle()) }
		if !slices.ContainsFunc(r.runs, replaces) {
			page.Doubts = append(page.Doubts, d)
		}
	}
	if changed {
		r.line = r.lineOf(tokens, rightToLeft)
	}
	if r.line.Text != "" {
		page.Lines = append(page.Lines, r.line)
	}
}

// lineOf makes a line of tokens, in logical order.
func (r *row) lineOf(tokens []token, rightToLeft bool) document.Line {
	slices.SortStableFunc(tokens, func(a, b token) int { return cmp.Compare(a.middle(), b.middle()) })
	var groups [][]token // those that no space parts
	for i, t := range tokens {
		if i > 0 && t.glued && !r.hasUnreadBetween(tokens[i-1], t) {
			groups[len(groups)-1] = append(groups[len(groups)-1], t)
		} else {
			groups = append(groups, []token{t})
		}
	}
	if len(groups) > 0 && strings.HasSuffix(textOf(groups[0]), ":") && groups[0][0].first {
		rightToLeft = false // a label, and its value
	}
	rightToLeft = document.ReadingOrder(groups, textOf, rightToLeft)

	line := document.Line{Quad: r.line.Quad}
	var letters float64
	for _, group := range groups {
		word := r.wordOf(group, rightToLeft)
		n := float64(len([]rune(word.Text)))
		line.Words, line.Conf, letters = append(line.Words, word), line.Conf+n*word.Conf, letters+n
	}
	line.Text, line.Conf = document.JoinWords(line.Words), line.Conf/max(1, letters)
	return line
}

func (r *row) hasUnreadBetween(left, right token) bool {
	return slices.ContainsFunc(r.runs, func(run *run) bool {
		return !run.isRead() && !run.optional && span{left.middle(), right.middle()}.contains(run.middle())
	})
}

// wordOf joins tokens that are from left to right.
func (r *row) wordOf(group []token, rightToLeft bool) document.Word {
	word := group[0].Word
	word.Quad = r.line.Quad.Part(group[0].from, group[len(group)-1].to)
	for i, t := range group {
		if word.Conf = min(word.Conf, t.Conf); t.first && rightToLeft {
			group[i].Text = punctuatedFromRight(t.Text)
		}
	}
	if strings.ContainsFunc(textOf(group), document.RightToLeft) {
		slices.Reverse(group)
	}
	word.Text = textOf(group)
	return word
}

func textOf(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.Text)
	}
	return text.String()
}

// punctuatedFromRight mends a number or a Latin word in a right-to-left line, where the stop that follows it is seen on its left.
func punctuatedFromRight(text string) string {
	const stops = ".,:;!?"
	rest := strings.TrimLeft(text, stops)
	return rest + text[:len(text)-len(rest)]
}
