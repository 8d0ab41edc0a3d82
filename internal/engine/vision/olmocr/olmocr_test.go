package olmocr_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/engine/vision/olmocr"
)

const (
	fields = "primary_language: no\nis_rotation_valid: True\nrotation_correction: 0\nis_table: False\nis_diagram: false\n"
	body   = "Note: a title\n\n---\n\n<table><tr><td>1</td></tr></table>\n\n```go\nx := 1\n```\n\nEnd."
)

func quirks() map[string]string {
	return map[string]string{
		"as trained":          "---\n" + fields + "---\n" + body,
		"in a fence":          "```markdown\n---\n" + fields + "---\n" + body + "\n```\n",
		"fence never closed":  "```\n---\n" + fields + "---\n" + body,
		"fenced front matter": "```yaml\n---\n" + fields + "---\n```\n" + body,
		"no opening line":     fields + "---\n" + body,
		"no closing line":     "---\n" + fields + "\n" + body,
		"CRLF":                strings.ReplaceAll("\n---\n"+fields+"---\n", "\n", "\r\n") + body,
		"an invented field":   "---\n" + fields + "page_number: 3\n---\n" + body,
	}
}

func TestQuirksGiveTheSamePage(t *testing.T) {
	want := olmocr.Reply{Body: body, Fields: map[string]any{
		"primary_language": "no", "is_rotation_valid": true, "rotation_correction": 0, "is_table": false, "is_diagram": false,
	}}
	for name, reply := range quirks() {
		assert.Equal(t, want, olmocr.Parse(reply), name)
	}
}

func TestWithoutFrontMatterEverythingIsBody(t *testing.T) {
	for _, reply := range []string{body, "---\nFrom: Anna\n---\nHello", "```python\nprint(1)\n```"} {
		assert.Equal(t, olmocr.Reply{Body: reply, Fields: map[string]any{}}, olmocr.Parse(reply))
	}
}

func TestNullsAreDropped(t *testing.T) {
	assert.Equal(t, olmocr.Reply{Fields: map[string]any{}}, olmocr.Parse("---\nprimary_language: null\nis_table: None\n---"))
}

func TestOnlyQuarterTurnsAreRotations(t *testing.T) {
	for value, want := range map[string]int{"90": 90, "-90": 270, "360": 0, "45": 0, "left": 0} {
		assert.Equal(t, want, olmocr.Parse("rotation_correction: "+value).Rotation(), value)
	}
}

func FuzzParse(f *testing.F) {
	for _, reply := range quirks() {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		parsed := olmocr.Parse(reply)
		require.Contains(t, reply, parsed.Body, "the body is never rewritten")
		require.Contains(t, []int{0, 90, 180, 270}, parsed.Rotation())
		require.Contains(t, olmocr.Parse(reply+"\nThe last line.").Body, "The last line.")
	})
}
