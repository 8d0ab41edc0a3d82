package layout

import (
	"strings"

	"quire/internal/document"
)

// addWatermarks puts after an arranged page's text the lines that lie across it.
func addWatermarks(page *document.Page, lines []document.Line) {
	for _, line := range lines {
		page.Regions = append(page.Regions, document.Region{
			Label: "watermark", Role: document.RoleMargin, Box: line.Quad.Box(), Conf: line.Conf, Text: line.Text, Lines: []int{len(page.Lines)},
		})
		page.Lines, page.Text = append(page.Lines, line), strings.TrimPrefix(page.Text+"\n"+line.Text, "\n")
	}
}
