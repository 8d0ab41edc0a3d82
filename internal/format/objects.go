package format

import (
	"bytes"
	"maps"
	"math"
	"strconv"

	"quire/internal/document"
	"quire/internal/document/tabletext"
)

// The objects in this file are what clients receive. Their keys never change.

type pageObject struct {
	Index      int             `json:"index"`
	Text       string          `json:"text"`
	Width      int             `json:"width"`
	Height     int             `json:"height"`
	Label      string          `json:"label,omitempty"`
	WidthPt    float64         `json:"width_pt,omitempty"`
	HeightPt   float64         `json:"height_pt,omitempty"`
	DPI        float64         `json:"dpi,omitempty"`
	Lines      []lineObject    `json:"lines"`
	Regions    []regionObject  `json:"regions"`
	Tables     []tableObject   `json:"tables"`
	Languages  []string        `json:"languages,omitempty"`
	Doubts     []doubtObject   `json:"doubts,omitempty"`
	Comments   []commentObject `json:"comments,omitempty"`
	Markdown   *string         `json:"markdown,omitempty"`
	Meta       map[string]any  `json:"meta,omitempty"`
	Unreadable int             `json:"unreadable,omitempty"`
	formObjects
}

type wordObject struct {
	Text string     `json:"text"`
	BBox bbox       `json:"bbox"`
	Conf confidence `json:"conf"`
}

type lineObject struct {
	wordObject
	Script     string       `json:"script"`
	Words      []wordObject `json:"words"`
	Unreadable int          `json:"unreadable,omitempty"`
}

type doubtObject struct {
	Kind   document.DoubtKind `json:"kind"`
	BBox   bbox               `json:"bbox"`
	Script string             `json:"script,omitempty"`
	Remedy string             `json:"remedy,omitempty"`
}

type regionObject struct {
	Label string     `json:"label"`
	BBox  bbox       `json:"bbox"`
	Conf  confidence `json:"conf"`
	Order int        `json:"order"`
	Image string     `json:"image,omitempty"`
}

type tableObject struct {
	BBox  *bbox        `json:"bbox"` // null when the engine does not say where the table is
	HTML  string       `json:"html"`
	Cells []cellObject `json:"cells"`
}

type cellObject struct {
	Row        int        `json:"row"`
	Column     int        `json:"column"`
	RowSpan    int        `json:"row_span"`
	ColumnSpan int        `json:"column_span"`
	Header     bool       `json:"header"`
	Text       string     `json:"text"`
	BBox       *bbox      `json:"bbox"`
	Conf       confidence `json:"conf"`
}

type detectionObject struct {
	BBox   bbox       `json:"bbox"`
	Conf   confidence `json:"conf"`
	Label  string     `json:"label"`
	Type   string     `json:"type"`
	Source string     `json:"source"`
	Page   int        `json:"page"`
}

func newPageObject(page *document.Page, repaired string) pageObject {
	object := pageObject{
		Index: page.Index, Text: page.Text, Width: page.Width, Height: page.Height,
		Label: page.Label, WidthPt: round(page.Points[0], 2), HeightPt: round(page.Points[1], 2), DPI: round(page.DPI, 2),
		Lines:   make([]lineObject, len(page.Lines)),
		Regions: make([]regionObject, len(page.Regions)),
		Tables:  make([]tableObject, len(page.Tables)),
		Meta:    pageMeta(page, repaired), Unreadable: markers(page.Text), Languages: page.Languages, Comments: commentObjects(page),

		formObjects: newFormObjects(page),
	}
	for i, line := range page.Lines {
		words := make([]wordObject, len(line.Words))
		for j, word := range line.Words {
			words[j] = wordObject{word.Text, bbox(within(page, word.Quad.Box())), confidence(word.Conf)}
		}
		object.Lines[i] = lineObject{
			wordObject{line.Text, bbox(within(page, line.Box())), confidence(line.Conf)},
			document.ScriptOf(line.Text), words, markers(line.Text),
		}
	}
	for _, doubt := range page.Doubts {
		object.Doubts = append(object.Doubts, doubtObject{doubt.Kind, bbox(within(page, doubt.Quad.Box())), doubt.Script, doubt.Remedy})
	}
	for i, region := range page.Regions {
		object.Regions[i] = regionObject{region.Label, bbox(within(page, region.Box)), confidence(region.Conf), i, ""}
		if region.Picture != nil {
			object.Regions[i].Image = region.Picture.DataURL()
		}
	}
	for i, table := range page.Tables {
		object.Tables[i] = newTableObject(page, table)
	}
	return object
}

func newTableObject(page *document.Page, table document.Table) tableObject {
	placed := func(box document.Box) *bbox {
		if box == (document.Box{}) {
			return nil
		}
		return new(bbox(within(page, box)))
	}
	object := tableObject{placed(table.Box), inertHTML(table.HTML), []cellObject{}}
	for _, c := range tabletext.Cells(table) {
		object.Cells = append(object.Cells,
			cellObject{c.Row, c.Column, c.RowSpan, c.ColumnSpan, c.Header, c.Text, placed(c.Box), confidence(c.Conf)})
	}
	return object
}

func pageMeta(page *document.Page, repaired string) map[string]any {
	meta := map[string]any{}
	maps.Copy(meta, page.Meta)
	for key, value := range map[string]string{
		"source": string(page.Source), "engine": page.Engine, "degraded": string(page.Degraded), "repaired": repaired,
	} {
		if value != "" {
			meta[key] = value
		}
	}
	if page.Turn != 0 {
		meta["rotation"] = page.Turn
	}
	if skew := round(page.Skew, 2); skew != 0 {
		meta["skew"] = skew
	}
	return meta
}

func detectionObjects(page *document.Page, kind string) []detectionObject {
	var objects []detectionObject
	for _, found := range page.Detections {
		if found.Type == kind {
			objects = append(objects, detectionObject{
				bbox(within(page, found.Box)), confidence(found.Conf), found.Label, found.Type, found.Source, page.Index,
			})
		}
	}
	return objects
}

// within trims a box to the page: the outline of a line at the edge can reach past it.
func within(page *document.Page, box document.Box) document.Box {
	if page.Width <= 0 || page.Height <= 0 {
		return box
	}
	for i, limit := range [4]int{page.Width, page.Height, page.Width, page.Height} {
		box[i] = min(max(box[i], 0), float64(limit))
	}
	return box
}

type bbox document.Box

func (b bbox) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 40), '[')
	for _, v := range b {
		out = append(appendFloat(out, v, 2), ',')
	}
	out[len(out)-1] = ']'
	return out, nil
}

type confidence float64

func (c confidence) MarshalJSON() ([]byte, error) {
	return appendFloat(nil, min(max(float64(c), 0), 1), 4), nil
}

// appendFloat always writes a decimal point, so that clients decode a float.
func appendFloat(out []byte, v float64, decimals int) []byte {
	start := len(out)
	out = strconv.AppendFloat(out, round(v, decimals), 'f', -1, 64)
	if bytes.IndexByte(out[start:], '.') < 0 {
		out = append(out, ".0"...)
	}
	return out
}

// round gives 0 for what JSON cannot hold.
func round(v float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	v = math.Round(v*scale) / scale
	if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) { // also turns -0 into 0
		return 0
	}
	return v
}
