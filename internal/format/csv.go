package format

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"

	"quire/internal/document"
	"quire/internal/structure"
)

// writeCSV writes the tables one after another, with an empty line between them.
func writeCSV(w io.Writer, result *document.Result, opts Options) error {
	// Without the mark, Excel takes the file for the system's old encoding.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out, started := csv.NewWriter(w), false
	out.UseCRLF = true
	for part, err := range chosenTables(result.Pages, opts) {
		if err != nil {
			return err
		}
		var records [][]string
		if started && !part.Continues {
			records = append(records, nil)
		}
		if err := out.WriteAll(append(records, recordsOf(part.Cells)...)); err != nil {
			return err
		}
		started = true
	}
	return nil
}

// recordsOf puts a cell that spans in its first place.
func recordsOf(cells []document.Cell) [][]string {
	records, columns := make([][]string, structure.RowCount(cells)), structure.ColumnCount(cells)
	for i := range records {
		records[i] = make([]string, columns)
	}
	for _, c := range cells {
		records[c.Row][c.Column] = InertCell(strings.Join(strings.Fields(c.Text), " "))
	}
	return records
}

var (
	// Where lists are parted by semicolons, a spreadsheet starts a cell after each.
	formulaStart = regexp.MustCompile(`(^|;)\s*[=+\-@＝＋－＠]`)
	signedNumber = regexp.MustCompile(`^[+-][\d.,]*%?$`)
)

// InertCell puts an apostrophe before what a spreadsheet would work out.
func InertCell(text string) string {
	if signedNumber.MatchString(text) {
		return text
	}
	return formulaStart.ReplaceAllStringFunc(text, func(start string) string {
		if rest, found := strings.CutPrefix(start, ";"); found {
			return ";'" + rest
		}
		return "'" + start
	})
}
