package structure

import (
	"math"
	"regexp"
	"strings"
	"unicode"

	"quire/internal/document"
)

const maxListDepth = 8

// lists is the items that are open, outermost first.
type lists struct {
	open []item
	// last is where the text had got to.
	last setting
	page int
}

type item struct {
	kind string
	left float64
}

var romanMarker = regexp.MustCompile(`^\(?(?:i|[ivx]{2,})[.)]$`)

// markerKind is the same for the markers of one list.
func markerKind(marker string) string {
	if romanMarker.MatchString(marker) {
		return "i"
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsNumber(r):
			return -1
		case unicode.IsLetter(r):
			return 'a'
		default:
			return r
		}
	}, marker)
}

// nest gives each block of a page the number of lists that it is in.
func (l *lists) nest(blocks []Block) {
	for i := range blocks {
		b := &blocks[i]
		switch {
		case b.Aside(), b.floats():
			continue
		case !b.prose() && b.Role != document.RoleCode, !b.set.placed():
			l.open = nil
			continue
		}
		if len(l.open) > 0 && (b.Page != l.page || !b.set.follows(l.last)) {
			l.moveTo(*b)
		}
		l.last, l.page = b.set, b.Page
		if !b.Continues {
			l.enter(b)
		}
		b.Level = len(l.open)
	}
}

// enter closes the items that b is not set in from, and opens its own.
func (l *lists) enter(b *Block) {
	left := b.set.box[0]
	if b.Role == document.RoleList {
		left = b.set.firstLeft
	}
	for len(l.open) > 0 && left < l.open[len(l.open)-1].left+minIndentEms*b.set.size {
		l.open = l.open[:len(l.open)-1]
	}
	if b.Role == document.RoleList {
		l.open = append(l.open[:min(len(l.open), maxListDepth-1)], item{markerKind(b.Marker), left})
	}
}

// moveTo shifts the open items to the column that b starts, whose margin may lie elsewhere.
func (l *lists) moveTo(b Block) {
	shift := 0.0
	if b.Page == l.page || b.set.box[2] < l.last.box[0] {
		shift = b.set.box[0] - l.open[0].left
	}
	if b.Continues {
		shift = b.set.box[0] - l.open[len(l.open)-1].left - b.set.size
	}
	if b.Role == document.RoleList { // it is the next item of the nearest list of its kind
		least, expected := math.Inf(1), shift
		for _, open := range l.open {
			if by := b.set.firstLeft - open.left; open.kind == markerKind(b.Marker) && math.Abs(by-expected) < least {
				shift, least = by, math.Abs(by-expected)
			}
		}
	} else if !b.Continues && math.Abs(b.set.box[0]-l.last.box[0]) > minIndentEms*b.set.size && b.Role != document.RoleCode {
		l.open = nil
	}
	for i := range l.open {
		l.open[i].left += shift
	}
}
