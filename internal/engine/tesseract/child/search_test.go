package child

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/engine/tesseract/protocol"
)

func TestTwoReadingsFillEachOthersGaps(t *testing.T) {
	at := func(y float64, text string, conf float64) document.Line {
		quad := document.Box{0, y, 100, y + 10}.Quad()
		return document.Line{Text: text, Quad: quad, Conf: conf, Words: []document.Word{{Text: text, Quad: quad, Conf: conf}}}
	}
	s := search{best: attempt{lines: []document.Line{at(1, "lnvoice", 0.6), at(20, "Total", 0.7), at(40, "xq", 0.2)}}}
	second := attempt{lines: []document.Line{at(0, "Invoice", 0.95)}}
	s.best.score()
	second.score()
	assert.True(t, s.combine(second))
	assert.Equal(t, []document.Line{at(0, "Invoice", 0.95), at(20, "Total", 0.7)}, s.best.lines)
	assert.Equal(t, len("InvoiceTotal"), s.best.letters)
}

func TestAScreenshotsResolutionIsPassedOn(t *testing.T) {
	page := pixels.New(pixels.Shape{Width: 8, Height: 8, Channels: pixels.Grey})
	assert.InDelta(t, 96, newPicture(page, 96).dpi, 0)
	assert.Zero(t, newPicture(page, 1).dpi)
}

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
		"small print that looks alien": {
			conf: 0.55, found: detection{script: "Arabic", scriptConf: 2}, small: true, want: document.DegradedIllegible,
		},
		"Korean":       {conf: 0.55, found: detection{script: "Hangul", scriptConf: 2}, want: document.DegradedScript},
		"small Hebrew": {conf: 0.4, found: detection{script: "Hebrew", scriptConf: 2}, small: true, want: document.DegradedScript},
		"noise":        {conf: 0.3, want: document.DegradedScript},
	} {
		s := search{
			args:  protocol.ReadArgs{Scripts: map[string]string{"Latin": "eng"}},
			found: c.found, small: c.small, best: attempt{conf: c.conf, letters: 500},
		}
		assert.Equal(t, c.want, s.flaw(), name)
	}
}
