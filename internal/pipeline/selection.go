package pipeline

import (
	"slices"
	"strconv"
	"strings"

	"quire/internal/document"
)

// span is the pages from first to last, both included.
type span struct{ first, last int }

// toEnd is the last page of a span such as "5-".
const toEnd = -1

// parseSelection reads a list such as "0,2-4,9-". An empty one selects every page.
func parseSelection(text string) ([]span, error) {
	if text == "" {
		return []span{{0, toEnd}}, nil
	}
	var spans []span
	for part := range strings.SplitSeq(text, ",") {
		s, ok := parseSpan(part)
		if !ok {
			return nil, document.Errorf(document.CodeInvalidRequest,
				`pages must list page numbers from 0 and rising ranges, as in "0,2-4"; %.40q is neither`, part)
		}
		spans = append(spans, s)
	}
	return spans, nil
}

func parseSpan(text string) (span, bool) {
	number := func(text string) (int, bool) {
		n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		return int(n), err == nil
	}
	from, to, isRange := strings.Cut(text, "-")
	first, ok := number(from)
	switch {
	case !ok || !isRange:
		return span{first, first}, ok
	case strings.TrimSpace(to) == "":
		return span{first, toEnd}, true
	}
	last, ok := number(to)
	return span{first, last}, ok && first <= last
}

// selectPages lists, in order and once each, the pages that text selects out of count.
func selectPages(text string, count int, ifThere bool) ([]int, error) {
	spans, err := parseSelection(text)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(spans, func(a, b span) int { return a.first - b.first })
	var pages []int
	next := 0
	for _, s := range spans {
		if highest := max(s.first, s.last); highest >= count && (!ifThere || spans[0].first >= count) {
			return nil, document.Errorf(document.CodeInvalidRequest,
				"pages names page %d, but the document's pages are 0 to %d", highest, count-1)
		}
		if s.last == toEnd || s.last >= count {
			s.last = count - 1
		}
		for next = max(next, s.first); next <= s.last; next++ {
			pages = append(pages, next)
		}
	}
	return pages, nil
}
