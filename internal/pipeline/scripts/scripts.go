// Package scripts completes a page whose engine has named some of its writing, but could not read it. It cuts
// that writing into runs, has another engine read them, and puts their words into the lines. It also says
// which languages a page is in.
//
// The first engine is the better at digits and at Latin, Cyrillic and Greek letters, so the words
// that it is sure of stay. What it made of the rest of such a line never does.
package scripts

import (
	"cmp"
	"maps"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Reader reads lines of one script. It returns one for each quad, or none at all if it cannot.
type Reader func(script string, quads []document.Quad) ([]document.Line, error)

// Confidences of a run's reading.
const (
	// fluentConf is what the right model reaches on most lines, and the wrong one on few.
	fluentConf = 0.8
	// Where at least fluentShare of a script's writing reaches it, a run is kept from leastConf. Elsewhere it needs loneConf.
	fluentShare, leastConf, loneConf = 0.4, 0.4, 0.88
)

// Wanted reports whether a page has writing for Complete to read.
func Wanted(page *document.Page) bool {
	return slices.ContainsFunc(page.Doubts, func(d document.Doubt) bool { return d.Kind == document.DoubtScript })
}

// Complete reads the page's writing in other scripts. What cannot be read stays a doubt. It returns how well the writing
// read, from 0 to 1. A page that was degraded for its script stays so only if much of it is still unread.
func Complete(page *document.Page, img *pixels.Image, read Reader) (merit float64, err error) {
	foreign := page.Degraded == document.DegradedScript
	rows := rowsOf(page)
	main := settleNames(rows)
	var runs []*run
	for _, r := range rows {
		r.cut(img, main, foreign)
		runs = append(runs, r.runs...)
	}

	named, suspected := partition(runs, func(r *run) bool { return !r.optional })
	if err := readRuns(named, read); err != nil {
		return 0, err
	}
	// The page's main script is worth a try on whatever else is left, once it has proved to be there.
	if slices.ContainsFunc(named, func(r *run) bool { return r.script == main && r.isRead() }) {
		for _, r := range named {
			if r.script != main && !r.isRead() {
				suspected = append(suspected, r)
			}
		}
		if _, err := readAs(main, suspected, read, fluentConf); err != nil {
			return 0, err
		}
	}

	rightToLeft := usualDirection(rows)
	page.Lines, page.Doubts = nil, nil
	for _, r := range rows {
		r.writeTo(page, rightToLeft)
	}
	if foreign && UnreadShare(page) < MostlyUnread {
		page.Degraded = ""
	}
	return meanConf(named), nil
}

// MostlyUnread is the UnreadShare from which a page counts as unread.
const MostlyUnread = 0.3

// UnreadShare is how much of the page's writing, by length, is left out for its script.
func UnreadShare(page *document.Page) float64 {
	var unread, read float64
	for _, d := range page.Doubts {
		if d.Kind == document.DoubtScript {
			unread += d.Quad.Length()
		}
	}
	for _, line := range page.Lines {
		for _, word := range line.Words {
			read += word.Quad.Length()
		}
	}
	return unread / max(1, unread+read)
}

// settleNames returns the script that most of the doubts' ink is named as. A name that is given only to a scrap or two
// is a mistake, and Japanese has Chinese characters too.
func settleNames(rows []*row) (main string) {
	const han, kanaShare, minorShare, scrapHeights = "han", 0.15, 0.2, 2.5
	lengths := map[string]float64{}
	for _, r := range rows {
		for _, d := range r.named {
			lengths[d.Script] += d.Quad.Length()
		}
	}
	japanese := lengths[document.ScriptKana] > kanaShare*lengths[han]
	if japanese {
		lengths[document.ScriptKana], lengths[han] = lengths[document.ScriptKana]+lengths[han], 0
	}
	main = slices.MaxFunc(slices.Sorted(maps.Keys(lengths)), func(a, b string) int { return cmp.Compare(lengths[a], lengths[b]) })
	for _, r := range rows {
		for i := range r.named {
			d := &r.named[i]
			if japanese && d.Script == han {
				d.Script = document.ScriptKana
			}
			if lengths[d.Script] < minorShare*lengths[main] && d.Quad.Length() < scrapHeights*d.Quad.Thickness() {
				d.Script, d.Remedy = main, ""
			}
		}
	}
	return main
}

// readRuns reads the runs of each script together.
func readRuns(runs []*run, read Reader) error {
	for len(runs) > 0 {
		var same []*run
		script := runs[0].script
		same, runs = partition(runs, func(r *run) bool { return r.script == script })
		lines, err := readAs(script, same, read, loneConf)
		if err != nil {
			return err
		}
		var all, fluent float64
		for _, line := range lines {
			if all += line.Quad.Length(); line.Conf >= fluentConf {
				fluent += line.Quad.Length()
			}
		}
		for i, line := range lines {
			if fluent >= fluentShare*all {
				same[i].offer(line, leastConf)
			}
		}
	}
	return nil
}

// readAs reads runs as one script, and lets each keep a reading of at least the given confidence.
func readAs(script string, runs []*run, read Reader, least float64) ([]document.Line, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	quads := make([]document.Quad, len(runs))
	for i, r := range runs {
		quads[i] = r.quad
	}
	lines, err := read(script, quads)
	for i, line := range lines {
		runs[i].offer(line, least)
	}
	return lines, err
}

func meanConf(runs []*run) float64 {
	var sum, length float64
	for _, r := range runs {
		sum, length = sum+r.quad.Length()*r.reading.Conf, length+r.quad.Length()
	}
	return sum / max(1, length)
}

func partition[T any](items []T, is func(T) bool) (those, others []T) {
	for _, item := range items {
		if is(item) {
			those = append(those, item)
		} else {
			others = append(others, item)
		}
	}
	return those, others
}
