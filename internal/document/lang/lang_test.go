package lang_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/document/lang"
)

func TestNormalise(t *testing.T) {
	for given, want := range map[string]string{
		"": "", "  ": "", " AUTO ": "auto", "any": "auto", "multi": "auto", "Multilingual": "auto", "detect": "auto",
		"de_DE": "de-de", "DEU": "deu", "chi_sim": "chi-sim", "Latin": "latin",
		"en+de": "en+de", "en de": "en+de", "en, de": "en+de", "en+de+en": "en+de",
		"English": "en", "Deutsch": "de", "français": "fr", "ESPANOL": "es", "Русский": "ru", "日本語": "ja", "Norwegian": "no",
		"english deutsch": "en+de", "Traditional Chinese, tiếng việt": "zh-hant+vi", "lat in": "lat+in",
	} {
		got, err := lang.Normalise(given)
		require.NoError(t, err, given)
		assert.Equal(t, want, got, given)
	}
}

func TestParseKnowsScriptAndTesseractName(t *testing.T) {
	for _, want := range []lang.Language{
		{Tag: "de", Code: "de", Script: lang.Latin, Tesseract: "deu"},
		{Tag: "deu", Code: "de", Script: lang.Latin, Tesseract: "deu"},
		{Tag: "ger", Code: "de", Script: lang.Latin, Tesseract: "deu"},
		{Tag: "de-de", Code: "de", Script: lang.Latin, Tesseract: "deu"},
		{Tag: "frk", Code: "de", Script: lang.Latin, Tesseract: "frk"},
		{Tag: "vi", Code: "vi", Script: lang.Latin, Tesseract: "vie"},
		{Tag: "la", Code: "la", Script: lang.Latin, Tesseract: "lat"},
		{Tag: "nb", Code: "nb", Script: lang.Latin, Tesseract: "nor"},
		{Tag: "ru", Code: "ru", Script: lang.Cyrillic, Tesseract: "rus"},
		{Tag: "sr", Code: "sr", Script: lang.Cyrillic, Tesseract: "srp"},
		{Tag: "sr-latn", Code: "sr", Script: lang.Latin, Tesseract: "srp_latn"},
		{Tag: "srp-latn", Code: "sr", Script: lang.Latin, Tesseract: "srp_latn"},
		{Tag: "fa", Code: "fa", Script: lang.Arabic, Tesseract: "fas"},
		{Tag: "he", Code: "he", Script: "Hebr", Tesseract: "heb"},
		{Tag: "ch", Code: "zh", Script: lang.SimplifiedChinese, Tesseract: "chi_sim"},
		{Tag: "zh-tw", Code: "zh", Script: lang.TraditionalChinese, Tesseract: "chi_tra"},
		{Tag: "japan", Code: "ja", Script: lang.Japanese, Tesseract: "jpn"},
		{Tag: "jpn-vert", Code: "ja", Script: lang.Japanese, Tesseract: "jpn_vert"},
		{Tag: "korean", Code: "ko", Script: lang.Korean, Tesseract: "kor"},
		{Tag: "latin", Code: "", Script: lang.Latin, Tesseract: ""},
		{Tag: "cyrillic", Code: "", Script: lang.Cyrillic, Tesseract: ""},
	} {
		got, err := lang.Parse(want.Tag)
		require.NoError(t, err, want.Tag)
		assert.Equal(t, []lang.Language{want}, got)
	}
}

func TestUnknownTagsAreRefused(t *testing.T) {
	for _, tag := range []string{"xx", "klingon", "und", "osd", "+", "en+auto", "en+xx", "../eng", "x-mine", strings.Repeat("en+", 50)} {
		_, err := lang.Normalise(tag)
		assert.Equal(t, document.CodeUnsupportedLanguage, document.CodeOf(err), tag)
	}
}

func FuzzNormaliseIsIdempotent(f *testing.F) {
	for _, seed := range []string{"en+de", "zh_Hant_TW", "latin", " any"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, tag string) {
		once, err := lang.Normalise(tag)
		if err != nil {
			return
		}
		twice, err := lang.Normalise(once)
		require.NoError(t, err)
		require.Equal(t, once, twice)
	})
}

func TestEveryListedLanguageIsKnownByItsTagAndItsNames(t *testing.T) {
	assert.Greater(t, len(lang.All()), 150)
	for _, named := range lang.All() {
		want, err := lang.Parse(named.Tag)
		require.NoError(t, err, named.Tag)
		for _, name := range []string{named.English, cmp.Or(named.Native, named.English)} {
			got, err := lang.Parse(name)
			if assert.NoError(t, err, name) && got[0].Code != "" {
				assert.Equal(t, want[0].Code, got[0].Code, name)
			}
		}
	}
}
