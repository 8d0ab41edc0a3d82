package structure

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"quire/internal/document"
)

const (
	// edgeBlocks is how many blocks at each edge of a page may be running text.
	edgeBlocks = 4
	// recentPages is how far back a repeat is looked for. Left and right pages differ, and a chapter's first has none.
	recentPages = 4
)

var (
	pageNumber = regexp.MustCompile(`^(?i)[-–—\[( ]*(?:(?:page|seite|pagina|página|side|strona|стр\.?|p\.)\s*)?` +
		`(?:\d{1,4}|x{0,3}(?:ix|iv|vi{0,3}|i{1,3})|x{1,3})(?:\s*(?:/|of|von|de|di|sur|van|из)\s*\d{1,4})?[-–—\]) ]*$`)
	// numberedTitle has a page's number at one end.
	numberedTitle = regexp.MustCompile(`(?i)^\d{1,4} \PN|[^\d.,:$€£] \d{1,4}(?: ?/ ?\d{1,4})?$|\bpage \d`)
	digits        = regexp.MustCompile(`\d+`)
)

// marginSurvey finds the text that stands at the same edge of page after page.
type marginSurvey struct {
	verdicts []verdict // by page
	recent   [][]edge
}

// verdict has a bit for each of a page's edges.
type verdict struct {
	// running is set for those that other pages repeat, and body for those that lie where other pages have their text.
	running, body uint8
}

// edge is a short block near the top or the bottom of a page.
type edge struct {
	block, page int
	top         bool
	role        document.Role
	set         setting
	key         string // its letters
	numbers     []int
	// prominent means that it is a heading in larger type than the page's text.
	prominent bool
	// extent is where the rest of its page has its text.
	extent document.Box
}

// edgesOf lists the top edge's blocks and then the bottom's, each from the outside in.
func edgesOf(page int, blocks []Block) []edge {
	const zoneShare, maxRows, maxBytes, minOtherRows, prominentRatio = 0.2, 3, 300, 3, 1.15
	var order []int
	rows, size := 0, bodySize(blocks)
	var extent document.Box
	for i, b := range blocks {
		if b.Role != document.RoleMargin {
			order, rows = append(order, i), rows+max(b.set.rows, b.Table.rows())
		}
		if !b.InMargin() && b.set.rows > 1 {
			extent = extent.Union(b.set.box)
		}
	}
	var edges []edge
	take := func(top bool, depth func(setting) float64) {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(depth(blocks[i].set), depth(blocks[j].set)) })
		for n := 0; n < edgeBlocks && len(order) > 0; n, order = n+1, order[1:] {
			b := blocks[order[0]]
			text := b.Text() + b.Lettering
			if b.Table != nil || b.Role == document.RoleCode || b.set.rows > maxRows || len(text) > maxBytes ||
				depth(b.set) > zoneShare*b.set.pageHeight && b.set.box != (document.Box{}) ||
				!b.InMargin() && rows-b.set.rows < minOtherRows {
				return
			}
			e := edge{
				block: order[0], page: page, top: top, role: b.Role, set: b.set, extent: extent, key: lettersOf(text),
				prominent: b.Role == document.RoleHeading && (size == 0 || b.set.size == 0 || b.set.size > prominentRatio*size),
			}
			for _, number := range digits.FindAllString(text, -1) {
				value, _ := strconv.Atoi(number) // one that is too long is the largest
				e.numbers = append(e.numbers, value)
			}
			if pageNumber.MatchString(text) {
				e.key, e.numbers, e.prominent = "#", nil, false
			}
			edges = append(edges, e)
		}
	}
	take(true, func(s setting) float64 { return s.box[3] })
	slices.Reverse(order) // which decides where places are not known
	take(false, func(s setting) float64 { return s.pageHeight - s.box[1] })
	return edges
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// bodySize is that of the page's longest paragraph.
func bodySize(blocks []Block) (size float64) {
	most := 0
	for _, b := range blocks {
		if b.prose() && b.set.rows > most {
			most, size = b.set.rows, b.set.size
		}
	}
	return size
}

func (m *marginSurvey) add(page int, blocks []Block) {
	edges := edgesOf(page, blocks)
	m.verdicts = append(m.verdicts, verdict{})
	now := &m.verdicts[len(m.verdicts)-1]
	for back, earlier := range slices.Backward(m.recent) {
		then := &m.verdicts[len(m.verdicts)-1-len(m.recent)+back]
		for i, e := range edges {
			for j, o := range earlier {
				if e.repeats(o) {
					if now.running |= 1 << i; !o.prominent { // a title that comes again stays a heading the first time
						then.running |= 1 << j
					}
				}
			}
		}
		now.body |= inText(edges, earlier)
		then.body |= inText(earlier, edges)
	}
	if m.recent = append(m.recent, edges); len(m.recent) > recentPages {
		m.recent = slices.Delete(m.recent, 0, 1)
	}
}

