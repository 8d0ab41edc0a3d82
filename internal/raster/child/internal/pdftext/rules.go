package pdftext

import (
	"slices"

	"quire/internal/document"
)

// Lengths, in points.
const (
	shortestRule, thickestRule = 6, 3
	// shortestStrike crosses one narrow letter.
	shortestStrike = 2
	widestDotGap   = 4
)

const maxRules = 4000

// ruleList gathers a page's thin, level or upright lines.
type ruleList struct {
	point float64 // in pixels
	rules []document.Box
	more  bool // than were kept
	// short has those that can only strike a letter out.
	short []document.Box
	// pending is the last line, which the dots or dashes that follow may lengthen.
	pending document.Box
}

func (l *ruleList) thin(box document.Box) bool { return thickness(box) <= thickestRule*l.point }

func (l *ruleList) add(box document.Box) {
	joined := l.pending.Union(box)
	dot := length(box) < shortestRule*l.point
	inLine := thickness(joined) <= max(thickness(l.pending), thickness(box))+l.point/4
	near := length(joined) <= length(l.pending)+length(box)+widestDotGap*l.point
	if !dot || !inLine || !near {
		l.flush()
		joined = box
	}
	l.pending = joined
}

func (l *ruleList) addSides(b document.Box) {
	for _, side := range []document.Box{
		{b[0], b[1], b[2], b[1] + 1}, {b[0], b[3] - 1, b[2], b[3]}, {b[0], b[1], b[0] + 1, b[3]}, {b[2] - 1, b[1], b[2], b[3]},
	} {
		l.add(side)
	}
}

// flush ends the pending line.
func (l *ruleList) flush() {
	const leastAspect = 4
	box := l.pending
	switch l.pending = (document.Box{}); {
	case length(box) < max(shortestStrike*l.point, leastAspect*thickness(box)):
	case length(box) < shortestRule*l.point:
		if len(l.short) < maxRules {
			l.short = append(l.short, box)
		}
	case len(l.rules) == maxRules:
		l.more = true
	default:
		l.rules = append(l.rules, box)
	}
}

// dropWithin removes the lines that are inside a box.
func (l *ruleList) dropWithin(box document.Box) {
	l.rules = slices.DeleteFunc(l.rules, func(rule document.Box) bool { return box.Union(rule) == box })
}

// quads gives the rules as lines a pixel thick, each running from its corner 0 to its corner 1.
func (l *ruleList) quads() (quads []document.Quad) {
	for _, rule := range l.rules {
		c := rule.Centre()
		if rule.Width() > rule.Height() {
			quads = append(quads, roundBox(document.Box{rule[0], c[1], rule[2], c[1]}.Grow(0.5, 0.5)).Quad())
			continue
		}
		b := roundBox(document.Box{c[0], rule[1], c[0], rule[3]}.Grow(0.5, 0.5))
		quads = append(quads, document.Quad{{b[2], b[1]}, {b[2], b[3]}, {b[0], b[3]}, {b[0], b[1]}})
	}
	return quads
}
