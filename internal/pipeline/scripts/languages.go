package scripts

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"

	"quire/internal/document"
	"quire/internal/document/lang"
	"quire/internal/engine/paddle/wordlist"
)

// spelling is a language that is told by its script, and perhaps by letters that the script's others lack.
type spelling struct{ script, code, letters string }

// spellings has the language that a script is best known for after its others.
var spellings = []spelling{
	{"arabic", "ur", "ٹڈڑںے"},
	{"arabic", "ps", "ټځڅډړږښګڼ"},
	{"arabic", "fa", "پچژگیک"},
	{"arabic", "ar", ""},
	{"hebrew", "yi", "װױײ"},
	{"hebrew", "he", ""},
	{"devanagari", "mr", "ळ"},
	{"devanagari", "hi", ""},
	{"bengali", "as", "ৰৱ"},
	{"bengali", "bn", ""},
	{"han", "zh", ""},
	{"kana", "ja", ""},
	{"hangul", "ko", ""},
	{"thai", "th", ""},
	{"tamil", "ta", ""},
	{"telugu", "te", ""},
	{"gujarati", "gu", ""},
	{"kannada", "kn", ""},
	{"malayalam", "ml", ""},
	{"gurmukhi", "pa", ""},
	{"oriya", "or", ""},
	{"sinhala", "si", ""},
	{"georgian", "ka", ""},
	{"armenian", "hy", ""},
	{"ethiopic", "am", ""},
	{"khmer", "km", ""},
	{"myanmar", "my", ""},
	{"lao", "lo", ""},
	{"tibetan", "bo", ""},
	{"thaana", "dv", ""},
	{"syriac", "syr", ""},
}

// Languages names the languages of a text, the script with the most letters first. Word lists tell those
// in Latin, Cyrillic and Greek letters. In any other script, a language that the tag names is believed.
func Languages(text, tag string) (codes []string) {
	const sampleBytes = 4 << 10 // of each script, for the word lists
	words, size := map[string][]string{}, map[string]int{}
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Mark) }) {
		script := document.ScriptOf(word)
		if size[script] < sampleBytes {
			words[script] = append(words[script], word)
		}
		size[script] += len([]rune(word))
	}
	if strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxLatin1 && unicode.Is(unicode.Hiragana, c) }) {
		size[document.ScriptKana] += size["han"]
		delete(size, "han")
	}
	asked, _ := lang.Parse(tag) // the request was checked
	for _, script := range slices.SortedFunc(maps.Keys(size), func(a, b string) int { return cmp.Or(size[b]-size[a], cmp.Compare(a, b)) }) {
		switch script {
		case document.ScriptLatin, document.ScriptCyrillic, document.ScriptGreek:
			codes = append(codes, wordlist.Recognise(words[script])...)
		default:
			codes = append(codes, bySpelling(script, strings.Join(words[script], ""), asked)...)
		}
	}
	return codes
}

func bySpelling(script, text string, asked []lang.Language) (codes []string) {
	const leastShare = 0.005 // of the letters
	for _, s := range spellings {
		if s.script != script {
			continue
		}
		written, _ := language.Make(s.code).Script()
		for _, l := range asked {
			if l.Code != "" && string(l.Script) == written.String() {
				codes = append(codes, l.Code)
			}
		}
		if codes != nil {
			return codes
		}
		own := 0
		for _, c := range s.letters {
			own += strings.Count(text, string(c))
		}
		if s.letters == "" || float64(own) > leastShare*float64(len([]rune(text))) {
			return []string{s.code}
		}
	}
	return nil
}
