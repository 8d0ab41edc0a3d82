package lang

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
	"golang.org/x/text/unicode/norm"
)

// Named is a language as people know it.
type Named struct {
	Tag     string `json:"id"`
	English string `json:"name"`
	// Native is empty where CLDR has none.
	Native string `json:"native_name"`
}

// plainerNames replace those for which CLDR gives another language's.
var plainerNames = map[string]string{"no": "Norwegian", "sr-Latn": "Serbian (Latin)"}

// All lists the languages that have an ISO 639-1 code, and a few common others, by their English names. The caller must not change it.
var All = sync.OnceValue(func() (all []Named) {
	tags := []string{"zh-Hant", "sr-Latn", "fil", "ceb", "haw"}
	for first := 'a'; first <= 'z'; first++ {
		for second := 'a'; second <= 'z'; second++ {
			tags = append(tags, string([]rune{first, second}))
		}
	}
	for _, code := range tags {
		tag, err := language.Parse(code)
		if _, isAlias := aliases[code]; err != nil || tag.String() != code || isAlias {
			continue
		}
		named := Named{Tag: strings.ToLower(code), English: display.English.Tags().Name(tag), Native: display.Self.Name(tag)}
		if name := plainerNames[code]; name != "" {
			named.English, named.Native = name, ""
		}
		if named.English != "" {
			all = append(all, named)
		}
	}
	slices.SortStableFunc(all, func(a, b Named) int { return cmp.Compare(a.English, b.English) })
	return slices.CompactFunc(all, func(a, b Named) bool { return a.English == b.English })
})

// tagsByName has its names in plainName's form.
var tagsByName = sync.OnceValue(func() map[string]string {
	tags := map[string]string{"farsi": "fa", "mandarin": "zh", "norsk": "no", "simplifiedchinese": "zh", "简体中文": "zh", "bahasaindonesia": "id"}
	for _, named := range All() {
		if name := plainName(named.Native); name != "" && tags[name] == "" {
			tags[name] = named.Tag
		}
	}
	for _, named := range All() {
		tags[plainName(named.English)] = named.Tag
	}
	return tags
})

// plainName keeps only letters, so that "Français" can be typed as "francais".
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
}
