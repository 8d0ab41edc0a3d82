package structure

import (
	"slices"
	"strings"

	"quire/internal/document"
)

// draft makes a page's blocks from what the page alone says. Each row is still on a line of its own.
func draft(page *document.Page) []Block {
	switch {
	case page.Markdown != "":
		return joinTitles(markupBlocks(page))
	case slices.ContainsFunc(page.Regions, func(r document.Region) bool { return r.Text != "" }), strings.TrimSpace(page.Text) == "":
		return joinTitles(regionBlocks(page))
	}
	var blocks []Block
	for text := range strings.SplitSeq(page.Text, "\n\n") {
		if spans := plainSpans(text, page.Index, document.Box{}); len(spans) > 0 {
			blocks = append(blocks, Block{Role: document.RoleText, Page: page.Index, Spans: spans, set: setting{fixed: true}})
		}
	}
	return blocks
}

func regionBlocks(page *document.Page) []Block {
	f, tables := frameOf(page), page.Tables
	var blocks []Block
	for i, region := range page.Regions {
		b := Block{Role: region.Role, Page: page.Index, Box: region.Box, Regions: []int{i}}
		b.set = setting{box: f.box(region.Box.Quad()), pageHeight: f.height, fixed: region.Label == document.LabelForm}
		lines := linesOf(page, region)
		f.measureType(&b.set, lines)
		switch {
		case b.Role == document.RoleTable && len(tables) > 0:
			b.Table, tables = newTable(tables[0]), tables[1:]
			b.set.bold = len(lines) > 0 && lines[0].Bold
		case b.Role == document.RoleFigure:
			b.Marker, b.Lettering, b.Picture = figureName(region.Label), strings.Join(strings.Fields(region.Text), " "), region.Picture
		case strings.TrimSpace(region.Text) == "":
			continue
		case b.Role == document.RoleCode:
			b.Spans = codeSpans(region.Text, page.Index, region.Box)
			b.set.rows = len(b.Spans)
		default:
			b.setWords(region, lines, f)
		}
		if b.Table == nil || len(b.Table.Cells) > 0 {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func linesOf(page *document.Page, region document.Region) []*document.Line {
	lines := make([]*document.Line, 0, len(region.Lines))
	for _, i := range region.Lines {
		if 0 <= i && i < len(page.Lines) {
			lines = append(lines, &page.Lines[i])
		}
	}
	return lines
}

func (b *Block) setWords(region document.Region, lines []*document.Line, f frame) {
	rows, aligned := rowsOf(region.Text, lines)
	if aligned {
		b.set.box = document.Box{}
		for i, r := range rows {
			box := r.box(f.box)
			if b.set.box, b.set.lastRight = b.set.box.Union(box), box[2]; i == 0 {
				b.set.firstLeft = box[0]
			}
			b.Spans = r.appendSpans(b.Spans, b.Page)
		}
	} else {
		b.Spans = plainSpans(region.Text, b.Page, region.Box)
		b.set.firstLeft, b.set.lastRight = b.set.box[0], b.set.box[2]
	}
	b.set.rows = strings.Count(strings.TrimSpace(region.Text), "\n") + 1
	switch b.Role {
	case document.RoleHeading:
		b.Level, b.Declared = min(max(region.Level, 1), maxLevel), region.Declared
	case document.RoleList:
		b.Level = max(region.Level, 1)
		if marker, rest := document.CutListMarker(b.Text()); rest != "" {
			b.Marker, b.Spans = marker, keepLast(b.Spans, len(rest))
		}
	case document.RoleCaption, document.RoleHeader, document.RoleFooter, document.RoleFootnote, document.RoleMargin:
	default:
		b.Role = document.RoleText
	}
}

// keepLast cuts spans down to the last so many bytes of their text.
func keepLast(spans []Span, bytes int) []Span {
	for i, span := range slices.Backward(spans) {
		if text := span.Text; len(text) >= bytes {
			spans[i].Text, spans[i].startsRow = text[len(text)-bytes:], true
			return spans[i:]
		}
		if bytes -= len(span.Text) + len(span.Gap.String()); bytes <= 0 {
			return spans[i:]
		}
	}
	return spans
}

// plainSpans has a span for each row that is not empty.
func plainSpans(text string, page int, box document.Box) []Span {
	var spans []Span
	for row := range strings.Lines(text) {
		if row = strings.Join(strings.Fields(row), " "); row != "" {
			spans = append(spans, Span{Text: row, Gap: NewLine, Page: page, Box: box, startsRow: true})
		}
	}
	return spans
}

// codeSpans has a span for each row, as it is.
func codeSpans(text string, page int, box document.Box) []Span {
	var spans []Span
	for row := range strings.SplitSeq(text, "\n") {
		spans = append(spans, Span{Text: row, Gap: NewLine, Page: page, Box: box, startsRow: true})
	}
	return spans
}

// joinTitles makes one heading of "Chapter 2" and the title that is set under it.
func joinTitles(blocks []Block) []Block {
	for i := len(blocks) - 2; i >= 0; i-- {
		label, title := blocks[i], &blocks[i+1]
		if title.Role != document.RoleHeading || label.Role != document.RoleHeading && label.Role != document.RoleText {
			continue
		}
		const longestLabelBytes = 32
		text := label.Text()
		if len(text) > longestLabelBytes {
			continue
		}
		own, _ := document.CutSectionNumber(title.Text())
		depth, rest := document.CutSectionNumber(text)
		// A bare number over a heading is more likely the page's.
		if depth == 0 || rest != "" || own > 0 || label.Role == document.RoleText && !strings.Contains(text, " ") {
			continue
		}
		title.Spans, title.Regions = slices.Concat(label.Spans, title.Spans), slices.Concat(label.Regions, title.Regions)
		title.Box, title.set.box = title.Box.Union(label.Box), title.set.box.Union(label.set.box)
		if label.Declared && !title.Declared {
			title.Level, title.Declared = label.Level, true
		}
		blocks = slices.Delete(blocks, i, i+1)
	}
	return blocks
}
