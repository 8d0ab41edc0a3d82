package format

import (
	"fmt"
	"io"
	"math"
	"strings"

	"quire/internal/document"
)

const hocrHead = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>OCR result</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="quire"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_photo ocr_par ocr_line ocrx_word ocrp_dir ocrp_wconf"/>
</head>
<body>
`

const hocrTail = "</body>\n</html>\n"

// hocrQuoted hides what would end a property's value. hOCR has no escapes of its own, but takes a URL for an image's name.
var hocrQuoted = strings.NewReplacer(`"`, "%22", ";", "%3B")

func writeHOCR(w io.Writer, result *document.Result, _ Options) error {
	image := escapeXML(`"` + hocrQuoted.Replace(result.Filename) + `"`)
	return byPage(frame{head: hocrHead, tail: hocrTail}, func(out *output, page *document.Page) { hocrPage(out, page, image) })(w, result)
}

// hocrPage nests its elements as Tesseract does, which is what readers of hOCR expect.
func hocrPage(out *output, page *document.Page, image string) {
	bounds := func(box document.Box) string {
		x0, y0, x1, y1 := wholePixels(page, box)
		return fmt.Sprintf("bbox %d %d %d %d", x0, y0, x1, y1)
	}
	out.printf(`<div class="ocr_page" id="page_%d" title="image %s; bbox 0 0 %d %d; ppageno %d`,
		page.Index+1, image, page.Width, page.Height, page.Index)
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
		parDir := direction(block.text(), "ltr")
		out.printf(`<div class="ocr_carea" id="block_%s" title="%s"><p class="ocr_par" id="par_%[1]s"%[3]s title="%[2]s">`+"\n",
			id, bounds(block.box), dirAttribute(parDir, "ltr"))
		for l, line := range block.lines {
			lineDir := direction(document.JoinWords(line.Words), parDir)
			out.printf(`<span class="ocr_line" id="line_%s_%d"%s title="%s%s">`,
				id, l+1, dirAttribute(lineDir, parDir), bounds(line.Box()), slant(page, line))
			for w, word := range line.Words {
				if w > 0 {
					out.put(" ")
				}
				out.printf(`<span class="ocrx_word" id="word_%s_%d_%d"%s title="%s; x_wconf %.0f">%s</span>`, id, l+1, w+1,
					dirAttribute(direction(word.Text, lineDir), lineDir), bounds(word.Quad.Box()), 100*word.Conf, escapeXML(word.Text))
			}
			out.put("</span>\n")
		}
		out.put("</p></div>\n")
	}
	out.put("</div>\n")
}

// direction is that of most of the text's letters. Text with none, such as a number, follows what is around it.
func direction(text, around string) string {
	switch balance := document.RightToLeftBalance(text); {
	case balance > 0:
		return "rtl"
	case balance < 0:
		return "ltr"
	default:
		return around
	}
}

func dirAttribute(own, inherited string) string {
	if own == inherited {
		return ""
	}
	return ` dir="` + own + `"`
}

// slant is the textangle of a turned line, in degrees anticlockwise, or the baseline of an upright one: its slope, and
// its offset from the bottom left of the line's box. No engine measures that, so it is where the searchable PDF has it.
func slant(page *document.Page, line document.Line) string {
	if quarters := (4 - int(math.Round(line.Quad.Angle()/(math.Pi/2)))) % 4; quarters != 0 {
		return fmt.Sprintf("; textangle %d", 90*quarters)
	}
	if line.Text == "" { // a row of a block, whose own place is not known
		return ""
	}
	left, _, _, bottom := wholePixels(page, line.Quad.Box())
	start, slope := document.UnitSquareTo(line.Quad).Apply(document.Point{0, document.Ascent}), math.Tan(line.Quad.Angle())
	return fmt.Sprintf("; baseline %.3f %d", slope, int(math.Round(start[1]+slope*(float64(left)-start[0])))-bottom)
}
