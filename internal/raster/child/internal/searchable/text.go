package searchable

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// resources are what some content names, by their kind.
type resources = pdffile.Dict

// write gives the content that sets lines on a page of this box, and nil for its resources if there are no lines.
//
// Poppler, and so pdftotext, finds no phrase in a tilted line unless it is told the whole text. pdfium would spread that text
// evenly over the first word, but does not heed it inside a form. So each such line is a form, and both find what they should.
func (f *font) write(lines []line, box document.Box) (content []byte, used resources) {
	if len(lines) == 0 {
		return nil, nil
	}
	fontName := f.name()
	fonts := pdffile.Dict{fontName: f.ref}
	if !slices.ContainsFunc(lines, isTilted) {
		return f.show(lines...), resources{"/Font": fonts}
	}
	if f.resources == (pdffile.Ref{}) {
		f.resources = f.pdf.Add("%s", pdffile.Source(resources{"/Font": fonts}))
	}
	room := box.Grow(box.Width(), box.Height())
	form := fmt.Sprintf("/Subtype/Form/BBox[%.0f %.0f %.0f %.0f]/Resources ", room[0], room[1], room[2], room[3])
	forms := pdffile.Dict{}
	for len(lines) > 0 {
		level := slices.IndexFunc(lines, isTilted)
		if level != 0 {
			if level < 0 {
				level = len(lines)
			}
			content, lines = append(content, f.show(lines[:level]...)...), lines[level:]
			continue
		}
		name := pdffile.Name(fmt.Sprint("/L", len(forms)))
		forms[name] = f.pdf.AddDeflated(form+f.resources.String(), f.show(lines[0]))
		// Poppler takes the text's size and direction from the state at the end.
		content = append(f.start(append(content, "BT"...), lines[0].levelled()), "ET\n"...)
		content, lines = fmt.Appendf(content, "/Span<</ActualText%s>>BDC%s Do EMC\n", pdffile.TextString(lines[0].whole), name), lines[1:]
	}
	all := f.pdf.AddDeflated(form+pdffile.Source(resources{"/Font": fonts, "/XObject": forms}), content)
	name := pdffile.Name(fmt.Sprint("/Quire", all.Number))
	return fmt.Appendf(nil, "%s Do\n", name), resources{"/XObject": pdffile.Dict{name: all}}
}

// withImages adds a page's images to the resources of its text, which may be nil.
func withImages(used resources, images pdffile.Dict) resources {
	all := resources{}
	maps.Copy(all, used)
	maps.Copy(images, pdffile.DictOf(used["/XObject"]))
	all["/XObject"] = images
	return all
}

// isTilted is false for tagged text, which tags find only in the page's own content.
func isTilted(l line) bool { return l.whole != "" && l.tag == untagged }

// levelled is a line that starts where this does, and runs the nearest of the four ways.
func (l line) levelled() line {
	sin, cos := math.Sincos(float64(document.Quarters(math.Atan2(l.matrix[1], l.matrix[0]))) * math.Pi / 2)
	size := l.size()
	l.matrix = document.Transform{size * cos, size * sin, -size * sin, size * cos, l.matrix[4], l.matrix[5]}
	return l
}
