package paddle

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/engine/paddle/protocol"
)

const (
	// sureMark is the confidence from which a mark that the detector passed over is taken for text.
	sureMark = 0.9
	// faintest is the contrast, in grey levels, under which what cannot be read is the other side of the sheet.
	faintest = 48
	// shortestWriting is the length, in line heights, of the shortest ink that is reported. Shorter is a speck or a scrap.
	shortestWriting = 2.5
	// leastBlobs is how many blobs side by side look like writing.
	leastBlobs = 4
	// mostAskew is how far, in radians, ink may run from the page's lines and still be a part of them, and not a watermark or a stamp.
	mostAskew = 0.15
	// foreignMargin is the paper, in line heights, that goes with a stretch in another script.
	foreignMargin = 0.12
)

// readMarks reads what the detector passed over. It returns the lines that came of it, and the marks that are writing all the same.
func (r *reader) readMarks(ctx context.Context, marks []protocol.Mark, quarters int) (found []line, doubts []document.Doubt, err error) {
	var quads []document.Quad
	var blobs []int
	for _, m := range marks {
		if q := turned(m.Quad, quarters); m.Redaction {
			found = append(found, redaction(q))
		} else {
			quads, blobs = append(quads, q), append(blobs, m.Blobs)
		}
	}
	lines, err := r.read(ctx, r.first, quads)
	for i, l := range lines {
		switch {
		case l.isSureMark():
			found = append(found, l)
		case blobs[i] >= leastBlobs && l.Contrast >= faintest && l.isWriting():
			doubts = append(doubts, document.Doubt{Kind: document.DoubtUnread, Quad: l.quad})
		}
	}
	return found, doubts, err
}

func redaction(q document.Quad) line {
	spellings := []protocol.Spelling{{Text: document.Redaction, Chance: 1}}
	word := protocol.Word{Text: document.Redaction, To: 1, Conf: 1, Sure: 1, Spellings: spellings}
	return line{Reading: protocol.Reading{Words: []protocol.Word{word}}, quad: q, model: protocol.Builtin}
}

// isSureMark reports whether a mark reads clearly, and as something that means anything by itself.
func (l line) isSureMark() bool {
	means := func(c rune) bool {
		return unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.Is(unicode.Sc, c) || strings.ContainsRune("+-–—×*%&#☐☑✓✗", c)
	}
	return l.surety() >= sureMark && strings.ContainsFunc(l.text(), means) && len(l.Unread) == 0
}

// doubts lists the ink of a line that its words do not account for. kept says whether the words go on the page.
func (l line) doubts(kept bool, tilt float64) (doubts []document.Doubt) {
	if math.Abs(math.Remainder(l.quad.Angle()-tilt, math.Pi/2)) > mostAskew {
		return nil
	}
	add := func(kind document.DoubtKind, from, to float32, script string) {
		doubts = append(doubts, document.Doubt{Kind: kind, Quad: l.quad.Part(float64(from), float64(to)), Script: script})
	}
	length := func(from, to float32) float64 { return float64(to-from) * aspect(l.quad) }
	foreign := slices.DeleteFunc(slices.Clone(l.Unread), func(s protocol.Stretch) bool { return s.Script == protocol.Latin })
	switch {
	case kept:
	case len(foreign) > 0 && aspect(l.quad) >= shortestWriting/2:
		add(document.DoubtScript, 0, 1, l.Scripts.MostForeign().String())
		return doubts
	case l.isWriting():
		add(document.DoubtUnread, 0, 1, "")
		return doubts
	default:
		return nil
	}
	for _, s := range foreign {
		margin := float32(foreignMargin / aspect(l.quad))
		add(document.DoubtScript, max(0, s.From-margin), min(1, s.To+margin), s.Script.String())
	}
	for _, s := range l.Unread {
		covers := func(w protocol.Word) bool { return w.From < (s.From+s.To)/2 && (s.From+s.To)/2 < w.To }
		if s.Script == protocol.Latin && length(s.From, s.To) >= 1 && !slices.ContainsFunc(l.Words, covers) {
			add(document.DoubtUnread, s.From, s.To, "")
		}
	}
	for _, w := range l.Words {
		if w.SkipsDigit {
			add(document.DoubtLength, w.From, w.To, "")
		}
	}
	return doubts
}

// isWriting reports whether the recogniser saw letters all along a line, however unsure of them. In a rule or a drawing it sees few.
func (l line) isWriting() bool {
	const fewestLetters, widestLetter = 3, 1.5 // the latter in line heights
	letters := 0.0
	for _, c := range l.text() {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			letters++
		}
	}
	return aspect(l.quad) >= shortestWriting && letters >= max(fewestLetters, aspect(l.quad)/widestLetter)
}

// withoutShowThrough drops the lines that are much fainter than the page's print, and make no words: the other side of the sheet.
func withoutShowThrough(lines []line) []line {
	const mostSure = 0.6
	if !slices.ContainsFunc(lines, func(l line) bool { return l.Contrast > 2*faintest && l.isWriting() }) {
		return lines
	}
	return slices.DeleteFunc(lines, func(l line) bool {
		var sure float32
		for _, w := range l.Words {
			sure += w.Sure / float32(len(l.Words))
		}
		return l.Contrast < faintest && sure < mostSure
	})
}

// withoutDrawings drops the signs that are many times as high as the page's print: an arrow, or the corner of a desk, reads as one.
func withoutDrawings(lines []line) []line {
	const mostHeights = 6
	if len(lines) == 0 {
		return lines
	}
	highest := mostHeights * thicknesses(lines)[len(lines)/2]
	return slices.DeleteFunc(lines, func(l line) bool {
		return l.quad.Thickness() > highest && document.CountLetters(l.text()) == 0 && l.text() != document.Redaction
	})
}

// thicknesses are those of the lines, from the thinnest.
func thicknesses(lines []line) []float64 {
	all := make([]float64, len(lines))
	for i, l := range lines {
		all[i] = l.quad.Thickness()
	}
	slices.Sort(all)
	return all
}

// leastContrast is that from which ink that was not read counts as the page's own, and not as a watermark or the other side.
func leastContrast(lines []line) uint8 {
	const shareOfPrint = 0.45
	var sum, length float64
	for _, l := range lines {
		sum, length = sum+float64(l.Contrast)*l.quad.Length(), length+l.quad.Length()
	}
	return max(faintest, uint8(shareOfPrint*sum/max(1, length)))
}

// withoutScraps drops the doubts that are far thinner than the page's print: pieces of dashed rules.
func withoutScraps(doubts []document.Doubt, lines []line) []document.Doubt {
	const leastShare = 0.55
	if len(lines) == 0 {
		return doubts
	}
	thinnest := leastShare * thicknesses(lines)[len(lines)/4]
	return slices.DeleteFunc(doubts, func(d document.Doubt) bool {
		return d.Kind == document.DoubtUnread && d.Quad.Thickness() < thinnest && aspect(d.Quad) < 4*shortestWriting
	})
}
