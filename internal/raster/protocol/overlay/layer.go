// Package overlay is the file in which the server hands a raster worker the invisible text of a searchable PDF.
package overlay

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"quire/internal/document"
)

// Layer is the text that one page gains, in the source page's coordinates.
type Layer struct {
	Index int `json:"index"`
	// Whole means that it stands in for all of the page's own text, and not only for an old OCR layer.
	Whole bool `json:"whole"`
	// Page is the outline of the whole page.
	Page  document.Quad `json:"page"`
	Lines []Line        `json:"lines"`
}

// Write writes what each page is to gain, for a Reader.
func Write(w io.Writer, pages document.Pages) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	for page, err := range pages {
		if err != nil {
			return err
		}
		// A page that was not read keeps whatever it has.
		if page.Source == document.SourceText || page.Unread != "" || page.Width == 0 {
			continue
		}
		if err := encoder.Encode(layerOf(page)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func layerOf(page *document.Page) Layer {
	frame := page.Box().Quad()
	l := Layer{Index: page.Index, Whole: page.Source != document.SourceMixed, Page: page.ToSource.ApplyQuad(frame)}
	lines := page.Lines
	if len(lines) == 0 {
		lines = []document.Line{{Text: page.Text}}
	}
	for _, source := range lines {
		if !l.Whole && !source.InPicture {
			continue
		}
		if source.Quad.Length() == 0 || source.Quad.Thickness() == 0 {
			source.Quad, source.Words = frame, nil
		}
		for _, row := range rowsOf(source) {
			if placed := setLine(row); len(placed.Words) > 0 {
				l.Lines = append(l.Lines, placed.Transformed(page.ToSource))
			}
		}
	}
	return l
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

// Reader hands out the layers of a file, as the pages come by in order.
type Reader struct {
	decoder *json.Decoder
	next    *Layer
}

// NewReader reads what Write wrote.
func NewReader(r io.Reader) *Reader { return &Reader{decoder: json.NewDecoder(r)} }

// Take is a page's layer, or nil if it has none.
func (r *Reader) Take(index int) (*Layer, error) {
	if r.next == nil {
		if err := r.decoder.Decode(&r.next); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("read a page's text: %w", err)
		}
	}
	found := r.next
	if found == nil || found.Index != index {
		return nil, nil
	}
	r.next = nil
	return found, nil
}
