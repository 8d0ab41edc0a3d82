package format

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/structure"
)

// writeMarkdown writes CommonMark with GitHub's tables and footnotes. What a page says
// never becomes markup, and a model's own Markdown carries nothing active.
func writeMarkdown(w io.Writer, result *document.Result, opts Options) error {
	out, m := newOutput(w), markdown{Options: opts}
	for b, err := range structure.Join(structure.Read(result.Pages)) {
		if out.fail(err); out.err != nil {
			break
		}
		out.put(m.add(b))
	}
	out.put(m.end() + "\n")
	return out.flush()
}

// BlocksMarkdown is some blocks as Markdown that stands alone.
func BlocksMarkdown(blocks []structure.Block, opts Options) string {
	return (&markdown{Options: opts}).blocks(blocks)
}

func (m *markdown) blocks(blocks []structure.Block) string {
	var out strings.Builder
	for _, b := range blocks {
		out.WriteString(m.add(b))
	}
	return out.String() + m.end()
}

// markdown writes blocks one after another. A copy goes on from the same point, so a block can be tried.
type markdown struct {
	Options
	// plainNotes raises the labels of footnotes, for a renderer that has none.
	plainNotes bool
	// last is the role of the last block that was written, if any was.
	last document.Role
	// depth is how many items of lists are open.
	depth int
	table openTable
	// unmarked is the first page that has had no marker.
	unmarked int
}

// marker is the comment that a page starts with, the first time that it is asked for.
func (m *markdown) marker(page int) string {
	if !m.PageMarkers || page < m.unmarked {
		return ""
	}
	m.unmarked = page + 1
	return fmt.Sprintf("<!-- page %d -->", page+1)
}

// add is the text that follows what has been written.
func (m *markdown) add(b structure.Block) string {
	if b.Table != nil && b.Continues && m.table.open {
		return m.moreRows(b)
	}
	if b.InMargin() && m.Margins == MarginsDrop || b.Role == structure.RolePage && (!m.PageMarkers || b.Page < m.unmarked) {
		return ""
	}
	lead := m.end()
	if m.last != "" {
		lead += "\n\n"
	}
	// A line that starts with a comment is HTML, so a marker before a block has a line of its own.
	if marker := m.marker(b.Page); marker != "" {
		if m.last = structure.RolePage; b.Role == structure.RolePage {
			return lead + strings.Repeat(listIndent, m.depth) + marker
		}
		lead += strings.Repeat(listIndent, m.depth) + marker + "\n\n"
	}
	var text string
	switch {
	case b.Role == document.RoleList && !b.Markup:
		var tight bool
		if text, tight = m.item(b); tight {
			lead = lead[:len(lead)-1]
		}
	case b.InMargin() && m.Margins != MarginsKeep:
		text = strings.Repeat(listIndent, m.depth) + comment(string(b.Role), b.Text())
	default:
		text = m.block(b)
	}
	m.last = b.Role
	return lead + text
}

// end closes what is open.
func (m *markdown) end() string {
	closing := m.table.closing
	m.table = openTable{}
	return closing
}

const listIndent = "    "

func (m *markdown) block(b structure.Block) string {
	if m.depth = min(m.depth, b.Level); b.Role == document.RoleHeading {
		m.depth = 0
	}
	var text string
	switch {
	case b.Table != nil:
		return m.startTable(b)
	case b.Role == document.RoleHeading && b.Markup:
		return strings.Repeat("#", b.Level) + " " + inertProse(strings.ReplaceAll(b.Text(), "\n", " "))
	case b.Role == document.RoleHeading:
		text = strings.ReplaceAll(m.inline(b, document.Bold|document.Italic), "\n", " ")
		if stem, found := strings.CutSuffix(text, "#"); found { // or it would close the heading
			text = stem + `\#`
		}
		return strings.Repeat("#", b.Level) + " " + text
	case b.Markup:
		return m.modelText(b)
	case b.Role == document.RoleCode:
		text = m.code(b)
	case b.Role == document.RoleFigure:
		text = m.figure(b)
	case b.Role == document.RoleFootnote && b.Marker != "" && !b.Continues:
		text = m.footnote(b)
	case b.Role == structure.RoleNotice:
		text = "[" + escapeInline(strings.Trim(b.Text(), "[]")) + "]"
	default:
		text = m.paragraph(b)
	}
	return indented(text, strings.Repeat(listIndent, m.depth))
}

