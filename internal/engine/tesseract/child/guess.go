package child

import (
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
)

// commonWords are frequent in one language, rare in the others, and need no accent.
var commonWords = map[string]string{
	"eng": "the and of to that with this from which was",
	"deu": "der und das nicht mit ist von dem ein eine zu auf sich wird",
	"fra": "les et est une dans pour qui sur au aux pas cette avec sont",
	"ita": "che di della per il nel sono alla gli dei delle dal anche",
	"spa": "el los las por y su sus muy pero fue hay",
	"por": "os uma com em ao dos seu sua pelo pela foi",
	"nld": "het een van voor niet zijn wordt ook aan bij",
	"swe": "och att inte ett till av",
	"dan": "og af ikke til blev efter",
	"nor": "og av ikke til ble etter",
	"fin": "ja ei oli ovat kun mutta joka sen",
	"pol": "nie jest oraz przez dla lub od w",
	"ces": "jsou pro jako nebo podle ve byl",
	"hun": "az hogy nem egy vagy meg csak",
	"ron": "cu pentru este din care sau prin",
	"tur": "bir ve bu ile olarak olan daha",
}

// guessLanguage names the candidate model whose common words the lines use most, if any stands out.
func guessLanguage(lines []document.Line, candidates []string) string {
	const minHits = 3
	var words []string
	for _, line := range lines {
		words = append(words, strings.FieldsFunc(strings.ToLower(line.Text), func(r rune) bool { return !unicode.IsLetter(r) })...)
	}
	slices.Sort(words)
	words = slices.Compact(words)

	best, most := "", minHits-1
	for _, model := range candidates {
		hits := 0
		for common := range strings.FieldsSeq(commonWords[model]) {
			if _, found := slices.BinarySearch(words, common); found {
				hits++
			}
		}
		if hits > most {
			best, most = model, hits
		}
	}
	return best
}
