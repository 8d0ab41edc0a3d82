// Package lang understands the ways in which people name a language: BCP 47 tags
// (de, de-DE, sr-Latn), ISO 639 codes (deu, ger), Tesseract's and Paddle's names,
// and its name in English or in the language itself.
package lang

import (
	"slices"
	"strings"

	"golang.org/x/text/language"

	"quire/internal/document"
)

// Auto is the tag that leaves the language to the engine.
const Auto = "auto"

// maxLength is far above any real list of languages, and keeps messages short.
const maxLength = 100

// Script is an ISO 15924 code.
type Script string

// The scripts that engines tell apart. A Language may have any other.
const (
	Latin              Script = "Latn"
	Cyrillic           Script = "Cyrl"
	Greek              Script = "Grek"
	Arabic             Script = "Arab"
	Devanagari         Script = "Deva"
	SimplifiedChinese  Script = "Hans"
	TraditionalChinese Script = "Hant"
	Japanese           Script = "Jpan"
	Korean             Script = "Kore"
)

// Language is one part of a tag.
type Language struct {
	// Tag is the part as it was given, normalised. For a name, it is the usual tag.
	Tag string
	// Code is the shortest ISO 639 code. It is empty if Tag names only a script, as "latin" does.
	Code   string
	Script Script
	// Tesseract names its traineddata file. It is empty if Tag names only a script.
	Tesseract string
}

// Normalise trims and lowercases a tag, turns "_" into "-" and the synonyms of
// Auto into Auto, and drops repeats. An empty tag stays empty, so that a default
// can apply. A tag that names no language is CodeUnsupportedLanguage.
func Normalise(tag string) (string, error) {
	if strings.TrimSpace(tag) == "" {
		return "", nil
	}
	languages, err := Parse(tag)
	if err != nil {
		return "", err
	}
	if len(languages) == 0 {
		return Auto, nil
	}
	tags := make([]string, len(languages))
	for i, l := range languages {
		tags[i] = l.Tag
	}
	return strings.Join(tags, "+"), nil
}

// Parse lists the languages of a tag such as "en+de". Auto and the empty tag have none.
func Parse(tag string) ([]Language, error) {
	tag = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(tag)), "_", "-")
	switch tag {
	case "", Auto, "any", "multi", "multilingual", "detect":
		return nil, nil
	}
	if len(tag) > maxLength {
		return nil, document.Errorf(document.CodeUnsupportedLanguage, "lang is longer than %d characters", maxLength)
	}
	parts := split(tag)
	if len(parts) == 0 {
		return nil, unknown(tag)
	}
	var languages []Language
	for _, part := range parts {
		l, ok := lookUp(part)
		if !ok {
			return nil, unknown(part)
		}
		if !slices.Contains(languages, l) {
			languages = append(languages, l)
		}
	}
	return languages, nil
}

// split parts a list of languages. A "+" in a query string arrives as a space, but a name may have spaces too.
func split(list string) (parts []string) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '+' || r == ',' }) {
		words := strings.Fields(item)
		if len(words) > 1 && slices.ContainsFunc(words, isNoTag) && tagsByName()[plainName(item)] != "" {
			words = []string{item}
		}
		parts = append(parts, words...)
	}
	return parts
}

func isNoTag(word string) bool {
	_, ok := lookUpTag(word)
	return !ok
}

func unknown(tag string) error {
	return document.Errorf(document.CodeUnsupportedLanguage,
		"lang: %q is not a known language; use auto, a name such as German, or tags such as de, deu, de-DE or en+de", tag)
}

func lookUp(part string) (Language, bool) {
	if l, ok := lookUpTag(part); ok {
		return l, true
	}
	return lookUpTag(tagsByName()[plainName(part)])
}

func lookUpTag(tag string) (Language, bool) {
	if script, ok := scriptNames[tag]; ok {
		return Language{Tag: tag, Script: script}, true
	}
	standard := tag
	if alias, ok := aliases[tag]; ok {
		standard = alias
	}
	parsed, err := language.Parse(standard)
	if err != nil {
		return Language{}, false
	}
	base, sure := parsed.Base()
	script, likely := parsed.Script()
	if sure != language.Exact || likely == language.No {
		return Language{}, false
	}
	l := Language{Tag: tag, Code: base.String(), Script: Script(script.String())}
	l.Tesseract = tesseractName(l, base.ISO3())
	return l, true
}

func tesseractName(l Language, iso3 string) string {
	if slices.Contains(tesseractVariants, l.Tag) {
		return strings.ReplaceAll(l.Tag, "-", "_")
	}
	if name, ok := tesseractExceptions[l.Code+"-"+string(l.Script)]; ok {
		return name
	}
	return iso3
}
