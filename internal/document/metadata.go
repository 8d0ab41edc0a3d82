package document

import (
	"sort"
	"strconv"
	"strings"
	"time"
)

// Metadata is what a file says of itself.
type Metadata struct {
	Title    string    `json:"title,omitempty"`
	Author   string    `json:"author,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	Modified time.Time `json:"modified,omitzero"`
}

// LabelRange says how a PDF's pages are numbered in print, from the page First on.
type LabelRange struct {
	First  int    `json:"first"`
	Prefix string `json:"prefix,omitempty"`
	// Style is PDF's: D for digits, R or r for Roman numerals, A or a for letters, or empty for no number.
	Style string `json:"style,omitempty"`
	Start int    `json:"start"`
}

// PageLabel is a page's printed label, or empty. The ranges are in order.
func PageLabel(ranges []LabelRange, index int) string {
	const mostSpelt, letters = 4999, 26
	after := sort.Search(len(ranges), func(i int) bool { return ranges[i].First > index })
	if after == 0 {
		return ""
	}
	r := ranges[after-1]
	n := r.Start + index - r.First
	number := strconv.Itoa(n)
	switch style := strings.ToUpper(r.Style); {
	case style == "":
		number = ""
	case n < 1 || n > mostSpelt:
	case style == "R":
		number = roman(n)
	case style == "A": // Z is followed by AA, and that by BB
		number = strings.Repeat(string(rune('A'+(n-1)%letters)), (n-1)/letters+1)
	}
	if r.Style == strings.ToLower(r.Style) {
		number = strings.ToLower(number)
	}
	return r.Prefix + number
}

func roman(n int) string {
	var out strings.Builder
	signs := strings.Fields("M CM D CD C XC L XL X IX V IV I")
	for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		out.WriteString(strings.Repeat(signs[i], n/value))
		n %= value
	}
	return out.String()
}
