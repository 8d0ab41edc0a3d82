package structure

import (
	"cmp"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
)

// setting is how a block is set on its page. Lengths are in points, in a frame whose text runs from left to right.
type setting struct {
	// box is zero if the block's place is not known.
	box        document.Box
	pageHeight float64
	rows       int
	// firstLeft is where its first row starts, and lastRight where its last row ends.
	firstLeft, lastRight float64
	// size is 0 if it is not known. Unless it is exact, it comes from the boxes of OCR.
	size        float64
	exact, bold bool
	// fixed means that each row stands alone, as in a form.
	fixed bool
}

const (
	minIndentEms = 0.7
	// How far apart two sizes of type may be, and still be the same.
	exactSizeRatio, measuredSizeRatio = 1.04, 1.2
)

func (s setting) placed() bool   { return s.box != document.Box{} && s.size > 0 }
func (s setting) indented() bool { return s.firstLeft-s.box[0] > minIndentEms*s.size }

func (s setting) sameSize(o setting) bool {
	ratio := measuredSizeRatio
	if s.exact && o.exact {
		ratio = exactSizeRatio
	}
	return max(s.size, o.size) <= ratio*min(s.size, o.size)
}

// follows reports whether s is below o in the same column, given that they are on one page.
func (s setting) follows(o setting) bool { return s.box[1] > o.box[1] && s.box[0] < o.box[2]+s.size }

// frame maps a page to points, with its text upright and running from left to right.
type frame struct {
	upright        document.Transform
	pointsPerPixel float64
	height         float64
}

func frameOf(page *document.Page) frame {
	const pointsPerInch, usualHeightPoints = 72, 800
	// Each line pulls by its length, and the quarter that is pulled hardest gives the angle.
	var pulls [4]document.Point
	best := 0
	for _, line := range page.Lines {
		quarter := int(math.Round(line.Quad.Angle()/(math.Pi/2))) & 3
		pulls[quarter][0] += line.Quad[1][0] - line.Quad[0][0]
		pulls[quarter][1] += line.Quad[1][1] - line.Quad[0][1]
		if math.Hypot(pulls[quarter][0], pulls[quarter][1]) > math.Hypot(pulls[best][0], pulls[best][1]) {
			best = quarter
		}
	}
	scale := usualHeightPoints / float64(max(page.Width, page.Height, 1))
	if page.DPI > 0 {
		scale = pointsPerInch / page.DPI
	}
	sin, cos := math.Sincos(math.Atan2(pulls[best][1], pulls[best][0]))
	upright := document.Transform{scale * cos, -scale * sin, scale * sin, scale * cos, 0, 0}
	if document.RightToLeftBalance(page.Text) > 0 {
		upright = upright.Then(document.Transform{-1, 0, 0, 1, 0, 0})
	}
	bounds := upright.ApplyQuad(page.Box().Quad()).Box()
	return frame{upright.Then(document.Transform{1, 0, 0, 1, -bounds[0], -bounds[1]}), scale, bounds.Height()}
}

func (f frame) box(q document.Quad) document.Box {
	if q == (document.Quad{}) {
		return document.Box{}
	}
	return f.upright.ApplyQuad(q).Box()
}

// measureType finds the size of most of the lines' letters, and whether nearly all are bold.
func (f frame) measureType(s *setting, lines []*document.Line) {
	const emsPerThickness, minBoldShare = 0.8, 0.8 // a detector's box is higher than the type
	var letters, bold, measured, thickness float64
	exact := map[float64]float64{}
	for _, line := range lines {
		n := float64(len(line.Text))
		if letters += n; line.Bold {
			bold += n
		}
		if line.Size > 0 {
			if exact[line.Size] += n; exact[line.Size] > exact[s.size] {
				s.size = line.Size
			}
		} else if len(line.Words) > 0 { // else it may be a whole block
			measured, thickness = measured+n, thickness+n*line.Quad.Thickness()
		}
	}
	s.exact, s.bold = s.size > 0, bold > minBoldShare*letters
	s.size = f.pointsPerPixel * cmp.Or(s.size, emsPerThickness*thickness/max(measured, 1))
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

func startsLower(text string) bool { return unicode.IsLower(firstRune(text)) }

// endsSentence looks past closing quotes and a footnote's mark.
func endsSentence(text string) bool {
	return strings.ContainsRune(".!?:;。！？：；؟", lastRune(strings.TrimRight(text, ` "'”’»)]）*_`+raisedDigits)))
}

// width is a text's, in letters, of which an ideograph is two.
func width(text string) int {
	n := 0
	for _, r := range text {
		if n++; document.Unspaced(r) {
			n++
		}
	}
	return n
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if first := firstRune(word); document.Unspaced(first) {
		return string(first)
	}
	return word
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }
