package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document/pdffile"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

// drawn is a PDF of A4 pages with these contents, in the fonts /R, /B, /I and /C.
func drawn(t testing.TB, pages ...string) []byte {
	var out bytes.Buffer
	w, fonts := pdffile.NewWriter(&out), ""
	for name, font := range map[string]string{"R": "Times-Roman", "B": "Times-Bold", "I": "Times-Italic", "C": "Courier"} {
		fonts += fmt.Sprintf("/%s<</Type/Font/Subtype/Type1/BaseFont/%s>>", name, font)
	}
	tree, kids := w.Reserve(), []pdffile.Ref{}
	for _, content := range pages {
		kids = append(kids, w.Add("<</Type/Page/Parent %s/Contents %s>>", tree, w.AddDeflated("", []byte(content))))
	}
	w.Put(tree, "<</Type/Pages/Count %d/Kids%v/MediaBox[0 0 595 842]/Resources<</Font<<%s>>>>>>", len(kids), kids, fonts)
	require.NoError(t, w.Finish(w.Add("<</Type/Catalog/Pages %s>>", tree)))
	return out.Bytes()
}

// set shows rows 14 points apart. A row may leave its string to change the font.
func set(font string, size, x, y float64, rows ...string) string {
	return fmt.Sprintf("BT /%s %g Tf 14 TL %g %g Td (%s) Tj ET\n", font, size, x, y, strings.Join(rows, ") Tj T* ("))
}

var notice = []string{
	"The harbour office will close early on Friday so that the floor can be mended",
	"and boats that arrive after noon should tie up at the north wall and report to",
	"the warden on Monday morning, when fuel is sold as usual at the pump beside",
	"the slipway and fresh water is free to all members who have paid their dues.",
}

func handbook(t *testing.T) []byte {
	margins := func(page string) string { return set("I", 9, 72, 800, "Harbour Handbook") + set("R", 9, 295, 40, page) }
	return drawn(t,
		margins("1")+set("B", 18, 72, 740, "1 Moorings")+set("R", 11, 72, 710, notice...)+set("B", 14, 72, 630, "1.1 Fees")+
			set("R", 11, 72, 605, "A berth costs $250) Tj /R 7 Tf 4 Ts (1) Tj /R 11 Tf 0 Ts ( and is "+
				") Tj /B 11 Tf (not) Tj /R 11 Tf ( let by the day.")+
			set("R", 11, 72, 580, "The rent is 900 1200 a month.")+"121 583.5 m 139 583.5 l S\n"+
			set("C", 10, 90, 555, "if late {", "    fee += 10", "}")+
			set("R", 11, 72, 130, "Anyone who wishes to bring a second boat must ask for the leave of the part-",
				"time clerk, who keeps the list and will say in writing whether it can be accom-")+
			set("R", 6, 72, 83, "1")+set("R", 9, 76, 80, "Prices include tax."),
		margins("2")+set("R", 11, 72, 740, "modated this year.")+set("B", 18, 72, 700, "2 Fuel")+set("R", 11, 72, 670, notice...)+
			set("B", 11, 72, 590, "Fuel")+set("B", 11, 250, 590, "Price")+set("B", 11, 350, 590, "Pump")+
			set("R", 11, 72, 576, "Diesel", "Petrol")+set("R", 11, 250, 576, "1.70", "1.85")+set("R", 11, 350, 576, "3", "4")+
			"100 300 m 200 500 l 300 320 l 150 420 l 320 480 l 120 350 l h S\n"+
			strings.Repeat("110 310 m 160 380 250 330 310 470 c S\n", 9)+set("R", 10, 100, 280, "Figure 1: The approach"),
	)
}

func TestMarkdownIsOfTheWholeDocument(t *testing.T) {
	server, prose := shared.Server(t), strings.Join(notice, " ")
	markdown := func(fields ...string) string {
		return string(call(t, server.Client, ocr(handbook(t), append(fields, "format", "markdown")...)).Expect(t, http.StatusOK).Body)
	}
	assert.Equal(t, strings.Join([]string{
		"# 1 Moorings", prose, "## 1.1 Fees", "A berth costs $250[^1] and is **not** let by the day.", "[^1]: Prices include tax.",
		"The rent is ~~900~~ 1200 a month.", "```\nif late {\n    fee += 10\n}\n```",
		"Anyone who wishes to bring a second boat must ask for the leave of the part-time clerk, who keeps the list and will say in " +
			"writing whether it can be accommodated this year.",
		"# 2 Fuel", prose, "| Fuel | Price | Pump |\n| --- | --- | --- |\n| Diesel | 1.70 | 3 |\n| Petrol | 1.85 | 4 |",
		"![Figure 1]()", "Figure 1: The approach\n",
	}, "\n\n"), markdown("margins", "drop"))
	assert.Equal(t, 2, strings.Count(markdown(), "<!-- header: Harbour Handbook -->"))
	assert.Contains(t, markdown("margins", "keep"), "*Harbour Handbook*\n\n# 1 Moorings")
	assert.Contains(t, markdown("page_markers", "true"), "accom<!-- page 2 -->modated")
	html := string(call(t, server.Client, ocr(handbook(t), "format", "html")).Expect(t, http.StatusOK).Body)
	for _, part := range []string{"<h1>1 Moorings</h1>", "$250<sup>1</sup> and", "<p><sup>1</sup> Prices include tax.</p>", "<td>1.70</td>"} {
		assert.Contains(t, html, part)
	}
	assert.Contains(t, markdown("images", "true"), "![Figure 1](data:image/jpeg;base64,/9j/")
}

