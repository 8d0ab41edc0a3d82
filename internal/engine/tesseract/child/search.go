package child

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/engine/tesseract/protocol"
)

const (
	// A reading this sure is the right way up and in the right script.
	sureConf = 0.8
	// A faded receipt scores about this, so a reading below it may be of the wrong turn or script.
	poorConf = 0.6
	// A reading below this is noise. Pages upside down or in another script score 0.2 to 0.4.
	noiseConf = 0.45
	// Fewer letters of noise than this are specks on a page without text.
	minNoiseLetters = 30
	// minScriptConf is where the orientation model's word on a script becomes worth reporting.
	minScriptConf = 1
	// fewLetters is a page too short for that model, and cheap to read every way.
	fewLetters = 200
	// A reading below this may gain from being made again at another size or tilt.
	cleanConf = 0.95
	// Letters that are less than smallPitch pixels apart are read again at goodPitch.
	smallPitch, goodPitch = 10, 15
)

// attempt is one attempt at a page.
type attempt struct {
	turn   int
	models string
	// tilt is what was undone, and asIs means that none was looked for.
	tilt float64
	asIs bool

	lines   []document.Line
	dropped []document.Line // for their low confidence
	letters int
	conf    float64 // the mean over letters
	// merit counts letters by how far they are from a guess, so neither a long
	// garbled reading nor a short sure one beats a good one.
	merit float64
}

// search looks for the turn, the size and the models that read a page best. An upright page
// of ordinary print in the expected language is read once.
type search struct {
	session *session
	picture picture
	args    protocol.ReadArgs

	// small means that the picture has been enlarged.
	small bool
	// found is zero unless the orientation model was asked, and had an answer.
	found detection

	tried []attempt
	best  attempt
	err   error // the first failure, after which nothing more is tried
}

func (s *search) run() (*document.Page, error) {
	page := &document.Page{Width: s.args.Shape.Width, Height: s.args.Shape.Height}
	if scale := float64(s.picture.Width) / float64(page.Width); scale < 1 {
		page.SetMeta("tesseract_scale", math.Round(scale*1000)/1000)
	}
	s.try(0, s.args.Models)
	s.tryEnlarged()
	if s.err == nil && s.best.letters > 0 && s.best.conf < sureConf {
		s.reconsider()
	}
	if s.best.tilt != 0 && s.best.conf < cleanConf { // levelling blurs a little, and may suit only a part of the page
		s.combine(s.read(s.picture, attempt{turn: s.best.turn, models: s.best.models, asIs: true}))
	}
	if page.Degraded = s.flaw(); page.Degraded == document.DegradedScript && s.foreign() {
		page.SetMeta("script", s.found.script)
	}
	if s.best.models == s.args.Models {
		if model := guessLanguage(s.best.lines, s.args.Latin); model != "" && model != s.args.Models {
			// Its scores are no higher, but only the language's own model has its accents.
			s.best = s.read(s.picture, attempt{turn: s.best.turn, models: model, asIs: s.best.asIs})
		}
	}
	page.Lines = s.best.lines
	for _, line := range s.best.dropped {
		page.LeaveOut(line)
	}
	keepInside(page)
	page.SetMeta("tesseract_lang", s.best.models)
	return page, s.err
}

// tryEnlarged reads small print again. Tesseract finds lines and words on a copy in black and
// white, in which small letters run together or fall apart.
func (s *search) tryEnlarged() {
	if s.best.letters == 0 || s.best.conf >= cleanConf {
		return
	}
	if pitch := s.best.pitch() / s.picture.toPage[0]; pitch < smallPitch {
		large, ok := s.picture.enlarged(goodPitch / pitch)
		if ok && s.combine(s.read(large, attempt{models: s.args.Models})) {
			s.picture, s.small = large, true
		}
	}
}

// combine keeps the better of two readings of the same turn and models, and reports whether that is the new one.
// Layout analysis may take any part of a page for a picture, so the other's lines fill the places that it left out.
func (s *search) combine(other attempt) (better bool) {
	if better = other.merit > s.best.merit; better {
		s.best, other = other, s.best
	}
	taken := make([]document.Box, len(s.best.lines))
	for i, line := range s.best.lines {
		taken[i] = line.Quad.Box()
	}
	isTaken := func(word document.Word) bool {
		box := word.Quad.Box()
		return slices.ContainsFunc(taken, func(line document.Box) bool { return 4*line.Intersect(box).Area() > box.Area() })
	}
	for _, line := range other.lines {
		switch {
		case slices.ContainsFunc(line.Words, isTaken):
		case line.Conf >= noiseConf:
			s.best.lines = append(s.best.lines, line)
		default:
			s.best.dropped = append(s.best.dropped, line)
		}
	}
	s.best.score()
	return better
}

