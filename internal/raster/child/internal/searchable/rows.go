package searchable

import (
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/raster/protocol/overlay"
)

// rowsIn is a layer's lines, each of them one row of words that have boxes.
func rowsIn(l *overlay.Layer) (rows []document.Line) {
	for _, source := range l.Lines {
		if source.Quad.Length() == 0 || source.Quad.Thickness() == 0 {
			source.Quad, source.Words = l.Frame.Quad(), nil
		}
		rows = append(rows, rowsOf(source)...)
	}
	return rows
}

// rowsOf gives a line whose words all have boxes. What a model server calls a line
// is a block with no such words, so that is wrapped into rows that fill its outline.
func rowsOf(source document.Line) []document.Line {
	unplaced := func(w document.Word) bool { return w.Quad.Length() == 0 }
	if len(source.Words) > 0 && !slices.ContainsFunc(source.Words, unplaced) {
		return []document.Line{source}
	}
	texts := wrap(source.Text, source.Quad.Length()/source.Quad.Thickness())
	rows := make([]document.Line, len(texts))
	for i, text := range texts {
		top, bottom := float64(i)/float64(len(texts)), float64(i+1)/float64(len(texts))
		row := document.Line{Text: text, Quad: part(source.Quad, document.Box{0, top, 1, bottom})}
		length, at := float64(len([]rune(text))), 0.0
		for word := range strings.SplitSeq(text, " ") {
			from, to := at/length, (at+float64(len([]rune(word))))/length
			if at += float64(len([]rune(word))) + 1; document.RightToLeftBalance(text) > 0 {
				from, to = 1-to, 1-from
			}
			row.Words = append(row.Words, document.Word{Text: word, Quad: part(row.Quad, document.Box{from, 0, to, 1})})
		}
		rows[i] = row
	}
	return rows
}

// wrap breaks text into rows, so that letters get a usual shape in a box of this width for its height.
func wrap(text string, aspect float64) (rows []string) {
	const lettersPerHeight = 3 // a few more than fit, so that one tight line stays one
	longest := 1
	for float64(longest)*float64(longest) < float64(len([]rune(text)))*aspect*lettersPerHeight {
		longest++
	}
	for paragraph := range strings.Lines(text) {
		length := longest
		for word := range strings.FieldsSeq(paragraph) {
			if n := len([]rune(word)); length+n >= longest {
				rows, length = append(rows, word), n
			} else {
				rows[len(rows)-1], length = rows[len(rows)-1]+" "+word, length+1+n
			}
		}
	}
	return rows
}

// part is a box within a quad, where the whole quad is 0, 0, 1, 1.
func part(q document.Quad, box document.Box) document.Quad {
	return document.UnitSquareTo(q).ApplyQuad(box.Quad())
}
