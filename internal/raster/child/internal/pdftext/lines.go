package pdftext

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"quire/internal/document"
)

// Distances, in ems.
const (
	ascent, descent = 0.8, 0.22
	// baselineSlack keeps superscripts and subscripts on their line.
	baselineSlack = 0.55
	// columnGap is just above two spaces of a typewriter font.
	columnGap = 1.25
	// stretchedSpace is how wide one space gets in a narrow, justified column.
	stretchedSpace = 2.5
	// wordGap applies where pdfium offers no opinion: between objects, and in right-to-left text.
	wordGap = 0.17
	// noGap is what is left between letters when a space is drawn back over one of them.
	noGap = 0.05
	// overlap is more than kerning: the text is another that runs into the first.
	overlap = 0.45
)

// parallel is the cosine of the widest angle between glyphs that run the same way.
const parallel = 0.995

// run is glyphs that follow one another in one direction.
type run struct {
	glyphs   []glyph
	along    document.Point
	vertical bool
	bidi     bool // it has right-to-left characters
}

// runs divides glyphs into lines, each in logical order and with no space glyphs.
// Insets join the lines that they are next to.
func runs(glyphs, insets []glyph) []run {
	var lines []run
	for len(glyphs) > 0 {
		row := nextRow(glyphs)
		glyphs = glyphs[len(row.glyphs):]
		if insets = row.takeInsets(insets); row.bidi {
			row.attachMarks()
			// pdfium's own reordering goes wrong around numbers and Latin words.
			slices.SortStableFunc(row.glyphs, func(a, b glyph) int {
				return cmp.Compare(dot(a.centre, row.along), dot(b.centre, row.along))
			})
		}
		lines = append(lines, row.split()...)
	}
	for _, inset := range insets {
		lines = append(lines, run{glyphs: []glyph{inset}, along: inset.along})
	}
	mendBullets(lines)
	return lines
}

// nextRow takes the glyphs at the front that share a baseline, or a column of CJK text.
func nextRow(glyphs []glyph) run {
	row := run{along: glyphs[0].along}
	n := 1
	if len(glyphs) > 1 && document.Unspaced(glyphs[0].first()) && document.Unspaced(glyphs[1].first()) {
		for n < len(glyphs) && stacked(glyphs[n-1], glyphs[n]) {
			n++
		}
	}
	if n > 1 {
		row.along, row.vertical = below(row.along), true
		for i := range glyphs[:n] {
			g := &glyphs[i]
			shift := (ascent - descent) / 2
			g.origin = document.Point{
				g.centre[0] - g.size*(row.along[0]/2+row.along[1]*shift),
				g.centre[1] - g.size*(row.along[1]/2-row.along[0]*shift),
			}
			g.spaceBefore = false
		}
	} else {
		for main := glyphs[0]; n < len(glyphs) && level(main, glyphs[n]); n++ {
			if glyphs[n].size > main.size {
				main = glyphs[n]
			}
		}
	}
	row.glyphs = glyphs[:n]
	row.bidi = slices.ContainsFunc(row.glyphs, isRightToLeft)
	return row
}

func level(a, b glyph) bool {
	const dropCapRatio = 2.2
	down, size := below(a.along), max(a.size, b.size)
	if size > dropCapRatio*min(a.size, b.size) {
		size = min(a.size, b.size) // a drop cap stands on none of the lines that are beside it, but the last
	}
	return dot(a.along, b.along) > parallel && math.Abs(dot(a.origin, down)-dot(b.origin, down)) < baselineSlack*size
}

func stacked(upper, lower glyph) bool {
	step := document.Point{lower.centre[0] - upper.centre[0], lower.centre[1] - upper.centre[1]}
	drop := dot(step, below(upper.along)) / upper.size
	return 0.4 < drop && drop < 1.6 && math.Abs(dot(step, upper.along)) < 0.45*upper.size
}

// attachMarks joins to their letters the vowel signs that sorting would part from them.
func (r *run) attachMarks() {
	for i, g := range r.glyphs {
		if !unicode.Is(unicode.Mn, g.first()) {
			continue
		}
		if j := r.letterUnder(i); j >= 0 {
			r.glyphs[j].text, r.glyphs[i].text = r.glyphs[j].text+g.text, ""
		}
	}
}

func (r *run) letterUnder(mark int) int {
	at := dot(r.glyphs[mark].centre, r.along)
	for _, j := range []int{mark + 1, mark - 1, mark + 2, mark - 2} {
		if j < 0 || j >= len(r.glyphs) || !unicode.IsLetter(r.glyphs[j].first()) {
			continue
		}
		if from, to := r.glyphs[j].extent(r.along); from <= at && at <= to {
			return j
		}
	}
	return -1
}

