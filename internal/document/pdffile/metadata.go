package pdffile

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"slices"
	"strings"
	"time"
)

// Namespaces are those of XMP, by their usual prefixes.
var Namespaces = [][2]string{
	{"dc", "http://purl.org/dc/elements/1.1/"},
	{"xmp", "http://ns.adobe.com/xap/1.0/"},
	{"pdf", "http://ns.adobe.com/pdf/1.3/"},
	{"xmpMM", "http://ns.adobe.com/xap/1.0/mm/"},
	{"pdfaid", "http://www.aiim.org/pdfa/ns/id/"},
}

// ParseDate takes PDF's dates and XMP's, either of which may stop after any part.
func ParseDate(text string) (time.Time, bool) {
	text = strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(text), "D:"), "'", "")
	if at := strings.IndexByte(text, 'Z'); at > 0 {
		text = text[:at+1]
	}
	for _, layout := range []string{
		"20060102150405Z0700", "20060102150405Z07", "20060102150405", "200601021504", "20060102", "200601", "2006",
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", time.DateOnly,
	} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}

// XMP is as much of the file's metadata as can be read, by names such as "dc:title".
func (r *Reader) XMP() map[string][]string {
	values := map[string][]string{}
	stream := r.Stream(r.Dict(r.Trailer["/Root"])["/Metadata"])
	if stream == nil {
		return values
	}
	data, _ := r.Data(stream) // the information dictionary has the most of it too
	nameOf := func(name xml.Name) string {
		for _, namespace := range Namespaces {
			if name.Space == namespace[1] {
				return namespace[0] + ":" + name.Local
			}
		}
		return ""
	}
	decoder, current := xml.NewDecoder(bytes.NewReader(data)), ""
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch t := token.(type) {
		case xml.StartElement:
			current = cmp.Or(current, nameOf(t.Name))
			for _, attribute := range t.Attr {
				values[nameOf(attribute.Name)] = []string{attribute.Value}
			}
		case xml.CharData:
			if text := strings.TrimSpace(string(t)); text != "" && current != "" {
				values[current] = append(values[current], text)
			}
		case xml.EndElement:
			if nameOf(t.Name) == current {
				current = ""
			}
		}
	}
	return values
}

// LabelRange is a page, and the dictionary that says how it and the next are labelled.
type LabelRange struct {
	First int
	Style any
}

// LabelRanges lists the ranges of the pages' printed labels.
func (r *Reader) LabelRanges() []LabelRange {
	return r.labelRanges(r.Dict(r.Trailer["/Root"])["/PageLabels"], map[Ref]bool{})
}

func (r *Reader) labelRanges(value any, seen map[Ref]bool) (ranges []LabelRange) {
	if ref, indirect := value.(Ref); indirect {
		if seen[ref] || len(seen) > mostLabelNodes {
			return nil
		}
		seen[ref] = true
	}
	node := r.Dict(value)
	for pair := range slices.Chunk(r.Array(node["/Nums"]), 2) {
		ranges = append(ranges, LabelRange{int(r.Int(pair[0], 0)), pair[len(pair)-1]})
	}
	for _, kid := range r.Array(node["/Kids"]) {
		ranges = append(ranges, r.labelRanges(kid, seen)...)
	}
	return ranges
}

const mostLabelNodes = 2000
