// Package typeset sets plain text on the pages of a PDF, so that a message can be shown and stored as any document is.
// Each page also keeps its text as it was given, and is read from that: no line is parted or reordered on the way.
package typeset

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"

	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/sfnt"

	"quire/internal/document"
	"quire/internal/document/pdffile"
)

// An A4 page, in points.
const (
	width, height, margin = 595, 842, 54
	fontSize, leading     = 9.0, 12.0
	advance               = 0.6 * fontSize
	columns, rowsPerPage  = 90, 61
)

// TextKey is where a page's dictionary has its text.
const TextKey = "/QuireText"

// row is a line as it is set.
type row struct {
	// start and end are offsets in the text, with the space that follows.
	start, end int
	words      []word
}

type word struct {
	text         string
	column, size int
}

// rows breaks text at line ends and, where a line is too long, at a space.
func rows(text string) iter.Seq[row] {
	return func(yield func(row) bool) {
		for at := 0; at < len(text); {
			r := nextRow(text, at)
			if at = r.end; !yield(r) {
				return
			}
		}
	}
}

func nextRow(text string, start int) row {
	const tabStop = 4
	r, column, wordStart := row{start: start, end: len(text)}, 0, -1
	for i, c := range text[start:] {
		at, space := start+i, unicode.IsSpace(c) || unicode.IsControl(c)
		switch last := len(r.words) - 1; {
		case c == '\n':
			r.end = at + 1
			return r
		case space:
			if wordStart, column = -1, column+1; c == '\t' {
				column += tabStop - column%tabStop
			}
			continue
		case column >= columns && wordStart > start && r.words[last].column > 0:
			r.end, r.words = wordStart, r.words[:last]
			return r
		case column >= columns:
			r.end = at
			return r
		case wordStart < 0:
			wordStart, r.words = at, append(r.words, word{column: column})
		}
		w := &r.words[len(r.words)-1]
		w.text, w.size, column = w.text+string(c), w.size+1, column+1
	}
	return r
}

// pages parts text between rows. There is always one.
func pages(text string) (texts []string) {
	start, count := 0, 0
	for r := range rows(text) {
		if count++; count > rowsPerPage {
			texts, start, count = append(texts, text[start:r.start]), r.start, 1
		}
	}
	return append(texts, text[start:])
}

// WritePDF sets the text. A letter that the font lacks shows as a box, and is still there to be copied.
func WritePDF(w io.Writer, text string) error {
	pdf := pdffile.NewWriter(w)
	tree, font := pdf.Reserve(), pdf.Reserve()
	codes, letters := map[rune]uint16{}, []rune{0}
	var kids []pdffile.Ref
	for _, own := range pages(text) {
		content := fmt.Appendf(nil, "BT /F %g Tf\n", fontSize)
		y := height - margin - document.Ascent*fontSize
		for r := range rows(own) {
			for _, word := range r.words {
				content = fmt.Appendf(content, "1 0 0 1 %s Tm<", pdffile.Reals(margin+advance*float64(word.column), y))
				for _, c := range word.text + " " {
					if codes[c] == 0 && len(letters) <= 0xFFFF {
						codes[c], letters = uint16(len(letters)), append(letters, c)
					}
					content = fmt.Appendf(content, "%04X", codes[c])
				}
				content = append(content, ">Tj\n"...)
			}
			y -= leading
		}
		kids = append(kids, pdf.Add("<</Type/Page/Parent %s/MediaBox[0 0 %d %d]/Resources<</Font<</F %s>>>>/Contents %s%s<FEFF%s>>>",
			tree, width, height, font, pdf.AddDeflated("", append(content, "ET"...)), TextKey, pdffile.UTF16(own)))
	}
	if err := putFont(pdf, font, letters); err != nil {
		return err
	}
	pdf.Put(tree, "<</Type/Pages/Count %d/Kids%v>>", len(kids), kids)
	return pdf.Finish(pdf.Add("<</Type/Catalog/Pages %s>>", tree))
}

// putFont gives each letter the code of its place among them.
func putFont(pdf *pdffile.Writer, ref pdffile.Ref, letters []rune) error {
	face, err := sfnt.Parse(gomono.TTF)
	if err != nil {
		return err
	}
	glyphs, meanings := []byte{0, 0}, map[uint16]rune{}
	for i, c := range letters[1:] {
		glyph, _ := face.GlyphIndex(nil, c) // 0 if there is none
		if glyph == 0 {
			glyph, _ = face.GlyphIndex(nil, '□')
		}
		glyphs, meanings[uint16(i+1)] = append(glyphs, byte(glyph>>8), byte(glyph)), c
	}
	program := pdf.AddStream(fmt.Sprintf("/Length1 %d", len(gomono.TTF)), func(w io.Writer) error {
		_, err := w.Write(gomono.TTF) // compressing it would take longer than all the rest
		return err
	})
	descriptor := pdf.Add("<</Type/FontDescriptor/FontName/GoMono/Flags 5/FontBBox[0 -210 600 950]"+
		"/ItalicAngle 0/Ascent 800/Descent -200/CapHeight 720/StemV 80/FontFile2 %s>>", program)
	shapes := pdf.Add("<</Type/Font/Subtype/CIDFontType2/BaseFont/GoMono/DW 600/CIDToGIDMap %s/FontDescriptor %s"+
		"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>", pdf.AddDeflated("", glyphs), descriptor)
	pdf.Put(ref, "<</Type/Font/Subtype/Type0/BaseFont/GoMono/Encoding/Identity-H/DescendantFonts[%s]/ToUnicode %s>>",
		shapes, pdf.AddDeflated("", pdffile.ToUnicode(meanings)))
	return nil
}

// Fill gives a page, which has its frame, the lines and paragraphs of the text that WritePDF kept for it. Only words within a box count.
func Fill(page *document.Page, text string, within document.Box) {
	scale, top := float64(page.Width)/width, float64(margin)
	var paragraphs []string
	gap := "\n\n"
	for r := range rows(text) {
		line := document.Line{Conf: 1, Size: scale * fontSize}
		for _, w := range r.words {
			left := margin + advance*float64(w.column)
			box := document.Box{scale * left, scale * top, scale * (left + advance*float64(w.size)), scale * (top + fontSize)}
			if within.Contains(box.Centre()) {
				line.Words = append(line.Words, document.Word{Text: w.text, Quad: box.Quad(), Conf: 1})
				line.Text, line.Quad = strings.TrimPrefix(line.Text+" "+w.text, " "), line.Quad.Box().Union(box).Quad()
			}
		}
		if top += leading; len(line.Words) == 0 {
			gap = "\n\n"
			continue
		}
		if gap == "\n\n" {
			page.Regions, gap = append(page.Regions, document.Region{Label: "text", Role: document.RoleText, Conf: 1}), ""
		}
		region := &page.Regions[len(page.Regions)-1]
		region.Box, region.Lines, region.Text = region.Box.Union(line.Box()), append(region.Lines, len(page.Lines)), region.Text+gap+line.Text
		page.Lines = append(page.Lines, line)
		// A line that was too long goes on in the next.
		if own := text[r.start:r.end]; strings.HasSuffix(own, "\n") {
			gap = "\n"
		} else if gap = ""; strings.TrimRightFunc(own, unicode.IsSpace) != own {
			gap = " "
		}
	}
	for _, region := range page.Regions {
		paragraphs = append(paragraphs, region.Text)
	}
	page.Text, page.Source, page.Blank = strings.Join(paragraphs, "\n\n"), document.SourceText, len(paragraphs) == 0
}
