// Package document holds the types that every other package speaks: the page
// that was read, the result that pages add up to, and the error.
//
// The JSON form of these types is how a job's pages are stored and how they cross to and
// from workers. What clients receive is package format's business.
package document

import "slices"

// Source says where a page's text came from.
type Source string

// The sources of a page's text.
const (
	SourceOCR   Source = "ocr"
	SourceText  Source = "text"  // the PDF's own text
	SourceMixed Source = "mixed" // the PDF's own text, and images read by OCR
)

// Page is one page, read. Every box and quad is in the frame of Width and Height.
type Page struct {
	Index  int `json:"index"` // from 0, in the uploaded document
	Width  int `json:"width"`
	Height int `json:"height"`
	// DPI is the frame's resolution, or 0 for an image that states none.
	DPI float64 `json:"dpi,omitempty"`
	// Label is the page's number as it is printed, if the file says.
	Label string `json:"label,omitempty"`
	// Points is its width and height as it is displayed, or zero without a DPI.
	Points [2]float64 `json:"points,omitzero"`
	// ToSource maps the frame to the source page: PDF user space, or the pixels
	// of an image as it is displayed.
	ToSource Transform `json:"to_source"`

	Text    string   `json:"text"`
	Lines   []Line   `json:"lines,omitempty"`
	Regions []Region `json:"regions,omitempty"`
	Tables  []Table  `json:"tables,omitempty"`
	// Markdown is set by engines that write it themselves.
	Markdown string `json:"markdown,omitempty"`

	// Engine names who read the page. It is empty when no engine had to.
	Engine string `json:"engine,omitempty"`
	Source Source `json:"source,omitempty"`
	// Turn is how far the content is turned clockwise in the frame: 0, 90, 180 or 270.
	Turn int `json:"turn,omitempty"`
	// Skew is the further clockwise tilt of its lines, in degrees.
	Skew float64 `json:"skew,omitempty"`

	// Doubts are the parts of the page that its text does not account for.
	Doubts []Doubt `json:"doubts,omitempty"`

	// Languages are the codes of the languages of its text, the one with the most words first.
	Languages []string `json:"languages,omitempty"`

	// Blank means that the page has no text, and next to no ink.
	Blank bool `json:"blank,omitempty"`
	// NoText means that it shows something, such as a photograph, but no writing.
	NoText bool `json:"no_text,omitempty"`
	// Unread says why the page's writing, or much of it, is not in its text.
	Unread string `json:"unread,omitempty"`
	// Degraded is set when the text is there but should not be trusted.
	Degraded Degradation `json:"degraded,omitempty"`
	// Recovered means that Engine replaced another engine's degraded reading.
	Recovered bool `json:"recovered,omitempty"`

	// Comments are the notes that readers have left on a PDF's page.
	Comments []Comment `json:"comments,omitempty"`
	// Widgets are the fields of a PDF's form.
	Widgets    []Widget   `json:"widgets,omitempty"`
	Checkboxes []Checkbox `json:"checkboxes,omitempty"`
	Barcodes   []Barcode  `json:"barcodes,omitempty"`
	Fields     []Field    `json:"fields,omitempty"`
	// HasBarcodes and HasFields mean that those were asked for and looked for, even if there are none.
	HasBarcodes bool `json:"has_barcodes,omitempty"`
	HasFields   bool `json:"has_fields,omitempty"`

	Detections []Detection `json:"detections,omitempty"`
	// Meta goes to clients as it is. Set it through SetMeta.
	Meta map[string]any `json:"meta,omitempty"`
}

// Box is the whole frame.
func (p *Page) Box() Box { return Box{0, 0, float64(p.Width), float64(p.Height)} }

// SetMeta records a fact about the page for clients. The value must encode as JSON.
func (p *Page) SetMeta(key string, value any) {
	if p.Meta == nil {
		p.Meta = map[string]any{}
	}
	p.Meta[key] = value
}

// Degradation is a reason to have another engine read a page again.
type Degradation string

// The ways in which a reading can be degraded.
const (
	DegradedLooping   Degradation = "looping"
	DegradedTruncated Degradation = "truncated"
	DegradedUnread    Degradation = "unread"
	DegradedShort     Degradation = "short"
	DegradedScript    Degradation = "script"    // the engine cannot spell the page's script
	DegradedIllegible Degradation = "illegible" // the engine is unsure of most of the words
)

// Line is a run of text on one baseline, in logical order. A model engine's line
// may be a whole block.
type Line struct {
	Text  string  `json:"text"`
	Quad  Quad    `json:"quad"`
	Conf  float64 `json:"conf"`
	Words []Word  `json:"words,omitempty"`
	// Vertical marks upright CJK characters stacked in a column. Its quad runs down the column.
	Vertical bool `json:"vertical,omitempty"`
	// Bold is known only for a PDF's own text.
	Bold bool `json:"bold,omitempty"`
	// Size is the em of most of its letters, in pixels. It is known only for a PDF's own text.
	Size float64 `json:"size,omitempty"`
	// Heading is the level, from 1 to 6, of the heading that a tagged PDF says the line is in.
	Heading int `json:"heading,omitempty"`
	// InPicture marks the lines of a mixed page that OCR found in its images.
	InPicture bool `json:"in_picture,omitempty"`
}