func TestTheSameStructureIsInEveryReply(t *testing.T) {
	client, file := shared.Server(t).Client, handbook(t)
	for _, c := range []clause{
		{"page Markdown and cells", ocr(file, "page_markdown", "true"), 200, keys{
			"pages.1.markdown": containing("# 2 Fuel"), "pages.1.tables.0.cells.#": 9, "pages.1.tables.0.cells.4.text": "1.70",
			"pages.1.tables.0.cells.1.header": true, "pages.0.text": containing("~~900~~"), "pages.0.languages": []string{"en"},
		}},
		{"chunks", ocr(file, "format", "chunks", "chunk_size", "400"), 200, keys{
			"chunks.1.headings": []string{"1 Moorings", "1.1 Fees"}, "chunks.1.pages": []int{0, 1}, "chunks.1.boxes.0.page": 0,
		}},
		{"a size that is too small", ocr(file, "format", "chunks", "chunk_size", "10"), 400, keys{"detail": containing("chunk_size")}},
		{"sections", harness.Upload("/v1/sections", file), 200, keys{
			"num_rows": 3, "rows.1.title": "1.1 Fees", "rows.2.level": 1, "rows.2.content": containing("| Diesel | 1.70 | 3 |"),
		}},
		{"sections in parts", harness.Upload("/v1/sections", file, "chunk_size", "200"), 200, keys{
			"rows.0.part": 1, "rows.1.part": 2, "rows.1.title": "1 Moorings", "rows.1.content": containing("their dues."),
		}},
		{"Mistral's images", mistralCall(file, `"include_image_base64":true`), 200, keys{
			"pages.1.markdown": containing("![Figure 1](img-0.jpeg)"), "pages.1.images.0.id": "img-0.jpeg",
			"pages.1.images.0.image_base64": containing("data:image/jpeg;base64,"),
		}},
	} {
		c.check(t, client)
	}
	assert.Equal(t, "\uFEFFFuel,Price,Pump\r\nDiesel,1.70,3\r\nPetrol,1.85,4\r\n", string(call(t, client, ocr(file, "format", "csv")).Body))
	workbook := writeTemp(t, "out.xlsx", call(t, client, ocr(file, "format", "xlsx")).Expect(t, http.StatusOK).Body)
	assert.Equal(t, "[('Fuel', 'Price', 'Pump'), ('Diesel', 1.7, 3), ('Petrol', 1.85, 4)]\n", string(testenv.Output(t, "python", "-c",
		"import sys, openpyxl; print(list(openpyxl.load_workbook(sys.argv[1]).active.values))", workbook)))
}

func TestWordsKeepTheirOrderAsTextAndAsPixels(t *testing.T) {
	client, prose := shared.Server(t).Client, strings.Join(notice, " ")
	var numbers []string
	for i := range 8 {
		numbers = append(numbers, fmt.Sprint(i+1))
	}
	for name, c := range map[string]struct{ content, want string }{
		"a drop capital": {
			set("R", 44, 72, 686, "T") + set("R", 11, 102, 710, notice[0][1:], notice[1], notice[2]) + set("R", 11, 72, 668, notice[3]), prose,
		},
		"line numbers": {set("R", 11, 40, 710, numbers...) + set("R", 11, 72, 710, append(notice, notice...)...), prose + " " + prose},
		"a paragraph upside down": {
			set("R", 11, 72, 710, append(notice, notice...)...) + "q -1 0 0 -1 595 842 cm " + set("R", 11, 150, 400, notice[:2]...) + "Q",
			prose + " " + prose + " " + notice[0] + " " + notice[1],
		},
		"two addresses": {
			set("R", 11, 72, 710, "Bill to", "Acme Limited", "7 Mill Lane", "Leeds LS2 7EW") +
				set("R", 11, 330, 710, "Ship to", "Brown and Sons", "25 Dock Road", "Hull HU9 5PR"),
			"Bill to Acme Limited 7 Mill Lane Leeds LS2 7EW Ship to Brown and Sons 25 Dock Road Hull HU9 5PR",
		},
	} {
		for _, layer := range []string{"auto", "off"} {
			text := client.OCR(t, drawn(t, c.content), "text_layer", layer).Expect(t, http.StatusOK).Document(t).Text
			assert.Contains(t, strings.Join(strings.Fields(text), " "), c.want, "%s, with text_layer=%s", name, layer)
		}
	}
}
