package child

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"quire/internal/document"
	"quire/internal/engine/tesseract/protocol"
)

// session is Tesseract with one set of models loaded at a time, which bounds its memory.
type session struct {
	lib    *library
	api    uintptr
	models string
}

func (s *session) load(models string, engine int32) error {
	if models == s.models {
		return nil
	}
	if s.api != 0 {
		s.lib.destroy(s.api)
		s.lib.clearCache(0)
		s.lib.trim(0)
	}
	s.api, s.models = s.lib.create(), ""
	s.lib.setVariable(s.api, "debug_file", "/dev/null")
	// Tesseract reports success if any one of the models loads.
	if s.lib.init(s.api, 0, models, engine) != 0 || lacksAny(s.lib.names(s.lib.loaded(s.api)), models) {
		// One broken language is no reason to rest the whole engine.
		return document.Errorf(document.CodeUnsupportedLanguage, "tesseract could not load its %s model; install it again", models)
	}
	// These replace what a model's own settings say. Hindi's forbid the digit 1.
	s.lib.setVariable(s.api, "tessedit_char_blacklist", "")
	s.lib.setVariable(s.api, "preserve_interword_spaces", "1")
	s.models = models
	return nil
}

func lacksAny(loaded []string, models string) bool {
	return slices.ContainsFunc(strings.Split(models, "+"), func(model string) bool { return !slices.Contains(loaded, model) })
}

// show hands Tesseract a copy of the picture, which it keeps until the returned function is called.
func (s *session) show(p picture, mode int32) (done func()) {
	s.lib.setMode(s.api, mode)
	s.lib.setImage(s.api, &p.Pix[0], int32(p.Width), int32(p.Height), 1, int32(p.Width))
	if p.dpi > 0 {
		s.lib.setDPI(s.api, int32(p.dpi))
	}
	return func() {
		s.lib.clear(s.api)
		s.lib.trim(0)
	}
}

// recognise reads a picture's lines, in the page's frame.
func (s *session) recognise(p picture, models string, mode int32) ([]document.Line, error) {
	if err := s.load(models, engineLSTM); err != nil {
		return nil, err
	}
	defer s.show(p, mode)()
	if s.lib.recognise(s.api, 0) != 0 {
		return nil, errors.New("libtesseract could not read the page")
	}
	it := s.lib.iterator(s.api)
	if it == 0 {
		return nil, nil
	}
	defer s.lib.freeIterator(it)

	var lines []document.Line
	var current lineBuilder
	finish := func() {
		if len(current.words) > 0 {
			lines = append(lines, current.line(p.toPage))
		}
	}
	page := s.lib.asPage(it)
	for more := true; more; more = s.lib.next(it, levelWord) != 0 {
		text := s.text(it, levelWord)
		if text == "" { // a picture or a rule
			continue
		}
		if s.lib.begins(page, levelLine) != 0 {
			finish()
			current = s.startLine(page)
			current.rest = s.text(it, levelLine)
		}
		var left, top, right, bottom int32
		s.lib.box(page, levelWord, &left, &top, &right, &bottom)
		box := document.Box{float64(left), float64(top), float64(right), float64(bottom)}
		current.add(text, box, float64(s.lib.confidence(it, levelWord))/100)
	}
	finish()
	return lines, nil
}

// text copies the text of the word or line that an iterator is at.
func (s *session) text(it uintptr, level int32) string {
	text := s.lib.text(it, level)
	defer s.lib.freeText(text)
	return unix.BytePtrToString(text)
}

func (s *session) startLine(page uintptr) lineBuilder {
	var x0, y0, x1, y1, turn, writing, lineOrder int32
	var skew float32
	s.lib.baseline(page, levelLine, &x0, &y0, &x1, &y1)
	s.lib.orientation(page, &turn, &writing, &lineOrder, &skew)
	return newLineBuilder(float64(x1-x0), float64(y1-y0), writing == writingTopToBottom)
}

// detection is what the orientation model makes of a page.
type detection struct {
	turn       int // clockwise
	script     string
	scriptConf float32
}

// detect fails on a page with little text, and if the orientation model is not installed.
func (s *session) detect(p picture) (detection, bool) {
	if s.load(protocol.OrientationModel, engineLegacy) != nil {
		return detection{}, false
	}
	defer s.show(p, segmentOrientation)()
	var turn int32
	var turnConf, scriptConf float32
	var script *byte
	if s.lib.detect(s.api, &turn, &turnConf, &script, &scriptConf) == 0 {
		return detection{}, false
	}
	return detection{turn: int(turn), script: unix.BytePtrToString(script), scriptConf: scriptConf}, true
}
