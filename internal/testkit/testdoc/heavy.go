package testdoc

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"slices"
	"strings"

	"quire/internal/document/pdffile"
)

// Report is a PDF of short born-digital pages, with the things that make one costly to read.
type Report struct {
	Pages int
	// Slow lists the pages that take far longer to draw than any test waits.
	Slow []int
	// Dense lists the pages that have 26,000 numbers besides their line.
	Dense []int
	// Fields is how many filled form fields each page has. Bare ones have no appearance of their own.
	Fields int
	Bare   bool
	// Stamp puts a note on each page.
	Stamp bool
	// Tags is how many structure elements each page has.
	Tags int
}

// ReportLine is the text of a Report's page.
func ReportLine(index int) string { return fmt.Sprintf("The quick brown fox jumps on page %d", index) }

// PDF is the report's file.
func (r Report) PDF() []byte {
	var file bytes.Buffer
	w := pdffile.NewWriter(&file)
	plainFont := fmt.Sprintf("/Font<</F %v>>", w.Add("<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"))
	tree, resources := w.Reserve(), w.Add("<<%s/ExtGState<</Faint<</ca 0.5/BM/Hue>>>>>>", plainFont)
	appearance := func(text string) string {
		return fmt.Sprintf("/AP<</N %v>>", w.AddDeflated(fmt.Sprintf("/Subtype/Form/BBox[0 0 200 12]/Resources<<%s>>", plainFont),
			fmt.Appendf(nil, "BT /F 10 Tf 2 3 Td (%s) Tj ET", text)))
	}
	var pages, fields []pdffile.Ref
	for i := range r.Pages {
		var annotations []pdffile.Ref
		for j := range r.Fields {
			value, look, y := fmt.Sprintf("Value %d of %d", j, i), "", 680-12*j
			if !r.Bare {
				look = appearance(value)
			}
			annotations = append(annotations,
				w.Add("<</Type/Annot/Subtype/Widget/FT/Tx/F 4/T(f%d-%d)/V(%s)/DA(/F 10 Tf 0 g)/Rect[72 %d 272 %d]%s>>", i, j, value, y, y+12, look))
		}
		fields = append(fields, annotations...)
		if r.Stamp {
			annotations = append(annotations,
				w.Add("<</Type/Annot/Subtype/FreeText/F 4/Rect[400 30 600 42]%s>>", appearance(fmt.Sprintf("Exhibit %d", i))))
		}
		content := fmt.Sprintf("BT /F 14 Tf 72 720 Td (%s) Tj ET\n", ReportLine(i))
		if slices.Contains(r.Slow, i) {
			content = "q /Faint gs 0.9 0.9 0.8 rg\n" + strings.Repeat("0 0 m 612 5 l 605 792 l 5 785 l f\n", 12000) + "Q\n" + content
		}
		if slices.Contains(r.Dense, i) {
			content += "BT /F 2 Tf 3 TL 9 700 Td\n" + strings.Repeat("("+strings.Repeat("17 ", 130)+") '\n", 200) + "ET\n"
		}
		page := w.Add("<</Type/Page/Parent %v/MediaBox[0 0 612 792]/Resources %v/Contents %v/Annots%v>>",
			tree, resources, w.AddDeflated("", []byte(content)), annotations)
		pages = append(pages, page)
		for range r.Tags {
			w.Add("<</Type/StructElem/S/P/Pg %v>>", page)
		}
	}
	w.Put(tree, "<</Type/Pages/Count %d/Kids%v>>", len(pages), pages)
	form := ""
	if r.Fields > 0 {
		form = fmt.Sprintf("/AcroForm<</Fields%v/NeedAppearances %t/DR<<%s>>>>", fields, r.Bare, plainFont)
	}
	check(w.Finish(w.Add("<</Type/Catalog/Pages %v%s>>", tree, form)))
	return file.Bytes()
}

// SlowToOpen is a small PDF that takes minutes to open. It has no cross-reference table, and
// each page is in another of two large object streams than the page before.
func SlowToOpen() []byte {
	const pages, firstPage, padding = 20_000, 5, 4 << 20
	const page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]>> "
	var kids []pdffile.Ref
	var indices [2]strings.Builder
	for i := range pages {
		kids = append(kids, pdffile.Ref{Number: firstPage + i})
		fmt.Fprintf(&indices[i%2], "%d %d ", firstPage+i, i/2*len(page))
	}
	file := fmt.Appendf(nil, "%%PDF-1.7\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count %d/Kids%v>>endobj\n",
		pages, kids)
	for i := range indices {
		var packed bytes.Buffer
		z := zlib.NewWriter(&packed)
		_, err := z.Write([]byte(indices[i].String() + strings.Repeat(page, pages/2) + strings.Repeat(" ", padding)))
		check(err)
		check(z.Close())
		file = fmt.Appendf(file, "%d 0 obj<</Type/ObjStm/N %d/First %d/Filter/FlateDecode/Length %d>>stream\n%s\nendstream endobj\n",
			3+i, pages/2, indices[i].Len(), packed.Len(), &packed)
	}
	return append(file, "trailer<</Root 1 0 R>>\n"...)
}
