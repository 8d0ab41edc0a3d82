package pipeline_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/pipeline"
)

func catalogue(t *testing.T, tweak func(*pipeline.Options)) *rig {
	a, b, off := newEngine("a", nil), newEngine("b", nil), newEngine("off", nil)
	a.spells = func(lang string) bool { return lang != "ru" && lang != "th" }
	b.spells = func(lang string) bool { return lang != "th" }
	b.info.Models, off.info.Disabled = []string{"Maker/Model-B"}, "it has no model"
	return newRig(t, func(o *pipeline.Options) {
		o.Engines[1].Defaults = pipeline.Request{Lang: "it", DPI: 300}
		if tweak != nil {
			tweak(o)
		}
	}, a, b, off)
}

func TestResolveFillsInDefaultsAndIsIdempotent(t *testing.T) {
	r := catalogue(t, nil)
	for _, test := range []struct {
		req          pipeline.Request
		engine, lang string
		dpi          int
	}{
		{pipeline.Request{}, "a", "auto", testDPI},
		{pipeline.Request{Engine: " maker/MODEL-b "}, "b", "it", 300},
		{pipeline.Request{Engine: "B", Lang: "Multi", DPI: 1}, "b", "auto", 36},
		{pipeline.Request{Lang: "RU"}, "b", "ru", 300},
	} {
		got, err := r.Resolve(test.req)
		require.NoError(t, err)
		assert.Equal(t, []any{test.engine, test.lang, test.dpi}, []any{got.Engine, got.Lang, got.DPI})
		again, err := r.Resolve(got)
		require.NoError(t, err)
		assert.Equal(t, got, again)
	}
}

func TestResolveNamesWhatIsWrong(t *testing.T) {
	r := catalogue(t, nil)
	for want, req := range map[string]pipeline.Request{
		"the enabled ones are: a, b":           {Engine: "z"},
		"is disabled: it has no model":         {Engine: "off"},
		"a cannot spell th; b cannot spell th": {Lang: "th"},
		"quality must be one of":               {Quality: "superb"},
		"text_layer must be one of":            {TextLayer: "on"},
		"detect must be one of":                {Detect: "all"},
		"page_image_format":                    {ImageFormat: "gif"},
		"dpi must not be negative":             {DPI: -1},
		"max_dpi_factor":                       {MaxDPIFactor: math.NaN()},
		`"4-2" is neither`:                     {Pages: "0,4-2"},
	} {
		_, err := r.Resolve(req)
		require.ErrorContains(t, err, want)
		assert.True(t, document.CodeOf(err).CallerFault(), want)
	}
}

func TestAFallbackServesForADefaultThatIsDisabled(t *testing.T) {
	got, err := catalogue(t,
		func(o *pipeline.Options) { o.Defaults.Engine, o.Fallbacks = "off", []string{"off", "b"} }).Resolve(pipeline.Request{})
	require.NoError(t, err)
	assert.Equal(t, "b", got.Engine)

	_, err = catalogue(t, func(o *pipeline.Options) { o.Defaults.Engine = "off" }).Resolve(pipeline.Request{})
	assert.Equal(t, document.CodeEngineUnavailable, document.CodeOf(err))
}

func TestPagesAreSelectedAndLimited(t *testing.T) {
	r := catalogue(t, func(o *pipeline.Options) { o.MaxPages = 5 })
	assert.Equal(t, []int{0, 2, 3, 4, 7}, r.open(pipeline.Request{Pages: "7-, 2-4,0,3"}, inked(8)).Pages())

	_, err := r.tryOpen(pipeline.Request{Pages: "8"}, inked(8))
	require.ErrorContains(t, err, "the document's pages are 0 to 7")
	_, err = r.tryOpen(pipeline.Request{}, inked(8))
	assert.Equal(t, document.CodeTooLarge, document.CodeOf(err))
	require.ErrorContains(t, err, "ocr.max_pages")
}
