package forms_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
	"quire/internal/pipeline/forms"
	"quire/internal/pipeline/layout"
)

var phrase = regexp.MustCompile(`\S+(?: \S+)*`)

// typed sets a character every 10 pixels and a row every 30. Two spaces part lines.
func typed(rows ...string) *document.Page {
	page := &document.Page{Width: 1000, Height: 2000}
	for y, row := range rows {
		for _, at := range phrase.FindAllStringIndex(row, -1) {
			line, x := document.Line{Text: row[at[0]:at[1]], Conf: 1}, float64(10*utf8.RuneCountInString(row[:at[0]]))
			top, left := float64(400+30*y), x
			for word := range strings.FieldsSeq(line.Text) {
				end := x + float64(10*utf8.RuneCountInString(word))
				line.Words = append(line.Words, document.Word{Text: word, Conf: 1, Quad: document.Box{x, top, end, top + 18}.Quad()})
				x = end + 10
			}
			line.Quad = document.Box{left, top, x - 10, top + 18}.Quad()
			page.Lines = append(page.Lines, line)
		}
	}
	return page
}

func fieldsOf(page *document.Page) []document.Field {
	layout.Arrange(page, document.Marks{})
	return forms.Fields(page)
}

func pairs(fields []document.Field) (all []string) {
	for _, f := range fields {
		all = append(all, f.Label+"="+f.Value)
	}
	return all
}

func TestLabelsFindTheirValues(t *testing.T) {
	for name, c := range map[string]struct{ rows, want []string }{
		"in one line":       {[]string{"Name: Ada Lovelace", "Ref:AB-12"}, []string{"Name=Ada Lovelace", "Ref=AB-12"}},
		"side by side":      {[]string{"To:    Ann Lee      From:   Bo Chan"}, []string{"To=Ann Lee", "From=Bo Chan"}},
		"one after another": {[]string{"Date: 01/02/2031 Time: 10:45"}, []string{"Date=01/02/2031", "Time=10:45"}},
		"on a blank":        {[]string{"Berth: ____B14____", "Phone: __________"}, []string{"Berth=B14"}},
		"under":             {[]string{"Customer:       Town:", "Ann Lee         Leeds"}, []string{"Customer=Ann Lee", "Town=Leeds"}},
		"one to a box":      {[]string{"Account    4  0  9  1  7"}, []string{"Account=40917"}},
		"under a bill":      {[]string{"Subtotal        9.00", "Total due   €  10.80"}, []string{"Subtotal=9.00", "Total due=€ 10.80"}},
		"ticked":            {[]string{"Smoker: ☐ Yes ☑ No", "Pays by?", "☑ Card", "☑ Cash"}, []string{"Smoker=No", "Pays by?=Card, Cash"}},
		"ticked after":      {[]string{"Married:   Yes ☑   No ☐"}, []string{"Married=Yes"}},
		"not in prose": {[]string{
			"The court gave three reasons for its ruling, as follows: first that",
			"the claim was late, second that it was made in the wrong place and",
			"third that the sum, which was said in the papers to be about 9.00",
		}, nil},
	} {
		assert.Equal(t, c.want, pairs(fieldsOf(typed(c.rows...))), name)
	}
}

func TestAFormsFieldTakesItsLabelFromThePageOrItsAuthor(t *testing.T) {
	page := typed("Surname      Rossi")
	page.Widgets = []document.Widget{
		{Kind: document.WidgetText, Name: "f1", Value: "Rossi", Box: document.Box{120, 395, 400, 422}},
		{Kind: document.WidgetText, Name: "f2", Tooltip: "Remarks", Box: document.Box{120, 900, 400, 930}},
	}
	fields := fieldsOf(page)
	assert.Equal(t, []string{"Surname=Rossi", "Remarks="}, pairs(fields))
	assert.Equal(t, "f1", fields[0].Name)
}

func TestOnlyWhatCanMeanOneThingIsStandardised(t *testing.T) {
	for value, want := range map[string]string{
		"1.234,56 €": "1234.56 EUR", "$1,234.56": "1234.56", "(45.00)": "-45.00", "CHF 1'250.50": "1250.50 CHF", "₹1,25,000": "125000 INR",
		"€1,250": "", "4711": "", "12,34,5.00": "", "ABC 12.00": "",
		"2031-05-17": "2031-05-17", "17/05/2031": "2031-05-17", "05/17/2031": "2031-05-17", "04.05.2031": "2031-05-04",
		"July 23, 1998": "1998-07-23", "3. März 2031": "2031-03-03", "04/05/2031": "", "17/05/31": "", "31/02/2031": "",
	} {
		f := fieldsOf(typed("Value: " + value))[0]
		assert.Equal(t, want, strings.TrimSpace(f.Date+f.Amount+" "+f.Currency), value)
	}
	assert.Equal(t, "2031-05-04", fieldsOf(typed("Sent: 04/05/2031", "Due: 18/05/2031"))[0].Date, "another date shows the order")
}

func TestShapesBesideWordsBecomeTicks(t *testing.T) {
	page := typed("Smoker:    Yes  D No", "Room 0 is free")
	page.Lines[2].Words[0].Conf = 0.4
	square := func(x, y, ink float64) document.Shape {
		return document.Shape{Box: document.Box{x, y, x + 14, y + 14}, Ink: ink}
	}
	forms.WriteTicks(page, []document.Shape{square(90, 402, 0), square(158, 402, 0.3), square(48, 432, 0), square(700, 900, 0)})
	layout.Arrange(page, document.Marks{})
	assert.Equal(t, "Smoker: ☐ Yes ☑ No\nRoom 0 is free", page.Text)
	boxes := forms.Checkboxes(page)
	assert.Equal(t, []any{2, true, "No", "Smoker"}, []any{len(boxes), boxes[1].Checked, boxes[1].Label, boxes[1].Group})
}

func FuzzFields(f *testing.F) {
	f.Add("Date: 01/02/2031 Time:  ☑\n☐ :  € 1.000,00\nTotal RM  (4.00)")
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range fieldsOf(typed(strings.Split(strings.ToValidUTF8(text, "?"), "\n")...)) {
			assert.Regexp(t, `^(-?\d+(\.\d+)?)?$`, field.Amount)
		}
	})
}