// gap is the distance from one glyph to the next, in ems.
func (r *run) gap(a, b glyph) float64 {
	_, end := a.extent(r.along)
	start, _ := b.extent(r.along)
	return (start - end) / max(a.size, b.size)
}

// split breaks a row at the gaps between columns, and where it starts over.
func (r *run) split() []run {
	var lines []run
	kept, start, spaces := r.glyphs[:0], 0, 0
	cut := func() {
		if len(kept) > start {
			line := run{kept[start:], r.along, r.vertical, r.bidi}
			if line.findSpaces(); line.bidi {
				line.glyphs = logical(line.glyphs)
			} else if !line.vertical {
				line.markRaised()
			}
			lines = append(lines, line)
		}
		start = len(kept)
	}
	for _, g := range r.glyphs {
		switch g.text {
		case " ":
			spaces++
			continue
		case "":
			continue
		}
		if len(kept) > 0 && r.breaks(kept[len(kept)-1], g, spaces) {
			cut()
		}
		g.afterSpace = spaces > 0
		kept, spaces = append(kept, g), 0
	}
	cut()
	return lines
}

// breaks reports whether a line ends between two glyphs that have so many spaces between them.
func (r *run) breaks(last, g glyph, spaces int) bool {
	const startsOver = -2
	widest := columnGap
	if spaces == 1 {
		widest = stretchedSpace
	}
	switch gap := r.gap(last, g); {
	case gap > widest:
		return true
	case r.bidi || g.font == noFont || last.font == noFont:
		return false
	default:
		return g.startsLine || gap < startsOver ||
			gap < -overlap && last.style != g.style && alike(last, g) && last.alphanumeric() && g.alphanumeric()
	}
}

// findSpaces settles where a line's words start.
func (r *run) findSpaces() {
	tracking := r.tracking()
	for i := 1; i < len(r.glyphs); i++ {
		last, g := r.glyphs[i-1], &r.glyphs[i]
		gap := r.gap(last, *g)
		apart := gap > tracking+wordGap && !document.Unspaced(g.first()) && !document.Unspaced(last.first())
		if r.bidi || tracking > 0 || g.accented || last.accented {
			g.spaceBefore = apart
		}
		if math.Abs(gap) < noGap && last.font == g.font && g.font.ID != "" && unicode.IsLetter(last.first()) && unicode.IsLetter(g.first()) {
			g.spaceBefore, g.afterSpace = false, false
		}
		// A correction follows the word that it replaces.
		corrects := last.alphanumeric() && g.alphanumeric() && (last.look^g.look)&document.Struck != 0
		g.spaceBefore = g.spaceBefore || g.afterSpace || apart && g.font != last.font || corrects || g.font == noFont || last.font == noFont
	}
}

// tracking is the gap between the letters of a line that is spaced out, which pdfium takes
// for one word each. It is 0 for an ordinary line.
func (r *run) tracking() float64 {
	const leastLetters, widest = 4, 0.6
	var gaps []float64
	for i := 1; i < len(r.glyphs); i++ {
		if g := r.glyphs[i]; g.spaceBefore && unicode.IsLetter(g.first()) && g.font == r.glyphs[i-1].font {
			gaps = append(gaps, r.gap(r.glyphs[i-1], g))
		}
	}
	if len(gaps) < leastLetters || 3*len(gaps) < 2*len(r.glyphs) {
		return 0
	}
	slices.Sort(gaps)
	if median := gaps[len(gaps)/2]; median < widest {
		return max(0, median)
	}
	return 0
}

// words yields the glyphs between spaces.
func (r run) words() iter.Seq[[]glyph] {
	return func(yield func([]glyph) bool) {
		for start, end := 0, 1; end <= len(r.glyphs); end++ {
			if end < len(r.glyphs) && !r.glyphs[end].spaceBefore {
				continue
			}
			if !yield(r.glyphs[start:end]) {
				return
			}
			start = end
		}
	}
}

func spelling(glyphs []glyph) string {
	var text strings.Builder
	for i, g := range glyphs {
		if g.spaceBefore && i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(g.text)
	}
	return norm.NFC.String(text.String())
}

// outline is the quad around some of the run's glyphs, with a margin in ems.
func (r run) outline(glyphs []glyph, margin float64) document.Quad {
	down := below(r.along)
	box := document.Box{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	for _, g := range glyphs {
		from, to := g.extent(r.along)
		base, pad := dot(g.origin, down), margin*g.size
		box = document.Box{
			min(box[0], from-pad), min(box[1], base-ascent*g.size-pad),
			max(box[2], to+pad), max(box[3], base+descent*g.size+pad),
		}
	}
	quad := turned(r.along).ApplyQuad(box.Quad())
	for i, corner := range quad {
		quad[i] = document.Point{round(corner[0]), round(corner[1])}
	}
	return quad
}
