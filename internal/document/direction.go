package document

import (
	"slices"
	"strings"
)

// ReadingOrder takes words, or longer pieces of a row, from left to right, and puts them in the order that they are read
// in. It undoes Unicode's bidirectional algorithm between them. The direction of the text around the row
// decides where the row's two ends disagree. It returns whether the row is read from right to left.
func ReadingOrder[T any](items []T, text func(T) string, usuallyRightToLeft bool) (rightToLeft bool) {
	direction := func(item T) int { return RightToLeftBalance(text(item)) }
	rightToLeft = usuallyRightToLeft
	if first := slices.IndexFunc(items, func(item T) bool { return direction(item) != 0 }); first >= 0 {
		last := len(items) - 1
		for direction(items[last]) == 0 {
			last--
		}
		if (direction(items[first]) > 0) == (direction(items[last]) > 0) {
			rightToLeft = direction(items[first]) > 0
		}
	}
	for i := 0; i < len(items); i++ {
		if d := direction(items[i]); d == 0 || (d > 0) == rightToLeft {
			continue
		}
		// A phrase that runs the other way. In a right-to-left row, it takes along the numbers that follow it.
		end := i
		for j := i + 1; j < len(items); j++ {
			d := direction(items[j])
			if d != 0 && (d > 0) == rightToLeft {
				break
			}
			if d != 0 || rightToLeft && strings.ContainsAny(text(items[j]), "0123456789") {
				end = j
			}
		}
		slices.Reverse(items[i : end+1])
		i = end
	}
	if rightToLeft {
		slices.Reverse(items)
	}
	return rightToLeft
}
