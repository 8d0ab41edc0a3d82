package paddle

import (
	"strings"

	"quire/internal/document"
	"quire/internal/document/lang"
	"quire/internal/engine"
	"quire/internal/engine/paddle/protocol"
)

// plan is what a request's options come to.
type plan struct {
	quality engine.Quality
	// ppocr means that PP-OCRv6 is installed.
	ppocr bool
	// first reads every line, and rereads follow it.
	first   protocol.Model
	rereads []reread
	// languages are the codes of those that were named, and letters those beyond a to z
	// that they use, or empty if that is not known.
	languages []string
	letters   string
	wordList  bool
}

// reread is another reading of what is still doubtful.
type reread struct {
	model protocol.Model
	// A line is cut as much thicker, and squeezed as much more, as these factors say, so that even the same model errs differently.
	thickness, squeeze float64
	// doubt is the chance of being wrong from which a word of an ordinary page is read again.
	doubt float64
	// trust is the share of the say that this reading has.
	trust float64
}

func newPlan(opts engine.Options, ppocr bool) (plan, error) {
	p := plan{quality: opts.Quality, ppocr: ppocr, wordList: opts.WordList == nil || *opts.WordList}
	switch opts.Quality {
	case "":
		p.quality = engine.Balanced
	case engine.Fast, engine.Balanced, engine.Best:
	default:
		return p, document.Errorf(document.CodeInvalidField, "quality must be fast, balanced or best, not %q", opts.Quality)
	}
	languages, err := lang.Parse(opts.Lang)
	if err != nil {
		return p, err
	}
	first, allKnown := protocol.Builtin, true
	for _, language := range languages {
		switch model, ok := smallestSpeller(language); {
		case !ok:
			return p, document.Errorf(document.CodeUnsupportedLanguage,
				"the paddle engine's models cannot spell lang %q; use the tesseract engine with that language's data installed", language.Tag)
		case model != protocol.Builtin && !ppocr:
			return p, document.Errorf(document.CodeUnsupportedLanguage,
				"lang %q needs the PP-OCRv6 models, which `quire setup` gets, or the tesseract engine with that language's data", language.Tag)
		case model == protocol.Small || first == protocol.Builtin:
			first = model
		}
		if language.Code != "" {
			p.languages = append(p.languages, language.Code)
		}
		letters, known := extraLetters(language.Code)
		p.letters, allKnown = p.letters+letters, allKnown && known && language.Script == lang.Latin
	}
	if !allKnown {
		p.letters = ""
	}
	p.startWith(first)
	return p, nil
}

// The readings that may follow the built-in recogniser's first.
var (
	ownAgain   = reread{model: protocol.Builtin, thickness: 0.9, squeeze: 0.85, trust: 0.5}
	ownThird   = reread{model: protocol.Builtin, thickness: 1.1, squeeze: 0.9, trust: 0.35}
	ownFourth  = reread{model: protocol.Builtin, thickness: 0.82, squeeze: 1, trust: 0.25}
	small      = reread{model: protocol.Small, thickness: 0.95, squeeze: 1, trust: 0.6}
	smallAgain = reread{model: protocol.Small, thickness: 0.85, squeeze: 0.9, trust: 0.35}
)

// startWith sets the ladder of readings for print that needs at least the given model.
func (p *plan) startWith(first protocol.Model) {
	from := func(doubt float64, r reread) reread {
		r.doubt = doubt
		return r
	}
	if first == protocol.Tiny && p.quality == engine.Best {
		first = protocol.Small
	}
	p.first, p.rereads = first, nil
	switch best := p.quality == engine.Best; {
	case p.quality == engine.Fast:
	case first == protocol.Tiny:
		p.rereads = []reread{{model: protocol.Small, thickness: 1, squeeze: 1, doubt: 0.23, trust: 0.85}}
	case first == protocol.Small && best:
		p.rereads = []reread{{model: protocol.Small, thickness: 0.9, squeeze: 1, doubt: 0.23, trust: 0.5}}
	case first == protocol.Small:
	case p.ppocr && best:
		p.rereads = []reread{from(0.01, ownAgain), from(0.004, small), from(0.03, smallAgain), from(0.1, ownThird)}
	case p.ppocr:
		p.rereads = []reread{from(0.03, ownAgain), from(0.1, small)}
	case best:
		p.rereads = []reread{from(0.01, ownAgain), from(0.01, ownThird), from(0.02, ownFourth)}
	default:
		p.rereads = []reread{from(0.03, ownAgain), from(0.05, ownThird)}
	}
}

// detector is the one whose lines the first recogniser knows best.
func (p *plan) detector() protocol.Model {
	if p.first == protocol.Builtin {
		return protocol.BuiltinDetector
	}
	return protocol.TinyDetector
}

// smallestSpeller is the cheapest recogniser whose alphabet has all of a language's letters.
func smallestSpeller(language lang.Language) (protocol.Model, bool) {
	among := func(codes string) bool { return language.Code != "" && strings.Contains(codes, " "+language.Code+" ") }
	switch language.Script {
	case lang.SimplifiedChinese:
		return protocol.Tiny, true
	case lang.TraditionalChinese, lang.Japanese:
		return protocol.Small, true
	case lang.Latin:
		switch {
		case among(" yo ig sa pi "): // dots under consonants, and stacked accents
			return "", false
		case among(" eo cy uz ha ff ee ak bm ln wo se "): // ĉ, ŵ, and letters from the phonetic alphabet
			return protocol.Small, true
		}
		return protocol.Builtin, true
	case lang.Cyrillic:
		return protocol.Builtin, language.Code == "" || among(" ru uk be bg mk sr bs ")
	case lang.Greek:
		return protocol.Builtin, language.Tesseract != "grc" // which has breathings
	default:
		return "", false
	}
}

// extraLetters lists the letters beyond a to z that a language's own words and everyday loans have.
func extraLetters(code string) (letters string, known bool) {
	letters, known = map[string]string{
		"ca": "àçèéíïòóúüŀ",
		"cs": "áčďéěíňóřšťúůýž",
		"da": "åæéø",
		"de": "äöüßé",
		"en": "é",
		"es": "áéíñóúü",
		"fi": "äåöšž",
		"fr": "àâæçèéêëîïôœùûüÿ",
		"hr": "čćđšž",
		"hu": "áéíóöőúüű",
		"it": "àèéìíîòóùú",
		"nb": "åæéøòô",
		"nl": "áèéëíïóöúü",
		"no": "åæéøòô",
		"pl": "ąćęłńóśźż",
		"pt": "áàâãçéêíóôõúü",
		"ro": "ăâîșțşţ",
		"sk": "áäčďéíĺľňóôŕšťúýž",
		"sl": "čšž",
		"sv": "åäéö",
		"tr": "âçğıİîöşûü",
	}[code]
	return letters, known
}
