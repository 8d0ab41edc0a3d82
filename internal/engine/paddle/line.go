package paddle

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/paddle/protocol"
)

// line is a quad and what a model made of it.
type line struct {
	protocol.Reading
	quad     document.Quad
	model    protocol.Model
	vertical bool
	// latinOnly means that what looks Cyrillic or Greek in it is not.
	latinOnly bool
}

func (l line) text() string {
	words := make([]string, len(l.Words))
	for i, w := range l.Words {
		words[i] = w.Text
	}
	return strings.Join(words, " ")
}

// ownChance discounts a word that is likelier than not in another script. Under that, the
// doubt is mostly the script's own: capitals and digits look the same in several.
func ownChance(w protocol.Word) float32 { return min(1, 2-2*w.Foreign) }

// tally counts the characters that were read, and how many of them are likely right.
func tally(lines ...line) (read, right float64) {
	for _, l := range lines {
		for _, w := range l.Words {
			n := float64(utf8.RuneCountInString(w.Text))
			read, right = read+n, right+n*float64(w.Conf*ownChance(w))
		}
	}
	return read, right
}

// confidence is the mean chance of the characters, and 0 without any.
func confidence(lines ...line) float64 {
	read, right := tally(lines...)
	return right / max(1, read)
}

// evidence compares readings of the same ink. It grows with what was read, but only if
// that is surer than the nonsense which a model makes of print turned the wrong way.
func evidence(lines ...line) float64 {
	read, _ := tally(lines...)
	return math.Sqrt(read) * math.Pow(confidence(lines...), 6)
}

// export is the line for the page, with every corner inside it.
func (l line) export(page pixels.Shape) document.Line {
	rounded := func(conf float64) float64 { return min(1, math.Round(1e4*conf)/1e4) }
	out := document.Line{Text: l.text(), Quad: inside(l.quad, page), Conf: rounded(confidence(l)), Vertical: l.vertical}
	for _, w := range l.Words {
		quad := inside(l.quad.Part(float64(w.From), float64(w.To)), page)
		word := document.Word{Text: w.Text, Quad: quad, Conf: rounded(float64(w.Sure * ownChance(w)))}
		if w.Struck {
			word.Style = document.Struck
		}
		if w.SkipsDigit {
			word.Conf = min(word.Conf, 0.5)
		}
		out.Words = append(out.Words, word)
	}
	return out
}

// inside is a quad with its corners rounded, and moved onto the page.
func inside(q document.Quad, page pixels.Shape) document.Quad {
	for i, p := range q {
		q[i] = document.Point{
			math.Round(10*min(max(p[0], 0), float64(page.Width))) / 10,
			math.Round(10*min(max(p[1], 0), float64(page.Height))) / 10,
		}
	}
	return q
}

// within is the line in a quad that has the same middle, but may be smaller.
func (l line) within(q document.Quad) line {
	grown := float32(l.quad.Length() / max(1, q.Length()))
	moved := func(share float32) float32 { return min(1, max(0, 0.5+(share-0.5)*grown)) }
	for i, w := range l.Words {
		l.Words[i].From, l.Words[i].To = moved(w.From), moved(w.To)
	}
	l.quad = q
	return l
}

// aspect is a quad's length in units of its thickness.
func aspect(q document.Quad) float64 { return q.Length() / max(1, q.Thickness()) }

// turned is the same outline for text that is turned clockwise by so many more quarter turns.
func turned(q document.Quad, quarters int) document.Quad {
	return document.Quad{q[quarters&3], q[(quarters+1)&3], q[(quarters+2)&3], q[(quarters+3)&3]}
}

func allTurned(quads []document.Quad, quarters int) []document.Quad {
	all := make([]document.Quad, len(quads))
	for i, q := range quads {
		all[i] = turned(q, quarters)
	}
	return all
}

// patchyMissed is the share of strokes left over from which a reading has not covered its line.
const patchyMissed = 0.25

// isPatchy reports whether the model passed over much of the line.
func (l line) isPatchy() bool {
	return l.Missed > patchyMissed || l.Scripts[protocol.Inverted]+l.Scripts.Foreign() > foreignLine
}

// ink weighs lines by their length. Print too small to be legible in any script counts for less.
func ink(lines ...line) (total float64) {
	const legible = 20 // pixels
	for _, l := range lines {
		total += l.quad.Length() * math.Pow(min(1, l.quad.Thickness()/legible), 2)
	}
	return total
}

// isSpeck reports whether the line is more likely dirt, or a part of a picture, than text.
func (l line) isSpeck() bool {
	const least, leastShort = 0.6, 0.75
	if read, _ := tally(l); read != 1 {
		return confidence(l) < least || read == 2 && confidence(l) < leastShort
	}
	return l.surety() < leastShort
}

// surety is the line's confidence, or for a lone character the chance of its shape.
func (l line) surety() float64 {
	if read, _ := tally(l); read != 1 {
		return confidence(l)
	}
	// A lone 0 is no speck for looking like an O, nor an I for looking like an l.
	w := l.Words[0]
	var chance float32
	for _, s := range w.Spellings {
		hasBoth := func(like string) bool { return strings.Contains(like, s.Text) && strings.Contains(like, w.Text) }
		if s.Text == w.Text || slices.ContainsFunc(lookAlikes, hasBoth) {
			chance += s.Chance
		}
	}
	return float64(chance * ownChance(w))
}

// lookAlikes are the characters that, standing alone, differ in little but size.
var lookAlikes = []string{"0Oo", "1Il", "Xx×", "-–—", "Cc", "Ss5", "Vv", "Ww", "Zz"}
