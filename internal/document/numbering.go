package document

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	divisionWord = `(?i:chapter|part|appendix|annex|section|article|kapitel|teil|anhang|chapitre|partie|annexe|capitolo|cap[ií]tulo|parte|` +
		`hoofdstuk|rozdział|глава|часть)`
	spelledNumber = `(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|twenty)`
)

var (
	sectionNumber = regexp.MustCompile(`^(?:` + divisionWord + `\s+(\d{1,3}(?:\.\d{1,2})*|[IVX]+|[A-Z]|` + spelledNumber + `)[.:]?` +
		`|(\d{1,2}(?:\.\d{1,3})*|[A-Z](?:\.\d{1,2})+)\.?|([IVX]+)\.|(第[\d一二三四五六七八九十]+章))(?:\s+|$)`)
	noteMark = regexp.MustCompile(`^(?:([⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}|[*∗†‡§¶]{1,3})\s*|(\d{1,3})[.)]?\s+|(\d{1,3})(\p{Lu}\p{Ll}))`)
)

// CutSectionNumber splits a number such as "3.1", "A.2" or "Chapter 4" off a title. Its depth is how many parts it has, or 0 without one.
func CutSectionNumber(text string) (depth int, title string) {
	match := sectionNumber.FindStringSubmatch(text)
	if match == nil {
		return 0, text
	}
	return strings.Count(strings.Join(match[1:], ""), ".") + 1, text[len(match[0]):]
}

// CutNoteMark splits the number or sign off the start of a footnote. A raised number comes back in plain digits.
func CutNoteMark(text string) (mark, rest string) {
	match := noteMark.FindStringSubmatch(text)
	if match == nil {
		return "", text
	}
	return PlainMark(match[1] + match[2] + match[3]), text[len(match[0])-len(match[4]):]
}

var plainMarks = strings.NewReplacer(
	"⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9", "∗", "*")

// PlainMark spells a footnote's mark in one way, however it was set.
func PlainMark(mark string) string { return plainMarks.Replace(mark) }

// TitleKey keeps what two spellings of a title must share: its letters and digits, less any number
// before it, which a bookmark often leaves out. A title that is only a number keeps that.
func TitleKey(text string) string {
	if _, title := CutSectionNumber(strings.TrimSpace(text)); Fold(title) != "" {
		text = title
	}
	return Fold(text)
}

// Fold is a text's letters and digits, in small letters.
func Fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Bookmark is an entry of a document's outline.
type Bookmark struct {
	Title string `json:"title"`
	Level int    `json:"level"` // from 1
	Page  int    `json:"page"`  // from 0, or -1 if it leads to no page
}
