package format

import "quire/internal/document"

// formObjects are the keys of a page that tell of its form. A list that was asked for is there even if it is empty.
type formObjects struct {
	Checkboxes []checkboxObject `json:"checkboxes,omitempty"`
	Barcodes   []barcodeObject  `json:"barcodes,omitzero"`
	Fields     []fieldObject    `json:"fields,omitzero"`
}

type checkboxObject struct {
	Checked bool       `json:"checked"`
	Label   string     `json:"label"`
	Group   string     `json:"group,omitempty"`
	BBox    bbox       `json:"bbox"`
	Conf    confidence `json:"conf"`
}

type barcodeObject struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
	BBox  bbox   `json:"bbox"`
}

type fieldObject struct {
	Label     string     `json:"label"`
	Value     string     `json:"value"`
	LabelBBox bbox       `json:"label_bbox,omitzero"`
	ValueBBox bbox       `json:"value_bbox"`
	Conf      confidence `json:"conf"`
	Name      string     `json:"name,omitempty"`
	Date      string     `json:"date,omitempty"`
	Amount    string     `json:"amount,omitempty"`
	Currency  string     `json:"currency,omitempty"`
}

func newFormObjects(page *document.Page) formObjects {
	place := func(box document.Box) bbox { return bbox(within(page, box)) }
	return formObjects{
		Checkboxes: converted(page.Checkboxes, false, func(c document.Checkbox) checkboxObject {
			return checkboxObject{c.Checked, c.Label, c.Group, place(c.Box), confidence(c.Conf)}
		}),
		Barcodes: converted(page.Barcodes, page.HasBarcodes, func(b document.Barcode) barcodeObject {
			return barcodeObject{b.Kind, b.Value, place(b.Box)}
		}),
		Fields: converted(page.Fields, page.HasFields, func(f document.Field) fieldObject {
			return fieldObject{f.Label, f.Value, place(f.LabelBox), place(f.ValueBox), confidence(f.Conf), f.Name, f.Date, f.Amount, f.Currency}
		}),
	}
}

// converted is nil for an empty list that was not asked for.
func converted[From, To any](items []From, asked bool, convert func(From) To) []To {
	if len(items) == 0 && !asked {
		return nil
	}
	objects := make([]To, len(items))
	for i, item := range items {
		objects[i] = convert(item)
	}
	return objects
}
