package document

// Doubt is a part of a page whose ink its text does not account for.
type Doubt struct {
	Kind DoubtKind `json:"kind"`
	Quad Quad      `json:"quad"`
	// Script names the writing of a DoubtScript: han, kana, hangul, arabic, hebrew, indic, thai or other.
	Script string `json:"script,omitempty"`
}

// DoubtKind is what is wrong there.
type DoubtKind string

// The kinds of doubt.
const (
	// DoubtUnread is ink that looks like writing, and could not be read. It is not in the text.
	DoubtUnread DoubtKind = "unread"
	// DoubtScript is writing in a script that was not read. It is not in the text. It is a whole
	// line, or lies within the quad of a line that has the other words.
	DoubtScript DoubtKind = "script"
	// DoubtLength is a word in the text that has fewer characters than its ink.
	DoubtLength DoubtKind = "length"
)
