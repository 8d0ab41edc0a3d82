package mistral

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/structure"
)

type pageObject struct {
	Index      int         `json:"index"`
	Markdown   string      `json:"markdown"`
	Images     []image     `json:"images"`
	Dimensions dimensions  `json:"dimensions"`
	Tables     []table     `json:"tables"`
	Hyperlinks []string    `json:"hyperlinks"`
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

type image struct {
	ID string `json:"id"`
	corners
	Data string `json:"image_base64"`
}

type corners struct {
	Left   int `json:"top_left_x"`
	Top    int `json:"top_left_y"`
	Right  int `json:"bottom_right_x"`
	Bottom int `json:"bottom_right_y"`
}

func cornersOf(box document.Box) corners {
	return corners{max(0, int(box[0])), max(0, int(box[1])), int(math.Ceil(box[2])), int(math.Ceil(box[3]))}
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
	req *Request
	// Counts so far, since ids run through the document.
	tables, images int
}

func (w *pageWriter) object(page structure.Page) pageObject {
	object := pageObject{
		Index: page.Index, Unread: page.Unread, Tables: []table{}, Images: []image{}, Hyperlinks: hyperlinks(page.Page),
		Dimensions: dimensions{DPI: int(math.Round(page.DPI)), Height: page.Height, Width: page.Width},
	}
	elsewhere, ids := w.fill(&object, page)
	if w.req.IncludeBlocks == nil || *w.req.IncludeBlocks {
		object.Blocks = blocks(page.Page, ids, w.req.Confidence == "block")
	}
	if w.req.Confidence != "" && len(page.Lines) > 0 {
		object.Confidence = w.scores(page.Page, object.Markdown, elsewhere)
	}
	return object
}

// fill writes the page's Markdown, less the parts that the request wants in fields of their own.
// It returns their regions, and the ids of the tables and images by region.
func (w *pageWriter) fill(object *pageObject, page structure.Page) (elsewhere []int, ids map[int]string) {
	ids = map[int]string{}
	name := func(b structure.Block, id string) {
		for _, region := range b.Regions {
			ids[region] = id
		}
	}
	var pieces []string
	var kept []structure.Block
	endRun := func(then string) {
		pieces, kept = append(pieces, format.BlocksMarkdown(kept, format.Options{Margins: format.MarginsKeep}), then), nil
	}
	for _, b := range page.Joined() {
		switch {
		case b.Role == document.RoleHeader && w.req.ExtractHeader:
			object.Header = withLine(object.Header, b.Text())
		case b.Role == document.RoleFooter && w.req.ExtractFooter:
			object.Footer = withLine(object.Footer, b.Text())
		case b.Table != nil && w.req.TableFormat != "":
			apart := w.table(b)
			object.Tables = append(object.Tables, apart)
			name(b, apart.ID)
			endRun(fmt.Sprintf("[%s](%[1]s)", apart.ID))
		case b.Picture != nil:
			object.Images = append(object.Images, w.image(b))
			name(b, b.Picture.Name)
			fallthrough
		default:
			kept = append(kept, b)
			continue
		}
		elsewhere = append(elsewhere, b.Regions...)
	}
	endRun("")
	object.Markdown = strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), "\n\n")
	return elsewhere, ids
}

func (w *pageWriter) table(b structure.Block) table {
	id := w.tables
	w.tables++
	if w.req.TableFormat == "html" {
		return table{ID: fmt.Sprintf("tbl-%d.html", id), Content: format.TableHTML(b), Format: "html"}
	}
	return table{ID: fmt.Sprintf("tbl-%d.md", id), Content: format.BlocksMarkdown([]structure.Block{b}, format.Options{}), Format: "markdown"}
}

// image names a figure's picture, so that the Markdown refers to it.
func (w *pageWriter) image(b structure.Block) image {
	b.Picture.Name = fmt.Sprintf("img-%d.%s", w.images, path.Base(b.Picture.MediaType))
	w.images++
	return image{b.Picture.Name, cornersOf(b.Box), b.Picture.DataURL()}
}

func hyperlinks(page *document.Page) []string {
	links, seen := []string{}, map[string]bool{"": true}
	for _, line := range page.Lines {
		for _, word := range line.Words {
			if !seen[word.Link] {
				links, seen[word.Link] = append(links, word.Link), true
			}
		}
	}
	return links
}

func withLine(text *string, line string) *string {
	if text == nil {
		return &line
	}
	return new(*text + "\n" + line)
}

// maxMarkup is how many letters and digits past the last word the next is looked for. One
// that is not found that near has been rewritten, and a later match would be another's.
const maxMarkup = 64

func (w *pageWriter) scores(page *document.Page, markdown string, regionsElsewhere []int) *confidence {
	elsewhere := map[int]bool{}
	for _, region := range regionsElsewhere {
		for _, line := range page.Regions[region].Lines {
			elsewhere[line] = true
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
