package plaintext_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/openwebui/plaintext"
)

func TestTextIsToldFromDocuments(t *testing.T) {
	for _, c := range []struct {
		content, name, contentType string
		text                       bool
	}{
		{"# Notes\n", "notes.md", "", true},
		{`{"a": 1}`, "a.json", "application/json", true},
		{"BMW sales", "cars.txt", "text/plain", true},
		{"P1 is the first priority", "plan.txt", "", true},
		{"A PDF starts with %PDF-1.7", "pdf.txt", "text/plain", true},
		{"\xff\xfeh\x00i\x00", "wide.txt", "text/plain", true},
		{"%PDF-1.7\n", "scan.txt", "text/plain", false},
		{"HTTP/1.1 200 OK\n\n%PDF-1.7\n", "scan", "", false},
		{"1 0 obj\n<<>>\nendobj\n", "headless.PDF", "", false},
		{"P1\n# by hand\n2 2\n0 1 1 0", "dots.pbm", "", false},
		{`{\rtf1\ansi hello}`, "letter.rtf", "text/rtf", false},
		{"PK\x03\x04\x14\x00", "report.docx", "", false},
		{"\x89PNG\r\n\x1a\n\x00\x00", "scan.png", "text/plain", false},
	} {
		assert.Equal(t, c.text, plaintext.Is(strings.NewReader(c.content), c.name, c.contentType), c.name)
	}
}

func roundTrip(t *testing.T, content, contentType string) (text string) {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, plaintext.WriteJSON(&out, strings.NewReader(content), contentType))
	require.NoError(t, json.Unmarshal(out.Bytes(), &text))
	return text
}

func TestOtherCharsetsAreConverted(t *testing.T) {
	assert.Equal(t, "café", roundTrip(t, "caf\xe9", ""))
	assert.Equal(t, "да", roundTrip(t, "\xe4\xe0", "text/plain; charset=windows-1251"))
	assert.Equal(t, "hi", roundTrip(t, "\xff\xfeh\x00i\x00", "text/plain"))
}

func FuzzTextComesBackAsItIs(f *testing.F) {
	f.Add("\"quoted\" \\ <b>\r\n\t\x01")
	f.Add(strings.Repeat("a€𝄞", 9000))
	f.Fuzz(func(t *testing.T, content string) {
		text := roundTrip(t, content, "")
		if utf8.ValidString(content) {
			assert.Equal(t, strings.TrimPrefix(content, "\ufeff"), text)
		}
	})
}
