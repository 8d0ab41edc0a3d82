package protocol

import "quire/internal/document"

// Unknown stands for a glyph that has no usable Unicode value.
const Unknown = '\uFFFD'

// Geometry is the size of a render of a page, and where it lies in user space.
type Geometry struct {
	Width    int                `json:"width"`
	Height   int                `json:"height"`
	DPI      float64            `json:"dpi,omitempty"`
	ToSource document.Transform `json:"to_source"`
}

// Box is the whole render.
func (g Geometry) Box() document.Box { return document.Box{0, 0, float64(g.Width), float64(g.Height)} }

// Layer is a page's own text. Everything in it but Annotations is placed in its Geometry.
type Layer struct {
	Geometry
	// Doubt says why the page has to be read by OCR. If it is set, the rest is empty.
	Doubt string `json:"doubt,omitempty"`
	// Unread says why the page's text is missing, or may not be whole. OCR would not mend that.
	Unread string `json:"unread,omitempty"`
	// Lines are in the order of drawing, not of reading.
	Lines    []document.Line `json:"lines,omitempty"`
	Marks    document.Marks  `json:"marks"`
	Pictures []Picture       `json:"pictures,omitempty"`
	Fonts    []Font          `json:"fonts,omitempty"`
	// Numbers are enough of the page's numbers to show every glyph that any of them has.
	Numbers     []Number    `json:"numbers,omitempty"`
	Annotations Annotations `json:"annotations,omitzero"`
}

// Picture is a part of the page that may show text which is not in the layer: images, or
// letters drawn as outlines.
type Picture struct {
	Box document.Box `json:"box"` // in whole pixels
	// Key, unless empty, is the same for pictures that look the same once the layer's text is hidden.
	Key string `json:"key,omitempty"`
}

// Font is one font's use on a page.
type Font struct {
	// ID is the same on every page, or empty for a font that cannot be told from others.
	ID       string `json:"id,omitempty"`
	Embedded bool   `json:"embedded,omitempty"`
	// Words lists the words that use a font which has only a small part in the page. It is nil for the others.
	Words []WordIndex `json:"words,omitempty"`
	// Samples are short stretches that a recogniser should be able to read. There may be none.
	Samples []Sample `json:"samples,omitempty"`
}

// WordIndex is the index of a line, and of a word in it.
type WordIndex [2]int

// Sample is what a font claims that a part of the page says.
type Sample struct {
	Text string        `json:"text"`
	Quad document.Quad `json:"quad"`
	// Variety is how many different characters it has.
	Variety int `json:"-"`
}

// Number is a sample that is mostly digits.
type Number struct {
	Sample
	// Glyphs has a key for each letter and digit, which is the same for the same shape and meaning on any page. Signs have 0.
	Glyphs []uint64 `json:"glyphs"`
}
