package mistral_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/mistral"
	"quire/internal/document"
	"quire/internal/format"
)

func bill() *document.Page {
	return &document.Page{
		Width: 800, Height: 600, DPI: 200,
		Lines: []document.Line{
			{Text: "Café bill", Conf: 0.75, Words: []document.Word{{Text: "Café", Conf: 0.5}, {Text: "bill", Conf: 1}}},
		},
		Regions: []document.Region{
			{Role: document.RoleHeader, Text: "Acme"},
			{Role: document.RoleHeading, Text: "Café bill", Level: 1, Lines: []int{0}, Conf: 0.75, Box: document.Box{10.5, 20, 99.5, 40}},
			{Role: document.RoleTable, Text: "tea 2"},
			{Role: document.RoleFooter, Text: "Page 1"},
		},
		Tables: []document.Table{{HTML: "<table><tr><td>tea</td><td>2</td></tr></table>", Rows: [][]string{{"tea", "2"}}}},
	}
}

func firstPage(t *testing.T, req *mistral.Request) map[string]json.RawMessage {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, mistral.WriteReply(&out, req, &document.Result{Pages: document.PagesOf(bill())}, &format.Summary{NumPages: 1}, 1))
	var body struct{ Pages []map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal(out.Bytes(), &body))
	return body.Pages[0]
}

func TestAPlainPageKeepsEverythingInItsMarkdown(t *testing.T) {
	page := firstPage(t, &mistral.Request{})
	var markdown string
	require.NoError(t, json.Unmarshal(page["markdown"], &markdown))
	assert.Equal(t, "Acme\n\n# Café bill\n\n| tea | 2 |\n| --- | --- |\n\nPage 1", markdown)
	assert.JSONEq(t, `[]`, string(page["images"]))
	assert.JSONEq(t, `{"dpi":200,"width":800,"height":600}`, string(page["dimensions"]))
}

func TestOptionsTakePartsOutOfTheMarkdown(t *testing.T) {
	page := firstPage(t, &mistral.Request{
		ExtractHeader: true, ExtractFooter: true, TableFormat: "html", Confidence: "word",
	})
	for key, want := range map[string]string{
		"markdown": `"# Café bill\n\n[tbl-0.html](tbl-0.html)"`,
		"header":   `"Acme"`,
		"footer":   `"Page 1"`,
		"tables":   `[{"id":"tbl-0.html","format":"html","content":"<table><tr><td>tea</td><td>2</td></tr></table>"}]`,
		"confidence_scores": `{"average_page_confidence_score":0.75,"minimum_page_confidence_score":0.5,"word_confidence_scores":[
			{"text":"Café","confidence":0.5,"start_index":2},{"text":"bill","confidence":1,"start_index":7}]}`,
	} {
		assert.JSONEq(t, want, string(page[key]), key)
	}
	assert.Contains(t, string(page["blocks"]),
		`{"type":"title","content":"Café bill","top_left_x":10,"top_left_y":20,"bottom_right_x":100,"bottom_right_y":40}`)
}

func TestBlocksHaveScoresAndNameTheirTables(t *testing.T) {
	blocks := string(firstPage(t, &mistral.Request{TableFormat: "markdown", Confidence: "block"})["blocks"])
	assert.Contains(t, blocks, `"confidence_scores":{"average_content_confidence_score":0.75,"minimum_content_confidence_score":0.5}`)
	assert.Regexp(t, `{"type":"table"[^}]*"table_id":"tbl-0.md"}`, blocks)
	assert.JSONEq(t, "null", string(firstPage(t, &mistral.Request{IncludeBlocks: new(false)})["blocks"]))
}

func TestAnAnnotationIsTheFieldsOrAFailure(t *testing.T) {
	var out strings.Builder
	answer := func(structured string) error {
		result := &document.Result{Structured: json.RawMessage(structured), Pages: document.PagesOf()}
		return mistral.WriteReply(&out, &mistral.Request{}, result, &format.Summary{}, 1)
	}
	require.NoError(t, answer(`{"schema":"inline","fields":{"total":2}}`))
	assert.Contains(t, out.String(), `"document_annotation":"{\"total\":2}"`)

	err := answer(`{"schema":"inline","fields":null,"_parse_error":"not JSON"}`)
	assert.Equal(t, document.CodeModelFailed, document.CodeOf(err))
}

func TestWordsKeepTheirScoresAfterAWideTableOrALongRewrittenWord(t *testing.T) {
	escaped := strings.Repeat("a*", 100)
	page := &document.Page{
		Regions: []document.Region{{Role: document.RoleTable, Text: "top under"}, {Text: escaped + " end"}},
		Tables:  []document.Table{{Rows: [][]string{append([]string{"top"}, make([]string, 20)...), {"under"}}}},
		Lines:   []document.Line{{Words: []document.Word{{Text: "top"}, {Text: "under"}, {Text: escaped}, {Text: "end"}}}},
	}
	var out strings.Builder
	result := &document.Result{Pages: document.PagesOf(page)}
	require.NoError(t, mistral.WriteReply(&out, &mistral.Request{Confidence: "word"}, result, &format.Summary{}, 1))
	for _, word := range []string{"top", "under", "end"} {
		assert.Contains(t, out.String(), `{"text":"`+word+`","confidence"`)
	}
}
