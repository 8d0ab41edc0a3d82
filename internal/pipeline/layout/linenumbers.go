package layout

import (
	"slices"
	"strconv"

	"quire/internal/document"
)

// lineNumbers takes off the numbers that count a text's lines in its margins.
func (a *arranger) lineNumbers(pieces []*piece) (blocks []block, rest []*piece) {
	const minNumbers = 3
	numbers, text := partition(pieces, func(p *piece) bool { return row{p}.isNumber() })
	wordy, _ := partition(text, (*piece).wordy)
	if len(numbers) < minNumbers || len(wordy) < minNumbers {
		return nil, pieces
	}
	sortBy(numbers, (*piece).y)
	sortBy(text, (*piece).y)
	extent, taken := xSpan(boxOf(wordy)), map[*piece]bool{}
	for _, outside := range []func(*piece) bool{
		func(p *piece) bool { return p.box[2] < extent.from }, func(p *piece) bool { return p.box[0] > extent.to },
	} {
		column, _ := partition(numbers, outside)
		if len(column) < minNumbers || !countsLines(column, text) {
			continue
		}
		blocks = append(blocks, block{role: document.RoleMargin, label: "line_numbers", rows: []row{column}})
		for _, p := range column {
			taken[p] = true
		}
	}
	return blocks, slices.DeleteFunc(pieces, func(p *piece) bool { return taken[p] })
}

// countsLines tells line numbers from those of a table's rows, a list's items or a table of contents:
// they go up by one for each line of running text. Both lists are sorted from the top.
func countsLines(numbers, text []*piece) bool {
	const minCountingShare, minRunOnShare, maxPiecesPerLine, sparseStep = 0.7, 0.25, 1.3, 5
	counting, sparse := 0, true
	for i := 1; i < len(numbers); i++ {
		above, _ := strconv.Atoi(numbers[i-1].text)
		below, _ := strconv.Atoi(numbers[i].text)
		lines := len(within(text, span{numbers[i-1].y() + numbers[i].size/2, numbers[i].y() + numbers[i].size/2}))
		if step := below - above; step == 1 && lines <= 2 || step > 0 && step%sparseStep == 0 && 2*lines > step && lines <= 2*step {
			counting, sparse = counting+1, sparse && step > 1
		}
	}
	beside := within(text, span{numbers[0].box[1], numbers[len(numbers)-1].box[3]})
	runsOn := share(beside, func(p *piece) bool { return p.wordy() && startsLower(p.text) }) >= minRunOnShare &&
		share(beside, (*piece).wordy) > 1/maxPiecesPerLine
	return float64(counting) >= minCountingShare*float64(len(numbers)-1) && (runsOn || sparse && mostlyWords(beside))
}
