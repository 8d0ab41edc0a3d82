package format

import (
	"html"
	"io"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"

	"quire/internal/document"
	"quire/internal/structure"
)

// renderer lets HTML through, since the only tags in our Markdown are those of tables and of plain typography.
var renderer = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough),
	goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))

const htmlHead = `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:">
<title>%s</title>
</head>
<body>
`

// writeHTML renders the Markdown. A renderer needs all of its input at once, so it gets a page at a time.
func writeHTML(w io.Writer, result *document.Result, opts Options) error {
	out := newOutput(w)
	out.printf(htmlHead, html.EscapeString(result.Filename))
	for page, err := range structure.Read(result.Pages) {
		if out.fail(err); out.err != nil {
			break
		}
		out.printf(`<section id="page-%d" dir="auto">`+"\n", page.Index+1)
		m := markdown{Options: opts, plainNotes: true}
		out.fail(renderer.Convert([]byte(m.blocks(page.Joined())), out.w))
		out.put("</section>\n")
	}
	out.put("</body>\n</html>\n")
	return out.flush()
}