// repeats reports whether e is in the same place as o, and says the same but for its page's number.
func (e edge) repeats(o edge) bool {
	const exactEms, measuredEms = 0.6, 2 // a scanner shifts each sheet
	slack := measuredEms * max(e.set.size, o.set.size, 1)
	if e.set.exact && o.set.exact {
		slack = exactEms * e.set.size
	}
	if e.top != o.top || math.Abs(e.depth()-o.depth()) > slack || !e.set.sameSize(o.set) && e.key != "#" {
		return false
	}
	if e.key != o.key || len(e.numbers) != len(o.numbers) {
		// A title that follows the sections changes, and keeps its place.
		return e.set.placed() && (e.role == document.RoleHeader || e.role == document.RoleFooter) && e.role == o.role && e.set.rows == 1 &&
			e.counts(o)
	}
	if e.role == document.RoleFigure {
		return o.role == e.role && math.Abs(e.set.box.Width()-o.set.box.Width()) < slack && math.Abs(e.set.box[0]-o.set.box[0]) < slack
	}
	return slices.Equal(e.numbers, o.numbers) || !e.prominent && e.counts(o)
}

// counts reports whether a number at one end of e is as far past one of o's as their pages are apart.
func (e edge) counts(o edge) bool {
	return slices.ContainsFunc(e.numbers, func(n int) bool { return slices.Contains(o.numbers, n-(e.page-o.page)) })
}

func (e edge) depth() float64 {
	if e.top {
		return e.set.box[1]
	}
	return e.set.pageHeight - e.set.box[3]
}

// inText has a bit for each edge that lies where the page of others has its text.
func inText(edges, others []edge) (bits uint8) {
	for i, e := range edges {
		if y := e.set.box.Centre()[1]; len(others) > 0 && e.set.exact && others[0].extent[1] < y && y < others[0].extent[3] {
			bits |= 1 << i
		}
	}
	return bits
}

// apply gives the blocks of the nth page the roles that the whole document suggests.
func (m *marginSurvey) apply(n int, blocks []Block) {
	var v verdict
	if n < len(m.verdicts) {
		v = m.verdicts[n]
	}
	size := bodySize(blocks)
	covered := map[bool]bool{} // by edge: text has been met, so what lies further in is text too
	for i, e := range edgesOf(0, blocks) {
		b := &blocks[e.block]
		inText := v.body&(1<<i) != 0
		switch {
		case covered[e.top] && !b.InMargin():
		case v.running&(1<<i) != 0 && (!inText || b.InMargin() || e.key == "#") && b.Role != document.RoleFootnote && !b.Declared:
			b.toMargin(e.top)
		case b.InMargin() && (b.Markup || e.key == "#" || !inText && b.looksMarginal(size)):
			b.Running = e.key == "#"
		case b.InMargin():
			b.Role, b.set.fixed, covered[e.top] = document.RoleText, true, true
		case b.Role != document.RoleFigure:
			covered[e.top] = true
		}
	}
	for i := range blocks {
		if b := &blocks[i]; b.Role == document.RoleMargin {
			b.Running = lettersOf(b.Text()) == ""
		}
	}
}

func (b *Block) toMargin(top bool) {
	if b.Role == document.RoleFigure {
		b.Spans, b.Lettering, b.Picture = plainSpans(b.Lettering, b.Page, b.Box), "", nil
	} else if b.Marker != "" {
		b.Spans[0].Text = b.Marker + " " + b.Spans[0].Text
	}
	if b.Role, b.Running, b.Level, b.Marker = document.RoleFooter, true, 0, ""; top {
		b.Role = document.RoleHeader
	}
}

// looksMarginal reports whether a header or footer that no other page repeats is one all the same.
// An invoice's number or a receipt's total may stand alone at an edge too, and must stay in the text.
func (b Block) looksMarginal(bodySize float64) bool {
	const smallPrintRatio, outermostShare = 0.93, 0.07
	s := b.set
	return !s.placed() || s.size < smallPrintRatio*bodySize || s.rows == 1 && numberedTitle.MatchString(b.Text()) && !hasAmount(b.Text()) ||
		min(s.box[3], s.pageHeight-s.box[1]) < outermostShare*s.pageHeight && !hasAmount(b.Text()) && s.exact
}

var amount = regexp.MustCompile(`\p{Sc}|\d[.,]\d\d(?:\s|$)|(?i:\b(?:total|invoice|no|nr)\b)`)

func hasAmount(text string) bool { return amount.MatchString(text) }
