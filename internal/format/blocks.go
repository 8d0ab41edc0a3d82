package format

import (
	"encoding/xml"
	"math"
	"strings"

	"quire/internal/document"
)

// block is a region with its lines, as hOCR and ALTO nest them.
type block struct {
	role  document.Role
	box   document.Box
	lines []document.Line
}

func (b block) text() string {
	rows := make([]string, len(b.lines))
	for i, line := range b.lines {
		rows[i] = document.JoinWords(line.Words)
	}
	return strings.Join(rows, "\n")
}

// blocksOf gives every word of the page a line and every line a block, whichever
// of the three its engine left out.
func blocksOf(page *document.Page) []block {
	whole := page.Box()
	lines := page.Lines
	if len(lines) == 0 {
		lines = []document.Line{{Text: page.Text, Quad: whole.Quad()}}
	}
	placed := make([]bool, len(lines))
	var blocks []block
	for _, region := range page.Regions {
		next := block{role: region.Role, box: region.Box}
		for _, i := range region.Lines {
			if 0 <= i && i < len(lines) && !placed[i] {
				placed[i] = true
				next.lines = append(next.lines, withWords(lines[i])...)
			}
		}
		if len(next.lines) > 0 || region.Role == document.RoleFigure {
			blocks = append(blocks, next)
		}
	}
	for i, line := range lines {
		if rows := withWords(line); !placed[i] && len(rows) > 0 {
			blocks = append(blocks, block{document.RoleText, line.Quad.Box(), rows})
		}
	}
	return blocks
}

// withWords splits a line that has no words, which may be a whole block, into rows
// that do. Their places are not known, so all get the line's, and no Text.
func withWords(line document.Line) []document.Line {
	if len(line.Words) > 0 {
		return []document.Line{line}
	}
	var rows []document.Line
	for text := range strings.Lines(line.Text) {
		row := document.Line{Quad: line.Quad, Conf: line.Conf}
		for word := range strings.FieldsSeq(text) {
			row.Words = append(row.Words, document.Word{Text: word, Quad: line.Quad, Conf: line.Conf})
		}
		if len(row.Words) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// wholePixels is the smallest box of whole pixels around box, within the page.
func wholePixels(page *document.Page, box document.Box) (x0, y0, x1, y1 int) {
	box = within(page, box)
	return int(box[0]), int(box[1]), int(math.Ceil(box[2])), int(math.Ceil(box[3]))
}

// escapeXML suits both text and attributes. What XML cannot hold becomes U+FFFD.
func escapeXML(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}
