package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/structure"
)

// inline is a block's text with its styles, links and footnotes' marks. Styles in omit are not shown.
func (m *markdown) inline(b structure.Block, omit document.Style) string {
	var out strings.Builder
	spans := b.Spans
	for start, end := 0, 1; start < len(spans); start, end = end, end+1 {
		first := spans[start]
		for end < len(spans) && m.oneRun(first, spans[end], omit) {
			end++
		}
		if start > 0 {
			out.WriteString(m.gap(first))
		}
		text := structure.Block{Spans: spans[start:end]}.Text()
		r := run{style: first.Style &^ omit, link: webLink(first.Link), touchesBefore: start > 0 && first.Gap == structure.NoGap}
		if end < len(spans) {
			r.touchesAfter, r.beforeMark = spans[end].Gap == structure.NoGap, spans[end].Note != ""
		}
		if first.Note != "" && start > 0 {
			out.WriteString(m.noteMark(first.Note))
		} else {
			out.WriteString(r.markup(text))
		}
	}
	return out.String()
}

// gap is what comes before a span within a block: any space, and the marker of a page that starts there.
func (m *markdown) gap(span structure.Span) string {
	marker := m.marker(span.Page)
	if marker != "" && span.Gap == structure.Space {
		return " " + marker + " "
	}
	return marker + span.Gap.String()
}

func (m *markdown) oneRun(first, next structure.Span, omit document.Style) bool {
	return first.Style&^omit == next.Style&^omit && webLink(first.Link) == webLink(next.Link) && first.Note == "" && next.Note == "" &&
		next.Gap != structure.NewLine && (first.Page == next.Page || !m.PageMarkers)
}

var (
	// A link that does nothing until it is followed, and then only opens a page or a message.
	safeLink = regexp.MustCompile(`^(?i:https?://|ftp://|mailto:)\S`)
	// punctuated parts words from the punctuation around them, which is seldom in the same type.
	punctuated = regexp.MustCompile(`^([‘“]*)(.*?[\pL\pN/*_)\]}>])([’”]*[.,;:]?)$`)
)

func webLink(link string) string {
	if !safeLink.MatchString(link) {
		return ""
	}
	return link
}

// run is how some words are set.
type run struct {
	style document.Style
	link  string
	// There is no space before or after it.
	touchesBefore, touchesAfter bool
	// beforeMark means that what it touches is a footnote's mark.
	beforeMark bool
}

// markup gives a run that touches its neighbours tags, since asterisks are sure to count only next to a space.
func (r run) markup(text string) string {
	if r.style == 0 && r.link == "" || strings.TrimSpace(text) == "" {
		return r.plain(text)
	}
	touches := r.touchesBefore || r.touchesAfter && !r.beforeMark
	before, after := "", ""
	if r.style&document.Monospace != 0 || r.link != "" {
		before, text, after = cutPunctuation(text)
	}
	bare := text == r.link && text == escapeURL(r.link)
	switch {
	case bare:
		text = "<" + text + ">"
	case r.style&document.Monospace == 0:
		text = escapeInline(text)
	case touches || strings.ContainsAny(text, "`|") || r.link != "" && strings.ContainsAny(text, "[]"):
		text = "<code>" + escapeInline(text) + "</code>"
	default:
		text = "`" + strings.Join(strings.Fields(text), " ") + "`"
	}
	if r.link != "" && !bare {
		if strings.HasPrefix(text, "^") { // or it would be a footnote's mark
			text = `\` + text
		}
		text = "[" + text + "](" + escapeURL(r.link) + ")"
	}
	text = before + text + after
	for _, mark := range emphases {
		switch {
		case r.style&mark.style == 0:
		case touches || r.style&document.Superscript != 0:
			text = "<" + mark.tag + ">" + text + "</" + mark.tag + ">"
		default:
			text = mark.signs + text + mark.signs
		}
	}
	return text
}

// emphases are in order from the inside out. A tilde is punctuation, next to which an asterisk still counts.
var emphases = []struct {
	style      document.Style
	signs, tag string
}{{document.Struck, "~~", "del"}, {document.Italic, "*", "i"}, {document.Bold, "**", "b"}, {document.Superscript, "", "sup"}}

// plain also escapes what would make a link or an image of a bracket that it touches.
func (r run) plain(text string) string {
	text = escapeInline(text)
	if r.touchesBefore && strings.HasPrefix(text, "(") {
		text = `\` + text
	}
	if stem, found := strings.CutSuffix(text, "!"); found && r.touchesAfter {
		text = stem + `\!`
	}
	return text
}

// cutPunctuation leaves outside the quotes, the stop, and a bracket whose other half is elsewhere.
func cutPunctuation(text string) (before, core, after string) {
	if match := punctuated.FindStringSubmatch(text); match != nil {
		before, text, after = match[1], match[2], match[3]
	}
	open, closed := strings.Count(text, "("), strings.Count(text, ")")
	enclosed := open == 1 && closed == 1 && text[0] == '(' && text[len(text)-1] == ')'
	if len(text) <= len("()") {
		return before, text, after
	}
	if rest, found := strings.CutPrefix(text, "("); found && (open > closed || enclosed) && rest[0] != ' ' && before == "" {
		before, text = "(", rest
	}
	if rest, found := strings.CutSuffix(text, ")"); found && (closed > open || enclosed) && strings.TrimSpace(rest) == rest {
		text, after = rest, ")"+after
	}
	return before, text, after
}

// escapeURL hides what would end a link's target. Entities count there, so an ampersand that starts one is escaped too.
func escapeURL(link string) string {
	var out strings.Builder
	for i := range len(link) {
		switch c := link[i]; {
		case c <= ' ' || c > '~' || strings.IndexByte("<>()\\`|\"", c) >= 0:
			fmt.Fprintf(&out, "%%%02X", c)
		case c == '&' && strings.Contains(link[i:], ";"):
			out.WriteString("&amp;")
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// escapeRow makes what is safe within a line safe at its start too.
func escapeRow(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	switch digits := len(text) - len(rest); {
	case rest == "":
	case digits == 0 && strings.IndexByte("#+-=:", rest[0]) >= 0,
		digits > 0 && (rest[0] == '.' || rest[0] == ')') && (len(rest) == 1 || rest[1] == ' '):
		return text[:digits] + `\` + rest
	}
	return text
}

// escapeInline makes text safe within a line, and leaves alone what cannot be markup where it stands.
func escapeInline(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	wordAt := func(i int) bool {
		return 0 <= i && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&' && i+1 < len(runes) && runes[i+1] != ' ' && slices.Contains(runes[i:min(i+34, len(runes))], ';'):
			out.WriteString("&amp;")
		case strings.ContainsRune("\\`*[]|~", r), r == '_' && (!wordAt(i-1) || !wordAt(i+1)):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