// reconsider tries other turns and scripts.
func (s *search) reconsider() {
	var ok bool
	if s.found, ok = s.session.detect(s.picture); ok {
		s.try(s.found.turn, cmp.Or(s.args.Scripts[s.found.script], s.args.Models))
		if s.best.conf < poorConf {
			s.try(s.found.turn, s.args.Models) // it errs on scripts more often than on turns
		}
	}
	if !ok || s.best.letters < fewLetters {
		s.tryEveryWay()
	}
}

// foreign reports whether the page seems to be in a script that no installed model reads.
func (s *search) foreign() bool {
	return s.args.Scripts != nil && s.args.Scripts[s.found.script] == "" && s.found.script != "Fraktur" && s.found.scriptConf >= minScriptConf
}

// flaw tells another script, whose reading is thrown away, from a bad copy, whose words are
// worth having with a warning. They score alike, so it goes by the orientation model.
func (s *search) flaw() document.Degradation {
	noise := s.best.conf < noiseConf && s.best.letters >= minNoiseLetters
	switch suspect := s.foreign() && s.best.conf < poorConf; {
	case suspect && s.small && s.best.conf >= noiseConf: // that model sees other scripts in blurred print
		return document.DegradedIllegible
	case suspect:
		return document.DegradedScript
	case !noise:
		return ""
	case s.found.script == "Latin" || s.found.script != "" && s.found.scriptConf < minScriptConf:
		return document.DegradedIllegible
	default:
		return document.DegradedScript
	}
}

func (s *search) tryEveryWay() {
	worthwhile := func() bool { return s.best.conf < sureConf && s.best.letters < fewLetters }
	for _, turn := range []int{180, 90, 270} {
		if worthwhile() || s.best.conf < poorConf {
			s.try(turn, s.args.Models)
		}
	}
	for _, script := range slices.Sorted(maps.Keys(s.args.Scripts)) {
		if worthwhile() {
			s.try(0, s.args.Scripts[script])
		}
	}
}

// try keeps a reading that is not noise, and is clearly better than the best so far.
func (s *search) try(turn int, models string) {
	if slices.ContainsFunc(s.tried, func(r attempt) bool { return r.turn == turn && r.models == models }) {
		return
	}
	r := s.read(s.picture, attempt{turn: turn, models: models})
	if len(s.tried) == 0 || (r.conf >= noiseConf && r.merit > 1.1*s.best.merit+1) {
		s.best = r
	}
	s.tried = append(s.tried, attempt{turn: turn, models: models})
}

// read fills in an attempt. Tesseract cuts sloping lines into blocks, even within a word, so they are levelled first.
func (s *search) read(picture picture, r attempt) attempt {
	if s.err != nil {
		return r
	}
	if picture = picture.upright(r.turn); !r.asIs {
		r.tilt = picture.tilt()
	}
	if r.tilt != 0 {
		picture = picture.levelled(r.tilt)
	}
	r.lines, s.err = s.session.recognise(picture, r.models, segmentAuto)
	if s.err == nil && len(r.lines) == 0 {
		// Layout analysis finds nothing on a page with a word or two. Without it,
		// Tesseract finds text in any photograph, so only what is likely stays.
		r.lines, s.err = s.session.recognise(picture, r.models, segmentBlock)
		r.dropped = slices.DeleteFunc(slices.Clone(r.lines), func(l document.Line) bool { return l.Conf >= poorConf })
		r.lines = slices.DeleteFunc(r.lines, func(l document.Line) bool { return l.Conf < poorConf })
	}
	r.score()
	return r
}

func (r *attempt) score() {
	r.letters, r.conf, r.merit = 0, 0, 0
	for _, line := range r.lines {
		for _, word := range line.Words {
			r.count(word)
		}
	}
	r.conf /= float64(max(r.letters, 1))
}

func (r *attempt) count(word document.Word) {
	for _, c := range word.Text {
		if unicode.In(c, unicode.Letter, unicode.Digit) {
			r.letters++
			r.conf += word.Conf
			r.merit += max(0, word.Conf-0.5)
		}
	}
}

// pitch is the median width of a character, in the page's pixels. Heights tell less, since
// the box of a misread word may take in a rule or the next line. The reading must have words.
func (r *attempt) pitch() float64 {
	var widths []float64
	for _, line := range r.lines {
		for _, word := range line.Words {
			count := utf8.RuneCountInString(word.Text)
			widths = append(widths, slices.Repeat([]float64{word.Quad.Length() / float64(count)}, count)...)
		}
	}
	slices.Sort(widths)
	return widths[len(widths)/2]
}
