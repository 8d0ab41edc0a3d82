package layout

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// A postcode beside a town, as most countries write it, and those of Britain, Canada and the Netherlands.
	postcode = regexp.MustCompile(`^(?:[A-Z]{1,2}-)?(?:\d{4,6}|\d{2,4}[- ]\d{2,4})(?: [A-Z]{2})?,? \p{Lu}\pL|` +
		`\pL\pL[.,]? \d{4,6}(?:-\d{4})?(?:$|, \pL)|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b`)
	street = regexp.MustCompile(`^\d{1,5}[a-zA-Z]?,? \pL{2}|\pL[.,]? \d{1,4} ?[a-zA-Z]?(?:$|,)`)
)

// addressBlocks reads an address, and the block that stands beside it, one after the other. They start
// with the first n rows, and the longer one may go on. It also counts the rows that they take.
func (a *arranger) addressBlocks(rows []row, n int) (blocks []block, used int) {
	const maxRows, minRows, minGutterHeights, maxPitchHeights = 12, 2, 2, 1.8
	if n < minRows || n > maxRows {
		return nil, 0
	}
	for n < min(len(rows), maxRows) && rows[n].y()-rows[n-1].y() < maxPitchHeights*rows[n][0].size && startsUnder(rows[n], rows[:n]) {
		n++
	}
	pieces := slices.Concat(rows[:n]...)
	var inked []span
	for _, p := range pieces {
		inked = append(inked, xSpan(p.box))
	}
	inked = cover(inked)
	for i := 1; i < len(inked); i++ {
		if inked[i].from-inked[i-1].to < minGutterHeights*pieces[0].size {
			continue
		}
		before, after := partition(pieces, func(p *piece) bool { return p.x() < inked[i].from })
		left, right := a.frame.rowsOf(before), a.frame.rowsOf(after)
		if isAddress(left) && a.standsAlone(right, left) || isAddress(right) && a.standsAlone(left, right) {
			return slices.Concat(a.textBlocks(left), a.textBlocks(right)), n
		}
	}
	return nil, 0
}

// startsUnder reports whether r is a single phrase that is flush with a piece of the last row, and no wider than a block.
func startsUnder(r row, above []row) bool {
	box := boxOf(r)
	return len(r.cells()) == 1 && box.Width() < boxOf(slices.Concat(above...)).Width()/2 &&
		slices.ContainsFunc(above[len(above)-1], func(p *piece) bool {
			return min(math.Abs(p.box[0]-box[0]), math.Abs(p.box[2]-box[2])) < p.size
		})
}

// isAddress reports whether the rows are a name, and under it a street or a town with its postcode.
// A column of a table has the same kind of entry in every row.
func isAddress(rows []row) bool {
	const minRows, maxPostcodes, maxStreets = 3, 2, 2
	if len(rows) < minRows || strings.ContainsFunc(rows[0].text(), unicode.IsDigit) && !isLabel(rows[0].text()) {
		return false
	}
	postcodes, streets := 0, 0
	for _, r := range rows[1:] {
		switch text := r.text(); {
		case len(r.cells()) > 1 && !isLabel(r.cells()[0].text()), isLabel(text):
			return false
		case postcode.MatchString(text):
			postcodes++
		case street.MatchString(text):
			streets++
		}
	}
	return len(rows[0].cells()) == 1 && postcodes <= maxPostcodes && streets <= maxStreets && postcodes+streets < len(rows) &&
		(postcodes > 0 && (streets > 0 || postcodes < len(rows)-2) || streets > 0 && isLabel(rows[0].text()))
}

// standsAlone reports whether rows make sense without the address beside them: they are not its labels or its values.
func (a *arranger) standsAlone(rows, address []row) bool {
	const minFieldShare = 0.6
	fields := share(rows, func(r row) bool {
		label, value, found := strings.Cut(r.text(), ":")
		return found && strings.ContainsFunc(label, unicode.IsLetter) && value != "" ||
			len(r.cells()) == 2 && !r[0].numeric() && r[len(r)-1].numeric() && r[0].x() > address[0][0].x() && len(rows) != len(address)
	})
	titled := len(rows) > 1 && isLabel(rows[0].text()) && isLabel(address[0].text()) && !isLabel(rows[1].text())
	return isAddress(rows) || fields >= minFieldShare || titled || a.hasAddress(rows)
}

// hasAddress reports whether the first of several columns is an address.
func (a *arranger) hasAddress(rows []row) bool {
	_, n := a.addressBlocks(rows, len(rows))
	return n > 0
}
