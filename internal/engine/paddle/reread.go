package paddle

import (
	"cmp"
	"context"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/engine"
	"quire/internal/engine/paddle/protocol"
)

const (
	// A reread's bar of doubt holds for a page whose lines are usualLength line heights long in all. It
	// moves with that length, within limits: a receipt can afford care, and one wrong word is a larger part of it.
	usualLength           = 700.0
	lowestBar, highestBar = 0.13, 2.2
	// neighbours is how many words on each side come along, since the models lean on context.
	neighbours = 1
	// wordLength is the length, in line heights, to which a longer word's doubt is scaled
	// down. A Chinese sentence is one word.
	wordLength = 5
	// A word that no list knows has its doubt multiplied, and this much added.
	strangeFactor, strangeDoubt = 3, 0.05
	// suspectMissed is the share of strokes left over from which a whole line is doubtful.
	suspectMissed = 0.08
)

// passage is a run of words in a line.
type passage struct {
	line, first, end int
	// from and to are its ends, as shares of the line's length.
	from, to float32
}

// improve takes the first reading up the rest of the ladder, and has the decoder choose each word's spelling.
func (r *reader) improve(ctx context.Context, lines []line) error {
	if err := r.readCJK(ctx, lines); err != nil {
		return err
	}
	if err := r.readScrapsAsLatin(ctx, lines); err != nil {
		return err
	}
	var words *decoder
	if r.wordList {
		words = newDecoder(lines, r.languages)
	}
	for i, l := range lines {
		lines[i].Words = words.settleSpaces(l.Words)
	}
	words.decode(lines)
	for _, next := range r.rereads {
		if err := r.reread(ctx, lines, next, words); err != nil {
			return err
		}
		words.decode(lines)
	}
	words.settleAlphabets(lines)
	settleLoneCharacters(lines)
	return nil
}

// readCJK has PP-OCRv6 read the lines with Chinese or Japanese on a page that is mostly in Latin script.
func (r *reader) readCJK(ctx context.Context, lines []line) error {
	var indices []int
	var mixed []line
	var asked []protocol.Line
	for i, l := range lines {
		if r.ppocr && l.Scripts.CJK() >= max(someCJK, l.Scripts.Foreign()/2) {
			indices, mixed, asked = append(indices, i), append(mixed, l), append(asked, protocol.Line{Quad: l.quad})
		}
	}
	model := protocol.Small
	if r.quality == engine.Fast {
		model = cjkModel(scriptsOf(mixed...))
	}
	again, err := r.readEach(ctx, model, asked)
	for k, l := range again {
		if !l.isSpeck() && !l.isPatchy() {
			lines[indices[k]] = l
		}
	}
	return err
}

// reread reads the doubtful passages once more, and merges that into the lines.
func (r *reader) reread(ctx context.Context, lines []line, how reread, words *decoder) error {
	length := 0.0
	for _, l := range lines {
		length += aspect(l.quad)
	}
	bar := how.doubt * min(highestBar, max(lowestBar, length/usualLength))
	var passages []passage
	var asked []protocol.Line
	for i, l := range lines {
		// What one model has read of another script, another would only spoil.
		if l.isForeign() && len(l.Words) == 0 || how.model == protocol.Builtin && l.model != protocol.Builtin ||
			how.model != protocol.Builtin && l.isBeyondPPOCR() {
			continue
		}
		for _, p := range l.doubtfulPassages(bar, words) {
			p.line = i
			passages = append(passages, p)
			asked = append(asked, protocol.Line{
				Quad:      thickened(l.quad.Part(float64(p.from), float64(p.to)), how.thickness),
				Pitch:     cmp.Or(l.Pitch, r.pitch) * float32(how.squeeze/how.thickness),
				BlackOnly: true,
				LatinOnly: l.latinOnly,
			})
		}
	}
	again, err := r.readEach(ctx, how.model, asked)
	if err != nil {
		return err
	}
	// From the end, so that the indices of a line's earlier words still hold.
	for i, p := range slices.Backward(passages) {
		l := &lines[p.line]
		m := merger{decoder: words, trust: how.trust, slack: float32(0.2 / aspect(l.quad))}
		if how.model != protocol.Builtin && l.model == protocol.Builtin {
			m.unknown = protocol.BeyondPPOCR
		}
		l.merge(p, again[i], m)
	}
	return nil
}

// thickened is a quad with the same centre line, and its thickness multiplied.
func thickened(q document.Quad, factor float64) document.Quad {
	return turned(turned(q, 1).Part((1-factor)/2, (1+factor)/2), 3)
}

// doubtfulPassages finds the words whose chance of being wrong passes the bar.
func (l line) doubtfulPassages(bar float64, words *decoder) []passage {
	whole := []passage{{end: len(l.Words), to: 1}}
	if l.Missed > suspectMissed && aspect(l.quad) >= 2 {
		return whole
	}
	var passages []passage
	for i, w := range l.Words {
		length := float64(w.To-w.From) * aspect(l.quad)
		doubt := 1 - math.Pow(float64(w.Sure*(1-w.Foreign)), min(1, wordLength/length))
		if words.isStrange(w) {
			doubt = strangeDoubt + strangeFactor*doubt
		}
		if doubt <= bar && !w.SkipsDigit {
			continue
		}
		first, end := max(0, i-neighbours), min(len(l.Words), i+1+neighbours)
		if n := len(passages); n > 0 && passages[n-1].end >= first {
			passages[n-1].end = end
		} else {
			passages = append(passages, passage{first: first, end: end})
		}
	}
	covered := float32(0)
	for i := range passages {
		p := &passages[i]
		p.from, p.to = l.cutBefore(p.first), l.cutBefore(p.end)
		covered += p.to - p.from
	}
	if covered > 0.75 {
		return whole
	}
	return passages
}

// cutBefore is the middle of the space before a word, or an end of the line.
func (l line) cutBefore(word int) float32 {
	switch word {
	case 0:
		return 0
	case len(l.Words):
		return 1
	default:
		return (l.Words[word-1].To + l.Words[word].From) / 2
	}
}

// merge brings a second reading of a passage into the line, unless it is clearly the worse.
func (l *line) merge(p passage, second line, m merger) {
	first := line{Reading: protocol.Reading{Words: l.Words[p.first:p.end]}}
	if second.isPatchy() && evidence(second) < evidence(first) {
		return
	}
	for i, w := range second.Words {
		second.Words[i].From, second.Words[i].To = p.from+w.From*(p.to-p.from), p.from+w.To*(p.to-p.from)
	}
	l.Words = slices.Concat(l.Words[:p.first], m.merge(first.Words, m.decoder.settleSpaces(second.Words)), l.Words[p.end:])
}
