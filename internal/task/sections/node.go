package sections

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// rootTitle names the text before the first heading, which may be all of it.
const rootTitle = "Root"

// position is a point in the document: a page, and an offset in its text.
type position struct{ page, offset int }

// node is a section: a heading, and the text up to the next heading of any level.
type node struct {
	heading
	bookmark bool
	// located means that the title was found in the text, where it ends at titleEnd.
	located  bool
	titleEnd int
	// headingPage is the page that the heading is on.
	headingPage int
	from, to    position

	parent *node
	name   string // its part of a path, unlike any of its siblings'
	// sameAs holds the text of the heading's page, if this section's part of it could not be told apart.
	sameAs *node
	tag    blob
}

// cutNodes divides the text among the headings, so that every character is in exactly one node.
func (r *run) cutNodes() error {
	if len(r.pages) == 0 {
		return nil
	}
	var all []*node
	under := 0 // the level of the last bookmark
	for at := range r.pages {
		nodes, err := r.nodesOn(at, &under)
		if err != nil {
			return err
		}
		all = append(all, nodes...)
	}
	all = r.withRoot(all)
	link(all)

	end := position{page: len(r.pages)}
	for i, n := range all {
		var next *node
		if n.to = end; i+1 < len(all) {
			next, n.to = all[i+1], all[i+1].from
		}
		// A parent with nothing but its title gets no row, and the title goes with its first child.
		if next != nil && next.headingPage == n.headingPage &&
			(next.parent == n && next.from.offset <= n.titleEnd || n.elsewhere && !r.hasText(n)) {
			next.from = n.from
			continue
		}
		r.nodes = append(r.nodes, n)
	}
	r.share()
	return nil
}

// nodesOn locates the headings of one page in its text, in order.
func (r *run) nodesOn(at int, under *int) ([]*node, error) {
	pg := r.pages[at]
	if len(pg.bookmarks)+len(pg.found) == 0 {
		return nil, nil
	}
	text, err := r.scratch.get(pg.text)
	if err != nil {
		return nil, err
	}
	lines := linesOf(string(text))
	marks := pg.locateAll(at, pg.bookmarks, lines, true)
	// "Chapter 1" and "Birds" may be set as two headings, and have one bookmark.
	found := slices.DeleteFunc(pg.locateAll(at, pg.found, lines, false), func(n *node) bool {
		return n.located && slices.ContainsFunc(marks, func(mark *node) bool {
			return mark.located && mark.from.offset <= n.from.offset && n.titleEnd <= mark.titleEnd
		})
	})
	nodes := slices.Concat(marks, found)
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.from.offset, b.from.offset) })
	for _, n := range nodes {
		if n.bookmark {
			*under = n.level
		} else if !r.declared {
			n.level += *under
		}
	}

	// A heading that is not in the text leaves the page to the one before it,
	// unless that is its parent. It starts where the next one does.
	yieldsPage := make([]bool, len(nodes))
	for i, n := range nodes[1:] {
		before := nodes[i]
		yieldsPage[i+1] = !n.located && !n.elsewhere && !before.elsewhere && (n.level <= before.level || yieldsPage[i])
	}
	next := len(text)
	for i, n := range slices.Backward(nodes) {
		if yieldsPage[i] {
			n.from.offset, n.titleEnd = next, next
		}
		next = n.from.offset
	}
	return nodes, nil
}

// locateAll finds headings that are known to be in order. One that is not found is put with the one before it.
func (pg *pageInfo) locateAll(at int, headings []heading, lines []textLine, bookmarks bool) []*node {
	// The running header may repeat a title.
	lines = lines[linesBefore(lines, pg.bodyStart):]
	var nodes []*node
	offset := 0
	for _, h := range headings {
		n := &node{heading: h, bookmark: bookmarks, headingPage: at, titleEnd: offset}
		if start, end, ok := locate(h.title, lines); ok && !h.elsewhere {
			n.located, n.titleEnd, offset = true, end, start
			if start <= pg.bodyStart {
				offset = 0 // a running header is no reason to give the page to the section before
			}
			lines = lines[linesBefore(lines, max(start+1, end)):]
		}
		n.from = position{at, offset}
		nodes = append(nodes, n)
	}
	return nodes
}

func linesBefore(lines []textLine, offset int) int {
	count, _ := slices.BinarySearchFunc(lines, offset, func(line textLine, offset int) int { return cmp.Compare(line.start, offset) })
	return count
}

// withRoot gives a node to any text before the first heading.
func (r *run) withRoot(nodes []*node) []*node {
	root := &node{heading: heading{title: rootTitle}}
	if len(nodes) > 0 {
		if root.to = nodes[0].from; !r.hasText(root) {
			nodes[0].from = position{}
			return nodes
		}
	}
	return slices.Insert(nodes, 0, root)
}

// link gives each node its parent and its name, and makes levels count the depth.
func link(nodes []*node) {
	type sibling struct {
		parent *node
		name   string
	}
	taken := map[sibling]int{}
	var open []*node
	for _, n := range nodes {
		for len(open) > 0 && (open[len(open)-1].level >= n.level || len(open) >= maxLevel) {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			n.parent = open[len(open)-1]
		}
		if n.level > 0 { // the root is nobody's parent
			open = append(open, n)
		}
		first := sibling{n.parent, strings.ReplaceAll(n.title, "/", "-")}
		for n.name = first.name; taken[sibling{n.parent, n.name}] > 0; {
			taken[first]++
			n.name = fmt.Sprintf("%s (%d)", first.name, taken[first])
		}
		taken[sibling{n.parent, n.name}] = 1
	}
	for _, n := range nodes {
		if n.parent != nil {
			n.level = n.parent.level + 1
		} else {
			n.level = min(n.level, 1)
		}
	}
}

// share points each node that has no text on its heading's page to the nearest that has some.
func (r *run) share() {
	owner := map[int]*node{}
	var waiting []*node
	for _, n := range r.nodes {
		for _, p := range r.pieces(n) {
			switch {
			case p.text.size > 0:
				owner[p.at] = n
			case p.at == n.headingPage && owner[p.at] != nil:
				n.sameAs = owner[p.at]
			case p.at == n.headingPage:
				waiting = append(waiting, n)
			}
		}
	}
	for _, n := range waiting {
		n.sameAs = owner[n.headingPage]
	}
}

// piece is a node's part of one page.
type piece struct {
	*pageInfo
	at   int
	text blob
}

func (p piece) whole() bool { return p.text.size == p.pageInfo.text.size }

// pieces lists the pages that a node has text on, or covers, or has its heading on.
func (r *run) pieces(n *node) []piece {
	var pieces []piece
	for at := n.from.page; at <= min(n.to.page, len(r.pages)-1); at++ {
		pg := r.pages[at]
		start, end := int64(0), pg.text.size
		if at == n.from.page {
			start = int64(n.from.offset)
		}
		if at == n.to.page {
			end = int64(n.to.offset)
		}
		if end > start || at < n.to.page || at == n.headingPage {
			pieces = append(pieces, piece{pageInfo: pg, at: at, text: blob{offset: pg.text.offset + start, size: end - start}})
		}
	}
	return pieces
}

func (r *run) hasText(n *node) bool {
	return slices.ContainsFunc(r.pieces(n), func(p piece) bool { return p.text.size > 0 })
}

func (r *run) path(n *node) string {
	if n == nil {
		return r.in.Name
	}
	return r.path(n.parent) + "/" + n.name
}
