package chandra

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"quire/internal/document"
	"quire/internal/engine/vision/fence"
)

const scale = 1000 // of a reply's boxes, along each side

// Block is a part of the page, as the model wrote it.
type Block struct {
	// Label is empty for text outside any block.
	Label string
	// Box is on the model's scale, and zero if it was missing, malformed or empty.
	Box document.Box
	content
}

// token is a piece of HTML. Replies are cut off and misnested too often to build
// a tree from them: a browser's rules would move an unclosed block's successors into it.
type token struct {
	html.Token
	// closedAt is the index of the token that closes a div, or 0 if none does.
	closedAt int
}

func (t token) opens(name string) bool {
	return t.Data == name && (t.Type == html.StartTagToken || t.Type == html.SelfClosingTagToken)
}

func (t token) closes(name string) bool { return t.Data == name && t.Type == html.EndTagToken }

func (t token) attribute(name string) (string, bool) {
	for _, attribute := range t.Attr {
		if attribute.Key == name {
			return attribute.Val, true
		}
	}
	return "", false
}

func (t token) startsBlock() bool {
	_, boxed := t.attribute("data-bbox")
	_, labelled := t.attribute("data-label")
	return t.opens("div") && (boxed || labelled)
}

// Parse splits a reply into its blocks, in order. No text is lost, however it is marked up.
func Parse(reply string) []Block {
	tokens := tokenise(fence.Strip(reply))
	var blocks []Block
	for start := 0; start < len(tokens); {
		first := tokens[start]
		end := start + 1
		if first.startsBlock() && first.closedAt > 0 {
			end = first.closedAt + 1
		} else {
			for end < len(tokens) && !tokens[end].startsBlock() {
				end++
			}
		}

		block := Block{content: render(tokens[start:end])}
		if first.startsBlock() {
			label, _ := first.attribute("data-label")
			box, _ := first.attribute("data-bbox")
			if block.Label, block.Box = strings.TrimSpace(label), parseBox(box); block.Label == "" {
				block.Label = "Text"
			}
		}
		if block.Label != "" || block.Text != "" {
			blocks = append(blocks, block)
		}
		start = end
	}
	return blocks
}

func tokenise(reply string) []token {
	var tokens []token
	var open []int
	z := html.NewTokenizer(strings.NewReader(escapeFormulas(reply)))
	for z.Next() != html.ErrorToken {
		z.NextIsNotRawText() // a stray <title> or <textarea> must not swallow the page
		t := token{Token: z.Token()}
		switch {
		case t.opens("div") && t.Type == html.StartTagToken:
			open = append(open, len(tokens))
		case t.closes("div") && len(open) > 0:
			tokens[open[len(open)-1]].closedAt = len(tokens)
			open = open[:len(open)-1]
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// escapeFormulas keeps the "<b" of a formula's a<b from being read as a tag.
func escapeFormulas(reply string) string {
	var out strings.Builder
	for piece := range strings.SplitAfterSeq(reply, "</math>") {
		before, formula, found := strings.Cut(piece, "<math")
		formula, closed := strings.CutSuffix(formula, "</math>")
		if found && closed && !strings.Contains(formula, "</") {
			piece = before + "<math" + strings.ReplaceAll(formula, "<", "&lt;") + "</math>"
		}
		out.WriteString(piece)
	}
	return out.String()
}

func parseBox(text string) document.Box {
	numbers := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n,[]()", r) })
	var box document.Box
	if len(numbers) != len(box) {
		return document.Box{}
	}
	for i, number := range numbers {
		value, err := strconv.ParseFloat(number, 64)
		if err != nil || math.IsNaN(value) {
			return document.Box{}
		}
		box[i] = min(max(value, 0), scale)
	}
	if box.Area() == 0 {
		return document.Box{}
	}
	return box
}
