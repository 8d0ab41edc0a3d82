package testdoc

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/image/font/gofont/goregular"

	"quire/internal/document"
	"quire/internal/document/pdffile"
	"quire/internal/document/pixels"
)

// Content is how a PDF page holds its lines.
type Content int

const (
	// Scan is one JPEG that covers the page.
	Scan Content = iota
	// BornDigital is text in an embedded font with a right Unicode map.
	BornDigital
	// ScanWithOldOCR is a Scan under invisible text, in which every line reads OldOCRText.
	ScanWithOldOCR
	// Mixed has the first half of its lines as text, and the rest in a JPEG below them.
	Mixed
)

// OldOCRText is the wrong reading that a ScanWithOldOCR page gives for each line.
const OldOCRText = "stale reading"

// PDF is a file of these pages.
func PDF(pages ...Page) []byte {
	var file bytes.Buffer
	check(WritePDF(&file, pages...))
	return file.Bytes()
}

// TextPDF is a file of these pages, all of them BornDigital.
func TextPDF(pages ...Page) []byte {
	pages = slices.Clone(pages)
	for i := range pages {
		pages[i].Content = BornDigital
	}
	return PDF(pages...)
}

// WritePDF streams a file of these pages, with one page's pixels in memory at a time.
func WritePDF(w io.Writer, pages ...Page) error {
	file := pdfFile{Writer: pdffile.NewWriter(w), typeface: newTypeface(), used: map[uint16]rune{}}
	file.tree = file.Reserve()
	refs := make([]pdffile.Ref, len(pages))
	for i, page := range pages {
		refs[i] = file.addPage(page.complete())
	}
	file.Put(file.tree, "<</Type/Pages/Count %d/Kids%v>>", len(refs), refs)
	if file.fontRef != (pdffile.Ref{}) {
		file.putFont()
	}
	return file.Finish(file.Add("<</Type/Catalog/Pages %v%s>>", file.tree, file.addOutline(pages, refs)))
}

type pdfFile struct {
	*pdffile.Writer
	tree, fontRef pdffile.Ref
	typeface      typeface
	used          map[uint16]rune // by glyph
}

func (f *pdfFile) addPage(p Page) pdffile.Ref {
	// Content is drawn upright, and this matrix turns it against /Rotate.
	width, height := p.Width, p.Height
	turn := document.Transform{1, 0, 0, 1, 0, 0}
	switch p.Rotate / 90 & 3 {
	case 1:
		turn, width, height = document.Transform{0, 1, -1, 0, height, 0}, height, width
	case 2:
		turn = document.Transform{-1, 0, 0, -1, width, height}
	case 3:
		turn, width, height = document.Transform{0, -1, 1, 0, 0, width}, height, width
	}
	turn = turn.Then(document.Transform{1, 0, 0, 1, p.Crop, p.Crop})
	content, resources := pdffile.Reals(turn[:]...)+" cm\n", ""

	text, scanTop := p.Lines, 0.0
	switch p.Content {
	case Scan:
		text = nil
	case ScanWithOldOCR:
		text, content = slices.Repeat([]string{OldOCRText}, len(text)), content+"3 Tr\n"
	case Mixed:
		text = text[:len(text)/2]
		scanTop = p.origin(len(text))[1] - p.FontSize
	}
	if p.Content != BornDigital {
		scan, share := f.addScan(p, scanTop)
		resources += fmt.Sprintf("/XObject<</Scan %v>>", scan)
		content += fmt.Sprintf("q %s cm /Scan Do Q\n", pdffile.Reals(p.Width, 0, 0, p.Height*share, 0, 0))
	}
	if len(text) > 0 {
		content += f.showText(p, text)
		resources += fmt.Sprintf("/Font<</Go %v>>", f.fontRef)
	}
	return f.Add("<</Type/Page/Parent %v/MediaBox[0 0 %s]/CropBox[%s]/Rotate %d/Resources<<%s>>/Contents %v>>",
		f.tree, pdffile.Reals(width+2*p.Crop, height+2*p.Crop), pdffile.Reals(p.Crop, p.Crop, width+p.Crop, height+p.Crop),
		p.Rotate, resources, f.AddDeflated("", []byte(content)))
}

