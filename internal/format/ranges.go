package format

import "strconv"

// maxRanges keeps a reply's headers, which may have four such lists, within the 4 KiB that proxies allow by default.
const maxRanges = 700

// Ranges is a set of pages that are added in rising order.
type Ranges struct {
	Count int

	closed      string // the ranges before the last, each with its comma
	first, last int
}

func (r *Ranges) add(page int) {
	if r.Count > 0 && page != r.last+1 && len(r.closed) <= maxRanges {
		r.closed = r.String() + ","
	}
	if r.Count == 0 || page != r.last+1 {
		r.first = page
	}
	r.last = page
	r.Count++
}

// String is as in "0,2-4". A list that is too long for a header ends in "...".
func (r *Ranges) String() string {
	switch {
	case r.Count == 0:
		return ""
	case len(r.closed) > maxRanges:
		return r.closed + "..."
	case r.first == r.last:
		return r.closed + strconv.Itoa(r.first)
	default:
		return r.closed + strconv.Itoa(r.first) + "-" + strconv.Itoa(r.last)
	}
}

// RangesOf is the String of some pages.
func RangesOf(pages []int) string {
	var r Ranges
	for _, page := range pages {
		r.add(page)
	}
	return r.String()
}
