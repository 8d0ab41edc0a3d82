package layout

import (
	"cmp"
	"slices"

	"quire/internal/document"
)

// span is an interval along one axis.
type span struct{ from, to float64 }

func xSpan(b document.Box) span { return span{b[0], b[2]} }
func ySpan(b document.Box) span { return span{b[1], b[3]} }

func (s span) length() float64         { return s.to - s.from }
func (s span) middle() float64         { return (s.from + s.to) / 2 }
func (s span) contains(v float64) bool { return s.from <= v && v <= s.to }
func (s span) union(o span) span       { return span{min(s.from, o.from), max(s.to, o.to)} }
func (s span) grow(by float64) span    { return span{s.from - by, s.to + by} }

// overlap is the length that both cover. It is negative if there is a gap between them.
func (s span) overlap(o span) float64 { return min(s.to, o.to) - max(s.from, o.from) }

// cover sorts the spans and joins those that touch.
func cover(spans []span) []span {
	sortBy(spans, func(s span) float64 { return s.from })
	var joined []span
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last] = joined[last].union(s)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func touch(a, b document.Box) bool {
	return xSpan(a).overlap(xSpan(b)) >= 0 && ySpan(a).overlap(ySpan(b)) >= 0
}

// sortBy is stable, so that lines without a position keep the order they came in.
func sortBy[T any](items []T, key func(T) float64) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

func partition[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

func count[T any](items []T, test func(T) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// share is the part of items that pass the test, or 0 if there are none.
func share[T any](items []T, test func(T) bool) float64 {
	return float64(count(items, test)) / float64(max(len(items), 1))
}

// clusters groups the items that are linked, directly or through others.
func clusters[T any](items []T, linked func(a, b T) bool) [][]T {
	var groups [][]T
	for rest := slices.Clone(items); len(rest) > 0; {
		group := []T{rest[0]}
		rest = rest[1:]
		for i := 0; i < len(group); i++ {
			rest = slices.DeleteFunc(rest, func(item T) bool {
				joins := linked(group[i], item)
				if joins {
					group = append(group, item)
				}
				return joins
			})
		}
		groups = append(groups, group)
	}
	return groups
}
