package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/pipeline/survey"
)

// BlankOptions tells a blank page from one that was not read.
type BlankOptions struct {
	// MaxChars is the longest text of a page whose ink is reported. 0 reports none, and lists no page as blank.
	MaxChars int
	// Ink is the share of dark pixels under which a page without text is blank.
	Ink float64
}

// look is what a page's pixels show, for judging it once they are gone.
type look struct {
	ink float64
	// picture means that the page shows something, but nothing like writing.
	picture bool
}

// inspect looks at a page that has been read, if its lines leave a reason to. It takes out what an engine has
// made of a photograph, of punch holes or of the other side of the sheet, and adds the sign of a blacked-out page.
func (o BlankOptions) inspect(page *document.Page, img *pixels.Image) look {
	if slices.ContainsFunc(page.Lines, isPlainText) && wordConf(page.Lines) >= legibleConf {
		length := 0
		for _, line := range page.Lines {
			length += utf8.RuneCountInString(strings.TrimSpace(line.Text))
		}
		if length > o.MaxChars {
			return look{}
		}
		return look{ink: pixels.Ink(img)}
	}

	s := survey.Of(img)
	inked := func(line document.Line) bool { return s.HasInk(line.Quad.Box()) }
	seen := look{ink: s.Ink, picture: s.Picture || s.Dark && (s.Ink < o.Ink || !s.HasInk(page.Box()))}
	switch {
	case seen.picture && !slices.ContainsFunc(page.Lines, isPlainText) && !hasWriting(page):
		page.Lines, page.Doubts, page.Degraded = nil, nil, ""
	case seen.picture || s.Dark:
		seen.picture = false
	case s.Ink < o.Ink:
		page.Lines = slices.DeleteFunc(page.Lines, func(line document.Line) bool { return !inked(line) || isSpeck(line) })
		page.Doubts = slices.DeleteFunc(page.Doubts, func(d document.Doubt) bool { return !s.HasInk(d.Quad.Box()) })
		if len(page.Lines)+len(page.Doubts) == 0 {
			page.Degraded = ""
		}
	}
	for _, box := range s.Redactions {
		if !slices.ContainsFunc(page.Lines, func(line document.Line) bool { return box.Contains(line.Quad.Box().Centre()) }) {
			word := document.Word{Text: document.Redaction, Quad: box.Quad(), Conf: 1}
			page.Lines = append(page.Lines, document.Line{Text: word.Text, Quad: word.Quad, Conf: 1, Words: []document.Word{word}})
		}
	}
	return seen
}

// legibleConf is a mean confidence of words that poor print reaches, and print seen through the sheet does not.
const legibleConf = 0.6

// wordConf is the mean over the characters of their words' confidence, or their lines' if there are no words.
func wordConf(lines []document.Line) float64 {
	var sum, count float64
	add := func(text string, conf float64) {
		n := float64(utf8.RuneCountInString(text))
		sum, count = sum+n*conf, count+n
	}
	for _, line := range lines {
		if len(line.Words) == 0 {
			add(line.Text, line.Conf)
		}
		for _, word := range line.Words {
			add(word.Text, word.Conf)
		}
	}
	return sum / max(1, count)
}

// isPlainText reports whether a line is too long, and too sure, to be an accident of shapes. The rim of a cup is a sure 0.
func isPlainText(line document.Line) bool {
	const sureConf = 0.95
	letters := document.CountLetters(line.Text)
	conf := wordConf([]document.Line{line})
	return letters > 2 && conf >= legibleConf || letters == 2 && conf >= sureConf
}

// isSpeck reports whether a line is a dash or a dot by itself.
func isSpeck(line document.Line) bool {
	return !strings.ContainsFunc(line.Text, func(c rune) bool {
		return unicode.In(c, unicode.Letter, unicode.Number, unicode.Sc, unicode.So)
	})
}

// hasWriting reports whether an engine saw more that looks like writing than a photograph has by chance.
func hasWriting(page *document.Page) bool {
	const leastHeights = 20 // of lines, laid end to end
	var length float64
	for _, d := range page.Doubts {
		length += d.Quad.Length() / max(1, d.Quad.Thickness())
	}
	return length >= leastHeights
}

// mark settles what an arranged page without text is: blank, a picture, or unread.
// A page that had to be shrunk is never blank, since its text may have shrunk away.
func (o BlankOptions) mark(page *document.Page, seen look, shrunk bool) {
	length := textLength(page)
	if length > o.MaxChars {
		return
	}
	empty := length == 0 && page.Unread == "" && len(page.Doubts) == 0
	page.NoText = empty && (seen.picture || len(page.Barcodes) > 0)
	blank := empty && !page.NoText && seen.ink < o.Ink && !shrunk
	why := fmt.Sprintf("%.2f%% of the page is ink, and a blank page has under %.2f%%", 100*seen.ink, 100*o.Ink)
	switch {
	case length > 0:
		why = "the page has text"
	case page.NoText:
		why = "the page shows a picture"
	case len(page.Doubts) > 0:
		why = "the page has ink that looks like writing"
	case shrunk:
		why = "the page was read at a reduced resolution, at which small text may not show"
	}
	if o.MaxChars > 0 {
		page.Blank = blank
		page.SetMeta("page_ink", map[string]any{"ink": math.Round(seen.ink*1e5) / 1e5, "threshold": o.Ink, "blank": blank, "why": why})
	}
	if length == 0 && !blank && !page.NoText && page.Unread == "" {
		page.Unread, page.Degraded = page.Engine+" found no text, but "+why, document.DegradedUnread
	}
}

func textLength(page *document.Page) int {
	return utf8.RuneCountInString(strings.TrimSpace(page.Text))
}
