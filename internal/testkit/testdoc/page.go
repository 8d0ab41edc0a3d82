// Package testdoc makes documents whose text is known, for tests and benchmarks.
// The same arguments always give the same bytes.
package testdoc

import (
	"cmp"
	"strings"

	"quire/internal/document"
)

// Paper sizes, in points.
const (
	A4Width  = 595
	A4Height = 842
)

const (
	pointsPerInch = 72
	margin        = 36
	leading       = 1.5 // from baseline to baseline, in font sizes
)

// Page describes a page set in the Go font, which has Latin, Greek and Cyrillic
// letters. Lengths are in points. The zero Page is blank.
type Page struct {
	Lines []string
	// Width and Height default to just enough for the lines and their margins.
	Width, Height float64
	// FontSize defaults to 12.
	FontSize float64
	// DPI is the resolution of the page as an image or a scan. It defaults to 200.
	DPI float64
	// Columns splits the lines evenly among that many columns.
	Columns int

	// The rest applies only in a PDF.

	Content Content
	// Rotate is the page's /Rotate. The content is stored turned, so that it shows upright.
	Rotate int
	// Crop is the width of a border that the MediaBox has around the CropBox.
	Crop float64
	// Bookmark, if set, is the title of an outline entry that leads to the page.
	Bookmark string
	// BookmarkDepth nests the entry under the last shallower one; 0 is the top.
	BookmarkDepth int
}

// Text is a small page that holds just these lines.
func Text(lines ...string) Page { return Page{Lines: lines} }

// Truth is the page's text in reading order.
func (p Page) Truth() string { return strings.Join(p.Lines, "\n") }

// Word is a word and its place, in points from the top left of the displayed page.
type Word struct {
	Text string
	Box  document.Box
}

// Words is the page's words in reading order.
func (p Page) Words() []Word {
	const ascent, descent = 0.8, 0.2
	p, font := p.complete(), newTypeface()
	var words []Word
	for i, line := range p.Lines {
		at := p.origin(i)
		for text := range strings.SplitSeq(line, " ") {
			end := at[0] + font.width(text)*p.FontSize
			if text != "" {
				words = append(words, Word{text, document.Box{at[0], at[1] - ascent*p.FontSize, end, at[1] + descent*p.FontSize}})
			}
			at[0] = end + font.width(" ")*p.FontSize
		}
	}
	return words
}

// complete fills in the defaults.
func (p Page) complete() Page {
	p.FontSize, p.DPI, p.Columns = cmp.Or(p.FontSize, 12), cmp.Or(p.DPI, 200), max(p.Columns, 1)
	if p.Width == 0 {
		font, widest := newTypeface(), 0.0
		for _, line := range p.Lines {
			widest = max(widest, font.width(line)*p.FontSize)
		}
		p.Width = margin + float64(p.Columns)*float64(int(widest)+margin)
	}
	p.Height = cmp.Or(p.Height, 2*margin+float64(p.rows())*leading*p.FontSize)
	return p
}

func (p Page) rows() int { return (len(p.Lines) + p.Columns - 1) / p.Columns }

// origin is where a line's baseline starts.
func (p Page) origin(line int) document.Point {
	column, row := line/p.rows(), line%p.rows()
	return document.Point{
		margin + float64(column)*(p.Width-margin)/float64(p.Columns),
		margin + (1+float64(row)*leading)*p.FontSize,
	}
}

// must is for steps that fail only if this package is wrong.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic("testdoc: " + err.Error())
	}
}
