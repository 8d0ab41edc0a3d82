package layout_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/pipeline/layout"
)

// The size of one character of a sketch, and the page's margin, in pixels.
const (
	letterWidth = 10
	rowPitch    = 26
	textHeight  = 20
	pageMargin  = 200
)

// sketch is a page drawn in a fixed-width font. Two spaces end a line. "═" and "│"
// are rules, and "┼" is both.
type sketch struct {
	page  document.Page
	marks document.Marks
}

var (
	lineOfSketch = regexp.MustCompile(`[^ ═│┼]+( [^ ═│┼]+)*`)
	wordOfSketch = regexp.MustCompile(`\S+`)
)

func draw(picture string) *sketch { return drawWith(lineOfSketch, picture) }

// drawRows makes one line of each row, as an engine does that knows nothing of columns.
func drawRows(picture string) *sketch { return drawWith(regexp.MustCompile(`\S.*\S|\S`), picture) }

func drawWith(linePattern *regexp.Regexp, picture string) *sketch {
	s := &sketch{}
	rows := strings.Split(strings.Trim(picture, "\n"), "\n")
	for y, row := range rows {
		top := float64(pageMargin + y*rowPitch)
		x := func(offset int) float64 {
			return float64(pageMargin + letterWidth*utf8.RuneCountInString(row[:offset]))
		}
		for _, at := range linePattern.FindAllStringIndex(row, -1) {
			text := row[at[0]:at[1]]
			line := lineAt(strings.Join(strings.Fields(text), " "), document.Box{x(at[0]), top, x(at[1]), top + textHeight})
			for _, word := range wordOfSketch.FindAllStringIndex(text, -1) {
				box := document.Box{x(at[0] + word[0]), top, x(at[0] + word[1]), top + textHeight}
				line.Words = append(line.Words, document.Word{Text: text[word[0]:word[1]], Quad: box.Quad(), Conf: 1})
			}
			s.add(line)
		}
		for offset, char := range row {
			cx, cy := x(offset)+letterWidth/2, top+textHeight/2
			if char == '═' || char == '┼' {
				s.marks.Rules = append(s.marks.Rules, document.Box{cx - letterWidth/2, cy, cx + letterWidth/2, cy + 1}.Quad())
			}
			if char == '│' || char == '┼' {
				reach := map[rune]float64{'│': rowPitch, '┼': 3}[char]
				s.marks.Rules = append(s.marks.Rules, document.Box{cx, cy - reach, cx + 1, cy + reach}.Quad())
			}
		}
		s.page.Width = max(s.page.Width, int(x(len(row)))+pageMargin)
	}
	s.page.Height = len(rows)*rowPitch + 2*pageMargin
	return s
}

func lineAt(text string, box document.Box) document.Line {
	return document.Line{Text: text, Quad: box.Quad(), Conf: 0.9}
}

// setAt is a line whose type is scale times as large as a sketch's.
func setAt(text string, x, y, scale float64) document.Line {
	return lineAt(text, document.Box{x, y, x + scale*letterWidth*float64(utf8.RuneCountInString(text)), y + scale*textHeight})
}

func (s *sketch) add(lines ...document.Line) *sketch {
	s.page.Lines = append(s.page.Lines, lines...)
	return s
}

// turn rotates the content clockwise, on a page that grows to hold it.
func (s *sketch) turn(degrees float64) *sketch {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	rotate := document.Transform{cos, sin, -sin, cos, 0, 0}
	bounds := rotate.ApplyQuad(document.Box{0, 0, float64(s.page.Width), float64(s.page.Height)}.Quad()).Box()
	rotate[4], rotate[5] = -bounds[0], -bounds[1]
	s.page.Width, s.page.Height = int(bounds.Width()), int(bounds.Height())
	return s.move(rotate)
}

func (s *sketch) move(t document.Transform) *sketch {
	for i := range s.page.Lines {
		line := &s.page.Lines[i]
		line.Quad = t.ApplyQuad(line.Quad)
		for j := range line.Words {
			line.Words[j].Quad = t.ApplyQuad(line.Words[j].Quad)
		}
	}
	for i, rule := range s.marks.Rules {
		s.marks.Rules[i] = t.ApplyQuad(rule)
	}
	return s
}

// arranged shuffles the lines first, as no source promises an order.
func (s *sketch) arranged() *document.Page {
	page := s.page
	page.Lines = slices.Clone(page.Lines)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(page.Lines), func(i, j int) {
		page.Lines[i], page.Lines[j] = page.Lines[j], page.Lines[i]
	})
	layout.Arrange(&page, s.marks)
	return &page
}

// outline gives each region's label and first word.
func outline(page *document.Page) []string {
	var entries []string
	for _, region := range page.Regions {
		first := wordOfSketch.FindString(region.Text)
		entries = append(entries, strings.TrimSpace(region.Label+" "+first))
	}
	return entries
}

var tag = regexp.MustCompile(`\b[a-z]\d\b`)

// tags lists the words such as "a1" that mark a sketch's lines, in reading order.
func tags(page *document.Page) string { return strings.Join(tag.FindAllString(page.Text, -1), " ") }
