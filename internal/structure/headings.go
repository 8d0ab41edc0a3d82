package structure

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"quire/internal/document"
)

const (
	maxLevel = 6
	// maxStyles bounds the survey. A heading in yet another style goes by the nearest.
	maxStyles = 32
)

// headingSurvey learns what each style of heading stands for.
type headingSurvey struct {
	styles []style
	// bodySizes counts the rows of running text by their size, in half points.
	bodySizes map[int]int
	body      float64
	pages     int
	// shifts counts the declared headings by how much deeper they are than their numbers.
	shifts map[int]int
	shift  int
}

// style is a kind of type that headings are set in.
type style struct {
	set      setting
	capitals bool
	count    int
	// afterFirst counts those that are not on the first page.
	afterFirst int
	// declared and numbered count its headings by level and by the depth of their numbers.
	declared, numbered [maxLevel + 1]int
	level              int
}

func styleOf(b Block) style {
	_, title := document.CutSectionNumber(b.Text())
	const minCapitals = 6 // fewer are an abbreviation
	return style{set: b.set, capitals: title == strings.ToUpper(title) && title != strings.ToLower(title) && len(title) >= minCapitals}
}

func (s style) matches(o style, body float64) bool {
	const largeRatio = 1.15 // above which capitals make no difference
	return s.set.sameSize(o.set) && s.set.bold == o.set.bold && (s.capitals == o.capitals || s.set.size > largeRatio*body)
}

func (h *headingSurvey) add(blocks []Block) {
	const maxSizes = 64
	if h.pages++; h.pages == 1 {
		h.bodySizes, h.shifts = map[int]int{}, map[int]int{}
	}
	for _, b := range blocks {
		if size := int(math.Round(2 * b.set.size)); b.prose() && (len(h.bodySizes) < maxSizes || h.bodySizes[size] > 0) {
			h.bodySizes[size] += b.set.rows
		}
	}
	h.body = float64(commonest(h.bodySizes)) / 2
	for _, b := range blocks {
		if b.Role == document.RoleHeading {
			h.addHeading(b)
		}
	}
}

func (h *headingSurvey) addHeading(b Block) {
	depth := numberDepth(b)
	if b.Declared && depth > 0 {
		h.shifts[b.Level-depth]++
	}
	own := styleOf(b)
	at := slices.IndexFunc(h.styles, func(s style) bool { return s.matches(own, h.body) })
	if b.set.size == 0 || at < 0 && len(h.styles) == maxStyles {
		return
	}
	if at < 0 {
		at, h.styles = len(h.styles), append(h.styles, own)
	}
	s := &h.styles[at]
	s.count++
	s.numbered[depth]++
	if h.pages > 1 {
		s.afterFirst++
	}
	if b.Declared {
		s.declared[b.Level]++
	}
}

func numberDepth(b Block) int {
	depth, _ := document.CutSectionNumber(b.Text())
	return min(depth, maxLevel)
}

// commonest is the key with the highest count, and the least of those.
func commonest(counts map[int]int) (best int) {
	most := 0
	for key, n := range counts {
		if n > most || n == most && key < best {
			best, most = key, n
		}
	}
	return best
}

// highest is the first level that has a fair share of the votes, or 0. Sections and subsections may share a style.
func highest(votes [maxLevel + 1]int) int {
	const maxOutvotedRatio = 8
	most := slices.Max(votes[1:])
	return max(0, slices.IndexFunc(votes[1:], func(n int) bool { return n > 0 && maxOutvotedRatio*n >= most })+1)
}

// isNumbered reports whether the style's numbers are those of sections, and not of the odd step or year.
func (s style) isNumbered() bool { return 2*s.numbered[0] <= s.count }

// rank gives each style its level: that of its declared headings, else that of its numbers, else one below the next larger.
func (h *headingSurvey) rank() {
	slices.SortStableFunc(h.styles, func(a, b style) int { return cmp.Compare(b.prominence(), a.prominence()) })
	h.shift, h.bodySizes = commonest(h.shifts), nil
	settled, above := len(h.shifts) > 0, 0
	for i := range h.styles {
		s := &h.styles[i]
		switch depth := highest(s.numbered); {
		case highest(s.declared) > 0:
			s.level = highest(s.declared)
		case s.isNumbered():
			if !settled {
				h.shift, settled = max(0, above+1-depth), true
			}
			s.level = max(1, depth+h.shift)
		default:
			s.level = above + 1
		}
		// What only a first page has, such as a subtitle or the authors' names, pushes no level down.
		if i == 0 || s.afterFirst > 0 || s.count > 1 || s.isNumbered() || h.pages == 1 {
			above = s.level
		}
	}
}

// prominence orders styles by size, and those of one size by weight and capitals.
func (s style) prominence() float64 {
	const boldRatio, capitalsRatio = 1.02, 1.01
	p := s.set.size
	if s.set.bold {
		p *= boldRatio
	}
	if s.capitals {
		p *= capitalsRatio
	}
	return p
}

// styleFor is the surveyed style that is nearest to a heading's, or nil.
func (h *headingSurvey) styleFor(b Block) (nearest *style) {
	own, least := styleOf(b), math.Inf(1)
	for i, s := range h.styles {
		distance := math.Abs(math.Log(s.set.size / own.set.size))
		if !s.matches(own, h.body) {
			distance++
		}
		if distance < least {
			nearest, least = &h.styles[i], distance
		}
	}
	return nearest
}

// outline is the headings that are open.
type outline []openHeading

// openHeading has the level that its style stands for, and the one that it was given.
type openHeading struct{ rank, level int }

// place gives a heading its level, or makes it text if the rest of the document shows it to be none.
func (o *outline) place(b *Block, survey *headingSurvey) {
	if b.Role != document.RoleHeading {
		return
	}
	s, depth := survey.styleFor(*b), numberDepth(*b)
	rank, byStyle := b.Level, false
	switch {
	case b.Declared:
	case depth > 1, depth == 1 && (s == nil || s.isNumbered() && highest(s.numbered) == 1):
		rank = depth + survey.shift
	case s == nil:
	case b.set.exact && !b.set.bold && !s.capitals && depth == 0 && b.set.size < exactSizeRatio*survey.body:
		b.Role, b.Level = document.RoleText, 0 // it only stood out on a page of small print
		return
	default:
		rank, byStyle = s.level, true
	}
	for len(*o) > 0 && (*o)[len(*o)-1].rank >= rank {
		*o = (*o)[:len(*o)-1]
	}
	if b.Level = rank; byStyle && len(*o) > 0 {
		b.Level = min(rank, (*o)[len(*o)-1].level+1) // a style that this section skips leaves no gap
	}
	b.Level = min(max(b.Level, 1), maxLevel)
	*o = append(*o, openHeading{rank, b.Level})
}
