package layout

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const minTicks = 4

// isChart reports whether the grid is more likely a chart's lettering: numbers that lie about beside an axis, or with no name at all.
func (g *grid) isChart() bool {
	const maxFilledShare, maxNamelessFilledShare, minNamelessRows = 0.6, 0.8, 4
	rows, columns := make([][]float64, g.rows()), make([][]float64, g.columns())
	filled, named := 0, false
	for _, c := range g.cells {
		if !c.filled() {
			continue
		}
		filled++
		named = named || !newPhrase(slices.Concat(c.text...)).isValue() && (c.row == 0 || c.column == 0)
		ticks := ticksOf(c)
		if c.column == 0 && axisLength(ticks, minTicks-1) == len(c.text) && !strings.ContainsFunc(textOf(c.text, ""), unicode.IsLetter) {
			return true // a whole axis beside one plot
		}
		for _, n := range ticks {
			rows[c.row], columns[c.column] = append(rows[c.row], -n), append(columns[c.column], n)
		}
	}
	onAxes := 0
	for _, edge := range [][]float64{columns[0], columns[len(columns)-1], rows[0], rows[len(rows)-1]} {
		onAxes += axisLength(edge, minTicks)
	}
	places := g.rows() * g.columns()
	if onAxes > 0 && float64(filled-onAxes) < maxFilledShare*float64(places-onAxes) || g.repeatsAxis() {
		return true
	}
	return !named && (float64(filled) < maxNamelessFilledShare*float64(places) || g.rows() < minNamelessRows && g.columns() < minTableEdges)
}

// repeatsAxis reports whether the rows that start with a tick only repeat it, as those of charts side by side do.
func (g *grid) repeatsAxis() bool {
	var axis []float64
	for _, cells := range g.byRow() {
		if len(cells) < 2 {
			continue
		}
		first := ticksOf(cells[0])
		if len(first) != 1 {
			continue
		}
		if slices.ContainsFunc(cells[1:], func(c cell) bool { return !slices.Equal(ticksOf(c), first) }) {
			return false
		}
		axis = append(axis, first[0])
	}
	return axisLength(axis, minTicks) > 0
}

var tickSigns = strings.NewReplacer(",", "", "%", "", "$", "", "€", "", "−", "-", "–", "-")

// ticksOf returns the cell's numbers, other than years. A tick's own stroke is often read as a dash after its number.
func ticksOf(c cell) []float64 {
	var ticks []float64
	for word := range strings.FieldsSeq(textOf(c.text, " ")) {
		n, err := strconv.ParseFloat(strings.TrimSuffix(tickSigns.Replace(word), "-"), 64)
		if err == nil && !year.MatchString(word) {
			ticks = append(ticks, n)
		}
	}
	return ticks
}

// axisLength counts the numbers if there are enough, and they go down in equal steps.
func axisLength(numbers []float64, fewest int) int {
	const slackShare = 1e-6
	if len(numbers) < fewest {
		return 0
	}
	step := numbers[0] - numbers[1]
	for i := 1; i < len(numbers); i++ {
		if step <= 0 || math.Abs(numbers[i-1]-numbers[i]-step) > slackShare*step {
			return 0
		}
	}
	return len(numbers)
}
