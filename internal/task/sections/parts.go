package sections

import (
	"strings"
	"unicode/utf8"
)

// parter divides a section's text into parts of limited size: between paragraphs where it can, else between rows, else between words.
type parter struct {
	limit int // in characters
	emit  func(text string, pages []piece) error

	text  strings.Builder
	size  int
	pages []piece
	err   error
}

// add takes the text that a section has on one page.
func (p *parter) add(text string, page piece) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if utf8.RuneCountInString(paragraph) <= p.limit {
			p.put("\n\n", paragraph, "", page)
			continue
		}
		header, gap := tableHeader(paragraph), "\n\n"
		if 2*utf8.RuneCountInString(header) > p.limit {
			header = ""
		}
		room := p.limit - utf8.RuneCountInString(header)
		for i, row := range strings.Split(paragraph[len(header):], "\n") {
			switch {
			case utf8.RuneCountInString(row) > room:
				p.putWords(gap, header+row, page)
			case i == 0:
				p.put(gap, header+row, "", page)
			default:
				p.put(gap, row, header, page)
			}
			gap = "\n"
		}
	}
}

// tableHeader is the first two rows of a table of pipes, and empty for any other text.
func tableHeader(text string) string {
	if rows := strings.SplitAfterN(text, "\n", 3); len(rows) == 3 && strings.HasPrefix(rows[1], "| --- |") {
		return rows[0] + rows[1]
	}
	return ""
}

func (p *parter) putWords(gap, text string, page piece) {
	for word := range strings.SplitSeq(text, " ") {
		for runes := []rune(word); len(runes) > 0; gap = "" {
			n := min(len(runes), p.limit)
			p.put(gap, string(runes[:n]), "", page)
			runes = runes[n:]
		}
		gap = " "
	}
}

// put adds text after a gap, or starts a part with it after a header.
func (p *parter) put(gap, text, header string, page piece) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if p.size+utf8.RuneCountInString(gap+text) > p.limit {
		p.flush()
	}
	if p.size == 0 {
		gap = header
	}
	p.text.WriteString(gap + text)
	p.size += utf8.RuneCountInString(gap + text)
	if n := len(p.pages); n == 0 || p.pages[n-1].at != page.at {
		p.pages = append(p.pages, page)
	}
}

func (p *parter) flush() {
	if p.size > 0 && p.err == nil {
		p.err = p.emit(p.text.String(), p.pages)
	}
	p.text.Reset()
	p.size, p.pages = 0, nil
}