// addScan adds the page's pixels from top down, and says what share of the page they are.
func (f *pdfFile) addScan(p Page, top float64) (pdffile.Ref, float64) {
	img := p.Image()
	skipped := int(top * p.DPI / pointsPerInch)
	share := 1 - float64(skipped)/float64(img.Height)
	img.Pix, img.Height = img.Pix[skipped*img.Stride():], img.Height-skipped
	entries := fmt.Sprintf("/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/DCTDecode",
		img.Width, img.Height)
	return f.AddStream(entries, func(w io.Writer) error { return pixels.EncodeJPEG(w, img, jpegQuality) }), share
}

func (f *pdfFile) showText(p Page, lines []string) string {
	if f.fontRef == (pdffile.Ref{}) {
		f.fontRef = f.Reserve()
	}
	content := fmt.Appendf(nil, "BT /Go %s Tf\n", pdffile.Reals(p.FontSize))
	for i, line := range lines {
		at := p.origin(i)
		content = fmt.Appendf(content, "1 0 0 1 %s Tm <", pdffile.Reals(at[0], p.Height-at[1]))
		for _, r := range line {
			glyph := uint16(f.typeface.glyph(r))
			f.used[glyph] = r
			content = fmt.Appendf(content, "%04X", glyph)
		}
		content = append(content, "> Tj\n"...)
	}
	return string(content) + "ET\n"
}

func (f *pdfFile) putFont() {
	var widths strings.Builder
	for _, glyph := range slices.Sorted(maps.Keys(f.used)) {
		fmt.Fprintf(&widths, "%d[%.0f]", glyph, 1000*f.typeface.width(string(f.used[glyph])))
	}
	descriptor := f.Add("<</Type/FontDescriptor/FontName/GoRegular/Flags 4/FontBBox[-220 -270 1100 1120]"+
		"/ItalicAngle 0/Ascent 800/Descent -200/CapHeight 720/StemV 80/FontFile2 %v>>",
		f.AddDeflated(fmt.Sprintf("/Length1 %d", len(goregular.TTF)), goregular.TTF))
	glyphs := f.Add("<</Type/Font/Subtype/CIDFontType2/BaseFont/GoRegular/CIDToGIDMap/Identity/FontDescriptor %v"+
		"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/W[%s]>>", descriptor, &widths)
	f.Put(f.fontRef, "<</Type/Font/Subtype/Type0/BaseFont/GoRegular/Encoding/Identity-H/DescendantFonts[%v]/ToUnicode %v>>",
		glyphs, f.AddDeflated("", pdffile.ToUnicode(f.used)))
}

type bookmark struct {
	ref      pdffile.Ref
	entries  string
	children []*bookmark
}

// addOutline adds the pages' bookmarks, and returns the catalogue's entry for them.
func (f *pdfFile) addOutline(pages []Page, refs []pdffile.Ref) string {
	path := []*bookmark{{ref: f.Reserve(), entries: "/Type/Outlines"}}
	for i, page := range pages {
		if page.Bookmark == "" {
			continue
		}
		path = path[:min(page.BookmarkDepth+1, len(path))]
		parent := path[len(path)-1]
		entry := &bookmark{ref: f.Reserve()}
		entry.entries = fmt.Sprintf("/Title<FEFF%s>/Parent %v/Dest[%v/Fit]", pdffile.UTF16(page.Bookmark), parent.ref, refs[i])
		if n := len(parent.children); n > 0 {
			entry.entries += fmt.Sprintf("/Prev %v", parent.children[n-1].ref)
			parent.children[n-1].entries += fmt.Sprintf("/Next %v", entry.ref)
		}
		parent.children = append(parent.children, entry)
		path = append(path, entry)
	}
	f.putBookmark(path[0])
	return fmt.Sprintf("/Outlines %v", path[0].ref)
}

// putBookmark writes an entry and all under it, and says how many are under it.
func (f *pdfFile) putBookmark(b *bookmark) (count int) {
	for _, child := range b.children {
		count += 1 + f.putBookmark(child)
	}
	if count > 0 {
		b.entries += fmt.Sprintf("/Count %d/First %v/Last %v", count, b.children[0].ref, b.children[len(b.children)-1].ref)
	}
	f.Put(b.ref, "<<%s>>", b.entries)
	return count
}
