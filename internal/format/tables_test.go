package format_test

import (
	"archive/zip"
	"cmp"
	"encoding/csv"
	"encoding/xml"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/format"
)

// tablePage has one table, which reaches to its foot.
func tablePage(index int, rows ...[]string) *document.Page {
	box := document.Box{10, 10, 790, 590}
	var cells []document.Cell
	var texts []string
	for r, row := range rows {
		for c, text := range row {
			cells = append(cells, document.Cell{Row: r, Column: c, RowSpan: 1, ColumnSpan: 1, Header: r == 0, Text: text, Box: box})
		}
		texts = append(texts, strings.Join(row, " "))
	}
	page := pageOf(index, texts...)
	page.Regions = []document.Region{{Role: document.RoleTable, Box: box, Text: page.Text}}
	page.Tables = []document.Table{document.NewTable(box, cells)}
	return page
}

var header = []string{"Item", "Price"}

// twoTables has one that goes on over two pages, and another.
func twoTables() *document.Result {
	return resultOf(
		tablePage(0, header, []string{"=1+1", "-3.50"}), tablePage(1, header, []string{"a;@b <c>", "007"}),
		tablePage(2, []string{"Name", "Code", "Age"}, []string{"Zoë", "4000000000006", "41"}),
	)
}

func TestATableGoesOnWithoutItsRepeatedHeader(t *testing.T) {
	assert.Equal(t, "| Item | Price |\n| --- | --- |\n| =1+1 | -3.50 |\n| a;@b &lt;c&gt; | 007 |\n\n"+
		"| Name | Code | Age |\n| --- | --- | --- |\n| Zoë | 4000000000006 | 41 |\n", written(t, format.Markdown, twoTables()))
}

func TestCSVHasEveryTableAndNoFormula(t *testing.T) {
	text, marked := strings.CutPrefix(written(t, format.CSV, twoTables()), "\uFEFF")
	assert.True(t, marked)
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	require.NoError(t, err)
	assert.Equal(t, [][]string{
		header, {"'=1+1", "-3.50"}, {"a;'@b <c>", "007"}, {"Name", "Code", "Age"}, {"Zoë", "4000000000006", "41"},
	}, records)
	assert.Equal(t, 1, strings.Count(text, "\r\n\r\n"))
}

func TestXLSXHasASheetForEachTableAndOnlyPlainNumbersAsNumbers(t *testing.T) {
	sheetsOf := func(result *document.Result) (sheets []map[string]string) {
		data := written(t, format.XLSX, result)
		archive, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
		require.NoError(t, err)
		for _, file := range archive.File {
			var sheet struct {
				Cells []struct {
					Place  string `xml:"r,attr"`
					Number string `xml:"v"`
					Text   string `xml:"is>t"`
				} `xml:"sheetData>row>c"`
			}
			content, err := fs.ReadFile(archive, file.Name)
			require.NoError(t, err)
			require.NoError(t, xml.Unmarshal(content, &sheet), file.Name)
			cells := map[string]string{}
			for _, c := range sheet.Cells {
				cells[c.Place] = c.Number + "|" + c.Text
			}
			if len(cells) > 0 {
				sheets = append(sheets, cells)
			}
		}
		return sheets
	}
	assert.Equal(t, []map[string]string{
		{"A1": "|Item", "B1": "|Price", "A2": "|=1+1", "B2": "-3.50|", "A3": "|a;@b <c>", "B3": "|007"},
		{"A1": "|Name", "B1": "|Code", "C1": "|Age", "A2": "|Zoë", "B2": "|4000000000006", "C2": "41|"},
	}, sheetsOf(twoTables()))
	assert.Equal(t, []map[string]string{{"A1": "|No table was found."}}, sheetsOf(resultOf(pageOf(0, "prose"))))
}

func TestOneTableComesWithItsPartsOnOtherPages(t *testing.T) {
	write := func(place string) (string, error) {
		var out strings.Builder
		opts := format.Options{Table: place}
		err := cmp.Or(opts.Check(format.CSV), format.Write(&out, format.CSV, twoTables(), opts))
		return strings.TrimPrefix(out.String(), "\uFEFF"), err
	}
	first := "Item,Price\r\n'=1+1,-3.50\r\na;'@b <c>,007\r\n"
	for place, want := range map[string]string{"0.0": first, "1.0": first, "2.0": "Name,Code,Age\r\nZoë,4000000000006,41\r\n"} {
		got, err := write(place)
		require.NoError(t, err)
		assert.Equal(t, want, got, place)
	}
	for _, place := range []string{"0.1", "3.0", "1", "-1.0", "0.0x"} {
		_, err := write(place)
		assert.Equal(t, document.CodeInvalidField, document.CodeOf(err), place)
	}
	assert.Error(t, format.Options{Table: "0.0"}.Check(format.Text))
}
