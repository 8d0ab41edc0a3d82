package document_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

func TestScriptOfGoesByMostLetters(t *testing.T) {
	for text, want := range map[string]string{
		"Hợp đồng 17": "latin", "ООО «Ветер» Ltd": "cyrillic", "649,550원": "hangul", "السعر ٢٥٠ kg": "arabic", "コーヒーを": "kana",
		"北京": "han", "வணக்கம்": "tamil", "1,250.00 €": "common", "": "common",
	} {
		assert.Equal(t, want, document.ScriptOf(text), text)
	}
}

func TestNoticeSaysWhatIsMissing(t *testing.T) {
	hangul := document.Doubt{Kind: document.DoubtScript, Script: "hangul"}
	for want, page := range map[string]document.Page{
		"":                                    {Text: "a", Doubts: []document.Doubt{{Kind: document.DoubtLength}}},
		"[Page 3 was not read: lost]":         {Index: 2, Unread: "lost"},
		"[Page 1 was not read in full: lost]": {Text: "a", Unread: "lost"},
		"[Page 1 was not read in full: writing in another script (hangul) is left out]": {Text: "a", Doubts: []document.Doubt{hangul, hangul}},
	} {
		assert.Equal(t, want, page.Notice())
	}
}
