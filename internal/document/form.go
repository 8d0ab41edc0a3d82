package document

// How a tick box or a radio button is written in a page's text. Each is a word of its own.
const (
	Unticked = "☐"
	Ticked   = "☑"
)

// Widget is a field of a PDF's form, at one place on a page.
type Widget struct {
	Kind WidgetKind `json:"kind"`
	// Name is the field's full name. The buttons of a radio group share it.
	Name string `json:"name,omitempty"`
	// Tooltip is what the form's author calls the field for its users.
	Tooltip string `json:"tooltip,omitempty"`
	// Value is the text that the field shows. A tick box or a radio button has its export value, ticked or not.
	Value   string `json:"value,omitempty"`
	Checked bool   `json:"checked,omitempty"`
	Box     Box    `json:"box"`
}

// WidgetKind is how a widget is filled in.
type WidgetKind string

// The kinds of widget.
const (
	WidgetText     WidgetKind = "text" // typed, or chosen from a list
	WidgetCheckbox WidgetKind = "checkbox"
	WidgetRadio    WidgetKind = "radio"
)

// Checkbox is a tick box or a radio button, printed or in a PDF's form.
type Checkbox struct {
	Checked bool   `json:"checked,omitempty"`
	Label   string `json:"label,omitempty"`
	// Group is the question that it is an answer to, if the page has one.
	Group string  `json:"group,omitempty"`
	Box   Box     `json:"box"`
	Conf  float64 `json:"conf"`
}

// Barcode is a decoded bar code or matrix code.
type Barcode struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
	Box   Box    `json:"box"`
}

// Field is a label and its value.
type Field struct {
	Label string `json:"label"`
	Value string `json:"value"`
	// LabelBox is unknown for a label that only a PDF's form has.
	LabelBox Box     `json:"label_box"`
	ValueBox Box     `json:"value_box"`
	Conf     float64 `json:"conf"`
	// Name is that of a PDF's form field.
	Name string `json:"name,omitempty"`
	// Date is the value as YYYY-MM-DD, and Amount as a decimal number such as -1234.56, if it can mean nothing else.
	Date   string `json:"date,omitempty"`
	Amount string `json:"amount,omitempty"`
	// Currency is the amount's ISO 4217 code, if the page settles it.
	Currency string `json:"currency,omitempty"`
}

// BarcodeUnreadable is the Kind of a code that is too worn to decode, or of a kind that there is no decoder for.
const BarcodeUnreadable = "unreadable"

// Symbols is what a page's pixels show besides text and pictures.
type Symbols struct {
	Barcodes []Barcode `json:"barcodes,omitempty"`
	Shapes   []Shape   `json:"shapes,omitempty"`
}

// Shape is a small square or circle that stands by itself. The words around it tell whether it is a tick box, a bullet or a letter.
type Shape struct {
	Box   Box  `json:"box"`
	Round bool `json:"round,omitempty"`
	Solid bool `json:"solid,omitempty"`
	// Outline is the weight of its line, as a share of its side.
	Outline float64 `json:"outline,omitempty"`
	// Ink is the share of its inside that is marked.
	Ink float64 `json:"ink,omitempty"`
}
