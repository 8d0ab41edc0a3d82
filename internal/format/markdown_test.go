package format_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"quire/internal/document"
	"quire/internal/format"
)

func TestMarkdownOfRegions(t *testing.T) {
	page := &document.Page{
		Regions: []document.Region{
			{Role: document.RoleHeading, Level: 2, Text: "Terms of\nsale #"},
			{
				Role: document.RoleText,
				Text: "The buyer pays within thirty days of de-\nlivery, in euros, to the bank of Jean-\nPaul.\nSigned in Rome",
			},
			{Role: document.RoleFigure},
			{Role: document.RoleList, Level: 2, Text: "• one"},
			{Role: document.RoleList, Level: 2, Text: "1. nested"},
			{Role: document.RoleList, Level: 1, Text: "(a) lettered"},
			{Role: document.RoleTable},
			{Role: document.RoleText, Label: document.LabelForm, Text: "Name of the applicant: Maria Rossi\nPlace of usual residence: Trento"},
			{Role: document.RoleTable},
			{Role: document.RoleText, Text: "縦書きの文章は右から左へ読むも\nのである。"},
		},
		Tables: []document.Table{
			{Rows: [][]string{{"Item", "Price"}, {"a|b", ""}}},
			{Rows: [][]string{{"Both", ""}}, HTML: `<table><tr><td colspan="2">Both</td></tr></table>`},
		},
	}
	assert.Equal(t, strings.Join([]string{
		`## Terms of sale \#`,
		"The buyer pays within thirty days of delivery, in euros, to the bank of Jean-Paul.  \nSigned in Rome",
		"![Figure]()",
		"- one\n    1. nested\n- (a) lettered",
		"| Item | Price |\n| --- | --- |\n| a\\|b |  |",
		"Name of the applicant: Maria Rossi  \nPlace of usual residence: Trento",
		`<table><tr><td colspan="2">Both</td></tr></table>`,
		"縦書きの文章は右から左へ読むものである。",
	}, "\n\n"), markdownOf(t, page))
}

func TestMarkdownLeavesOrdinaryTextAlone(t *testing.T) {
	const text = "3.14 is snake_case & R&D, costs $5 (50%) - or #2!"
	assert.Equal(t, text, markdownOf(t, pageOf(0, text)))
}

func TestMarkdownNamesUnreadPages(t *testing.T) {
	result := resultOf(pageOf(0, "a"), &document.Page{Index: 1, Unread: "lost"})
	assert.Equal(t, "a\n\n[Page 2 was not read: lost]\n", written(t, format.Markdown, result))
	assert.Equal(t, "a\n\n[Page 2 was not read: lost]\n", written(t, format.Text, result))
}

func TestAModelsMarkdownIsKept(t *testing.T) {
	const kept = "# Title\n\n**bold**, x<sup>2</sup>, $a < b$, [a link](https://example.com/a?b=1) ![chart](page_1_2.png)\n\n" +
		"<table><tr><th colspan=\"2\">$5</th><td>$6</td></tr></table>\n\n```go\nif a<b && c[0](d) {}\n```\n\nend"
	assert.Equal(t, kept, markdownOf(t, &document.Page{Markdown: kept}))
	assert.Equal(t, `\(a< b\)`, markdownOf(t, &document.Page{Markdown: `\(a<b\)`}))
}

// rendered is what a browser makes of Markdown through a renderer that lets everything pass.
func rendered(t *testing.T, markdown string) (elements []*html.Node, text string) {
	t.Helper()
	var page strings.Builder
	renderer := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough),
		goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	require.NoError(t, renderer.Convert([]byte(markdown), &page))
	root, err := html.Parse(strings.NewReader(page.String()))
	if err != nil {
		return nil, "" // nested deeper than a browser follows
	}
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text += node.Data
		} else if !slices.Contains([]string{"html", "head", "body"}, node.Data) {
			elements = append(elements, node)
		}
	}
	return elements, text
}

func addMarkupSeeds(f *testing.F) {
	for _, seed := range []string{
		"<script>alert(1)</script>", "<img src=x onerror=alert(1)>", `<td onclick="x()" colspan=2>`, "<scr<b>ipt>", "<svg/onload=x>",
		"[a](javascript:alert(1))", "[a]: javascript:x\n\n[a]", "<javascript:x>", "![a](https://example.com/a.png)", "![a](//example.com)",
		"![a\\](x.png)](https://example.com)", "[a](java&#115;cript:x)", "$a<img src=x>$", "<!-- a -->", "<p>\n```\n<script>\n```",
		"- ```\n\n```\n<script>\n```", "<div>\n```\n\n```\n<script>\n```", "```\n<script>",
		"# a", "- a\n+ b", "1. a\n2) b", "a\n===", "a | b\n:-: | -", "> a", "*a* _b_ `c` ~~d~~ __e__", "    a", "&amp; &#60; \\", "***",
	} {
		f.Add(seed)
	}
}

func FuzzTextStaysText(f *testing.F) {
	addMarkupSeeds(f)
	f.Fuzz(requireTextStaysText)
}

func FuzzAModelsMarkdownIsInert(f *testing.F) {
	addMarkupSeeds(f)
	f.Fuzz(requireInert)
}

// Random bytes seldom make markup, but random pieces of markup do.
func TestJumbledMarkupIsHarmless(t *testing.T) {
	pieces := strings.Split("<|>|script|<script>|<img src=x |<td |onclick=x|<p>|</p>|<math>|[|]|(|)|!|![a]|](|]:|javascript:x|"+
		"https://a.b|x.png|`|```|\n```\n|~~~|$|\\|\\(|\\)|\n|\n\n|\r| |    |- |1. |> |#|=|*|_|&|lt;|a|\"", "|")
	random := rand.New(rand.NewPCG(1, 1))
	for range 4000 {
		var jumble strings.Builder
		for range 1 + random.IntN(12) {
			jumble.WriteString(pieces[random.IntN(len(pieces))])
		}
		requireTextStaysText(t, jumble.String())
		requireInert(t, jumble.String())
	}
}

func requireTextStaysText(t *testing.T, text string) {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
	elements, shown := rendered(t, markdownOf(t, &document.Page{Text: text}))
	for _, element := range elements {
		require.Contains(t, []string{"p", "br"}, element.Data, "%q", text)
	}
	require.Equal(t, strings.Fields(text), strings.Fields(shown), "%q", text)
}

func requireInert(t *testing.T, markdown string) {
	harmless := strings.Fields("p br hr h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code a img " +
		"table thead tbody tfoot tr th td caption b strong i em u del sub sup small math")
	elements, _ := rendered(t, markdownOf(t, &document.Page{Markdown: markdown}))
	for _, element := range elements {
		require.Contains(t, harmless, element.Data, "%q", markdown)
		for _, attribute := range element.Attr {
			switch attribute.Key {
			case "href":
				require.Regexp(t, `^(https?://|#|[\w./-]+$)`, attribute.Val, "%q", markdown)
			case "src":
				require.Regexp(t, `^\w[\w./-]*$`, attribute.Val, "%q", markdown)
			default: // the last four come from the renderer
				require.Contains(t, []string{"colspan", "rowspan", "alt", "class", "start", "style"}, attribute.Key, "%q", markdown)
			}
		}
	}
}

func markdownOf(t *testing.T, page *document.Page) string {
	t.Helper()
	return strings.TrimSuffix(written(t, format.Markdown, resultOf(page)), "\n")
}
