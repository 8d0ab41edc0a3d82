package child

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
)

// lineBuilder gathers a line's words. Tesseract gives upright boxes even for
// tilted text, so it works in a frame whose x runs along the baseline.
type lineBuilder struct {
	cos, sin float64
	vertical bool
	words    []boxedWord
	// rest is the line's text after the words so far. Only that tells where its spaces are.
	rest string
}

type boxedWord struct {
	text string
	box  document.Box
	conf float64
}

func newLineBuilder(dx, dy float64, vertical bool) lineBuilder {
	sin, cos := math.Sincos(math.Atan2(dy, dx))
	return lineBuilder{cos: cos, sin: sin, vertical: vertical}
}

func (b *lineBuilder) toPicture() document.Transform {
	return document.Transform{b.cos, b.sin, -b.sin, b.cos, 0, 0}
}

// add takes the next word in logical order.
func (b *lineBuilder) add(text string, upright document.Box, conf float64) {
	// Tesseract marks changes of direction, which logical order has no need of.
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) })
	if text == "" {
		return
	}
	between, rest, found := strings.Cut(b.rest, text)
	if found {
		b.rest = rest
	}
	word := boxedWord{text: text, box: b.align(upright), conf: min(max(conf, 0), 1)}
	if n := len(b.words); n > 0 && runTogether(b.words[n-1].text, text, !found || between != "") {
		last := &b.words[n-1]
		had, added := float64(len(last.text)), float64(len(text))
		last.conf = (last.conf*had + word.conf*added) / (had + added)
		last.text, last.box = last.text+text, last.box.Union(word.box)
		return
	}
	b.words = append(b.words, word)
}

// align finds the box along the baseline whose upright bounds are the given ones.
func (b *lineBuilder) align(upright document.Box) document.Box {
	width, height := upright.Width(), upright.Height()
	cos, sin := math.Abs(b.cos), math.Abs(b.sin)
	if sin > cos {
		width, height, cos, sin = height, width, sin, cos
	}
	det := max(cos*cos-sin*sin, 0.5)
	length, thickness := max((width*cos-height*sin)/det, width/2), max((height*cos-width*sin)/det, height/3)
	centre := b.toPicture().Invert().Apply(upright.Centre())
	return document.Box{centre[0] - length/2, centre[1] - thickness/2, centre[0] + length/2, centre[1] + thickness/2}
}

// runTogether reports whether two of Tesseract's words are one. It makes a word of each
// character or syllable of some scripts, and sees spaces between Chinese ones where there are none.
func runTogether(before, after string, spaced bool) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	inPieces := func(r rune) bool {
		return document.Unspaced(r) || unicode.In(r, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer)
	}
	return document.Unspaced(last) && document.Unspaced(first) || !spaced && (inPieces(last) || inPieces(first))
}

// line places the words in the page's frame.
func (b *lineBuilder) line(pictureToPage document.Transform) document.Line {
	toPage := b.toPicture().Then(pictureToPage)
	line := document.Line{Vertical: b.vertical}
	var box document.Box
	var texts []string
	var weight float64
	for _, w := range b.words {
		line.Words = append(line.Words, document.Word{Text: w.text, Quad: toPage.ApplyQuad(w.box.Quad()), Conf: w.conf})
		box, texts = box.Union(w.box), append(texts, w.text)
		letters := float64(utf8.RuneCountInString(w.text))
		line.Conf, weight = line.Conf+w.conf*letters, weight+letters
	}
	line.Text, line.Quad, line.Conf = strings.Join(texts, " "), toPage.ApplyQuad(box.Quad()), line.Conf/weight
	return line
}

// keepInside pulls in the corners that tilting has put off the page.
func keepInside(page *document.Page) {
	clamp := func(quad *document.Quad) {
		for i, p := range quad {
			quad[i] = document.Point{min(max(p[0], 0), float64(page.Width)), min(max(p[1], 0), float64(page.Height))}
		}
	}
	for i := range page.Lines {
		line := &page.Lines[i]
		clamp(&line.Quad)
		for j := range line.Words {
			clamp(&line.Words[j].Quad)
		}
	}
}
