package tesseract

import (
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/document/lang"
)

// script is a writing system that Tesseract has models for.
type script struct {
	code lang.Script
	// usual is the model to prefer when the language is not known, and language that model's name in English.
	usual, language string
	// detected lists what Tesseract's orientation model may call it, and named what a document.Doubt may.
	detected, named string
}

// namedOther is what a doubt calls any script that has no name of its own.
const namedOther = "other"

// scripts has the more widely used first.
var scripts = []script{
	{lang.Latin, "eng", "English", "Latin", ""},
	{lang.Cyrillic, "rus", "Russian", "Cyrillic", ""},
	{lang.Greek, "ell", "Greek", "Greek", ""},
	{lang.SimplifiedChinese, "chi_sim", "simplified Chinese", "Han", "han"},
	{lang.TraditionalChinese, "chi_tra", "traditional Chinese", "Han", "han"},
	{lang.Japanese, "jpn", "Japanese", "Han Japanese Katakana Hiragana", "han kana"},
	{lang.Korean, "kor", "Korean", "Korean Hangul", "hangul"},
	{lang.Arabic, "ara", "Arabic", "Arabic", "arabic"},
	{"Hebr", "heb", "Hebrew", "Hebrew", "hebrew"},
	{"Thai", "tha", "Thai", "Thai", "thai"},
	{lang.Devanagari, "hin", "Hindi", "Devanagari", "indic"},
	{"Beng", "ben", "Bengali", "Bengali", "indic"},
	{"Taml", "tam", "Tamil", "Tamil", "indic"},
	{"Telu", "tel", "Telugu", "Telugu", "indic"},
	{"Gujr", "guj", "Gujarati", "", "indic"},
	{"Knda", "kan", "Kannada", "Kannada", "indic"},
	{"Mlym", "mal", "Malayalam", "Malayalam", "indic"},
	{"Guru", "pan", "Punjabi", "", "indic"},
	{"Orya", "ori", "Odia", "", "indic"},
	{"Sinh", "sin", "Sinhala", "", "indic"},
	{"Geor", "kat", "Georgian", "", namedOther},
	{"Armn", "hye", "Armenian", "", namedOther},
	{"Ethi", "amh", "Amharic", "", namedOther},
	{"Khmr", "khm", "Khmer", "", namedOther},
	{"Mymr", "mya", "Burmese", "", namedOther},
	{"Laoo", "lao", "Lao", "", namedOther},
	{"Tibt", "bod", "Tibetan", "", namedOther},
	{"Thaa", "div", "Dhivehi", "", namedOther},
	{"Syrc", "syr", "Syriac", "", namedOther},
}

func (s script) isNamed(name string) bool { return slices.Contains(strings.Fields(s.named), name) }

// mayBe reports whether writing that was given a name may be in this script all the same. The
// rarer scripts are taken for one another, and some were never taught to the model that names them.
func (s script) mayBe(name string) bool {
	rare := []string{"indic", "thai", namedOther}
	return slices.Contains(rare, s.named) && slices.Contains(rare, name) || s.named == namedOther && name != ""
}

// choices lists the models that lines with a script's name may be for, grouped by script and the likeliest
// first. A language that the tag names stands for its whole script, and is tried whatever the name is.
func (in installed) choices(name, tag string) (groups [][]string, err error) {
	asked, err := lang.Parse(tag)
	if err != nil {
		return nil, err
	}
	var later [][]string
	for _, s := range scripts {
		models := in.ofScript(s.code)
		if i := slices.Index(models, s.usual); i > 0 {
			models[0], models[i] = models[i], models[0]
		}
		named := slices.DeleteFunc(slices.Clone(models), func(model string) bool {
			return !slices.ContainsFunc(asked, func(l lang.Language) bool { return l.Tesseract == model })
		})
		switch {
		case len(named) > 0 && s.isNamed(name):
			groups = slices.Insert(groups, 0, named)
		case len(named) > 0 && s.named != "":
			later = slices.Insert(later, 0, named)
		case len(models) > 0 && s.isNamed(name):
			groups = append(groups, models)
		case len(models) > 0 && s.mayBe(name):
			later = append(later, models)
		}
	}
	if groups = append(groups, later...); len(groups) == 0 {
		return nil, document.Errorf(document.CodeUnsupportedLanguage, "tesseract has no model for the %s script", name)
	}
	return groups, nil
}

// Script is a script that only Tesseract reads, or PP-OCRv6 as well.
type Script struct {
	// Language is the one that it is best known for, and Package has that language's model.
	Language, Package string
	// Installed are the models for any of its languages.
	Installed []string
}

// Scripts lists the scripts that the built-in models do not read.
func (e *Engine) Scripts() (all []Script) {
	for _, s := range scripts {
		if s.named != "" {
			all = append(all, Script{s.language, packageOf(s.usual), e.installed.ofScript(s.code)})
		}
	}
	return all
}

// Remedy implements engine.ScriptReader.
func (e *Engine) Remedy(name string) string {
	const mostListed = 3
	var missing []string
	for _, s := range scripts {
		if s.isNamed(name) && len(e.installed.ofScript(s.code)) == 0 {
			missing = append(missing, packageOf(s.usual)+" for "+s.language)
		}
	}
	switch {
	case e.opts.Pool.Fit(e.spec) == 0:
		return e.disabled
	case len(missing) == 0:
		return ""
	case len(missing) > mostListed:
		missing = append(missing[:mostListed], "another that `quire setup languages` lists")
	}
	if e.noLibrary {
		return "install libtesseract5, and " + strings.Join(missing, ", or ") + ", then restart"
	}
	return "install " + strings.Join(missing, ", or ") + ", then restart"
}
