package layout

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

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
		for word := range strings.FieldsSeq(textOf(c.text, " ")) {
			if n, err := strconv.ParseFloat(tickSigns.Replace(word), 64); err == nil && !year.MatchString(word) {
				rows[c.row], columns[c.column] = append(rows[c.row], -n), append(columns[c.column], n)
			}
		}
	}
	onAxes := axisLength(columns[0]) + axisLength(columns[len(columns)-1]) + axisLength(rows[0]) + axisLength(rows[len(rows)-1])
	places := g.rows() * g.columns()
	if onAxes > 0 && float64(filled-onAxes) < maxFilledShare*float64(places-onAxes) {
		return true
	}
	return !named && (float64(filled) < maxNamelessFilledShare*float64(places) || g.rows() < minNamelessRows && g.columns() < minTableEdges)
}

var tickSigns = strings.NewReplacer(",", "", "%", "", "$", "", "€", "", "−", "-", "–", "-")

// axisLength counts the numbers if there are several, and they go down in equal steps.
func axisLength(numbers []float64) int {
	const minTicks, slackShare = 4, 1e-6
	if len(numbers) < minTicks {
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
