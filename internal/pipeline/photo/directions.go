package photo

import (
	"cmp"
	"math"
	"slices"

	"quire/internal/document"
)

const (
	// maxWindows bounds the windows of one pass over a photograph.
	maxWindows = 1000
	// A sample has its say within about these distances. Margins are fewer than lines, and less exact.
	acrossReachHeights, downReachHeights = 3.5, 8
	// minLineCoherence is for windows on a line that was read, and minEdgeCoherence for those that may show anything.
	minLineCoherence, minEdgeCoherence = 0.3, 0.7
)

// lineWindows looks through at most so many windows, spread evenly along the lines. A line's
// own quad is straight, so it tells only the mean direction of a line that curves.
func (s *survey) lineWindows(most int) []window {
	const minLengthHeights = 2.5
	count := func(q document.Quad) int {
		if q.Length() < minLengthHeights*q.Thickness() {
			return 0
		}
		return int(math.Ceil(min(maxWindows, q.Length()/q.Thickness()/windowLengthHeights)))
	}
	total := 0
	for _, q := range s.lines {
		total += count(q)
	}
	var windows []window
	due := 0
	for _, q := range s.lines {
		for i, n := 0, count(q); i < n; i++ {
			if due += most; due < total {
				continue
			}
			due %= total
			if w := s.look(middleOf(q, (float64(i)+0.5)/float64(n)), q.Angle(), q.Thickness()); w.isCoherent(minLineCoherence) {
				windows = append(windows, w)
			}
		}
	}
	return windows
}

func samplesOf(windows []window) []sample {
	samples := make([]sample, len(windows))
	for i, w := range windows {
		samples[i] = w.sample()
	}
	return samples
}

// everywhere looks across the whole photograph, to find the print that the first reading missed, and rules and edges.
func (s *survey) everywhere(across *field) []window {
	spacing := s.spacing()
	var windows []window
	for y := s.bounds[1] + spacing/2; y < s.bounds[3]; y += spacing {
		for x := s.bounds[0] + spacing/2; x < s.bounds[2]; x += spacing {
			at := document.Point{x, y}
			windows = append(windows, s.look(at, across.at(at), s.height))
		}
	}
	return windows
}

func (s *survey) spacing() float64 {
	const minHeights = 2.5
	return max(minHeights*s.height, math.Sqrt(s.bounds.Area()/maxWindows), max(s.bounds.Width(), s.bounds.Height())/maxWindows)
}

// paragraphs picks the windows that show print amid more print. By itself, a rough edge may pass for a line.
func (s *survey) paragraphs(windows []window) []window {
	const minAround, reachSpacings = 5, 1.5 // of nine, with the window itself
	printed := slices.DeleteFunc(slices.Clone(windows), func(w window) bool { return !w.isPrint() || !w.isOnLightGround() })
	reach := reachSpacings * s.spacing()
	return slices.DeleteFunc(slices.Clone(printed), func(w window) bool {
		around := 0
		for _, other := range printed {
			if max(math.Abs(other.at[0]-w.at[0]), math.Abs(other.at[1]-w.at[1])) < reach {
				around++
			}
		}
		return around < minAround
	})
}

// margins finds where the starts or the ends of successive lines are in line. A sample's angle is
// that of a line square to the margin, so on a flat page it is 0.
func (s *survey) margins() []sample {
	const runLines = 5
	var samples []sample
	for _, end := range []float64{0, 1} {
		points := make([]document.Point, len(s.lines))
		for i, q := range s.lines {
			points[i] = middleOf(q, end)
		}
		slices.SortFunc(points, func(a, b document.Point) int { return cmp.Compare(a[1], b[1]) })
		below := make([]int, len(points))
		for i := range points {
			below[i] = s.nextInMargin(points, i)
		}
		for i := range points {
			run := make([]document.Point, 0, runLines)
			for j := i; j >= 0 && len(run) < runLines; j = below[j] {
				run = append(run, points[j])
			}
			if len(run) == runLines && s.isStraight(run) {
				first, last := run[0], run[runLines-1]
				samples = append(samples, sample{document.Between(first, last, 0.5), math.Atan2(first[0]-last[0], last[1]-first[1]), 1})
			}
		}
	}
	return samples
}

// nextInMargin is the first of the points, which are sorted from the top, that is about under the ith, or -1.
func (s *survey) nextInMargin(points []document.Point, i int) int {
	const minDropHeights, maxDropHeights, maxLean, maxShiftHeights, lookAhead = 0.5, 3.5, 0.45, 0.7, 100
	for j := i + 1; j < min(len(points), i+lookAhead); j++ {
		drop, shift := (points[j][1]-points[i][1])/s.height, math.Abs(points[j][0]-points[i][0])/s.height
		if drop > maxDropHeights {
			break
		}
		if drop > minDropHeights && shift < min(maxLean*drop, maxShiftHeights) {
			return j
		}
	}
	return -1
}

func (s *survey) isStraight(run []document.Point) bool {
	const maxOffsetHeights = 0.15
	first, last := run[0], run[len(run)-1]
	return !slices.ContainsFunc(run, func(p document.Point) bool {
		return math.Abs(p[0]-document.Between(first, last, (p[1]-first[1])/(last[1]-first[1]))[0]) > maxOffsetHeights*s.height
	})
}

// edges gives the directions that the windows on the sheet show across it, and looks at each for a rule or an edge that runs down.
func (s *survey) edges(paper *paper, windows []window, down *field) (alongLines, alongMargins []sample) {
	const downWindowHeights = 1.5
	for _, w := range windows {
		if !paper.holds(s.toPhoto.Apply(w.at)) {
			continue
		}
		if w.isPrint() || w.isCoherent(minEdgeCoherence) {
			alongLines = append(alongLines, w.sample())
		}
		if edge := s.look(w.at, down.at(w.at)+math.Pi/2, downWindowHeights*s.height); edge.isCoherent(minEdgeCoherence) {
			edge.angle -= math.Pi / 2
			alongMargins = append(alongMargins, edge.sample())
		}
	}
	return alongLines, alongMargins
}

// fit gives the way across the sheet, and the way that is square to its margins.
func (s *survey) fit(lines, margins []sample) (across, down *field) {
	// Where nothing shows the way down, it is square to the lines.
	const squareSamples, squareWeight = 100, 0.02
	square := thinned(lines, squareSamples)
	for i := range square {
		square[i].weight = squareWeight
	}
	return newField(lines, s.bounds, acrossReachHeights*s.height), newField(append(square, margins...), s.bounds, downReachHeights*s.height)
}

// thinned picks at most so many samples, evenly.
func thinned(samples []sample, most int) []sample {
	picked := make([]sample, min(most, len(samples)))
	for i := range picked {
		picked[i] = samples[i*len(samples)/len(picked)]
	}
	return picked
}
