package forms

import (
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

const tickSigns = document.Unticked + document.Ticked + "☒"

func isTick(text string) bool {
	return utf8.RuneCountInString(text) == 1 && strings.Contains(tickSigns, text)
}

// WriteTicks puts into a page's lines the shapes that are tick boxes, in place of whatever was read there.
func WriteTicks(page *document.Page, shapes []document.Shape) {
	const maxShapes, leastInkShare, shapeConf = 2000, 0.06, 0.9 // more shapes are a pattern
	if len(shapes) > maxShapes {
		return
	}
	for _, shape := range shapes {
		at := lineBeside(page.Lines, shape.Box)
		if at < 0 || (shape.Round || shape.Solid) && !hasEmptyTwin(shape, shapes, leastInkShare) {
			continue
		}
		line := &page.Lines[at]
		words, free := withoutMisreading(line.Words, shape)
		if !free || len(words) == 0 && lineBeside(slices.Delete(slices.Clone(page.Lines), at, at+1), shape.Box) < 0 {
			continue
		}
		toLine := document.UnitSquareTo(line.Quad).Invert()
		place := toLine.ApplyQuad(shape.Box.Quad()).Box()
		tick := document.Word{Text: document.Unticked, Quad: line.Quad.Part(place[0], place[2]), Conf: shapeConf}
		if shape.Ink >= leastInkShare {
			tick.Text = document.Ticked
		}
		backwards := document.RightToLeftBalance(line.Text) > 0
		before := 0
		for _, word := range words {
			if toLine.Apply(word.Quad.Box().Centre())[0] < place[0] != backwards {
				before++
			}
		}
		line.Words = slices.Insert(words, before, tick)
		line.Text, line.Quad = document.JoinWords(line.Words), line.Quad.Part(min(0, place[0]), max(1, place[2]))
	}
}

// lineBeside finds the nearest line that a box of about its height is in or next to, or gives -1.
func lineBeside(lines []document.Line, box document.Box) (nearest int) {
	const leastHeights, mostHeights, maxGapHeights = 0.45, 2, 2.5
	nearest, least := -1, maxGapHeights
	for i, line := range lines {
		height := line.Quad.Thickness()
		if len(line.Words) == 0 || box.Height() < leastHeights*height || box.Height() > mostHeights*height ||
			line.Quad.Box().Grow(maxGapHeights*height, maxGapHeights*height).Intersect(box).Area() == 0 {
			continue
		}
		place := document.UnitSquareTo(line.Quad).Invert().ApplyQuad(box.Quad()).Box()
		gap := max(0, -place[2], place[0]-1) * line.Quad.Length() / height
		if y := place.Centre()[1]; 0 < y && y < 1 && gap < least {
			nearest, least = i, gap
		}
	}
	return nearest
}

// hasEmptyTwin tells a radio button or a filled box from a bullet: the page has both marked and empty ones of its size.
func hasEmptyTwin(shape document.Shape, shapes []document.Shape, leastInk float64) bool {
	const maxSizeRatio = 1.15
	empty, marked := false, false
	for _, other := range shapes {
		a, b := shape.Box.Height(), other.Box.Height()
		if other.Round == shape.Round && max(a, b) <= maxSizeRatio*min(a, b) {
			empty, marked = empty || other.Ink < leastInk, marked || other.Ink >= leastInk
		}
	}
	return empty && marked
}

// withoutMisreading drops the word that was made of a shape. It reports false if the shape is a character after all.
func withoutMisreading(words []document.Word, shape document.Shape) (rest []document.Word, free bool) {
	const sureConf, maxMisreadRunes, minCoverShare = 0.9, 2, 0.4
	for _, word := range words {
		box := word.Quad.Box()
		switch {
		case box.Intersect(shape.Box).Area() < minCoverShare*min(box.Area(), shape.Box.Area()):
			rest = append(rest, word)
		case isTick(word.Text), strings.Trim(word.Text, "Xx×✓✗[]()") == "":
		case utf8.RuneCountInString(word.Text) > maxMisreadRunes, word.Conf >= sureConf, shape.Round && hasDigit(word.Text),
			document.Unspaced([]rune(word.Text)[0]):
			return nil, false
		}
	}
	return rest, true
}

// Checkboxes lists the tick boxes in an arranged page's text.
func Checkboxes(page *document.Page) (boxes []document.Checkbox) {
	if !strings.ContainsAny(page.Text, tickSigns) {
		return nil
	}
	for _, c := range choicesOf(rowsOf(page, uprightOf(page))) {
		box := document.Checkbox{Checked: c.checked(), Box: c.tick.onPage(), Conf: c.tick.conf()}
		if c.label != nil {
			box.Label = labelText(c.label)
		}
		if c.group != nil {
			box.Group = labelText(c.group)
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// choice is a tick box with its words, and the question that it answers. Either may be nil.
type choice struct{ tick, label, group *segment }

func (c choice) checked() bool { return c.tick.text() != document.Unticked }

func choicesOf(rows []row) (choices []choice) {
	var above *segment // the question over a column of boxes
	for _, r := range rows {
		if !slices.ContainsFunc(r, (*segment).isTick) {
			if above = nil; len(r) == 1 && isQuestion(r[0]) {
				above = r[0]
			}
			continue
		}
		found := r.choices(above)
		choices, above = append(choices, found...), found[len(found)-1].group
	}
	return choices
}

func isQuestion(s *segment) bool { return endsLabel(s.text()) || strings.HasSuffix(s.text(), "?") }

// choices takes labels to follow their boxes, unless the row ends with one.
func (r row) choices(group *segment) (choices []choice) {
	side := 1
	if r[len(r)-1].isTick() {
		side = -1
	}
	for i, s := range r {
		switch beside := i + side; {
		case !s.isTick():
			if i+1 < len(r) && !s.used && (isQuestion(s) || i == 0 && (side > 0 || !r[1].isTick())) {
				group = s
			}
		case beside >= 0 && !r[beside].isTick() && !r[beside].used && (r[beside] != group || len(r) == 2):
			if r[beside] == group {
				group = nil
			}
			r[beside].used, s.used, choices = true, true, append(choices, choice{s, r[beside], group})
		default:
			s.used, choices = true, append(choices, choice{s, nil, group})
		}
	}
	return choices
}
