package layout

import (
	"math"

	"quire/internal/document"
)

// track follows a thin dark line from one scan across it to the next.
type track struct {
	firstScan, lastScan int
	first, last         float64 // where it crossed those scans
	hits, onText        int
	sum                 float64 // of its crossings
	travel              float64 // how far they moved, back and forth
}

// findRules scans across the page once a cell, and keeps the ridges that run on
// straight. Comparing a pixel with its surroundings finds faint rules on any paper.
func (c *canvas) findRules(down bool) []document.Quad {
	const minAcrossHeights, minDownHeights = 2.5, 1.2
	const maxMissedScans = 2 // as where another rule crosses
	scans, shortest := c.columns, minAcrossHeights*c.textHeight
	if down {
		scans, shortest = c.rows, minDownHeights*c.textHeight
	}
	slack := 1 + float64(c.step)/samplesPerCell
	var rules []document.Quad
	var open, next []track
	var sweep sweep
	for scan := range scans + maxMissedScans + 1 {
		var ridges []float64
		if scan < scans {
			if scan%sweepScans == 0 {
				sweep.run(c, scan, scans, down)
			}
			ridges = sweep.ridges[scan%sweepScans]
		}
		rest := open
		// Both lists are in order along the scan, so one pass pairs them.
		passTo := func(position float64) {
			for ; len(rest) > 0 && rest[0].last < position; rest = rest[1:] {
				if t := rest[0]; scan-t.lastScan <= maxMissedScans && t.hits > 1 {
					next = append(next, t)
				} else if t.isRule(float64(c.step), shortest, slack) {
					rules = append(rules, t.quad(float64(c.step), down))
				}
			}
		}
		for _, position := range ridges {
			passTo(position - slack)
			t := track{firstScan: scan, first: position, last: position}
			if len(rest) > 0 && rest[0].last <= position+slack {
				t, rest = rest[0], rest[1:]
			}
			t.travel += math.Abs(position - t.last)
			t.lastScan, t.last, t.hits, t.sum = scan, position, t.hits+1, t.sum+position
			x, y := scan*c.step, int(position)
			if down {
				x, y = y, x
			}
			t.onText += int(c.at(x, y) & onText)
			next = append(next, t)
		}
		passTo(math.Inf(1))
		open, next = next, open[:0]
	}
	return rules
}

func (t track) isRule(step, shortest, slack float64) bool {
	const (
		minHits, minHitShare, maxOnTextShare            = 5, 0.8, 0.9
		maxLetteringRatio, lengthPerBow, slackPerJitter = 4, 300, 5
	)
	scans := t.lastScan - t.firstScan + 1
	length := float64(scans) * step
	bow := math.Abs(t.sum/float64(t.hits) - (t.first+t.last)/2)
	jitter := (t.travel - math.Abs(t.last-t.first)) / float64(t.hits)
	// The strokes of letters line up by chance, but not for long.
	lettering := 2*t.onText > t.hits && length < maxLetteringRatio*shortest || float64(t.onText)/float64(t.hits) > maxOnTextShare
	return length >= shortest && t.hits >= minHits && float64(t.hits)/float64(scans) >= minHitShare &&
		!lettering && bow < slack/2+length/lengthPerBow && jitter < slack/slackPerJitter
}

func (t track) quad(step float64, down bool) document.Quad {
	from, to := float64(t.firstScan)*step, float64(t.lastScan+1)*step
	if down {
		return document.Quad{{t.first + 0.5, from}, {t.last + 0.5, to}, {t.last - 0.5, to}, {t.first - 0.5, from}}
	}
	return document.Quad{{from, t.first - 0.5}, {to, t.last - 0.5}, {to, t.last + 0.5}, {from, t.first + 0.5}}
}
