package document

import (
	"strings"
	"unicode"
)

// The names of scripts that code refers to. Any other is Unicode's name for it, in lower case.
const (
	ScriptCommon   = "common" // digits and signs, with no letter
	ScriptLatin    = "latin"
	ScriptCyrillic = "cyrillic"
	ScriptGreek    = "greek"
	ScriptKana     = "kana" // hiragana and katakana
)

// ScriptOf names the script that most of a text's letters are in.
func ScriptOf(text string) string {
	letters := map[string]int{}
	most, name, table := ScriptCommon, ScriptLatin, unicode.Latin
	for _, c := range text {
		if !unicode.IsLetter(c) || unicode.Is(unicode.Common, c) {
			continue
		}
		if !unicode.Is(table, c) {
			name, table = scriptOfLetter(c)
		}
		if letters[name]++; letters[name] > letters[most] {
			most = name
		}
	}
	return most
}

// usualScripts spare most letters a search of all that Unicode has.
var usualScripts = []string{"Latin", "Han", "Cyrillic", "Arabic", "Hiragana", "Katakana", "Hangul", "Devanagari", "Greek", "Hebrew"}

func scriptOfLetter(c rune) (string, *unicode.RangeTable) {
	named := func(name string) (string, *unicode.RangeTable) {
		if name == "Hiragana" || name == "Katakana" {
			return ScriptKana, unicode.Scripts[name]
		}
		return strings.ToLower(name), unicode.Scripts[name]
	}
	for _, name := range usualScripts {
		if unicode.Is(unicode.Scripts[name], c) {
			return named(name)
		}
	}
	for name, table := range unicode.Scripts {
		if unicode.Is(table, c) {
			return named(name)
		}
	}
	return named("Common")
}
