package azure

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/structure"
)

// analyzeResult is a value that ranges over the pages once for each of its lists.
func analyzeResult(pages document.Pages, o options) (any, error) {
	all, err := sheets(pages, o)
	fields := []format.Field{
		{Key: "apiVersion", Value: apiVersion},
		{Key: "modelId", Value: o.Model},
		{Key: "stringIndexType", Value: o.IndexType},
		{Key: "contentFormat", Value: o.ContentFormat},
		{Key: "content", Value: format.String(all, func(s *sheet) string { return s.separator + s.content })},
		{Key: "pages", Value: format.List(all, (*sheet).page)},
		{Key: "paragraphs", Value: format.List(all, (*sheet).paragraphs)},
		{Key: "styles", Value: []any{}},
		{Key: "warnings", Value: format.List(pages, warnings)},
	}
	if o.Model == modelLayout {
		fields = append(fields, format.Field{Key: "tables", Value: format.List(all, (*sheet).tables)})
	}
	if o.Pairs {
		fields = append(fields, format.Field{Key: "keyValuePairs", Value: format.List(all, (*sheet).pairs)})
	}
	if o.Languages {
		fields = append(fields, format.Field{Key: "languages", Value: format.List(all, (*sheet).languages)})
	}
	return format.Object(fields...), err
}

type object = map[string]any

// warnings is the only place that Azure's format has for a page that was not read, or not in full.
func warnings(page *document.Page) []object {
	if notice := page.Notice(); notice != "" {
		return []object{{"code": "PageNotFullyRead", "message": notice, "target": fmt.Sprint("page ", page.Index+1)}}
	}
	return nil
}

// unit is the inch for a PDF, whose y grows upwards, and the pixel of the file for an image.
func (s *sheet) unit() (name string, perPixel float64) {
	t := s.ToSource
	if t[0]*t[3] < t[1]*t[2] && s.DPI > 0 {
		return "inch", 1 / s.DPI
	}
	return "pixel", math.Hypot(t[0], t[1])
}

func rounded(n float64) float64 { return math.Round(n*1e4) / 1e4 }

func (s *sheet) polygon(q document.Quad) (numbers []float64) {
	_, scale := s.unit()
	for _, corner := range q {
		numbers = append(numbers, rounded(corner[0]*scale), rounded(corner[1]*scale))
	}
	return numbers
}

// placed is something in a box, with its words' spans.
func (s *sheet) placed(words []placedWord, box document.Box, thing object) object {
	thing["boundingRegions"] = []object{{"pageNumber": s.Index + 1, "polygon": s.polygon(box.Quad())}}
	thing["spans"] = spansOf(words, func(word placedWord) bool { return box.Contains(word.Quad.Box().Centre()) })
	return thing
}

func (s *sheet) page() []object {
	unit, scale := s.unit()
	words, lines, marks := []object{}, []object{}, []object{}
	placed := s.words()
	for _, word := range placed {
		item := object{"polygon": s.polygon(word.Quad), "confidence": rounded(word.Conf), "span": word.span}
		if state := map[string]string{document.Ticked: "selected", document.Unticked: "unselected"}[word.Text]; state != "" &&
			s.Model == modelLayout {
			item["state"], marks = state, append(marks, item)
		} else {
			item["content"], words = word.Text, append(words, item)
		}
	}
	for i, line := range s.Lines {
		end := slices.IndexFunc(placed, func(word placedWord) bool { return word.line > i })
		if end < 0 {
			end = len(placed)
		}
		spans := spansOf(placed[:end], func(placedWord) bool { return true })
		lines, placed = append(lines, object{"content": line.Text, "polygon": s.polygon(line.Quad), "spans": spans}), placed[end:]
	}
	page := object{
		"pageNumber": s.Index + 1, "angle": rounded(math.Remainder(float64(s.Turn)+s.Skew, 360)), "unit": unit, "spans": []span{s.span},
		"width": rounded(float64(s.Width) * scale), "height": rounded(float64(s.Height) * scale), "words": words, "lines": lines,
	}
	if s.Model == modelLayout {
		page["selectionMarks"] = marks
	}
	if s.HasBarcodes {
		page["barcodes"] = s.barcodes()
	}
	return []object{page}
}

