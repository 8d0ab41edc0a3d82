package chandra

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"quire/internal/document"
)

// content is a block's HTML in the forms that a page holds.
type content struct {
	Text, Markdown string
	Tables         []document.Table
	// Level is that of the block's first heading, or 0.
	Level int
}

// prose collects text, and collapses white space as a browser does.
type prose struct {
	strings.Builder
	gap string // owed before the next word
}

func (p *prose) space() {
	if p.gap == "" {
		p.gap = " "
	}
}

func (p *prose) separate(gap string) {
	if p.gap == " " || len(gap) > len(p.gap) {
		p.gap = gap
	}
}

// put adds text as it is.
func (p *prose) put(text string) {
	if p.Len() > 0 {
		p.WriteString(p.gap)
	}
	p.gap = ""
	p.WriteString(text)
}

// words adds text that may keep its line breaks.
func (p *prose) words(text string, keepBreaks bool) {
	for text != "" {
		end := strings.IndexAny(text, " \t\r\n")
		switch {
		case end < 0:
			p.put(text)
			return
		case end > 0:
			p.put(text[:end])
		}
		if keepBreaks && text[end] == '\n' {
			p.separate("\n")
		} else {
			p.space()
		}
		text = text[end+1:]
	}
}

// renderer walks a block's tokens once, and writes all its forms.
type renderer struct {
	content
	text, markdown prose
	table          *tableWriter
	preformatted   bool
	formulaEnd     string
	listNumbers    []int // of the open lists; 0 for one with bullets
	marker         string
}

func render(tokens []token) content {
	// A reply without markup is plain text, whose lines mean something.
	plain := len(tokens) == 1
	var r renderer
	for _, t := range tokens {
		switch t.Type {
		case html.TextToken:
			r.write(t.Data, plain)
		case html.StartTagToken, html.SelfClosingTagToken:
			r.open(t)
		case html.EndTagToken:
			r.close(t)
		}
	}
	r.endTable()
	r.endCode()
	r.Text, r.Markdown = strings.TrimSpace(r.text.String()), strings.TrimSpace(r.markdown.String())
	return r.content
}

func (r *renderer) write(text string, keepBreaks bool) {
	if r.preformatted {
		r.text.put(text)
		r.markdown.put(text)
		return
	}
	r.text.words(text, keepBreaks)
	r.mark(text, keepBreaks)
}

// mark adds to the Markdown alone, or to the open table's cell.
func (r *renderer) mark(text string, keepBreaks bool) {
	if r.table != nil {
		r.table.write(text)
		return
	}
	if r.marker != "" {
		if text = strings.TrimLeft(text, " \t\r\n"); text == "" {
			return
		}
		r.markdown.put(r.marker)
		r.marker = ""
	}
	r.markdown.words(text, keepBreaks)
}

func (r *renderer) open(t token) {
	switch t.Data {
	case "table":
		r.endCode()
		r.endParagraph()
		if r.table == nil {
			r.table = &tableWriter{}
		}
		r.table.depth++
	case "tr", "td", "th", "caption":
		r.endCell(t)
	case "br":
		r.text.separate("\n")
		r.markdown.separate("  \n")
		r.mark(" ", false)
	case "h1", "h2", "h3", "h4", "h5", "h6":
		r.endParagraph()
		level := int(t.Data[1] - '0')
		if r.marker = strings.Repeat("#", level) + " "; r.Level == 0 {
			r.Level = level
		}
	case "ul":
		r.listNumbers = append(r.listNumbers, 0)
	case "ol":
		r.listNumbers = append(r.listNumbers, 1)
	case "li":
		r.startItem()
	case "pre":
		if r.endParagraph(); r.table == nil && !r.preformatted {
			r.markdown.put("```\n")
			r.preformatted = true
		}
	case "math":
		r.formulaEnd = "$"
		if display, _ := t.attribute("display"); display == "block" {
			r.formulaEnd = "$$"
		}
		r.mark(r.formulaEnd, false)
	case "input":
		r.write(inputText(t), false)
	case "p", "div", "hr":
		if r.marker == "" { // else it is the first paragraph of a list item
			r.endParagraph()
		}
	}
}

func (r *renderer) close(t token) {
	switch t.Data {
	case "table":
		if r.table != nil {
			if r.table.depth--; r.table.depth == 0 {
				r.endTable()
			}
		}
	case "tr", "td", "th", "caption":
		r.endCell(t)
	case "ul", "ol":
		if r.listNumbers = r.listNumbers[:max(0, len(r.listNumbers)-1)]; len(r.listNumbers) == 0 {
			r.endParagraph()
		}
	case "pre":
		r.endCode()
	case "math":
		r.mark(r.formulaEnd, false)
		r.formulaEnd = ""
	case "p", "div", "h1", "h2", "h3", "h4", "h5", "h6":
		r.marker = ""
		r.endParagraph()
	}
}

func (r *renderer) endParagraph() {
	r.text.separate("\n")
	r.markdown.gap = "\n\n"
	if r.table != nil {
		r.table.write(" ")
	}
}

func (r *renderer) endCode() {
	if r.preformatted {
		r.preformatted = false
		r.markdown.WriteString("\n```")
		r.endParagraph()
	}
}

func (r *renderer) startItem() {
	const deepest = 8
	r.text.separate("\n")
	r.markdown.separate("\n")
	r.mark(" ", false)
	depth := len(r.listNumbers) - 1
	r.marker = "- "
	if depth >= 0 && r.listNumbers[depth] > 0 {
		r.marker = strconv.Itoa(r.listNumbers[depth]) + ". "
		r.listNumbers[depth]++
	}
	r.marker = strings.Repeat("    ", min(max(depth, 0), deepest)) + r.marker
}

// endCell takes any tag of a table's structure, since each ends the cell before it.
func (r *renderer) endCell(t token) {
	if t.Data == "td" || t.Data == "th" {
		r.text.space()
	} else {
		r.text.separate("\n")
	}
	if r.table == nil {
		r.markdown.space()
	} else {
		r.table.tag(t)
	}
}

func (r *renderer) endTable() {
	if r.table == nil {
		return
	}
	table := r.table.finish()
	r.table, r.marker = nil, ""
	r.Tables = append(r.Tables, table)
	r.markdown.put(table.HTML)
	r.endParagraph()
}

func inputText(t token) string {
	if kind, _ := t.attribute("type"); kind != "checkbox" && kind != "radio" {
		value, _ := t.attribute("value")
		return " " + value + " "
	}
	if _, checked := t.attribute("checked"); checked {
		return " ☒ "
	}
	return " ☐ "
}
