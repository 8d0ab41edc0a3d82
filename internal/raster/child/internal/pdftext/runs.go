package pdftext

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// Run is words that follow one another on a line, and are of one kind.
type Run struct {
	document.Line
	Kind
}

// Kind is what a page's text is a part of.
type Kind struct {
	// Tag is the ID by which the page's tags know it, or -1.
	Tag                   int
	Invisible, Annotation bool
}

// Runs is all the text that an extractor finds on a flat page, whether it shows or not, in the frame of a transform.
// Extract is for what a person sees.
func Runs(page *pdfium.Page, annotations protocol.Annotations, toSource document.Transform) []Run {
	kinds := map[pdfium.ObjectID]Kind{}
	for o := range page.Objects() {
		if o.Kind == pdfium.KindText {
			kinds[o.ID] = Kind{Tag: o.Content(), Invisible: o.Invisible(), Annotation: o.Annotation()}
		}
	}
	b, count := runBuilder{toFrame: toSource.Invert()}, 0
	for char := range page.Chars() {
		if count++; count > maxGlyphs {
			break
		}
		b.add(char, kinds[char.Span.Object])
	}
	b.endRun()
	for _, line := range annotations.TypedLines(toSource) {
		b.runs = append(b.runs, Run{line, Kind{Tag: -1, Annotation: true}})
	}
	return b.runs
}

// runBuilder measures a run in ems from its first character.
type runBuilder struct {
	toFrame document.Transform
	runs    []Run

	kind         Kind
	toUser, toEm document.Transform
	words        []document.Word
	text         []uint16 // of the word in hand, as pdfium gives it
	from, to     float64
	last         float64 // where the last character starts
}

func (b *runBuilder) add(char pdfium.Char, kind Kind) {
	const mostShift, widestGap, spaceGap = 0.4, 2, 0.2
	em := char.Span.Em
	if unicode.IsSpace(char.Rune) || unicode.IsControl(char.Rune) || em[0]*em[3] == em[1]*em[2] {
		b.endWord()
		return
	}
	at := b.toEm.Apply(char.Origin)
	if len(b.words)+len(b.text) == 0 || kind != b.kind || math.Abs(at[1]) > mostShift || math.Abs(at[0]-b.last) > widestGap+1 {
		b.endRun()
		// A squeezed font is measured by its height.
		stretch := math.Hypot(em[2], em[3]) / math.Hypot(em[0], em[1])
		b.kind, b.toUser = kind, document.Transform{em[0] * stretch, em[1] * stretch, em[2], em[3], char.Origin[0], char.Origin[1]}
		b.toEm, at = b.toUser.Invert(), document.Point{}
	}
	// The box is upright on the page, but its centre is that of the character however it is turned.
	end := max(at[0], 2*b.toEm.Apply(char.Box.Centre())[0]-at[0])
	if char.SpaceBefore || at[0] > b.to+spaceGap {
		b.endWord()
	}
	if len(b.text) == 0 {
		b.from, b.to = at[0], end
	}
	b.from, b.to, b.last = min(b.from, at[0]), max(b.to, end), at[0]
	if utf16.IsSurrogate(char.Rune) {
		b.text = append(b.text, uint16(char.Rune))
	} else {
		b.text = utf16.AppendRune(b.text, char.Rune)
	}
}

func (b *runBuilder) endWord() {
	const ascent, descent, narrowest = document.Ascent, 1 - document.Ascent, 0.1
	if len(b.text) > 0 {
		to := max(b.to, b.from+narrowest)
		quad := document.Quad{{b.from, ascent}, {to, ascent}, {to, -descent}, {b.from, -descent}}
		b.words = append(b.words, document.Word{Text: string(utf16.Decode(b.text)), Quad: b.toUser.Then(b.toFrame).ApplyQuad(quad)})
		b.text = b.text[:0]
	}
}

func (b *runBuilder) endRun() {
	if b.endWord(); len(b.words) == 0 {
		return
	}
	first, last := b.words[0].Quad, b.words[len(b.words)-1].Quad
	if along := first.Angle(); math.Cos(along)*(last[0][0]-first[0][0])+math.Sin(along)*(last[0][1]-first[0][1]) < 0 {
		first, last = last, first // it is read from right to left
	}
	texts := make([]string, len(b.words))
	for i, word := range b.words {
		texts[i] = word.Text
	}
	line := document.Line{Text: strings.Join(texts, " "), Words: b.words, Quad: document.Quad{first[0], last[1], last[2], first[3]}}
	b.runs, b.words = append(b.runs, Run{line, b.kind}), nil
}
