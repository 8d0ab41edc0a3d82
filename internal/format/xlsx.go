package format

import (
	"archive/zip"
	"fmt"
	"io"
	"regexp"
	"strings"

	"quire/internal/document"
	"quire/internal/structure"
)

// The libraries for this format keep a workbook in memory or in files of their own, outside the budget and the spool.

const (
	xmlHead       = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	sheetSpace    = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	packageSpace  = "http://schemas.openxmlformats.org/package/2006"
	sheetType     = "application/vnd.openxmlformats-officedocument.spreadsheetml"

	// Excel's limits.
	maxSheetRows, maxCellRunes = 1 << 20, 32_767
	// maxMerges bounds the list that a sheet ends with. Later cells that span keep only their first place.
	maxMerges = 10_000
)

// The styles of cells, in the order of the style sheet.
const (
	styleText = iota + 1
	styleHeader
	styleWhole
	styleTwoPlaces
)

const styleSheet = `<styleSheet xmlns="` + sheetSpace + `"><fonts><font/><font><b/></font></fonts>` +
	`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
	`<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>` +
	`<cellXfs><xf/><xf numFmtId="49" applyNumberFormat="1"/><xf numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/>` +
	`<xf numFmtId="1" applyNumberFormat="1"/><xf numFmtId="2" applyNumberFormat="1"/></cellXfs>` +
	`<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`

// workbook writes a sheet for each table.
type workbook struct {
	archive *zip.Writer
	out     *output
	// pages has each sheet's first page.
	pages []int
	// rows and merges are those of the last sheet.
	rows   int
	merges []string
}

func writeXLSX(w io.Writer, result *document.Result, opts Options) error {
	b := &workbook{archive: zip.NewWriter(w), out: newOutput(io.Discard)}
	for part, err := range chosenTables(result.Pages, opts) {
		if b.out.fail(err); b.out.err != nil {
			return b.out.err
		}
		if !part.Continues || b.rows+structure.RowCount(part.Cells) > maxSheetRows {
			b.startSheet(part.Page, part.Cells)
		}
		b.addRows(part.Cells)
	}
	if len(b.pages) == 0 { // a workbook has to have a sheet
		cells := []document.Cell{{RowSpan: 1, ColumnSpan: 1, Text: "No table was found."}}
		b.startSheet(0, cells)
		b.addRows(cells)
	}
	b.endSheet()
	b.writeIndex()
	if err := b.out.flush(); err != nil {
		return err
	}
	return b.archive.Close()
}

// startFile does not compress, which would take a megabyte for each reply.
func (b *workbook) startFile(name string) {
	if b.out.flush() != nil {
		return
	}
	file, err := b.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	if b.out.fail(err); err == nil {
		b.out = newOutput(file)
		b.out.put(xmlHead)
	}
}

func (b *workbook) startSheet(page int, cells []document.Cell) {
	const narrowest, widest = 8, 60 // characters
	if len(b.pages) > 0 {
		b.endSheet()
	}
	b.pages, b.rows, b.merges = append(b.pages, page), 0, nil
	b.startFile(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(b.pages)))
	widths := make([]int, structure.ColumnCount(cells))
	for _, c := range cells {
		widths[c.Column] = max(widths[c.Column], len([]rune(c.Text))/c.ColumnSpan)
	}
	b.out.put(`<worksheet xmlns="` + sheetSpace + `"><cols>`)
	for i, width := range widths {
		b.out.printf(`<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(width+2, narrowest), widest))
	}
	b.out.put("</cols><sheetData>")
}

var (
	// plainNumber can be read in only one way, and loses no digit as a number. An account's or a phone's stays text.
	plainNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d{0,8})(\.\d\d)?$`)
	// escapedCharacter is how the format spells what XML cannot.
	escapedCharacter = regexp.MustCompile(`_(x[0-9A-Fa-f]{4}_)`)
)

func (b *workbook) addRows(cells []document.Cell) {
	for row := range structure.RowCount(cells) {
		b.out.printf(`<row r="%d">`, b.rows+1)
		for ; len(cells) > 0 && cells[0].Row == row; cells = cells[1:] {
			b.addCell(cells[0])
		}
		b.out.put("</row>")
		b.rows++
	}
}

func (b *workbook) addCell(c document.Cell) {
	place := cellName(b.rows, c.Column)
	if c.RowSpan*c.ColumnSpan > 1 && len(b.merges) < maxMerges {
		b.merges = append(b.merges, place+":"+cellName(b.rows+c.RowSpan-1, c.Column+c.ColumnSpan-1))
	}
	style := styleText
	switch number := plainNumber.FindStringSubmatch(c.Text); {
	case c.Text == "":
		return
	case c.Header:
		style = styleHeader
	case number != nil:
		if style = styleWhole; number[1] != "" {
			style = styleTwoPlaces
		}
		b.out.printf(`<c r="%s" s="%d"><v>%s</v></c>`, place, style, c.Text)
		return
	}
	text := []rune(c.Text)
	if len(text) > maxCellRunes {
		text = append(text[:maxCellRunes-1], '…')
	}
	b.out.printf(`<c r="%s" s="%d" t="inlineStr"><is><t>%s</t></is></c>`,
		place, style, escapeXML(escapedCharacter.ReplaceAllString(string(text), "_x005F_$1")))
}

// cellName is "A1" for the first row and column.
func cellName(row, column int) string {
	const letters = 26
	name := fmt.Sprint(row + 1)
	for ; column >= 0; column = column/letters - 1 {
		name = string(rune('A'+column%letters)) + name
	}
	return name
}

func (b *workbook) endSheet() {
	b.out.put("</sheetData>")
	if len(b.merges) > 0 {
		b.out.put(`<mergeCells><mergeCell ref="` + strings.Join(b.merges, `"/><mergeCell ref="`) + `"/></mergeCells>`)
	}
	b.out.put("</worksheet>")
}

func (b *workbook) writeIndex() {
	file := func(name, head, eachSheet, tail string) {
		b.startFile(name)
		b.out.put(head)
		for i, page := range b.pages {
			b.out.put(strings.NewReplacer("{n}", fmt.Sprint(i+1), "{page}", fmt.Sprint(page+1)).Replace(eachSheet))
		}
		b.out.put(tail)
	}
	relation := func(id, kind, target string) string {
		return `<Relationship Id="` + id + `" Type="` + relationSpace + "/" + kind + `" Target="` + target + `"/>`
	}
	override := func(part, kind string) string {
		return `<Override PartName="/xl/` + part + `.xml" ContentType="` + sheetType + "." + kind + `+xml"/>`
	}
	const relations = `<Relationships xmlns="` + packageSpace + `/relationships">`
	file("xl/styles.xml", styleSheet, "", "")
	file("xl/workbook.xml", `<workbook xmlns="`+sheetSpace+`" xmlns:r="`+relationSpace+`"><sheets>`,
		`<sheet name="Table {n} (page {page})" sheetId="{n}" r:id="s{n}"/>`, "</sheets></workbook>")
	file("xl/_rels/workbook.xml.rels", relations+relation("styles", "styles", "styles.xml"),
		relation("s{n}", "worksheet", "worksheets/sheet{n}.xml"), "</Relationships>")
	file("_rels/.rels", relations+relation("book", "officeDocument", "xl/workbook.xml"), "", "</Relationships>")
	file("[Content_Types].xml", `<Types xmlns="`+packageSpace+`/content-types">`+
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
		override("workbook", "sheet.main")+override("styles", "styles"), override("worksheets/sheet{n}", "worksheet"), "</Types>")
}
