package textlayer

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/raster/protocol"
)

// maxRereadWords is how many words are read one by one before OCR of the page is the better way.
const maxRereadWords = 200

// findUnmapped lists the words with a glyph that has no Unicode value, often a ligature or
// a symbol, and reports whether they are few enough for the rest to be worth keeping.
func findUnmapped(lines []document.Line) (unmapped []protocol.WordIndex, few bool) {
	var characters, unknown int
	for i, line := range lines {
		characters += utf8.RuneCountInString(line.Text)
		for j, word := range line.Words {
			if n := strings.Count(word.Text, string(protocol.Unknown)); n > 0 {
				unmapped, unknown = append(unmapped, protocol.WordIndex{i, j}), unknown+n
			}
		}
	}
	return unmapped, 20*unknown <= characters
}

// reread reads doubtful words from the page. One that cannot be read stays, with the low
// confidence of its reading, unless it is a lone unknown symbol.
func (r *Reader) reread(ctx context.Context, page *document.Page, doubtful []protocol.WordIndex) error {
	const leastConf = 0.8
	if len(doubtful) == 0 {
		return nil
	}
	slices.SortFunc(doubtful, func(a, b protocol.WordIndex) int { return slices.Compare(a[:], b[:]) })
	doubtful = slices.Compact(doubtful)
	quads := make([]document.Quad, len(doubtful))
	for i, at := range doubtful {
		quads[i] = page.Lines[at[0]].Words[at[1]].Quad
	}
	seen, err := r.recognise(ctx, page.Index, page.Box(), quads)
	if err != nil {
		return err
	}
	for i, at := range slices.Backward(doubtful) {
		line := &page.Lines[at[0]]
		word, text := &line.Words[at[1]], strings.ReplaceAll(seen[i].Text, " ", "")
		switch {
		case text != "" && seen[i].Conf >= leastConf:
			word.Text, word.Conf = fillIn(word.Text, text), seen[i].Conf
			line.Conf, page.Source = min(line.Conf, word.Conf), document.SourceMixed
		case word.Text == string(protocol.Unknown):
			line.Words = slices.Delete(line.Words, at[1], at[1]+1)
		default:
			word.Conf = seen[i].Conf
			line.Conf = min(line.Conf, word.Conf)
		}
		line.Text = document.JoinWords(line.Words)
	}
	page.Lines = slices.DeleteFunc(page.Lines, func(line document.Line) bool { return line.Text == "" })
	return nil
}

// fillIn takes from a reading only what lies between the known ends of a word with unmapped glyphs.
func fillIn(word, reading string) string {
	head, _, found := strings.Cut(word, string(protocol.Unknown))
	if !found {
		return reading
	}
	tail := word[strings.LastIndex(word, string(protocol.Unknown))+utf8.RuneLen(protocol.Unknown):]
	read := []rune(reading)
	from, to := utf8.RuneCountInString(head), len(read)-utf8.RuneCountInString(tail)
	return head + string(read[min(from, len(read)):max(min(from, len(read)), to)]) + tail
}

// addPictures adds the text of the page's pictures to its lines, and returns its marks.
func (r *Reader) addPictures(ctx context.Context, page *document.Page, layer *protocol.Layer) (document.Marks, error) {
	own := len(page.Lines)
	for _, picture := range layer.Pictures {
		read, err := r.readPicture(ctx, page.Index, picture)
		if err != nil {
			return document.Marks{}, err
		}
		before := len(page.Lines)
		for _, line := range read.Lines {
			line = line.Transformed(shift(picture.Box[0], picture.Box[1]))
			if confident(line) && !repeats(line, page.Lines[:own]) {
				line.InPicture = true
				page.Lines = append(page.Lines, line)
			}
		}
		for _, doubt := range read.Doubts {
			doubt.Quad = shift(picture.Box[0], picture.Box[1]).ApplyQuad(doubt.Quad)
			page.Doubts = append(page.Doubts, doubt)
		}
		if len(page.Lines) > before {
			page.Source, page.Engine = document.SourceMixed, read.Engine
		}
		// A scan under a stamp or a header: the page is only as good as its reading.
		if read.Degraded != "" && 2*picture.Box.Area() > page.Box().Area() {
			page.Degraded, page.Engine = read.Degraded, read.Engine
		}
	}
	marks := layer.Marks
	marks.Figures = slices.DeleteFunc(marks.Figures, func(figure document.Box) bool {
		const textShare = 0.15 // above it, an image is of text and no figure
		var covered float64
		for _, line := range page.Lines[own:] {
			covered += line.Quad.Box().Intersect(figure).Area()
		}
		return covered > textShare*figure.Area()
	})
	return marks, nil
}

func (r *Reader) readPicture(ctx context.Context, index int, picture protocol.Picture) (*document.Page, error) {
	read := func() (*document.Page, error) {
		return r.source.Read(ctx, index, protocol.Part{Box: picture.Box, WithoutText: true})
	}
	if picture.Key == "" {
		return read()
	}
	return r.pictures.at(picture.Key).get(ctx, read)
}

// confident keeps out of exact text the stray letters that OCR sees in icons and photographs.
func confident(line document.Line) bool {
	if len([]rune(line.Text)) <= 2 {
		return line.Conf >= 0.9
	}
	return line.Conf >= 0.6
}

// repeats reports whether the page's own text has a line already, as when it is drawn over a picture of itself.
func repeats(line document.Line, own []document.Line) bool {
	box := line.Quad.Box()
	var over strings.Builder
	for _, o := range own {
		if b := o.Quad.Box(); b.Intersect(box).Area() > 0.3*min(b.Area(), box.Area()) {
			over.WriteString(o.Text)
		}
	}
	text := normalise(line.Text)
	return float64(commonLength(text, normalise(over.String()))) >= leastAgreement*float64(len(text))
}
