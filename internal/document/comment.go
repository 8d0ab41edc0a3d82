package document

// Comment is a note that a reader has left on a PDF's page. It is no part of the page's text.
type Comment struct {
	// Kind is the annotation's subtype in lower case, such as "text" for a sticky note, or "highlight".
	Kind   string `json:"kind"`
	Author string `json:"author,omitempty"`
	Text   string `json:"text,omitempty"`
	// File names the file that is attached at this place.
	File string `json:"file,omitempty"`
	Box  Box    `json:"box"`
}
