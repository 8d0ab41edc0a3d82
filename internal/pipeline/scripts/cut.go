package scripts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

const (
	// sureConf is the confidence from which the first engine's word may stay.
	sureConf = 0.9
	// A word's end is known to within reachHeights of the line, and a gap of spaceHeights is a space.
	reachHeights, spaceHeights = 0.2, 0.14
)

// The first engine reads some characters of other scripts as its own, and is sure of them.
var (
	// numberWithTail is an amount whose unit, such as 원 or 年, may have been read as "%" or "7H".
	numberWithTail = regexp.MustCompile(`^\D?\d[\d.,]*[^\d.,:)]\S?$`)
	// likeArabicDigits may be a number such as ٢٧ or ١٥.
	likeArabicDigits = regexp.MustCompile(`^[\d.,/]*[YVATEoO][\dYVATEoO.,/]*$|^[0179.,]{1,3}$`)
)

// isSuspect reports whether a word has the shape of a misreading of a script.
func isSuspect(text, script string) bool {
	switch script {
	case "arabic":
		return likeArabicDigits.MatchString(text)
	case "hangul", "han", document.ScriptKana:
		return numberWithTail.MatchString(text)
	default:
		return false
	}
}

// cut divides a row into the words that stay and the runs between them. On a foreign
// page, which is mostly in the main script, what is unsure is taken to be in that too.
func (r *row) cut(img *pixels.Image, main string, foreign bool) {
	script := main
	if len(r.named) > 0 {
		script = longest(r.named).Script
	}
	strict := foreign || len(r.named) > 0
	var guesses []token
	for _, word := range r.line.Words {
		t := token{Word: word, span: r.spanOf(word.Quad), first: true}
		if isSuspect(t.Text, script) || strict && (t.Conf < sureConf && !isNumber(t) || r.isScrap(t)) {
			guesses = append(guesses, t)
		} else {
			r.kept = append(r.kept, t)
		}
	}
	if len(guesses)+len(r.named) == 0 && (!foreign || len(r.others) == 0) {
		return
	}

	ink := newProfile(img, r.line.Quad)
	for i := 0; i <= len(r.kept); i++ {
		between := span{0, 1}
		if i > 0 {
			between.from = r.kept[i-1].to
		}
		if i < len(r.kept) {
			between.to = r.kept[i].from
		}
		next := r.runIn(between, guesses, script, foreign)
		if next == nil {
			continue
		}
		if i > 0 {
			next.from, next.gluedLeft = ink.gapNear(between.from, r.height())
		}
		if i < len(r.kept) {
			next.to, r.kept[i].glued = ink.gapNear(between.to, r.height())
		}
		if next.length() > 0 {
			next.quad, r.runs = r.line.Quad.Part(next.from, next.to), append(r.runs, next)
		}
	}
}

// isNumber reports whether a token is several digits that are likely right. They are still better than another engine's.
func isNumber(t token) bool {
	const likelyConf, fewestDigits = 0.5, 3
	return t.Conf >= likelyConf && len(t.Text) >= fewestDigits && strings.Trim(t.Text, "0123456789.,/-") == ""
}

// isScrap reports whether a token is a sign, or a lone character, at the edge of writing that it may be a part of.
func (r *row) isScrap(t token) bool {
	isSign := !strings.ContainsFunc(t.Text, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
	if !isSign && utf8.RuneCountInString(t.Text) > 1 || strings.ContainsAny(t.Text, "█☐☑") {
		return false
	}
	return slices.ContainsFunc(r.named, func(d document.Doubt) bool { return -r.spanOf(d.Quad).overlap(t.span) < 2*reachHeights*r.height() })
}

// runIn is the run between two words that stay, or nil if there is nothing to read there.
func (r *row) runIn(between span, guesses []token, script string, foreign bool) *run {
	isOutside := func(d document.Doubt) bool { return !between.contains(r.spanOf(d.Quad).middle()) }
	named := slices.DeleteFunc(slices.Clone(r.named), isOutside)
	unread := slices.ContainsFunc(r.others, func(d document.Doubt) bool { return d.Kind == document.DoubtUnread && !isOutside(d) })
	guesses = slices.DeleteFunc(slices.Clone(guesses), func(t token) bool { return !between.contains(t.middle()) })
	next := &run{span: between, script: script, guesses: guesses}
	switch {
	case len(named) > 0:
		next.script, next.remedy = longest(named).Script, longest(named).Remedy
	case len(guesses) > 0 || unread && foreign:
		next.optional = !foreign
	default:
		return nil
	}
	return next
}

func longest(doubts []document.Doubt) document.Doubt {
	return slices.MaxFunc(doubts, func(a, b document.Doubt) int { return cmp.Compare(a.Quad.Length(), b.Quad.Length()) })
}

// profile says for each column of a row whether it has ink.
type profile []bool

func newProfile(img *pixels.Image, quad document.Quad) profile {
	const height, maxWidth, margin = 48, 1 << 13, 6 // pixels; the margin may have parts of the neighbouring lines
	strip := pixels.Strip(img, quad, height, maxWidth)
	inked := make(profile, strip.Width)
	for y := margin; y < height-margin; y++ {
		for x, level := range strip.Row(y) {
			inked[x] = inked[x] || level < pixels.StripInk
		}
	}
	return inked
}

// gapNear finds the middle of the widest gap in the ink near a place, and reports whether it is too narrow for a space.
func (p profile) gapNear(at, height float64) (middle float64, narrow bool) {
	width := float64(len(p))
	var widest span
	for x := max(0, int((at-reachHeights*height)*width)); x < min(len(p), int((at+reachHeights*height)*width)+1); x++ {
		from := x
		for from > 0 && !p[x] && !p[from-1] {
			from--
		}
		for x < len(p) && !p[x] {
			x++
		}
		if gap := (span{float64(from) / width, float64(x) / width}); gap.length() > widest.length() {
			widest = gap
		}
	}
	if widest.length() == 0 {
		return at, true
	}
	return widest.middle(), widest.length() < spaceHeights*height
}
