package format

import (
	"fmt"
	"math"

	"quire/internal/document"
)

const hocrHead = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>OCR result</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="quire"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_photo ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>
`

const hocrTail = "</body>\n</html>\n"

// hocrPage nests its elements as Tesseract does, which is what readers of hOCR expect.
func hocrPage(out *output, page *document.Page) {
	bounds := func(box document.Box) string {
		x0, y0, x1, y1 := wholePixels(page, box)
		return fmt.Sprintf("bbox %d %d %d %d", x0, y0, x1, y1)
	}
	out.printf(`<div class="ocr_page" id="page_%d" title="bbox 0 0 %d %d; ppageno %d`, page.Index+1, page.Width, page.Height, page.Index)
	if page.DPI > 0 {
		out.printf("; scan_res %.0f %.0f", page.DPI, page.DPI)
	}
	if page.Unread != "" {
		out.printf(`" data-unread="%s`, escapeXML(page.Unread))
	}
	out.put("\">\n")
	for b, block := range blocksOf(page) {
		id := fmt.Sprintf("%d_%d", page.Index+1, b+1)
		if len(block.lines) == 0 {
			out.printf(`<div class="ocr_photo" id="block_%s" title="%s"></div>`+"\n", id, bounds(block.box))
			continue
		}
		out.printf(`<div class="ocr_carea" id="block_%s" title="%s"><p class="ocr_par" id="par_%[1]s" title="%[2]s">`+"\n", id, bounds(block.box))
		for l, line := range block.lines {
			out.printf(`<span class="ocr_line" id="line_%s_%d" title="%s%s">`, id, l+1, bounds(line.Quad.Box()), textAngle(line))
			for w, word := range line.Words {
				if w > 0 {
					out.put(" ")
				}
				out.printf(`<span class="ocrx_word" id="word_%s_%d_%d" title="%s; x_wconf %.0f">%s</span>`,
					id, l+1, w+1, bounds(word.Quad.Box()), 100*word.Conf, escapeXML(word.Text))
			}
			out.put("</span>\n")
		}
		out.put("</p></div>\n")
	}
	out.put("</div>\n")
}

// textAngle is the property of a turned line: hOCR counts degrees anticlockwise.
func textAngle(line document.Line) string {
	quarters := (4 - int(math.Round(line.Quad.Angle()/(math.Pi/2)))) % 4
	if quarters == 0 {
		return ""
	}
	return fmt.Sprintf("; textangle %d", 90*quarters)
}
