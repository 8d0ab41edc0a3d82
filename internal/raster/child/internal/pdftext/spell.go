package pdftext

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"quire/internal/raster/child/internal/pdfium"
	"quire/internal/raster/protocol"
)

// spellChar takes the symbols of the character's font, if it is a font of those.
func spellChar(c pdfium.Char, symbols map[rune]string) string {
	if symbols != nil {
		if text, ok := dingbat(symbols, c.Rune); ok {
			return text
		}
	}
	if c.Unmapped && c.Rune != ' ' {
		return string(protocol.Unknown)
	}
	return spell(c.Rune)
}

// spell is the plain text of a character.
func spell(r rune) string {
	switch {
	case ' ' <= r && r <= '~':
		return string(r)
	case unicode.IsSpace(r):
		return " "
	case r == '\u00AD': // a soft hyphen that is drawn is a hyphen
		return "-"
	case r == '\uF0B7' || r == '\uF0A7' || r == '\uF0D8': // the bullets of Symbol and Wingdings
		return "•"
	case r == '\u200B' || r == '\uFEFF' || unicode.Is(unicode.Bidi_Control, r):
		return ""
	case 0xFB00 <= r && r <= 0xFDFF, 0xFE70 <= r && r <= 0xFEFC, 0x2F00 <= r && r <= 0x2FDF:
		// Ligatures, Arabic letters in their joined forms, and radicals that stand in for ideographs.
		return norm.NFKC.String(string(r))
	case !utf8.ValidRune(r) || unicode.IsControl(r) || unicode.In(r, unicode.Co, unicode.Noncharacter_Code_Point):
		return string(protocol.Unknown)
	default:
		return string(r)
	}
}
