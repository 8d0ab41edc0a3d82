package mistral

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/format"
)

type pageObject struct {
	Index      int         `json:"index"`
	Markdown   string      `json:"markdown"`
	Images     [0]struct{} `json:"images"` // never any, but clients need the list
	Dimensions dimensions  `json:"dimensions"`
	Tables     []table     `json:"tables"`
	Hyperlinks [0]string   `json:"hyperlinks"`
	Header     *string     `json:"header"`
	Footer     *string     `json:"footer"`
	Blocks     []block     `json:"blocks"`
	Confidence *confidence `json:"confidence_scores"`
	// Unread is Quire's own. Mistral's format cannot tell a failed page from a blank one.
	Unread string `json:"unread,omitempty"`
}

type dimensions struct {
	DPI    int `json:"dpi"`
	Height int `json:"height"`
	Width  int `json:"width"`
}

type table struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Format  string `json:"format"`
}

type block struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	Left    int    `json:"top_left_x"`
	Top     int    `json:"top_left_y"`
	Right   int    `json:"bottom_right_x"`
	Bottom  int    `json:"bottom_right_y"`
}

type confidence struct {
	Average float64     `json:"average_page_confidence_score"`
	Minimum float64     `json:"minimum_page_confidence_score"`
	Words   []wordScore `json:"word_confidence_scores,omitempty"`
}

type wordScore struct {
	Text       string  `json:"text"`
	Confidence float64 `json:"confidence"`
	Start      int     `json:"start_index"` // in code points
}

// pageWriter turns the pages of one document into objects.
type pageWriter struct {
	req    *Request
	tables int // so far, since their ids run through the document
}

func (w *pageWriter) object(page *document.Page) pageObject {
	object := pageObject{
		Index: page.Index, Unread: page.Unread, Tables: []table{},
		Dimensions: dimensions{DPI: int(math.Round(page.DPI)), Height: page.Height, Width: page.Width},
	}
	if page.Markdown != "" || len(page.Regions) == 0 {
		object.Markdown = format.PageMarkdown(page) // in one piece, with nothing to take out
	} else {
		w.fill(&object, page)
	}
	if w.req.IncludeBlocks {
		object.Blocks = blocks(page)
	}
	if w.req.Confidence != "" && len(page.Lines) > 0 {
		object.Confidence = w.scores(page, object.Markdown)
	}
	return object
}

// fill writes the page's Markdown, less the parts that the request wants in fields of their own.
func (w *pageWriter) fill(object *pageObject, page *document.Page) {
	var pieces []string
	var run document.Page
	endRun := func() {
		if text := format.PageMarkdown(&run); text != "" {
			pieces = append(pieces, text)
		}
		run = document.Page{}
	}

	tables := page.Tables
	for _, region := range page.Regions {
		var content []document.Table
		if region.Role == document.RoleTable && len(tables) > 0 {
			content, tables = tables[:1], tables[1:]
		}
		switch {
		case region.Role == document.RoleHeader && w.req.ExtractHeader:
			object.Header = withLine(object.Header, region.Text)
		case region.Role == document.RoleFooter && w.req.ExtractFooter:
			object.Footer = withLine(object.Footer, region.Text)
		case content != nil && w.req.TableFormat != "":
			endRun()
			apart := w.table(region, content)
			object.Tables = append(object.Tables, apart)
			pieces = append(pieces, fmt.Sprintf("[%s](%[1]s)", apart.ID))
		default:
			run.Regions, run.Tables = append(run.Regions, region), append(run.Tables, content...)
		}
	}
	endRun()
	object.Markdown = strings.Join(pieces, "\n\n")
}

func (w *pageWriter) table(region document.Region, content []document.Table) table {
	id := w.tables
	w.tables++
	if w.req.TableFormat == "html" {
		return table{ID: fmt.Sprintf("tbl-%d.html", id), Content: content[0].HTML, Format: "html"}
	}
	alone := &document.Page{Regions: []document.Region{region}, Tables: content}
	return table{ID: fmt.Sprintf("tbl-%d.md", id), Content: format.PageMarkdown(alone), Format: "markdown"}
}

func withLine(text *string, line string) *string {
	if text == nil {
		return &line
	}
	return new(*text + "\n" + line)
}

func blocks(page *document.Page) []block {
	all := []block{}
	for _, region := range page.Regions {
		if region.Text == "" {
			continue
		}
		kind := string(region.Role)
		switch region.Role {
		case document.RoleHeading:
			kind = "title"
		case document.RoleFigure: // an image block would have to name one of the page's images
			kind = "text"
		}
		box := region.Box
		all = append(all, block{kind, region.Text, max(0, int(box[0])), max(0, int(box[1])), int(math.Ceil(box[2])), int(math.Ceil(box[3]))})
	}
	return all
}

// maxMarkup is how many letters and digits past the last word the next is looked for. One
// that is not found that near has been rewritten, and a later match would be another's.
const maxMarkup = 64

// takenOut reports whether the request takes a region out of the Markdown.
func (w *pageWriter) takenOut(region document.Region) bool {
	return region.Role == document.RoleHeader && w.req.ExtractHeader || region.Role == document.RoleFooter && w.req.ExtractFooter ||
		region.Role == document.RoleTable && w.req.TableFormat != ""
}

func (w *pageWriter) scores(page *document.Page, markdown string) *confidence {
	elsewhere := map[int]bool{}
	for _, region := range page.Regions {
		for _, line := range region.Lines {
			elsewhere[line] = page.Markdown == "" && w.takenOut(region)
		}
	}
	c := &confidence{Minimum: 1}
	// missed is the length of the words since the last match, which may still stand in the way.
	rest, passed, missed := markdown, 0, 0
	for i, line := range page.Lines {
		c.Average += line.Conf / float64(len(page.Lines))
		c.Minimum = min(c.Minimum, line.Conf)
		if w.req.Confidence != "word" {
			continue
		}
		for _, word := range line.Words {
			if c.Minimum = min(c.Minimum, word.Conf); elsewhere[i] {
				continue
			}
			at := findNear(rest, word.Text, maxMarkup+missed)
			if at < 0 {
				missed += len(word.Text)
				continue
			}
			passed += utf8.RuneCountInString(rest[:at])
			c.Words = append(c.Words, wordScore{word.Text, word.Conf, passed})
			passed += utf8.RuneCountInString(word.Text)
			rest, missed = rest[at+len(word.Text):], 0
		}
	}
	c.Average = min(c.Average, 1) // the sum can round past it
	return c
}

// findNear finds a word within so many letters and digits, or gives -1. A table's rules and tags do not count.
func findNear(text, word string, letters int) int {
	inTag := false
	for at, char := range text {
		switch {
		case char == '<' || char == '>':
			inTag = char == '<' // the page's own are escaped
		case inTag:
		case strings.HasPrefix(text[at:], word):
			return at
		case unicode.IsLetter(char) || unicode.IsDigit(char):
			if letters--; letters < 0 {
				return -1
			}
		}
	}
	return -1
}
