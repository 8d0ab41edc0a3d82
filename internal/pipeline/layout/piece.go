package layout

import (
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"

	"quire/internal/document"
)

// piece is a line, or the part of one between wide gaps or rules.
type piece struct {
	line int
	// words are the line's words that it holds, from the first'th on; nil for a whole line.
	words []document.Word
	first int

	// spelt are its words, whether or not it is a whole line.
	spelt []document.Word
	text  string
	quad  document.Quad // on the page

	bold, vertical bool
	// letters counts an ideograph twice, as it is about twice as wide.
	letters, digits, monospaced int
	// heading is the level that the file's tags give it, and exact means that the file gives its size.
	heading int
	exact   bool

	box   document.Box // in the upright frame, levelled
	size  float64      // the height of its text
	slope float64      // what is left of its tilt in the upright frame
	turn  int          // quarters against the page's other text
	prose bool         // it is one of a paragraph's wrapped lines
}

const (
	maxWordGapHeights = 0.8  // within one piece
	toleranceHeights  = 0.25 // within which two positions are the same
	maxMarginShare    = 0.25 // of a box, that is taken off each side as a detector's margin
)

func cutPieces(lines []document.Line, f frame, r rules) []*piece {
	pieces := make([]*piece, 0, len(lines))
	for i, line := range lines {
		whole := newPiece(i, line, f)
		starts := whole.breaks(line.Words, f, r)
		if len(starts) == 0 || document.JoinWords(line.Words) != strings.Join(strings.Fields(line.Text), " ") {
			pieces = append(pieces, whole)
			continue
		}
		first := 0
		for _, end := range append(starts, len(line.Words)) {
			part := newPiece(i, partOf(line, first, end), f)
			part.words, part.first = line.Words[first:end], first
			pieces = append(pieces, part)
			first = end
		}
	}
	return pieces
}

// breaks lists the words that start a new piece.
func (p *piece) breaks(words []document.Word, f frame, r rules) []int {
	if p.turn != 0 || len(words) < 2 {
		return nil
	}
	var starts []int
	dividers := r.down.crossing(xSpan(p.box), p.y())
	before := xSpan(f.box(words[0].Quad))
	for i := 1; i < len(words); i++ {
		word := xSpan(f.box(words[i].Quad))
		gap := span{min(before.to, word.to), max(before.from, word.from)}
		divided := slices.ContainsFunc(dividers, func(w rule) bool { return gap.grow(toleranceHeights * p.size).contains(w.at) })
		if divided || gap.length() > maxWordGapHeights*p.size {
			starts = append(starts, i)
		}
		before = word
	}
	return starts
}

func newPiece(index int, line document.Line, f frame) *piece {
	p := &piece{line: index, text: strings.TrimSpace(line.Text), quad: line.Quad, bold: line.Bold, vertical: line.Vertical}
	for _, r := range p.text {
		p.letters++
		if document.Unspaced(r) {
			p.letters++
		} else if unicode.IsDigit(r) {
			p.digits++
		}
	}
	p.spelt, p.monospaced, p.heading, p.exact = line.Words, monospacedLetters(line.Words), line.Heading, line.Size > 0
	if slices.ContainsFunc(line.Words, isStruck) {
		p.text = withStruckMarks(line.Words)
	}
	if len(line.Words) > 0 {
		p.quad = trimmed(line.Quad, line.Words) // gaps are measured between words, not margins
	}
	p.measureIn(f)
	return p
}

func isStruck(word document.Word) bool { return word.Style&document.Struck != 0 }

func withStruckMarks(words []document.Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		if texts[i] = word.Text; isStruck(word) && (i == 0 || !isStruck(words[i-1])) {
			texts[i] = document.StruckMark + texts[i]
		}
		if isStruck(word) && (i+1 == len(words) || !isStruck(words[i+1])) {
			texts[i] += document.StruckMark
		}
	}
	return strings.Join(texts, " ")
}

func (p *piece) measureIn(f frame) {
	const minDirectedHeights = 1.5
	p.box, p.size, p.slope, p.turn = f.box(p.quad), max(p.quad.Thickness(), 1), 0, 0
	tilt := p.quad.Angle() - f.angle
	switch turn := document.Quarters(tilt); {
	case p.quad.Length() < minDirectedHeights*p.size: // too short for its direction to mean much
		p.size = max(p.box.Height(), 1)
	case turn != 0:
		p.turn = turn
	default:
		// A long line with a slight tilt has a box several rows high.
		p.box[1], p.box[3] = p.y()-p.size/2, p.y()+p.size/2
		if p.slope = math.Tan(tilt); f.mirrored {
			p.slope = -p.slope
		}
	}
}

