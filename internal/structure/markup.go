package structure

import (
	"regexp"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/document/tabletext"
)

var (
	markupHeading = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t]+(\S.*)$`)
	markupFence   = regexp.MustCompile("^(```+|~~~+)[ \t]*([\\w+-]*)[^`]*$")
	tableStart    = regexp.MustCompile(`(?i)<table[\s>]`)
	tableEndTag   = regexp.MustCompile(`(?i)</table>`)
	delimiterRow  = regexp.MustCompile(`^\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?$`)
	markupTag     = regexp.MustCompile(`</?\w+[^<>]*>`)
)

// markupBlocks divides a model's Markdown into blocks, and leaves what is inside them as it was written.
func markupBlocks(page *document.Page) []Block {
	var blocks []Block
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(page.Markdown), "\n")
	for len(lines) > 0 {
		if strings.TrimSpace(lines[0]) == "" {
			lines = lines[1:]
			continue
		}
		b, used := nextMarkupBlock(lines, page.Index)
		b.Page, b.set.rows, lines = page.Index, len(b.Spans), lines[used:]
		if len(b.Spans) > 0 {
			blocks = append(blocks, b)
		}
	}
	placeMarkup(page, blocks)
	return blocks
}

func nextMarkupBlock(lines []string, page int) (b Block, used int) {
	spans := func(lines ...string) []Span { return codeSpans(strings.Join(lines, "\n"), page, document.Box{}) }
	until := func(ends func(string) bool) int {
		if n := slices.IndexFunc(lines[1:], ends); n >= 0 {
			return 1 + n
		}
		return len(lines)
	}
	if match := markupHeading.FindStringSubmatch(lines[0]); match != nil {
		return Block{Role: document.RoleHeading, Level: len(match[1]), Markup: true, Spans: spans(strings.TrimSpace(match[2]))}, 1
	}
	if match := markupFence.FindStringSubmatch(lines[0]); match != nil {
		end := until(func(line string) bool { return strings.HasPrefix(line, match[1]) && strings.Trim(line, "`~ \t") == "" })
		return Block{Role: document.RoleCode, Language: match[2], Spans: spans(lines[1:end]...)}, min(end+1, len(lines))
	}
	switch {
	case tableStart.MatchString(lines[0]):
		depth := 0
		for used == 0 || depth > 0 && used < len(lines) {
			depth += len(tableStart.FindAllStringIndex(lines[used], -1)) - len(tableEndTag.FindAllStringIndex(lines[used], -1))
			used++
		}
	case startsPipes(lines):
		used = until(func(line string) bool { return !strings.Contains(line, "|") })
	default:
		for used = 1; used < len(lines) && !startsMarkupBlock(lines[used:]); {
			used++
		}
		return Block{Role: document.RoleText, Markup: true, Spans: spans(lines[:used]...)}, used
	}
	b = Block{Role: document.RoleText, Markup: true, Spans: spans(lines[:used]...)}
	if tables := tabletext.Parse(b.Text(), 0); len(tables) == 1 {
		b.Role, b.Table = document.RoleTable, newTable(tables[0])
	}
	return b, used
}

func startsPipes(lines []string) bool {
	return len(lines) > 1 && strings.Contains(lines[0], "|") && delimiterRow.MatchString(lines[1])
}

func startsMarkupBlock(lines []string) bool {
	return strings.TrimSpace(lines[0]) == "" || markupHeading.MatchString(lines[0]) || markupFence.MatchString(lines[0]) ||
		tableStart.MatchString(lines[0]) || startsPipes(lines)
}

// isMarkupBlock reports whether a row of a model's Markdown ends something other than a sentence, such as a formula.
func isMarkupBlock(row string) bool { return strings.ContainsRune("$>|)]", lastRune(row)) }

// placeMarkup gives blocks the boxes and roles of the regions that start with the same words, which come in the same order.
func placeMarkup(page *document.Page, blocks []Block) {
	const keyBytes, lookAhead = 24, 8
	keys := make([]string, len(page.Regions))
	for i, region := range page.Regions {
		keys[i] = document.Fold(region.Text)
	}
	f, next := frameOf(page), 0
	for i := range blocks {
		b := &blocks[i]
		key := document.Fold(markupTag.ReplaceAllString(b.Text(), ""))
		key = key[:min(len(key), keyBytes)]
		at := slices.IndexFunc(keys[next:min(next+lookAhead, len(keys))], func(text string) bool { return strings.HasPrefix(text, key) })
		switch {
		case key == "":
			continue
		case at >= 0:
			next += at + 1
		case next == 0 || !strings.Contains(keys[next-1], key): // else it is a later paragraph of that region
			continue
		}
		region := page.Regions[next-1]
		b.Box, b.Regions, b.set.box, b.set.pageHeight = region.Box, []int{next - 1}, f.box(region.Box.Quad()), f.height
		for j := range b.Spans {
			b.Spans[j].Box = region.Box
		}
		if b.Table != nil {
			for j := range b.Table.Cells {
				b.Table.Cells[j].Conf = region.Conf
			}
		} else if slices.Contains([]document.Role{document.RoleHeader, document.RoleFooter, document.RoleCaption}, region.Role) {
			b.Role, b.Level = region.Role, 0
		}
	}
}
