// Package forms reads a page as a form: its tick boxes, and its labels with their values. It goes by
// where words stand and how they are punctuated, and needs no model.
//
// A threshold's name ends in its unit: Heights of the text, or a Share from 0 to 1.
package forms

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// segment is words that stand together in a row: a label, a value, or one tick box.
type segment struct {
	words []document.Word
	// box is in the frame in which the page is upright.
	box document.Box
	// It may be a cell of a table with two columns or with more, or in running text.
	inPairs, inTable, inProse bool
	// used means that it is a part of a field already.
	used bool
}

// row is the segments on one baseline, in reading order.
type row []*segment

func (s *segment) text() string { return document.JoinWords(s.words) }
func (s *segment) isTick() bool { return isTick(s.words[0].Text) }

func (s *segment) onPage() (box document.Box) {
	for _, word := range s.words {
		box = box.Union(word.Quad.Box())
	}
	return box
}

func (s *segment) conf() float64 {
	return slices.MinFunc(s.words, func(a, b document.Word) int { return cmp.Compare(a.Conf, b.Conf) }).Conf
}

func hasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
func hasDigit(text string) bool  { return strings.ContainsFunc(text, unicode.IsDigit) }

// uprightOf maps a page so that its text runs along x.
func uprightOf(page *document.Page) document.Transform {
	const longestLines = 9 // whose directions are the surest
	lines := slices.SortedFunc(slices.Values(page.Lines),
		func(a, b document.Line) int { return cmp.Compare(b.Quad.Length(), a.Quad.Length()) })
	lines = lines[:min(len(lines), longestLines)]
	slices.SortFunc(lines, func(a, b document.Line) int { return cmp.Compare(a.Quad.Angle(), b.Quad.Angle()) })
	sin, cos := 0.0, 1.0
	if len(lines) > 0 {
		sin, cos = math.Sincos(lines[len(lines)/2].Quad.Angle())
	}
	if document.RightToLeftBalance(page.Text) > 0 {
		return document.Transform{-cos, -sin, -sin, cos, 0, 0}
	}
	return document.Transform{cos, -sin, sin, cos, 0, 0}
}

// rowsOf cuts an arranged page into rows, from the top.
func rowsOf(page *document.Page, upright document.Transform) (rows []row) {
	const minProseRows, minProseLetters, maxPairColumns = 3, 45, 2
	var segments []*segment
	tables := page.Tables
	for _, region := range page.Regions {
		var like segment
		if count := strings.Count(region.Text, "\n") + 1; region.Label != document.LabelForm && region.Role != document.RoleTable {
			like.inProse = count >= minProseRows && len(region.Text) >= minProseLetters*count && 2*strings.Count(region.Text, ":") < count
		}
		if region.Role == document.RoleTable && len(tables) > 0 {
			like.inTable, tables = len(tables[0].Rows) > 0 && len(tables[0].Rows[0]) > maxPairColumns, tables[1:]
			like.inPairs = !like.inTable
		}
		for _, i := range region.Lines {
			segments = append(segments, cut(page.Lines[i].Words, upright, like)...)
		}
	}
	slices.SortStableFunc(segments, func(a, b *segment) int { return cmp.Compare(a.box.Centre()[1], b.box.Centre()[1]) })
	for _, s := range segments {
		if last := len(rows) - 1; last >= 0 && isLevel(rows[last][0].box, s.box) {
			rows[last] = append(rows[last], s)
		} else {
			rows = append(rows, row{s})
		}
	}
	for i, r := range rows {
		slices.SortStableFunc(r, func(a, b *segment) int { return cmp.Compare(a.box[0], b.box[0]) })
		rows[i] = r.joined()
	}
	return rows
}

func isLevel(a, b document.Box) bool {
	const maxOffsetHeights = 0.55
	return math.Abs(a.Centre()[1]-b.Centre()[1]) < maxOffsetHeights*max(a.Height(), b.Height())
}

// maxSpaceHeights is the widest gap within a segment.
const maxSpaceHeights = 1.1

// cut parts a line at wide gaps, around tick boxes, and after each colon. It leaves out the lines that blanks are ruled with.
func cut(words []document.Word, upright document.Transform, like segment) (segments []*segment) {
	var last *segment
	for _, whole := range words {
		for _, word := range splitAtColon(whole) {
			if word.Text = strings.Trim(word.Text, "_"); strings.Trim(word.Text, ".…=") == "" {
				last = nil
				continue
			}
			box := upright.ApplyQuad(word.Quad).Box()
			if last == nil || !last.takes(word, box) {
				last = new(like)
				segments = append(segments, last)
			}
			last.words, last.box = append(last.words, word), last.box.Union(box)
		}
	}
	return segments
}

func (s *segment) takes(word document.Word, box document.Box) bool {
	const maxCombGapHeights = 2.5
	gap := max(box[0]-s.box[2], s.box[0]-box[2]) / max(s.box.Height(), box.Height())
	switch last := s.words[len(s.words)-1].Text; {
	case s.isTick(), isTick(word.Text), endsLabel(last):
		return false
	case isColon(word.Text):
		return true // however far it is set out
	case isSingle(word.Text) && isSingle(last):
		return gap < maxCombGapHeights
	default:
		return gap < maxSpaceHeights
	}
}

// joined mends the segments that only the end of a line parted.
func (r row) joined() (whole row) {
	for _, s := range r {
		if last := len(whole) - 1; last >= 0 && s.box.Centre()[0] > whole[last].box[2] && whole[last].takes(s.words[0], s.box) {
			whole[last].box, whole[last].words = whole[last].box.Union(s.box), slices.Concat(whole[last].words, s.words)
			continue
		}
		whole = append(whole, s)
	}
	return whole
}

const colons = ":："

func isColon(text string) bool { return strings.Trim(text, colons) == "" }

func endsLabel(text string) bool { return strings.TrimRight(text, colons) != text }

// splitAtColon parts a word such as "Date:01/02" or ":9.00". A time or an address stays whole.
func splitAtColon(word document.Word) []document.Word {
	at := strings.IndexAny(word.Text, colons)
	if at < 0 {
		return []document.Word{word}
	}
	label, rest := word.Text[:at], strings.TrimLeft(word.Text[at:], colons)
	if rest == "" || hasDigit(label) || strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, `\`) {
		return []document.Word{word}
	}
	share := float64(len(word.Text)-len(rest)) / float64(len(word.Text))
	before, after := word, word
	before.Text, before.Quad = label+":", word.Quad.Part(0, share)
	after.Text, after.Quad = rest, word.Quad.Part(share, 1)
	return []document.Word{before, after}
}

func isSingle(text string) bool { return len([]rune(text)) == 1 && document.CountLetters(text) == 1 }

// inBoxes reports whether a segment is characters that are printed one to a box. An engine reads some of them in twos.
func (s *segment) inBoxes() bool {
	const minWords = 4
	return len(s.words) >= minWords && slices.ContainsFunc(s.words, func(w document.Word) bool { return isSingle(w.Text) }) &&
		!slices.ContainsFunc(s.words, func(w document.Word) bool { return len([]rune(w.Text)) > 2 || document.Fold(w.Text) == "" })
}
