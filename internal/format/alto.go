package format

import (
	"fmt"
	"io"

	"quire/internal/document"
)

const altoHead = `<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" ` +
	`xsi:schemaLocation="http://www.loc.gov/standards/alto/ns-v4# http://www.loc.gov/standards/alto/v4/alto-4-2.xsd">
<Description>
<MeasurementUnit>pixel</MeasurementUnit>
<sourceImageInformation><fileName>%s</fileName></sourceImageInformation>
<Processing ID="ocr"><processingSoftware><softwareName>Quire</softwareName></processingSoftware></Processing>
</Description>
<Layout>
`

const altoTail = "</Layout>\n</alto>\n"

func writeALTO(w io.Writer, result *document.Result, _ Options) error {
	return byPage(frame{head: fmt.Sprintf(altoHead, escapeXML(result.Filename)), tail: altoTail}, altoPage)(w, result)
}

func altoPage(out *output, page *document.Page) {
	bounds := func(box document.Box) string {
		x0, y0, x1, y1 := wholePixels(page, box)
		return fmt.Sprintf(`HPOS="%d" VPOS="%d" WIDTH="%d" HEIGHT="%d"`, x0, y0, x1-x0, y1-y0)
	}
	out.printf(`<Page ID="page_%d" PHYSICAL_IMG_NR="%[1]d" WIDTH="%d" HEIGHT="%d"`, page.Index+1, page.Width, page.Height)
	if page.Unread != "" {
		out.printf(` QUALITY="Damaged" QUALITY_DETAIL="%s"`, escapeXML(page.Unread))
	}
	out.printf(">\n<PrintSpace %s>\n", bounds(page.Box()))
	for b, block := range blocksOf(page) {
		id := fmt.Sprintf("%d_%d", page.Index+1, b+1)
		if len(block.lines) == 0 {
			out.printf(`<Illustration ID="block_%s" %s/>`+"\n", id, bounds(block.box))
			continue
		}
		end := "</TextBlock>\n"
		if block.role == document.RoleTable {
			out.printf(`<ComposedBlock ID="table_%s" TYPE="table" %s>`, id, bounds(block.box))
			end = "</TextBlock></ComposedBlock>\n"
		}
		out.printf(`<TextBlock ID="block_%s" %s>`+"\n", id, bounds(block.box))
		for l, line := range block.lines {
			out.printf(`<TextLine ID="line_%s_%d" %s>`, id, l+1, bounds(line.Box()))
			for w, word := range line.Words {
				if w > 0 {
					out.put("<SP/>")
				}
				out.printf(`<String ID="word_%s_%d_%d" %s WC="%.4f" CONTENT="%s"/>`,
					id, l+1, w+1, bounds(word.Quad.Box()), word.Conf, escapeXML(word.Text))
			}
			out.put("</TextLine>\n")
		}
		out.put(end)
	}
	out.put("</PrintSpace>\n</Page>\n")
}
