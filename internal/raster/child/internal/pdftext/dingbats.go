package pdftext

import (
	"strings"
	"unicode"

	"quire/internal/raster/child/internal/pdfium"
)

// A font of symbols has no Unicode of its own. Programs give its codes, as they are or from U+F000 on.
const symbolsAt = 0xF000

// The symbols that documents use as bullets and ticks, by their codes.
var (
	wingdings = map[rune]string{
		0x22: "✂", 0x28: "☎", 0x2A: "✉", 0x46: "☞", 0x4A: "☺", 0x4C: "☹", 0x6C: "●", 0x6D: "○", 0x6E: "■", 0x6F: "☐", 0x70: "☐",
		0x71: "☐", 0x72: "☐", 0x73: "◆", 0x74: "◆", 0x75: "◆", 0x76: "❖", 0x77: "◆", 0x78: "☒", 0x9E: "•", 0x9F: "•", 'Ÿ': "•",
		0xA0: "▪", 0xA1: "○", 0xA4: "◉", 0xA7: "▪", 0xA8: "☐", 0xAB: "★", 0xD8: "➢", 0xDF: "←", 0xE0: "→", 0xE1: "↑", 0xE2: "↓",
		0xE8: "➔", 0xF0: "⇨", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑",
	}
	wingdings2 = map[rune]string{0x2A: "☐", 0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0x97: "•", 0xA3: "☐"}
	wingdings3 = map[rune]string{0x70: "▲", 0x71: "▼", 0x75: "►", 0x7D: "►", 0x84: "►"}
	webdings   = map[rune]string{0x34: "►", 0x3C: "■", 0x3D: "●", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"}
	zapf       = map[rune]string{
		0x33: "✓", 0x34: "✔", 0x35: "✕", 0x36: "✖", 0x37: "✗", 0x38: "✘", 0x48: "★", 0x6C: "●", 0x6D: "○", 0x6E: "■", 0x6F: "☐",
		0x70: "☐", 0x71: "☐", 0x72: "☐", 0x73: "▲", 0x74: "▼", 0x75: "◆", 0x76: "❖", 0xD4: "➔", 0xE2: "➢", 0xE4: "➤",
	}
)

// dingbatsOf is nil for a font of letters.
func dingbatsOf(font *pdfium.Font) map[rune]string {
	_, variant, isWingdings := strings.Cut(font.Name, "wingdings")
	switch variant = strings.TrimLeft(variant, " -_"); {
	case isWingdings && strings.HasPrefix(variant, "2"):
		return wingdings2
	case isWingdings && strings.HasPrefix(variant, "3"):
		return wingdings3
	case isWingdings:
		return wingdings
	case strings.Contains(font.Name, "webdings"):
		return webdings
	case strings.Contains(font.Name, "dingbats") || font.Name == "zadb":
		return zapf
	default:
		return nil
	}
}

// dingbat spells a character of a font of symbols, unless the file has given it a meaning. Any symbol that is not listed is a bullet.
func dingbat(symbols map[rune]string, r rune) (text string, ok bool) {
	if symbolsAt <= r && r <= symbolsAt+unicode.MaxLatin1 {
		r -= symbolsAt
	}
	switch text, listed := symbols[r]; {
	case listed:
		return text, true
	case r == ' ':
		return " ", true
	default:
		return "•", r <= unicode.MaxLatin1
	}
}

// strayBullets are what Word's bullets come as, when their font's name is lost.
var strayBullets = map[string]string{"Ø": "➢", "§": "▪", "ü": "✓", "Ÿ": "•", "o": "◦", "·": "•"}

// mendBullets respells a font that does nothing but start several lines of words with one of those.
func mendBullets(lines []run) {
	const leastItems = 2
	items := map[*pdfium.Font]int{}
	for n, line := range lines {
		for i, g := range line.glyphs {
			if i == 0 && strayBullets[g.text] != "" && startsItem(lines[n:]) && items[g.font] >= 0 {
				items[g.font]++
			} else if i == 0 || g.font != line.glyphs[i-1].font || i == 1 {
				items[g.font] = -1
			}
		}
	}
	for _, line := range lines {
		if g := &line.glyphs[0]; items[g.font] >= leastItems {
			g.text = strayBullets[g.text]
		}
	}
}

// startsItem reports whether the first glyph of some lines stands alone, with a word after it on its baseline.
func startsItem(lines []run) bool {
	var next glyph
	switch glyphs := lines[0].glyphs; {
	case len(glyphs) > 1 && glyphs[1].spaceBefore:
		next = glyphs[1]
	case len(glyphs) == 1 && len(lines) > 1:
		next = lines[1].glyphs[0]
	default:
		return false
	}
	return unicode.IsLetter(next.first()) && level(lines[0].glyphs[0], next)
}
