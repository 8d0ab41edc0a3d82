package pdffile

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// IsString reports whether a token is a string.
func IsString(token string) bool {
	return strings.HasPrefix(token, "(") || strings.HasPrefix(token, "<") && !strings.HasPrefix(token, "<<")
}

// StringSource is the source of a string.
func StringSource(data []byte) string { return "<" + hex.EncodeToString(data) + ">" }

// StringBytes is the bytes that a string's source stands for.
func StringBytes(token string) []byte {
	if body, literal := strings.CutPrefix(token, "("); literal {
		return unescape(strings.TrimSuffix(body, ")"))
	}
	digits := make([]byte, 0, len(token)+1)
	for _, c := range []byte(strings.Trim(token, "<>")) {
		if !IsSpace(c) {
			digits = append(digits, c)
		}
	}
	// A last digit by itself is followed by a zero. Otherwise the zero is the fault at which decoding stops.
	data, _ := hex.AppendDecode(nil, append(digits, '0'))
	return data
}

func unescape(text string) (data []byte) {
	for {
		plain, rest, _ := strings.Cut(text, `\`)
		if data = append(data, plain...); rest == "" {
			return data
		}
		code, digits := byte(0), 0
		for ; digits < min(3, len(rest)) && '0' <= rest[digits] && rest[digits] <= '7'; digits++ {
			code = code<<3 | (rest[digits] - '0')
		}
		text = rest[max(digits, 1):]
		switch named := strings.IndexByte("nrtbf", rest[0]); {
		case digits > 0:
			data = append(data, code)
		case named >= 0:
			data = append(data, "\n\r\t\b\f"[named])
		case rest[0] == '\r':
			text = strings.TrimPrefix(text, "\n")
		case rest[0] != '\n':
			data = append(data, rest[0])
		}
	}
}

// ToUnicode is the CMap that gives the text of a font's two-byte codes.
func ToUnicode[T rune | string](characters map[uint16]T) []byte {
	const longestSection = 100
	cmap := []byte(`/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
`)
	for codes := range slices.Chunk(slices.Sorted(maps.Keys(characters)), longestSection) {
		cmap = fmt.Appendf(cmap, "%d beginbfchar\n", len(codes))
		for _, code := range codes {
			cmap = fmt.Appendf(cmap, "<%04X> <%s>\n", code, UTF16(string(characters[code])))
		}
		cmap = append(cmap, "endbfchar\n"...)
	}
	return append(cmap, "endcmap CMapName currentdict /CMap defineresource pop end end\n"...)
}
