package pdfa

import (
	"fmt"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/raster/child/internal/pdfdict"
	"quire/internal/raster/protocol"
)

// drawable are the common marks that programs leave for viewers to draw.
var drawable = []pdffile.Name{"/Highlight", "/Underline", "/StrikeOut", "/Text"}

// drawn is an appearance for an annotation, or nil.
func (m *Mender) drawn(a pdffile.Dict, kind pdffile.Name) any {
	const underlineAt, strikeAt, lineShare = 0.07, 0.45, 0.06
	box, colour, opacity := m.in.Box(a["/Rect"]), m.in.Reals(a["/C"]), 1.0
	if kind == "/FreeText" {
		return m.typed(a, box)
	}
	if !slices.Contains(drawable, kind) || box.Area() == 0 {
		return nil
	}
	if len(colour) != 3 {
		colour = []float64{1, 0.85, 0}
	}
	if a["/CA"] != nil {
		opacity = pdffile.Real(m.in.Resolve(a["/CA"]))
	}
	corners := m.in.Reals(a["/QuadPoints"])
	if len(corners) == 0 || kind == "/Text" {
		corners = []float64{box[0], box[3], box[2], box[3], box[0], box[1], box[2], box[1]}
	}
	from, to := 0.0, 1.0 // of the height, from the foot
	if at, isLine := map[pdffile.Name]float64{"/Underline": underlineAt, "/StrikeOut": strikeAt}[kind]; isLine {
		from, to = at, at+lineShare
	}
	content := fmt.Appendf(nil, "/G gs %s rg\n", pdffile.Reals(colour...))
	for ; len(corners) >= 8; corners = corners[8:] {
		point := func(side int, height float64) string {
			p := document.Between(document.Point(corners[4+2*side:]), document.Point(corners[2*side:]), height)
			return pdffile.Reals(p[:]...)
		}
		content = fmt.Appendf(content, "%s m %s l %s l %s l f\n", point(0, from), point(1, from), point(1, to), point(0, to))
	}
	return m.share(fmt.Sprintf("<</Type/XObject/Subtype/Form/BBox[%s]/Resources<</ExtGState<</G<</BM/Multiply/ca %s>>>>>>>>",
		pdffile.Reals(box[:]...), pdffile.Reals(opacity)), content)
}

// typed sets the text of an annotation in Helvetica. The annotation itself still has any letter that this lacks.
func (m *Mender) typed(a pdffile.Dict, box document.Box) any {
	flip := document.Transform{1, 0, 0, -1, 0, 0}
	typed := pdfdict.Typed(m.in.Text(a["/Contents"]), box, m.in.Text(a["/DA"]))
	content := fmt.Appendf(nil, "BT/F %s Tf\n", pdffile.Reals(typed.Size))
	for _, line := range (protocol.Annotations{Typed: []protocol.Typed{typed}}).TypedLines(flip) {
		text, _ := encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).Bytes([]byte(line.Text)) // which then cannot fail
		for i, c := range text {
			if c < ' ' || c == 0x7f {
				text[i] = '?'
			}
		}
		start := flip.Apply(line.Quad[0])
		content = fmt.Appendf(content, "1 0 0 1 %s Tm<%x>Tj\n", pdffile.Reals(start[0], start[1]-document.Ascent*typed.Size), text)
	}
	font := m.share("<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>", nil)
	return m.share(fmt.Sprintf("<</Type/XObject/Subtype/Form/BBox[%s]/Resources<</Font<</F %v>>>>>>", pdffile.Reals(box[:]...), font),
		append(content, "ET"...))
}
