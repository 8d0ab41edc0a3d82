package azure

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/structure"
)

// The units that spans count in.
const textElements, codePoints, utf16Units = "textElements", "unicodeCodePoint", "utf16CodeUnit"

// span is a part of the document's content.
type span struct {
	Offset int `json:"offset"`
	Length int `json:"length"`
}

// sheet is a page with its part of the content.
type sheet struct {
	structure.Page
	options
	// separator comes between the last page's content and this one's.
	separator, content string
	span               span
}

// sheets can be ranged over again, and gives the same each time.
func sheets(pages document.Pages, o options) (iter.Seq2[*sheet, error], error) {
	surveyed, err := structure.Survey(pages)
	return func(yield func(*sheet, error) bool) {
		offset, separator := 0, ""
		for page, err := range surveyed.Pages(pages) {
			if err != nil {
				yield(nil, err)
				return
			}
			s := &sheet{Page: page, options: o, separator: separator, content: o.contentOf(page)}
			s.span = span{offset + len(separator), o.length(s.content)}
			if !yield(s, nil) {
				return
			}
			if offset, separator = s.span.Offset+s.span.Length, "\n"; o.markdown() {
				separator = "\n\n<!-- PageBreak -->\n\n"
			}
		}
	}, err
}

func (o options) contentOf(page structure.Page) string {
	if !o.markdown() {
		return o.spell(strings.TrimSpace(page.Text))
	}
	var pieces []string
	var run []structure.Block
	endRun := func(then string) {
		pieces, run = append(pieces, format.BlocksMarkdown(run, format.Options{Margins: format.MarginsKeep}), then), nil
	}
	for _, b := range page.Joined() {
		switch name := map[string]string{"pageHeader": "PageHeader", "pageFooter": "PageFooter", "pageNumber": "PageNumber"}[roleOf(b)]; {
		case b.Table != nil:
			endRun(format.TableHTML(b))
		case name != "":
			endRun("<!-- " + name + `="` + inComment.Replace(b.Text()) + `" -->`)
		default:
			run = append(run, b)
		}
	}
	endRun("")
	return o.spell(strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), "\n\n"))
}

var inComment = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\n", " ")

var (
	marksInText     = strings.NewReplacer(document.Ticked, ":selected:", document.Unticked, ":unselected:")
	marksInMarkdown = strings.NewReplacer(document.Ticked, "☒")
)

// spell writes tick boxes as the layout model does. The other knows none, so they stay the characters that they are.
func (o options) spell(text string) string {
	switch {
	case o.Model != modelLayout:
		return text
	case o.markdown():
		return marksInMarkdown.Replace(text)
	default:
		return marksInText.Replace(text)
	}
}

func (o options) length(text string) (n int) {
	switch o.IndexType {
	case textElements:
		return uniseg.GraphemeClusterCount(text)
	case utf16Units:
		for _, r := range text {
			n += utf16.RuneLen(r)
		}
		return n
	default:
		return utf8.RuneCountInString(text)
	}
}

// placedWord is a word, with where it is in the content. One that the content has rewritten has no length there.
type placedWord struct {
	document.Word
	line int
	span span
}

// words finds the page's words in its content. They are there in nearly their own order.
func (s *sheet) words() (words []placedWord) {
	f := newFinder(s.content, s.markdown())
	type bound struct{ at, word int }
	var bounds []bound
	for i, line := range s.Lines {
		if len(line.Words) == 0 { // a model's, whose words have no places of their own
			for text := range strings.FieldsSeq(line.Text) {
				line.Words = append(line.Words, document.Word{Text: text, Quad: line.Quad, Conf: line.Conf})
			}
		}
		for _, word := range line.Words {
			from, to := f.find(s.spell(word.Text))
			bounds, words = append(bounds, bound{from, len(words)}, bound{to, len(words)}), append(words, placedWord{Word: word, line: i})
		}
	}
	slices.SortStableFunc(bounds, func(a, b bound) int { return a.at - b.at })
	started, at, offset := make([]bool, len(words)), 0, s.span.Offset
	for _, b := range bounds {
		offset, at = offset+s.length(s.content[at:b.at]), b.at
		if w := &words[b.word]; started[b.word] {
			w.span.Length = offset - w.span.Offset
		} else {
			w.span.Offset, started[b.word] = offset, true
		}
	}
	return words
}

// finder gives each word a part of a text that no other has.
type finder struct {
	text  string
	taken []bool
	at    int
}

func newFinder(text string, hasTags bool) *finder {
	f := &finder{text: text, taken: make([]bool, len(text))}
	for i, inTag := 0, false; hasTags && i < len(text); i++ {
		// The page's own are escaped. A comment holds some of its text.
		inTag = inTag || text[i] == '<' && (i == 0 || text[i-1] != '\\') && i+1 < len(text) && (text[i+1] == '/' || isLetter(text[i+1]))
		f.taken[i], inTag = inTag, inTag && text[i] != '>'
	}
	return f
}

func isLetter(c byte) bool {
	return c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)))
}

// find looks ahead first, and then back as far: a table's lines are not in the order of its cells.
func (f *finder) find(word string) (from, to int) {
	const near, far = 100, 4000
	bare := strings.TrimFunc(word, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }) // Markdown may have escaped that
	for _, window := range [][2]int{{0, near}, {-far, far}} {
		for _, wanted := range []string{word, bare} {
			if from = f.free(wanted, max(0, f.at+window[0]), min(len(f.text), f.at+window[1]+len(wanted))); from >= 0 {
				for f.at = from; f.at < from+len(wanted); f.at++ {
					f.taken[f.at] = true
				}
				return from, f.at
			}
		}
	}
	return f.at, f.at
}

// free is where a word first stands by itself between two bounds, or -1.
func (f *finder) free(word string, from, to int) int {
	for word != "" {
		i := strings.Index(f.text[from:to], word)
		if i < 0 {
			break
		}
		from += i
		end := from + len(word)
		inside := from > 0 && isLetter(f.text[from-1]) && !f.taken[from-1] && isLetter(word[0]) ||
			end < len(f.text) && isLetter(f.text[end]) && isLetter(word[len(word)-1])
		if !inside && !slices.Contains(f.taken[from:end], true) {
			return from
		}
		from++
	}
	return -1
}

// spansOf is the stretches of the content that some words take, with what little lies between them.
func spansOf(words []placedWord, wanted func(placedWord) bool) []span {
	const widestGap = 4
	spans := []span{}
	for _, word := range words {
		if word.span.Length == 0 || !wanted(word) {
			continue
		}
		if last := len(spans) - 1; last >= 0 {
			if gap := word.span.Offset - spans[last].Offset - spans[last].Length; 0 <= gap && gap <= widestGap {
				spans[last].Length += gap + word.span.Length
				continue
			}
		}
		spans = append(spans, word.span)
	}
	return spans
}
