package mail

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	spaces      = regexp.MustCompile(`[\s\x{A0}]+`)
	aroundBreak = regexp.MustCompile(`[ \t]*\n[ \t]*`)
	manyBreaks  = regexp.MustCompile(`\n{3,}`)
)

// textOfHTML keeps what a page shows, with a line for each block and a tab between cells. It follows no link and loads nothing.
func textOfHTML(page string) string {
	var text strings.Builder
	hidden, preformatted := false, false
	for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		starts := token.Type != html.EndTagToken
		switch token.DataAtom {
		case atom.Style, atom.Script, atom.Title:
			hidden = token.Type == html.StartTagToken
		case atom.Pre:
			preformatted = starts
			text.WriteString("\n")
		case atom.Br:
			text.WriteString("\n")
		case atom.Div, atom.Tr, atom.Li, atom.Dt, atom.Dd:
			if !strings.HasSuffix(strings.TrimRight(text.String()[max(0, text.Len()-8):], " \t"), "\n") {
				text.WriteString("\n")
			}
		case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Table, atom.Blockquote, atom.Hr, atom.Ul, atom.Ol:
			text.WriteString("\n\n")
		case atom.Td, atom.Th:
			if starts {
				text.WriteString("\t")
			}
		}
		switch {
		case token.Type != html.TextToken || hidden:
		case preformatted:
			text.WriteString(token.Data)
		default:
			text.WriteString(spaces.ReplaceAllString(token.Data, " "))
		}
	}
	return strings.TrimSpace(manyBreaks.ReplaceAllString(aroundBreak.ReplaceAllString(text.String(), "\n"), "\n\n"))
}