var barcodeKinds = map[string]string{
	"qr_code": "QRCode", "data_matrix": "DataMatrix", "aztec": "Aztec", "code_128": "Code128", "code_39": "Code39", "code_93": "Code93",
	"codabar": "Codabar", "ean_13": "EAN13", "ean_8": "EAN8", "upc_a": "UPCA", "upc_e": "UPCE", "itf": "ITF", "databar": "DataBar",
}

func (s *sheet) barcodes() []object {
	codes := []object{}
	for _, code := range s.Barcodes {
		if kind := barcodeKinds[code.Kind]; kind != "" {
			codes = append(codes, object{
				"kind": kind, "value": code.Value, "polygon": s.polygon(code.Box.Quad()), "span": span{Offset: s.span.Offset}, "confidence": 1,
			})
		}
	}
	return codes
}

func roleOf(b structure.Block) string {
	switch {
	case b.InMargin() && b.Running && !strings.ContainsFunc(b.Text(), unicode.IsLetter):
		return "pageNumber"
	case b.Role == document.RoleHeading && b.Level == 1:
		return "title"
	default:
		return map[document.Role]string{
			document.RoleHeading: "sectionHeading", document.RoleHeader: "pageHeader", document.RoleFooter: "pageFooter",
			document.RoleFootnote: "footnote",
		}[b.Role]
	}
}

func (s *sheet) paragraphs() (paragraphs []object) {
	words := s.words()
	add := func(text string, box document.Box, role string) {
		if text != "" {
			paragraph := s.placed(words, box, object{"content": s.spell(text)})
			if paragraphs = append(paragraphs, paragraph); role != "" && s.Model == modelLayout {
				paragraph["role"] = role
			}
		}
	}
	for _, b := range s.Blocks {
		switch {
		case b.Table != nil:
			for _, cell := range b.Table.Cells {
				add(cell.Text, cell.Box, "")
			}
		case b.Role == document.RoleList:
			add(strings.TrimSpace(b.Marker+" "+b.Text()), b.Box, "")
		case b.Role != structure.RoleNotice:
			add(strings.TrimSpace(b.Lettering+"\n"+b.Text()), b.Box, roleOf(b))
		}
	}
	return paragraphs
}

func (s *sheet) tables() (tables []object) {
	words := s.words()
	for _, b := range s.Blocks {
		if b.Table == nil {
			continue
		}
		cells, columns, headerRows := []object{}, 0, structure.RowCount(b.Table.Header)
		for _, c := range b.Table.Cells {
			cell := object{
				"rowIndex": c.Row, "columnIndex": c.Column, "rowSpan": c.RowSpan, "columnSpan": c.ColumnSpan,
				"content": s.spell(c.Text),
			}
			if cell["kind"] = "content"; c.Row < headerRows && !b.Continues {
				cell["kind"] = "columnHeader"
			}
			cells, columns = append(cells, s.placed(words, c.Box, cell)), max(columns, c.Column+c.ColumnSpan)
		}
		tables = append(tables, s.placed(words, b.Box,
			object{"rowCount": structure.RowCount(b.Table.Cells), "columnCount": columns, "cells": cells}))
	}
	return tables
}

func (s *sheet) pairs() (pairs []object) {
	words := s.words()
	for _, field := range s.Fields {
		pairs = append(pairs, object{
			"key":        s.placed(words, field.LabelBox, object{"content": field.Label}),
			"value":      s.placed(words, field.ValueBox, object{"content": s.spell(field.Value)}),
			"confidence": rounded(field.Conf),
		})
	}
	return pairs
}

func (s *sheet) languages() []object {
	if len(s.Page.Languages) == 0 {
		return nil
	}
	return []object{{"locale": s.Page.Languages[0], "spans": []span{s.span}, "confidence": 1 / float64(len(s.Page.Languages))}}
}