// Ascent is the part of a line's height that is taken to be above its baseline.
const Ascent = 0.8

// Transformed is a copy of the line, with its words, in another frame.
func (l Line) Transformed(t Transform) Line {
	l.Quad, l.Words = t.ApplyQuad(l.Quad), slices.Clone(l.Words)
	for i, word := range l.Words {
		l.Words[i].Quad = t.ApplyQuad(word.Quad)
	}
	return l
}

// Box is around the line and its words, which stand out of its quad if it curves.
func (l Line) Box() Box {
	box := l.Quad.Box()
	for _, word := range l.Words {
		box = box.Union(word.Quad.Box())
	}
	return box
}

// Word is a part of a line between spaces.
type Word struct {
	Text  string  `json:"text"`
	Quad  Quad    `json:"quad"`
	Conf  float64 `json:"conf"`
	Style Style   `json:"style,omitempty"`
	// Link is the address that the word leads to in a PDF.
	Link string `json:"link,omitempty"`
}

// Style is how a word is set, as far as that is known.
type Style uint8

// The styles, which combine. Their values are stored.
const (
	Struck Style = 1 << iota
	Bold
	Italic
	Monospace
	Superscript
)

// Role is what a region is to a reader, whatever its engine calls it.
type Role string

// The roles of regions.
const (
	RoleText     Role = "text"
	RoleHeading  Role = "heading"
	RoleList     Role = "list"
	RoleTable    Role = "table"
	RoleFigure   Role = "figure"
	RoleCaption  Role = "caption"
	RoleHeader   Role = "header"
	RoleFooter   Role = "footer"
	RoleCode     Role = "code"
	RoleFootnote Role = "footnote"
	// RoleMargin is what lies beside or across the text and is no part of it: line numbers, a watermark, an archive's stamp.
	RoleMargin Role = "margin"
)

// Region is a block of the page. A page's regions are in reading order.
type Region struct {
	Label string  `json:"label"` // the engine's own name for it
	Role  Role    `json:"role"`
	Box   Box     `json:"box"`
	Conf  float64 `json:"conf"`
	Text  string  `json:"text,omitempty"`  // rows joined by "\n"
	Lines []int   `json:"lines,omitempty"` // indices into Page.Lines
	Level int     `json:"level,omitempty"` // of a heading, from 1
	// Declared means that the file's tags or bookmarks give the heading that level.
	Declared bool `json:"declared,omitempty"`
	// Picture is set for a figure, if pictures were asked for.
	Picture *Picture `json:"picture,omitempty"`
}

// Table is the content of a region whose role is RoleTable: the page's nth
// table belongs to its nth such region.
type Table struct {
	Box  Box        `json:"box"`
	HTML string     `json:"html"`           // table markup only; the text in it is escaped
	Rows [][]string `json:"rows,omitempty"` // the cells as plain text
	// Cells are in reading order. Pages that were stored without them have only HTML and Rows.
	Cells []Cell `json:"cells,omitempty"`
}

// Cell is a cell of a table. Rows and columns count from 0, and a span is at least 1.
type Cell struct {
	Row        int     `json:"row"`
	Column     int     `json:"column"`
	RowSpan    int     `json:"row_span"`
	ColumnSpan int     `json:"column_span"`
	Header     bool    `json:"header,omitempty"`
	Text       string  `json:"text"`
	Box        Box     `json:"box"`
	Conf       float64 `json:"conf"`
}

// Detection is a stamp or a signature.
type Detection struct {
	Type   string  `json:"type"` // "stamp" or "signature"
	Label  string  `json:"label"`
	Box    Box     `json:"box"`
	Conf   float64 `json:"conf"`
	Source string  `json:"source"`
}

// Marks is what a page shows besides text, as far as layout needs it.
type Marks struct {
	Rules   []Quad `json:"rules,omitempty"` // straight thin lines, each running from corner 0 to corner 1
	Figures []Box  `json:"figures,omitempty"`
	// Fills are a PDF's shaded rectangles, such as a table's cells.
	Fills []Box `json:"fills,omitempty"`
	// SmallOutlines means that a PDF draws shapes that may be tick boxes.
	SmallOutlines bool `json:"small_outlines,omitempty"`
	// Bookmarks are those that lead to the page.
	Bookmarks []Bookmark `json:"bookmarks,omitempty"`
	// Watermarks are the lines of a PDF's own text that lie across the others.
	Watermarks []Line `json:"watermarks,omitempty"`
	// Stamps and Signatures are figures that look like one.
	Stamps     []Box `json:"stamps,omitempty"`
	Signatures []Box `json:"signatures,omitempty"`
	// Partial means that the page has more marks than could be kept, or kept apart.
	Partial bool `json:"partial,omitempty"`
}
