package document

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// Symbols are bullets even when they touch the text. Dashes and numbers need a
// space, or "-5" and "3.14" would start lists.
var listMarker = regexp.MustCompile(`^(?:([•◦▪▫■□●○◆◇►▶➢➤✓✔‣⁃\x{F0A7}\x{F0B7}①-⑳]|（\d{1,2}）|\d{1,2}、)\s*` +
	`|([-–*·]|\d{1,2}[.)]|\(\d{1,2}\)|\(?(?:[a-z]|[ivx]{2,4})\)|[a-h]\.|\[\d{1,3}\])\s+)`)

// CutListMarker splits the bullet or number off the start of a list item.
// The marker is empty if the text has none.
func CutListMarker(text string) (marker, rest string) {
	match := listMarker.FindStringSubmatch(text)
	if match == nil {
		return "", text
	}
	return match[1] + match[2], text[len(match[0]):]
}

// Unspaced reports whether r belongs to a script that is written without spaces
// between words, in characters about as wide as they are high.
func Unspaced(r rune) bool {
	return r >= 0x2E80 && (r <= 0x30FF || unicode.Is(unicode.Han, r) || 0xFF00 <= r && r <= 0xFF60)
}

// RightToLeft reports whether r belongs to a script that is written from right to left.
func RightToLeft(r rune) bool {
	const firstHebrew = 0x590 // no script before it does
	if r < firstHebrew {
		return false
	}
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}

// RightToLeftBalance is the number of the text's letters that are written from right to left, less that of the others.
func RightToLeftBalance(text string) (balance int) {
	for _, r := range text {
		if RightToLeft(r) {
			balance++
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	return balance
}

// CountLetters counts a text's letters and digits.
func CountLetters(text string) (n int) {
	for _, c := range text {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			n++
		}
	}
	return n
}

// Redaction is the text of something that is blacked out.
const Redaction = "█"

// JoinWords is the words' text, with a space between each two.
func JoinWords(words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return strings.Join(texts, " ")
}

// LabelForm is the label of a region whose rows each pair labels with values.
const LabelForm = "form"

// StruckMark stands on both sides of struck words in the text of a page or a region, so that they do not pass for live ones.
const StruckMark = "~~"
