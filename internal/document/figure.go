package document

import (
	"cmp"
	"encoding/base64"
)

// The labels that layout gives to regions whose role is RoleFigure.
const (
	LabelFigure    = "figure"
	LabelStamp     = "stamp"
	LabelSignature = "signature"
)

// Picture is a figure as an image file.
type Picture struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
	// Name is set by a writer that sends the file apart from the text that refers to it.
	Name string `json:"-"`
}

// URL is what text refers to the picture by: its name, or else the file itself.
func (p *Picture) URL() string { return cmp.Or(p.Name, p.DataURL()) }

// DataURL is the file as a data: URL.
func (p *Picture) DataURL() string {
	return "data:" + p.MediaType + ";base64," + base64.StdEncoding.EncodeToString(p.Data)
}
