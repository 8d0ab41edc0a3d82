package chandra

import (
	"cmp"
	"strings"

	"quire/internal/document"
	"quire/internal/document/tabletext"
)

// Fill gives a page, whose frame is set, the text, lines, regions and tables of
// its blocks. Each carries the page's confidence.
func Fill(page *document.Page, blocks []Block, conf float64, keepHeaders bool) {
	var texts, markdown []string
	var boxless []document.Table // they go last, to keep the others in step with their regions
	labels := map[string]int{}
	for _, block := range blocks {
		role := block.role()
		if strings.EqualFold(block.Label, "Blank-Page") || !keepHeaders && (role == document.RoleHeader || role == document.RoleFooter) {
			continue
		}
		if block.Label != "" {
			labels[block.Label]++
		}

		width, height := float64(page.Width), float64(page.Height)
		region := document.Region{Label: block.Label, Role: role, Conf: conf, Text: block.Text, Box: document.Box{
			block.Box[0] * width / scale, block.Box[1] * height / scale, block.Box[2] * width / scale, block.Box[3] * height / scale,
		}}
		if role == document.RoleHeading {
			if region.Level = cmp.Or(block.Level, 2); block.Level == 0 {
				block.Markdown = "## " + block.Markdown
			}
		}
		if block.Text != "" {
			texts, markdown = append(texts, block.Text), append(markdown, block.Markdown)
			region.Lines = []int{len(page.Lines)}
			page.Lines = append(page.Lines, document.Line{Text: block.Text, Quad: region.Box.Quad(), Conf: conf})
		}
		placed := block.Box != document.Box{}
		if placed {
			page.Regions = append(page.Regions, region)
		}
		for i, table := range block.Tables {
			table.Cells = tabletext.Cells(table)
			for k := range table.Cells {
				table.Cells[k].Conf = conf
			}
			if table.Box = region.Box; i == 0 && placed && role == document.RoleTable {
				page.Tables = append(page.Tables, table)
			} else {
				boxless = append(boxless, table)
			}
		}
	}
	page.Tables = append(page.Tables, boxless...)
	page.Text, page.Markdown = strings.Join(texts, "\n\n"), strings.Join(markdown, "\n\n")
	if len(labels) > 0 {
		page.SetMeta("labels", labels)
	}
}

// role takes a label that the model invented for text.
func (b Block) role() document.Role {
	label := strings.ToLower(b.Label)
	switch {
	case label == "page-header":
		return document.RoleHeader
	case label == "page-footer":
		return document.RoleFooter
	case len(b.Tables) > 0:
		return document.RoleTable
	case label == "section-header":
		return document.RoleHeading
	case label == "caption":
		return document.RoleCaption
	case label == "list-group":
		return document.RoleList
	case label == "image", label == "figure", label == "diagram":
		return document.RoleFigure
	default:
		return document.RoleText
	}
}
