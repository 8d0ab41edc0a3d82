package tessworker

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
	"quire/internal/engine/tesseract/protocol"
)

func TestABadCopyIsToldFromAnotherScript(t *testing.T) {
	for name, c := range map[string]struct {
		conf  float64
		found detection
		small bool
		want  document.Degradation
	}{
		"a fair copy":                  {conf: 0.7, found: detection{script: "Cyrillic", scriptConf: 2.6}},
		"a bad copy":                   {conf: 0.4, found: detection{script: "Latin", scriptConf: 3}, want: document.DegradedIllegible},
		"a bad copy of no sure script": {conf: 0.4, found: detection{script: "Arabic"}, want: document.DegradedIllegible},
		"small print that looks alien": {conf: 0.55, found: detection{script: "Arabic", scriptConf: 2}, small: true, want: document.DegradedIllegible},
		"Korean":                       {conf: 0.55, found: detection{script: "Hangul", scriptConf: 2}, want: document.DegradedScript},
		"small Hebrew":                 {conf: 0.4, found: detection{script: "Hebrew", scriptConf: 2}, small: true, want: document.DegradedScript},
		"noise":                        {conf: 0.3, want: document.DegradedScript},
	} {
		s := search{
			args:  protocol.ReadArgs{Scripts: map[string]string{"Latin": "eng"}},
			found: c.found, small: c.small, best: reading{conf: c.conf, letters: 500},
		}
		assert.Equal(t, c.want, s.flaw(), name)
	}
}
