package layout

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

// Only a PDF's own text says which type is monospaced, so only there is code told from prose.

var codeSigns = regexp.MustCompile(`[{};]$|[\w)\]] ?(?:=|<-|:=|==) ?\S|\w\(.*\)|^(?:[$#>%]|//|</?\w)|\s--?[a-z]|\w/\w+/\w`)

// hasCode reports whether a page's monospaced rows are code. On a typewritten page they are all there is.
func hasCode(pieces []*piece) bool {
	const typewrittenShare, minSignShare = 0.7, 0.3
	mono, _ := partition(pieces, func(p *piece) bool { return p.monospaced > 0 })
	letters := 0
	for _, p := range mono {
		letters += p.monospaced
	}
	return float64(letters) < typewrittenShare*float64(row(pieces).letters()) ||
		share(mono, func(p *piece) bool { return codeSigns.MatchString(p.text) }) >= minSignShare
}

// isCode allows for a prompt, a placeholder or a comment in other type.
func (r row) isCode() bool {
	const nearlyAllShare, commentedShare = 0.85, 0.2
	mono := 0
	for _, p := range r {
		mono += p.monospaced
	}
	first, part := r[0].spelt[0], float64(mono)/float64(r.letters())
	commented := strings.Contains(r.text(), " # ") || strings.Contains(r.text(), " ## ") || strings.Contains(r.text(), "/*")
	return part >= nearlyAllShare || first.Style&document.Monospace != 0 && commented && part >= commentedShare
}

// listings finds the runs of a flow's rows that are code.
func (a *arranger) listings(rows []row) (found []tabular) {
	const maxBlankPitchHeights = 3.4
	isCode := func(r row) bool { return a.code && r[0].monospaced > 0 && r.isCode() }
	for start := 0; start < len(rows); start++ {
		if !isCode(rows[start]) || rows[start][0].heading > 0 {
			continue
		}
		end := start + 1
		for end < len(rows) && isCode(rows[end]) && rows[end].y()-rows[end-1].y() < maxBlankPitchHeights*rows[end][0].size {
			end++
		}
		if a.standsApart(rows, start, end) {
			found = append(found, tabular{start, end, []block{{
				role: document.RoleCode, rows: rows[start:end],
				text: a.listing(rows[start:end]),
			}}})
		}
		start = end - 1
	}
	return found
}

// standsApart tells a listing from a long name or address that fills a row of a paragraph, and from a heading.
func (a *arranger) standsApart(rows []row, start, end int) bool {
	const maxProsePitchHeights, maxTermPitchHeights, maxInlineRows = 1.45, 2.6, 2
	first := describe(rows[start])
	if first.size.over(a.body) >= subheadingRatio || first.marked && rows[start][0].spelt[0].Style&document.Monospace == 0 {
		return false
	}
	if end-start > maxInlineRows {
		return true
	}
	if end < len(rows) && boxOf(rows[end])[0] > first.x.from+minIndentHeights*first.size.height &&
		rows[end].y()-rows[end-1].y() < maxTermPitchHeights*first.size.height {
		return false // a term, over its description
	}
	if start == 0 {
		return true
	}
	before := describe(rows[start-1])
	hangs := before.marked && first.x.from > before.x.from
	return first.y-before.y > maxProsePitchHeights*before.size.height || isLabel(before.text) ||
		!hangs && math.Abs(first.x.from-before.x.from) > minIndentHeights*before.size.height && before.x.from < first.x.from
}

// listing spells rows out with their indents, their alignment and their blank lines.
func (a *arranger) listing(rows []row) string {
	const blankPitchRatio, maxColumn = 1.6, 400
	pieces := slices.Concat(rows...)
	left := boxOf(pieces)[0]
	letter := max(1, document.Quantile(median, pieces, func(p *piece) (float64, float64) {
		return p.box.Width() / float64(max(p.letters, 1)), float64(p.monospaced)
	}))
	pitch := math.Inf(1)
	for i := 1; i < len(rows); i++ {
		pitch = min(pitch, max(rows[i].y()-rows[i-1].y(), rows[i][0].size), blankPitchRatio*rows[i][0].size)
	}
	lines := make([]string, 0, len(rows))
	for i, r := range rows {
		if i > 0 && r.y()-rows[i-1].y() > blankPitchRatio*pitch {
			lines = append(lines, "")
		}
		var line strings.Builder
		end := left
		for _, p := range r {
			for _, word := range p.spelt {
				box := a.frame.box(word.Quad)
				spaces := int(math.Round((box[0] - end) / letter))
				line.WriteString(strings.Repeat(" ", min(max(spaces, min(1, line.Len())), maxColumn)) + word.Text)
				end = box[2]
			}
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}

// monospacedLetters counts the letters of the words in such type, each with a space.
func monospacedLetters(words []document.Word) (n int) {
	for _, word := range words {
		if word.Style&document.Monospace != 0 {
			n += utf8.RuneCountInString(word.Text) + 1
		}
	}
	return n
}
