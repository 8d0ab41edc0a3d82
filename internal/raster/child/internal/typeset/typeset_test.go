package typeset

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

func filled(text string) *document.Page {
	page := &document.Page{Width: width, Height: height}
	Fill(page, text, page.Box())
	return page
}

func TestALineThatIsTooLongStaysOneInTheText(t *testing.T) {
	text := strings.Repeat("word ", 40) + strings.Repeat("x", 200) + " end\nnext\n\nשלום 你好"
	page := filled(text)
	assert.Equal(t, text, page.Text)
	assert.Len(t, page.Lines, 8)
}

func FuzzNoLetterIsLostOrOffThePage(f *testing.F) {
	f.Add(strings.Repeat("a few\twords ", 900) + strings.Repeat(" ", 200) + strings.Repeat("é", 300) + strings.Repeat("\n", 130) + "x")
	f.Fuzz(func(t *testing.T, text string) {
		letters := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), "")
		}
		var got strings.Builder
		text = strings.ToValidUTF8(text, "")
		for _, own := range pages(text) {
			got.WriteString(filled(own).Text)
		}
		assert.Equal(t, letters(text), letters(got.String()))
	})
}
