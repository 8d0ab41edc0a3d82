package sections

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/structure"
)

const (
	maxLevel      = 6
	maxTitleChars = 200
	// maxHeadings refuses a document in which reading finds more, since they are all held in memory.
	maxHeadings = 50_000
)

// heading starts a section.
type heading struct {
	title string
	// level counts from 1. That of a heading found on a page is under the bookmark before it, unless run.declared.
	level int
	// elsewhere marks a bookmark to an earlier page that was not selected. It is only context.
	elsewhere bool
}

// headingsOf lists the headings that reading the page has already found.
func headingsOf(page structure.Page) (found []heading) {
	for _, b := range page.Blocks {
		if b.Role != document.RoleHeading {
			continue
		}
		if title := tidy(b.Text(), maxTitleChars); document.Fold(title) != "" {
			found = append(found, heading{title: title, level: b.Level})
		}
	}
	return found
}

// outlineBytes is the memory that a document's headings and bookmarks will take. It keeps none
// of them, so that a document holds nothing while it waits for that much.
func (b *Builder) outlineBytes(ctx context.Context, in Input) (bytes int64, err error) {
	const perNode, titleCopies = 400, 3
	count := func(title string) { bytes += int64(perNode + titleCopies*len(title)) }
	if !b.Transcribes() {
		headings := 0
		for page, err := range structure.Read(in.Pages) {
			if err != nil {
				return 0, err
			}
			found := headingsOf(page)
			if headings += len(found); headings > maxHeadings {
				return 0, document.Errorf(document.CodeTooLarge,
					"the document has over %d headings, which is the limit for sections: choose fewer pages", maxHeadings)
			}
			for _, h := range found {
				count(h.title)
			}
		}
	}
	bookmarks, err := in.Doc.Outline(ctx)
	for _, bookmark := range bookmarks {
		count(bookmark.Title)
	}
	return bytes, err
}

// assignBookmarks gives each page the bookmarks that lead to it, and reports whether there are any.
func (r *run) assignBookmarks(bookmarks []document.Bookmark) (assigned bool) {
	// A bookmark that only groups others starts where its first child does.
	for i := len(bookmarks) - 2; i >= 0; i-- {
		if bookmarks[i].Page < 0 && bookmarks[i+1].Level > bookmarks[i].Level {
			bookmarks[i].Page = bookmarks[i+1].Page
		}
	}
	for _, bookmark := range bookmarks {
		at, selected := slices.BinarySearchFunc(r.pages, bookmark.Page, func(pg *pageInfo, index int) int { return cmp.Compare(pg.index, index) })
		title := tidy(bookmark.Title, maxTitleChars)
		if bookmark.Page >= 0 && at < len(r.pages) && title != "" {
			r.pages[at].bookmarks = append(r.pages[at].bookmarks, heading{title: title, level: bookmark.Level, elsewhere: !selected})
			assigned = true
		}
	}
	return assigned
}

// dropRepeats takes out of a span of pages the headings that are already bookmarks,
// and those that stand on one page after another, as a running title does.
func dropRepeats(span []*pageInfo) {
	var before map[string]bool
	for _, pg := range span {
		here := map[string]bool{}
		for _, mark := range pg.bookmarks {
			here[unnumbered(document.Fold(mark.title))] = true
		}
		pg.found = slices.DeleteFunc(pg.found, func(h heading) bool {
			key := document.Fold(h.title)
			repeat := here[key] || here[unnumbered(key)] && len(pg.bookmarks) > 0 || before[key]
			here[key] = true
			return repeat
		})
		before = here
	}
}

// tidy puts text on one line of at most limit characters, in memory of its own. An ellipsis marks a cut.
func tidy(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], ellipsis)
	}
	return string(runes)
}

const ellipsis = '…'

// markIfFull adds an ellipsis to a model's text that the length in its schema has cut short.
func markIfFull(text string, maxLength int) string {
	if utf8.RuneCountInString(text) == maxLength {
		return text + string(ellipsis)
	}
	return text
}

// unnumbered is a folded heading without its leading number, which a bookmark often leaves out.
func unnumbered(folded string) string {
	return cmp.Or(strings.TrimLeftFunc(folded, unicode.IsDigit), folded)
}

// textLine is a line of a page's text that has letters or digits.
type textLine struct {
	folded     string
	start, end int // end is where the next such line starts
}

func linesOf(text string) []textLine {
	var lines []textLine
	offset := 0
	for line := range strings.Lines(text) {
		if folded := document.Fold(line); folded != "" {
			lines = append(lines, textLine{folded: folded, start: offset})
		}
		if offset += len(line); len(lines) > 0 {
			lines[len(lines)-1].end = offset
		}
	}
	return lines
}

// locate finds the lines that a title takes up, or else one that it runs into.
// It returns where they start, and where the text under them does.
func locate(title string, lines []textLine) (start, end int, ok bool) {
	const mostLines = 3
	want := document.Fold(title)
	for i, first := range lines {
		var text strings.Builder
		for _, last := range lines[i:min(i+mostLines, len(lines))] {
			text.WriteString(last.folded)
			// A line that is only a number may be the page's, so it counts only if the title has it.
			if joined := text.String(); joined == want || unnumbered(joined) == unnumbered(want) && !isNumber(first.folded) {
				return first.start, last.end, true
			}
		}
	}
	for _, line := range lines {
		if len(want) >= shortestRunIn && strings.HasPrefix(unnumbered(line.folded), unnumbered(want)) {
			return line.start, line.start, true
		}
	}
	return 0, 0, false
}

// shortestRunIn keeps a title such as "A" from being found at the start of any word.
const shortestRunIn = 8

func isNumber(folded string) bool { return strings.TrimFunc(folded, unicode.IsDigit) == "" }
