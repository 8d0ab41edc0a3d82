package structure

import (
	"strings"

	"quire/internal/document"
)

// The roles that blocks have and regions do not.
const (
	// RolePage marks the start of a page in the flow that Join gives. It has no text.
	RolePage document.Role = "page"
	// RoleNotice says that a page was not read, or not in full.
	RoleNotice document.Role = "notice"
)

// Block is a heading, a paragraph, an item of a list, a listing, a footnote, a table or a figure.
type Block struct {
	Role document.Role
	// Page and Box are where it starts. Places has the rest.
	Page int
	Box  document.Box
	// Regions are those of its page that it was made from.
	Regions []int
	// Level is a heading's, from 1. For any other block it is how many lists it is in.
	Level int
	// Declared means that the file's tags or bookmarks give a heading its level.
	Declared bool
	// Marker is an item's bullet or number, a figure's name, or the label of a footnote that a Span refers to.
	Marker string
	// Spans are its text. A figure's are its caption.
	Spans []Span
	// Markup means that the Spans are a model's own Markdown.
	Markup bool
	// Language is a listing's, if a model named it.
	Language string

	Table *Table
	// Lettering is the text inside a figure, and Picture the figure itself, if that was asked for.
	Lettering string
	Picture   *document.Picture

	// Continues means that it goes on from the last block of its kind, in another column or on another page.
	Continues bool
	// Running marks the text in a margin that is a page number, a line number, or the same as on other pages.
	Running bool

	set setting
}

// Span is a part of a row in one style.
type Span struct {
	Text string
	// Gap is what comes before it.
	Gap   Gap
	Style document.Style
	Link  string
	// Note is the label of the footnote that its Text is the mark of.
	Note string
	// Page and Box are those of its row, or of its block if that is all that is known.
	Page int
	Box  document.Box

	startsRow bool
	// mendsWord means that the hyphen before it is not the word's own.
	mendsWord bool
}

// Gap is what parts two spans.
type Gap uint8

// The gaps.
const (
	Space Gap = iota
	NoGap
	NewLine
)

func (g Gap) String() string { return [...]string{" ", "", "\n"}[g] }

// Text is the block's spans without their styles.
func (b Block) Text() string { return textOf(b.Spans) }

func textOf(spans []Span) string {
	var text strings.Builder
	for i, span := range spans {
		if i > 0 {
			text.WriteString(span.Gap.String())
		}
		text.WriteString(span.Text)
	}
	return text.String()
}

// InMargin reports whether the block is no part of the text: a running title, a page number or the like.
func (b Block) InMargin() bool {
	return b.Role == document.RoleHeader || b.Role == document.RoleFooter || b.Role == document.RoleMargin
}

// Aside reports whether the text goes on past the block as if it were not there.
func (b Block) Aside() bool {
	return b.InMargin() || b.Role == document.RoleFootnote || b.Role == RolePage
}

// floats reports whether a paragraph may go on after the block.
func (b Block) floats() bool {
	return b.Role == document.RoleTable || b.Role == document.RoleFigure || b.Role == document.RoleCaption
}

func (b Block) prose() bool { return b.Role == document.RoleText || b.Role == document.RoleList }

// Place is a box on a page. The box is zero where the engine gave none.
type Place struct {
	Page int
	Box  document.Box
}

// Places has a box for each column and page that the block is in.
func (b Block) Places() []Place {
	var places []Place
	if b.Role == document.RoleFigure || b.Table != nil || len(b.Spans) == 0 {
		places = append(places, Place{b.Page, b.Box})
	}
	for _, span := range b.Spans {
		places = AddPlace(places, Place{span.Page, span.Box})
	}
	return places
}

// AddPlace grows the last of the places if the next is right under it, and else appends that.
func AddPlace(places []Place, next Place) []Place {
	const reachRatio = 2 // of the lower box's height, which allows for double spacing
	if len(places) == 0 || places[len(places)-1].Page != next.Page {
		return append(places, next)
	}
	last := &places[len(places)-1].Box
	reach := reachRatio * min(last.Height(), next.Box.Height())
	if reach > 0 && last.Grow(0, reach).Intersect(next.Box).Area() == 0 {
		return append(places, next)
	}
	*last = last.Union(next.Box)
	return places
}

// bytes is about the memory that the block takes.
func (b Block) bytes() int {
	const perBlock, perSpan, perCell = 400, 104, 104
	n := perBlock + len(b.Lettering)
	for _, span := range b.Spans {
		n += perSpan + len(span.Text) + len(span.Link)
	}
	if b.Table != nil {
		for _, c := range b.Table.Cells {
			n += perCell + len(c.Text)
		}
	}
	if b.Picture != nil {
		n += len(b.Picture.Data)
	}
	return n
}
