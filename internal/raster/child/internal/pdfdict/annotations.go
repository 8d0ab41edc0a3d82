package pdfdict

import (
	"cmp"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/protocol"
)

// Bounds on what is kept of a page's annotations, and so on a reply.
const (
	maxAnnotations = 5000
	maxTextBytes   = 1 << 20 // of all their text
	maxLinkBytes   = 2048
)

// The flags of an annotation that is not displayed.
const hiddenFlags = 1<<1 | 1<<5

// Annotations is what lies on top of a page.
type Annotations struct {
	protocol.Annotations
	Links []Link
	// Strikes are the parts of the page whose text is struck out.
	Strikes []document.Box
	// Covers may hide what is under them, and Blackouts are those that are solid black rectangles.
	Covers, Blackouts []document.Box
	// Icons stand for notes and attached files. Readers move them aside, so they hide nothing.
	Icons []document.Box
}

// Link is a part of a page that leads to an address.
type Link struct {
	Box document.Box
	URI string
}

// annotationReader reads the annotations of one page.
type annotationReader struct {
	*File
	found     Annotations
	textBytes int
	parents   map[pdffile.Ref]field
}

// Annotations reads the annotations that are displayed.
func (p Page) Annotations() Annotations {
	if p.dict == nil {
		return Annotations{}
	}
	r := &annotationReader{File: p.File, parents: map[pdffile.Ref]field{}}
	for i, value := range p.syntax.Array(p.dict["/Annots"]) {
		if i == maxAnnotations || r.textBytes > maxTextBytes {
			r.found.Partial = true
			break
		}
		if dict := p.syntax.Dict(value); dict != nil && p.syntax.Int(dict["/F"], 0)&hiddenFlags == 0 {
			r.add(dict)
		}
	}
	return r.found
}

func (r *annotationReader) add(dict pdffile.Dict) {
	box, found, kind := r.rect(dict["/Rect"]), &r.found, r.text(dict["/Subtype"])
	switch kind {
	case "Popup": // it repeats its parent's text
		return
	case "Link":
		r.addLink(dict, box)
		return
	case "Widget":
		r.addWidget(dict, box)
		return
	case "Text", "FileAttachment", "Sound":
		found.Icons = append(found.Icons, box)
	case "StrikeOut":
		found.Strikes = append(found.Strikes, r.marked(dict, box)...)
	case "Underline", "Squiggly", "Caret":
	case "Highlight":
		if r.black(dict, "/C") {
			found.Blackouts = append(found.Blackouts, r.marked(dict, box)...)
			found.Covers = append(found.Covers, box)
		}
	case "Square":
		if r.black(dict, "/IC") {
			found.Blackouts = append(found.Blackouts, box)
		}
		fallthrough
	default:
		found.Covers = append(found.Covers, box)
	}
	comment := document.Comment{Kind: strings.ToLower(kind), Text: r.text(dict["/Contents"]), File: r.fileName(dict["/FS"]), Box: box}
	if comment.Text == "" && comment.File == "" {
		return
	}
	comment.Author = r.text(dict["/T"])
	found.Comments = append(found.Comments, comment)
	if kind == "FreeText" && r.syntax.Dict(dict["/AP"])["/N"] == nil {
		found.Typed = append(found.Typed, Typed(comment.Text, box, r.text(dict["/DA"])))
	}
}

// text counts what it gives towards maxTextBytes.
func (r *annotationReader) text(value any) string {
	text := strings.TrimSpace(lineEnds.Replace(r.syntax.Text(value)))
	if len(text) > maxTextBytes {
		text, r.found.Partial = strings.ToValidUTF8(text[:maxTextBytes], ""), true
	}
	r.textBytes += len(text)
	return text
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (r *annotationReader) fileName(value any) string {
	if spec := r.syntax.Dict(value); spec != nil {
		return cmp.Or(r.text(spec["/UF"]), r.text(spec["/F"]))
	}
	return r.text(value)
}

func (r *annotationReader) addLink(dict pdffile.Dict, box document.Box) {
	uri := r.text(r.syntax.Dict(dict["/A"])["/URI"])
	if uri == "" || len(uri) > maxLinkBytes {
		return
	}
	for _, part := range r.marked(dict, box) {
		r.found.Links = append(r.found.Links, Link{part, uri})
	}
}

// marked is a box for each line of text that an annotation applies to.
func (r *annotationReader) marked(dict pdffile.Dict, whole document.Box) (boxes []document.Box) {
	const perQuad, mostLines = 8, 200
	for n := range slices.Chunk(r.numbers(dict["/QuadPoints"]), perQuad) {
		if len(n) == perQuad {
			boxes = append(boxes, document.Quad{{n[0], n[1]}, {n[2], n[3]}, {n[4], n[5]}, {n[6], n[7]}}.Box())
		}
	}
	if len(boxes) == 0 || len(boxes) > mostLines {
		return []document.Box{whole}
	}
	r.textBytes += len(boxes) * perQuad * perQuad // they take memory as text does
	return boxes
}

// black reports whether one of an annotation's colours is about black, and opaque.
func (r *annotationReader) black(dict pdffile.Dict, key pdffile.Name) bool {
	const lightest, leastOpacity, inks = 0.2, 0.9, 4
	colour := r.numbers(dict[key])
	switch {
	case len(colour) == 0 || dict["/CA"] != nil && r.number(dict["/CA"]) < leastOpacity:
		return false
	case len(colour) == inks:
		return 1-colour[inks-1] <= lightest
	default:
		return slices.Max(colour) <= lightest
	}
}
