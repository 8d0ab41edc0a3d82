package structure

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"quire/internal/document"
)

const (
	raisedDigits = "⁰¹²³⁴⁵⁶⁷⁸⁹"
	// maxNotes bounds the search on one page. Any more stay where they are.
	maxNotes = 100
)

var markInText = regexp.MustCompile(`[` + raisedDigits + `]+|[*∗†‡§¶]+`)

// notes ties footnotes to their marks.
type notes struct {
	// highest is the highest number that is a label so far. Numbers may start again on each page or in each chapter.
	highest int
}

// attach moves each footnote of a page to just after the block that has its mark. One whose mark is not found stays as it is.
func (n *notes) attach(blocks []Block) []Block {
	after, moved := map[int][]Block{}, map[int]bool{}
	tried := 0
	for i, note := range blocks {
		if note.Role != document.RoleFootnote || tried == maxNotes {
			continue
		}
		tried++
		mark, rest := document.CutNoteMark(note.Text())
		if first := note.Spans[0]; first.Style&document.Superscript != 0 && len(note.Spans) > 1 {
			mark, rest = document.PlainMark(first.Text), textOf(note.Spans[1:])
		}
		label := fmt.Sprintf("%d-%d", note.Page+1, tried)
		number, _ := strconv.Atoi(mark) // 0 for a sign
		if number > n.highest {
			label = mark
		}
		host := slices.IndexFunc(blocks, func(b Block) bool { return rest != "" && mark != "" && b.findMark(mark) != nil })
		if host < 0 {
			continue
		}
		blocks[host].Spans = blocks[host].findMark(mark).labelled(blocks[host].Spans, label)
		note.Marker, note.Spans, n.highest = label, keepLast(note.Spans, len(rest)), max(n.highest, number)
		if blocks[host].Role != document.RoleHeading {
			note.Level = blocks[host].Level
		}
		after[host], moved[i] = append(after[host], note), true
	}
	if len(moved) == 0 {
		return blocks
	}
	ordered := make([]Block, 0, len(blocks))
	for i, b := range blocks {
		if !moved[i] {
			ordered = append(append(ordered, b), after[i]...)
		}
	}
	return ordered
}

// markAt is a part of one of a block's spans.
type markAt struct{ span, from, to int }

func (b Block) findMark(mark string) *markAt {
	if b.Aside() || b.Markup || b.Role == document.RoleCode {
		return nil
	}
	for i, span := range b.Spans {
		switch {
		case span.Note != "":
		case span.Style&document.Superscript != 0:
			core := strings.TrimRight(span.Text, ".,;:)")
			if document.PlainMark(core) == mark && i > 0 && (span.Gap != NoGap || !isPower(b.Spans[i-1].Text, mark)) {
				return &markAt{i, 0, len(core)}
			}
		case strings.ContainsAny(span.Text, raisedDigits+"*∗†‡§¶"):
			for _, at := range markInText.FindAllStringIndex(span.Text, -1) {
				before, found := span.Text[:at[0]], span.Text[at[0]:at[1]]
				stands := strings.ContainsAny(found, raisedDigits) || before != "" && !strings.HasSuffix(before, " ") &&
					!unicode.IsLetter(firstRune(span.Text[at[1]:])) && span.Style&document.Monospace == 0
				if document.PlainMark(found) == mark && stands && i+at[0] > 0 && !isPower(before, mark) {
					return &markAt{i, at[0], at[1]}
				}
			}
		}
	}
	return nil
}

var baseOfPower = regexp.MustCompile(`(?:^|[^\pL.])(?:\pL|[kcdm]m|ft|10)$`)

// isPower reports whether a raised number after the text is more likely a power, as in m².
func isPower(before, mark string) bool {
	return unicode.IsDigit(firstRune(mark)) && baseOfPower.MatchString(lastWord(before))
}

// labelled gives the mark a span of its own.
func (m markAt) labelled(spans []Span, label string) []Span {
	whole := spans[m.span]
	before, mark, rest := whole, whole, whole
	before.Text = strings.TrimRight(whole.Text[:m.from], " ")
	mark.Text, mark.Note, mark.Gap, mark.Link = whole.Text[m.from:m.to], label, NoGap, ""
	rest.Text, rest.Gap, rest.startsRow = strings.TrimLeft(whole.Text[m.to:], " "), NoGap, false
	if rest.Style &^= document.Superscript; len(rest.Text) < len(whole.Text)-m.to {
		rest.Gap = Space
	}
	mark.startsRow = mark.startsRow && before.Text == ""
	parts := slices.DeleteFunc([]Span{before, mark, rest}, func(s Span) bool { return s.Text == "" })
	return slices.Replace(spans, m.span, m.span+1, parts...)
}
