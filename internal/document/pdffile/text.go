package pdffile

import (
	"bytes"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Where PDFDocEncoding is not Latin-1.
const (
	docAccentsAt, docAccents = 0x18, "˘ˇˆ˙˝˛˚˜"
	docSignsAt, docSigns     = 0x80, "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\uFFFD€"
)

var docEncoding = func() (table [256]rune) {
	for code := range table {
		table[code] = rune(code)
	}
	copy(table[docAccentsAt:], []rune(docAccents))
	copy(table[docSignsAt:], []rune(docSigns))
	return table
}()

// Text resolves a text string or a name. It is "" for any other value, and always valid UTF-8.
func (r *Reader) Text(value any) string {
	switch v := r.Resolve(value).(type) {
	case Name:
		return decodeText(v.Bytes())
	case Literal:
		if IsString(string(v)) {
			return decodeText(StringBytes(string(v)))
		}
	}
	return ""
}

// decodeText also takes UTF-8 without a mark, which many programs write. Other text is hardly ever valid as that.
func decodeText(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\xfe\xff")), bytes.HasPrefix(data, []byte("\xff\xfe")):
		data, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data) // it replaces what is invalid
	case !utf8.Valid(data):
		var decoded []byte
		for _, code := range data {
			decoded = utf8.AppendRune(decoded, docEncoding[code])
		}
		data = decoded
	}
	return strings.Trim(string(data), "\x00\uFEFF")
}

// TextString is text as a PDF holds it.
func TextString(text string) Literal {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return Literal("<FEFF" + UTF16(text) + ">")
	}
	return Literal("(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`, "endobj", `endob\152`).Replace(text) + ")")
}

// Bytes is what a name spells, without its slash.
func (n Name) Bytes() []byte {
	written := strings.TrimPrefix(string(n), "/")
	if name, err := url.PathUnescape(strings.NewReplacer("%", "%25", "#", "%").Replace(written)); err == nil {
		return []byte(name)
	}
	return []byte(written)
}