func indented(text, indent string) string {
	if indent == "" {
		return text
	}
	return indent + strings.ReplaceAll(text, "\n", "\n"+indent)
}

func (m *markdown) paragraph(b structure.Block) string {
	var rows []string
	for row := range strings.SplitSeq(m.inline(b, 0), "\n") {
		if row = strings.TrimSpace(row); row != "" {
			rows = append(rows, escapeRow(row))
		}
	}
	return strings.Join(rows, "  \n")
}

// modelText disarms a model's Markdown page by page, so that the markers between the pages stay comments.
func (m *markdown) modelText(b structure.Block) string {
	var out strings.Builder
	for start, end := 0, 0; start < len(b.Spans); start = end {
		for end < len(b.Spans) && (!m.PageMarkers || b.Spans[end].Page == b.Spans[start].Page) {
			end++
		}
		if start > 0 {
			out.WriteString(m.gap(b.Spans[start]))
		}
		out.WriteString(inertProse(structure.Block{Spans: b.Spans[start:end]}.Text()))
	}
	return out.String()
}

var markdownNumber = regexp.MustCompile(`^\d+[.)]$`)

// item also reports whether it can follow the last without a blank line.
func (m *markdown) item(b structure.Block) (text string, tight bool) {
	marker, text := b.Marker, m.paragraph(b)
	switch {
	case b.Continues:
		m.depth = min(m.depth, b.Level)
		return indented(text, strings.Repeat(listIndent, m.depth)), false
	case markdownNumber.MatchString(marker):
	case strings.ContainsFunc(marker, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }):
		marker, text = "-", escapeInline(marker)+" "+text // Markdown cannot count "(a)", and the text may refer to it
	default:
		marker = "-"
	}
	depth := min(max(b.Level, 1), m.depth+1)
	// A list that starts with any number but 1 cannot break into the text of an item.
	tight = m.last == document.RoleList && m.depth > 0 && (depth <= m.depth || marker == "-" || marker[:len(marker)-1] == "1")
	m.depth = depth
	indent := strings.Repeat(listIndent, depth-1)
	return indent + marker + " " + strings.ReplaceAll(text, "\n", "\n"+indent+listIndent), tight
}

var backticks = regexp.MustCompile("``+")

func (m *markdown) code(b structure.Block) string {
	text, fence := strings.ReplaceAll(b.Text(), "\r", " "), "```"
	for _, ticks := range backticks.FindAllString(text, -1) {
		if len(ticks) >= len(fence) {
			fence = ticks + "`"
		}
	}
	return fence + b.Language + "\n" + text + "\n" + fence
}

func (m *markdown) figure(b structure.Block) string {
	var parts []string
	if !b.Continues {
		target := ""
		if b.Picture != nil {
			target = b.Picture.URL()
		}
		parts = append(parts, "!["+escapeInline(b.Marker)+"]("+target+")")
	}
	if b.Lettering != "" {
		parts = append(parts, comment("lettering", b.Lettering))
	}
	if len(b.Spans) > 0 {
		parts = append(parts, m.paragraph(b))
	}
	return strings.Join(parts, "\n\n")
}

// linkDefinition is a footnote that a renderer without footnotes would take for a link's target, and not show.
var linkDefinition = regexp.MustCompile(`^(?:<[^>]*>|\S*)(?:$|\s+["'(])`)

func (m *markdown) footnote(b structure.Block) string {
	text := escapeRow(strings.ReplaceAll(m.inline(b, 0), "\n", " "))
	if m.plainNotes {
		return m.noteMark(b.Marker) + " " + text
	}
	if linkDefinition.MatchString(text) {
		text += " <!-- -->"
	}
	return m.noteMark(b.Marker) + ": " + text
}

func (m *markdown) noteMark(label string) string {
	if m.plainNotes {
		return "<sup>" + escapeInline(label) + "</sup>"
	}
	return "[^" + label + "]"
}

// comment escapes its text, which then can neither end it nor be markup where comments are shown.
func comment(name, text string) string { return "<!-- " + name + ": " + escapeInline(text) + " -->" }
