package protocol

import (
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

// Annotations is what readers and forms have put on a PDF's page. Its places are in user
// space, since the frame of a page that OCR reads is not known until then.
type Annotations struct {
	Comments []document.Comment `json:"comments,omitempty"`
	Widgets  []document.Widget  `json:"widgets,omitempty"`
	Typed    []Typed            `json:"typed,omitempty"`
	// Bookmarks lead to the page.
	Bookmarks []document.Bookmark `json:"bookmarks,omitempty"`
	// Partial means that the page has more than could be kept.
	Partial bool `json:"partial,omitempty"`
}

// Typed is text that was typed on a page and has no stored appearance, so that no render shows it.
type Typed struct {
	Text string       `json:"text"`
	Box  document.Box `json:"box"`
	Size float64      `json:"size"` // of the em
}

// AddTo gives a page its comments and widgets, in its own frame.
func (a Annotations) AddTo(page *document.Page) {
	toFrame := page.ToSource.Invert()
	for _, comment := range a.Comments {
		comment.Box = toFrame.ApplyQuad(comment.Box.Quad()).Box()
		page.Comments = append(page.Comments, comment)
	}
	for _, widget := range a.Widgets {
		widget.Box = toFrame.ApplyQuad(widget.Box.Quad()).Box()
		page.Widgets = append(page.Widgets, widget)
	}
	if a.Partial {
		page.SetMeta("annotations_limited", "the page has more annotations than are looked at: some comments, fields or links are missing")
	}
}

// TypedLines sets the typed text in a frame, upright, with letters of an average width.
func (a Annotations) TypedLines(toSource document.Transform) (lines []document.Line) {
	toFrame := toSource.Invert()
	for _, typed := range a.Typed {
		size := toFrame.ApplyQuad(document.Box{0, 0, typed.Size, typed.Size}.Quad()).Length()
		lines = append(lines, typeset(typed.Text, toFrame.ApplyQuad(typed.Box.Quad()).Box(), size)...)
	}
	return lines
}

func typeset(text string, box document.Box, size float64) (lines []document.Line) {
	const letterEms, spaceEms, leadingEms, mostWords = 0.45, 0.25, 1.15, 2000
	top, words := box[1], 0
	for paragraph := range strings.Lines(text) {
		left := box[0]
		for word := range strings.FieldsSeq(paragraph) {
			if words++; words > mostWords {
				return lines // all of it is in the page's comments
			}
			width := letterEms * size * float64(utf8.RuneCountInString(word))
			if left > box[0] && left+width > box[2] {
				left, top = box[0], top+leadingEms*size
			}
			if left == box[0] {
				lines = append(lines, document.Line{Conf: 1, Size: size})
			}
			line := &lines[len(lines)-1]
			line.Words = append(line.Words, document.Word{Text: word, Quad: document.Box{left, top, left + width, top + size}.Quad(), Conf: 1})
			line.Text, line.Quad = document.JoinWords(line.Words), document.Box{box[0], top, left + width, top + size}.Quad()
			left += width + spaceEms*size
		}
		top += leadingEms * size
	}
	return lines
}
