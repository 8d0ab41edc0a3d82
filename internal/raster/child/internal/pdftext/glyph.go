package pdftext

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// glyph is one drawn shape, which may stand for several characters.
type glyph struct {
	text           string
	origin, centre document.Point
	*style
	// shape tells a digit from others that the font gives the same meaning.
	shape [4]int16
	// link counts the page's links from 1.
	link int32
	look document.Style
	fate fate
	// spaceBefore starts a word. afterSpace means that the file has a space character there.
	spaceBefore, afterSpace bool
	// startsLine means that text before it was left out.
	startsLine bool
	// accented means that an accent was drawn apart next to it, which misleads pdfium about spaces.
	accented bool
}

// fate is whether a glyph is a part of the page's text.
type fate uint8

const (
	shown fate = iota
	// merged is a part of another glyph, or a copy of it.
	merged
	// hidden leaves a break in its line.
	hidden
	blackedOut
)

// style is what the glyphs of one text object share.
type style struct {
	font   *pdfium.Font
	along  document.Point // a unit vector
	size   float64        // of the em, in pixels
	width  float64        // of the em, which is not its size in text that is squeezed
	colour pdfium.Colour
	// content is the ID that tags know it by, or -1.
	content int
	// box is set for a glyph that stands for something other than text, such as a tick box.
	box document.Box
}

func (g glyph) first() rune {
	r, _ := utf8.DecodeRuneInString(g.text)
	return r
}

func (g glyph) alphanumeric() bool { return unicode.IsLetter(g.first()) || isDigit(g) }

// extent is where the glyph's advance starts and ends in a direction.
func (g glyph) extent(along document.Point) (from, to float64) {
	start := dot(g.origin, along)
	end := 2*dot(g.centre, along) - start
	return min(start, end), max(start, end)
}

func (g glyph) baseline() float64 { return dot(g.origin, below(g.along)) }

// middle is the centre of a small letter in the glyph's place. Its own centre follows the height of its font, which can be any.
func (g glyph) middle() document.Point {
	const middleEms = 0.3
	return g.toFrame().Apply(document.Point{dot(g.centre, g.along), g.baseline() - middleEms*g.size})
}

// toFrame maps distances along the text and down from it.
func (s *style) toFrame() document.Transform { return turned(s.along) }

func turned(along document.Point) document.Transform {
	return document.Transform{along[0], along[1], -along[1], along[0]}
}

// collector lists the glyphs of a page.
type collector struct {
	art    *artwork
	glyphs []glyph
	probes []probe

	last    pdfium.Char
	object  *textObject
	style   *style
	look    document.Style
	symbols map[rune]string
}

// collect lists the glyphs that a page paints, and where to look for those that may not show.
// It reports whether that was all of them.
func collect(page *pdfium.Page, art *artwork) (glyphs []glyph, probes []probe, complete bool) {
	c := collector{art: art}
	for char := range page.Chars() {
		if len(c.glyphs) > maxGlyphs {
			return nil, nil, false
		}
		c.add(char)
	}
	for i, g := range c.glyphs {
		c.glyphs[i].text = unreverse(g.text)
	}
	return c.glyphs, c.probes, true
}

func (c *collector) add(char pdfium.Char) {
	toFrame, last := c.art.toFrame, c.last
	box := toFrame.ApplyQuad(char.Box.Quad()).Box()
	if !c.art.frame.Box().Contains(box.Centre()) {
		return
	}
	if char.Span != last.Span {
		c.start(char.Span)
	}
	if c.last = char; c.object == nil {
		return
	}
	c.style.fit(box)
	g := glyph{
		text: spellChar(char, c.symbols), origin: toFrame.Apply(char.Origin), centre: box.Centre(),
		spaceBefore: char.SpaceBefore, style: c.style, look: c.look,
	}
	if char.Span == last.Span {
		before := &c.glyphs[len(c.glyphs)-1]
		switch pair := utf16.DecodeRune(last.Rune, char.Rune); {
		case pair != protocol.Unknown && strings.HasSuffix(before.text, string(protocol.Unknown)):
			before.text = before.text[:len(before.text)-utf8.RuneLen(protocol.Unknown)] + spell(pair)
			return
		case char.Origin != last.Origin:
		case char.Box == last.Box && char.Rune != ' ' && last.Rune != ' ':
			before.text += g.text // the next letter of a ligature
			return
		default: // the letters of an /ActualText have boxes of their own, but share an origin
			g.origin = document.Point{before.origin[0] + g.centre[0] - before.centre[0], before.origin[1] + g.centre[1] - before.centre[1]}
		}
	}
	c.locate(&g, char)
	c.glyphs = append(c.glyphs, g)
}

func (c *collector) start(span *pdfium.Span) {
	const leastSlant = 0.1
	if c.object = c.art.textsByID[span.Object]; c.object == nil {
		return
	}
	em := span.Em.Then(c.art.toFrame)
	s := &style{font: span.Font, along: document.Point{1, 0}, colour: span.Colour, content: c.object.object.Content()}
	if s.width = math.Hypot(em[0], em[1]); s.width > 0 {
		s.along = document.Point{em[0] / s.width, em[1] / s.width}
	}
	up := document.Point{em[2], em[3]}
	s.size = max(0.1, math.Abs(dot(up, below(s.along))))
	c.style, c.look, c.symbols = s, 0, dingbatsOf(span.Font)
	if span.Font.Bold || span.Thickened {
		c.look |= document.Bold
	}
	if span.Font.Italic || math.Abs(dot(up, s.along)) > leastSlant*s.size {
		c.look |= document.Italic
	}
}

// locate notes what has to be asked of pdfium while it has the character at hand.
func (c *collector) locate(g *glyph, char pdfium.Char) {
	switch {
	case g.text == " " || g.text == "":
	case !c.object.clip.Contains(g.middle()):
		g.fate = hidden
	case c.object.suspect:
		c.probes = append(c.probes, probe{len(c.glyphs), char.Span.Object, probeBox(*g, c.art.inFrame(char.Ink()))})
	}
	if isDigit(*g) {
		g.shape = shapeOf(char)
		raiseByShape(g)
	}
}

// shapeOf is the box around a character's ink, in thousandths of its em.
func shapeOf(char pdfium.Char) (shape [4]int16) {
	em := char.Span.Em
	em[4], em[5] = char.Origin[0], char.Origin[1]
	for i, edge := range em.Invert().ApplyQuad(char.Ink().Quad()).Box() {
		shape[i] = int16(math.Round(1000 * edge))
	}
	return shape
}

// fit corrects the size of a Type 3 font, whose glyphs can be of any size for their em.
func (s *style) fit(box document.Box) {
	if s.font.ID == "" {
		height := math.Abs(s.along[0])*box.Height() + math.Abs(s.along[1])*box.Width()
		if height > 2*s.size {
			s.size = 1.4 * height
		}
	}
}

// keepShown drops the other glyphs. Text that is hidden parts its line, as the end of a cell that is
// cut off does not run on into the next, unless it was only the shadow of its neighbour.
func keepShown(glyphs []glyph) []glyph {
	var lastShown, firstHidden glyph
	for i := range glyphs {
		switch g := &glyphs[i]; {
		case g.fate == hidden && firstHidden.style == nil && (lastShown.style == nil || !copies(*g, lastShown)):
			firstHidden = *g
		case g.fate == shown && g.text != " ":
			g.startsLine = g.startsLine || firstHidden.style != nil && !copies(firstHidden, *g)
			lastShown, firstHidden = *g, glyph{}
		}
	}
	return slices.DeleteFunc(glyphs, func(g glyph) bool { return g.fate != shown })
}