func (p *piece) x() float64 { return xSpan(p.box).middle() }
func (p *piece) y() float64 { return ySpan(p.box).middle() }

// yAt is the height of the piece's middle at the point nearest to x.
func (p *piece) yAt(x float64) float64 {
	return p.y() + p.slope*(min(max(x, p.box[0]), p.box[2])-p.x())
}

// core is the box without the margin that detectors leave, which may overlap a neighbour's.
func (p *piece) core() document.Box {
	const endMarginHeights, sideMarginHeights = 0.15, 0.2
	return p.box.Grow(-min(endMarginHeights*p.size, maxMarginShare*p.box.Width()),
		-min(sideMarginHeights*p.size, maxMarginShare*p.box.Height()))
}

const maxLettersPerDigit, minWordyLetters = 2.5, 18

func (p *piece) numeric() bool { return maxLettersPerDigit*float64(p.digits) >= float64(p.letters) }

// wordy reports whether the piece could be a line of a narrow newspaper column, or longer.
func (p *piece) wordy() bool {
	// Only ASCII is sure to have spaces between its words; without them it is an address or a code.
	words := strings.Contains(p.text, " ") || len(p.text) > p.letters
	return p.letters >= minWordyLetters && words && !p.numeric() && !isLabel(p.text)
}

func mostlyWords(pieces []*piece) bool {
	wordy, other := partition(pieces, (*piece).wordy)
	return row(wordy).letters() > 2*row(other).letters()
}

// within cuts the pieces whose middles are in y out of pieces that are sorted from the top.
func within(pieces []*piece, y span) []*piece {
	first := sort.Search(len(pieces), func(i int) bool { return pieces[i].y() >= y.from })
	end := sort.Search(len(pieces), func(i int) bool { return pieces[i].y() >= y.to })
	return pieces[first:max(first, end)]
}

func boxOf(pieces []*piece) document.Box {
	var box document.Box
	for _, p := range pieces {
		box = box.Union(p.box)
	}
	return box
}

// partOf is the line cut down to the words from first up to end.
func partOf(line document.Line, first, end int) document.Line {
	if first == 0 && end == len(line.Words) {
		return line
	}
	line.Words = line.Words[first:end:end]
	line.Text, line.Quad = document.JoinWords(line.Words), trimmed(line.Quad, line.Words)
	return line
}

// trimmed shortens a line's quad to the words.
func trimmed(quad document.Quad, words []document.Word) document.Quad {
	along := newFrame(quad.Angle(), false)
	extent := xSpan(along.box(words[0].Quad))
	for _, word := range words[1:] {
		extent = extent.union(xSpan(along.box(word.Quad)))
	}
	box := along.box(quad)
	box[0], box[2] = extent.from, extent.to
	return along.toUpright.Invert().ApplyQuad(box.Quad())
}

// joinPieces turns pieces back into lines, joining those whose parts stayed together.
func joinPieces(source []document.Line, pieces []*piece) []document.Line {
	var lines []document.Line
	for i := 0; i < len(pieces); i++ {
		p := pieces[i]
		if p.words == nil {
			lines = append(lines, source[p.line])
			continue
		}
		end := p.first + len(p.words)
		for ; i+1 < len(pieces) && pieces[i+1].line == p.line && pieces[i+1].first == end; i++ {
			end += len(pieces[i+1].words)
		}
		lines = append(lines, partOf(source[p.line], p.first, end))
	}
	return lines
}

// typeSize measures type in two ways, because a detector's box also grows with
// descenders and accents, and a letter's width with capitals.
type typeSize struct {
	height, letterWidth float64
	// exact means that the height alone is enough.
	exact bool
}

func bodyType(pieces []*piece) typeSize {
	const minLetterWidthPx = 0.1
	const rank = 0.7 // above the median, as footnotes and tables can outweigh the body
	return typeSize{
		exact:  share(pieces, func(p *piece) bool { return p.exact }) > median,
		height: max(1, document.Quantile(rank, pieces, func(p *piece) (float64, float64) { return p.size, float64(p.letters) })),
		letterWidth: max(minLetterWidthPx, document.Quantile(rank, pieces, func(p *piece) (float64, float64) {
			return p.quad.Length() / float64(max(p.letters, 1)), float64(p.letters)
		})),
	}
}

// over is how many times larger t is than o, as far as both measures agree.
func (t typeSize) over(o typeSize) float64 {
	height, width := t.height/o.height, t.letterWidth/o.letterWidth
	if t.exact && o.exact {
		return height
	}
	return min(max(1, min(height, width)), max(height, width))
}
