package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/resource/budget"
	"quire/internal/testkit/llmtest"
)

type memory map[string][]byte

func (m memory) Read(_ context.Context, name string) ([]byte, error) {
	if m[name] == nil {
		return nil, fs.ErrNotExist
	}
	return m[name], nil
}

func (m memory) Write(_ context.Context, name string, data []byte) error {
	m[name] = data
	return nil
}

func (m memory) Remove(ctx context.Context, name string) error {
	_, err := m.Read(ctx, name)
	delete(m, name)
	return err
}

func (m memory) Names(context.Context) ([]string, error) { return slices.Collect(maps.Keys(m)), nil }

func pagesOf(texts ...string) document.Pages {
	var pages []*document.Page
	for _, text := range texts {
		pages = append(pages, &document.Page{Text: text})
	}
	return document.PagesOf(pages...)
}

func extractor(t *testing.T, answers ...llmtest.Answer) (*Extractor, *llmtest.Server) {
	server := llmtest.New(t, llmtest.InTurn(answers...))
	return extractorAt(t, server), server
}

func extractorAt(t *testing.T, server *llmtest.Server) *Extractor {
	return New(Options{
		Client: server.Client(t), Store: NewStore(nil, nil), Heap: budget.NewHeap(64*budget.MiB, budget.NewLedger(0)),
		MaxTokens: 100, MaxChars: 20, MaxParts: 3, Validate: true,
	})
}

func run(t *testing.T, x *Extractor, schema string, pages document.Pages) string {
	t.Helper()
	plan, err := x.Prepare(t.Context(), schema)
	require.NoError(t, err)
	out, err := x.Run(t.Context(), plan, pages)
	require.NoError(t, err)
	return string(out)
}

func TestOutcomes(t *testing.T) {
	for name, test := range map[string]struct {
		answer     llmtest.Answer
		text, want string
	}{
		"fields":  {llmtest.Answer{Text: "```json\n{\"total\": 12.50}\n```"}, "Total 12.50", `{"schema":"invoice","fields":{"total":12.50}}`},
		"no text": {llmtest.Answer{}, " ", `{"schema":"invoice","fields":null,"_note":"the document has no text to extract from"}`},
		"prose": {
			llmtest.Answer{Text: "Sorry"},
			"x",
			`{"schema":"invoice","fields":null,"_parse_error":"the model's reply is not JSON","_raw":"Sorry"}`,
		},
		"cut off": {
			llmtest.Answer{Text: `{"a":{},`, Finish: "length"},
			"x",
			`{"schema":"invoice","fields":null,"_parse_error":"the model's reply was cut off at its token cap","_raw":"{\"a\":{},"}`,
		},
		"violation": {
			llmtest.Answer{Text: `{"total":"a lot"}`},
			"x",
			`{"schema":"invoice","fields":{"total":"a lot"},"_validation_error":"at '/total': got string, want null or number"}`,
		},
	} {
		x, _ := extractor(t, test.answer)
		assert.Equal(t, test.want, run(t, x, "invoice", pagesOf(test.text)), name)
	}
}

func TestALongTextIsReadInPartsAndMerged(t *testing.T) {
	x, server := extractor(t,
		llmtest.Answer{Text: `{"id":12345678901234567890,"total":null,"who":["Ada"],"rows":[{"n":1}],"at":{"city":"Rome"}}`},
		llmtest.Answer{Text: `{"id":null,"total":5,"who":["Ada","Bo"],"rows":[{"n":1}],"at":{"city":"Pisa"}}`})
	pages := document.PagesOf(&document.Page{Text: "the first page"}, &document.Page{Unread: "damaged"}, &document.Page{Text: "the last page"})
	assert.Equal(t, `{"schema":"auto","fields":{"at":{"city":"Rome"},"id":12345678901234567890,"rows":[{"n":1},{"n":1}],`+
		`"total":5,"who":["Ada","Bo"]},`+
		`"_note":"1 page(s) were not read in full, so fields may be missing","_parts":2,"_conflicts":["/at/city"]}`, run(t, x, "", pages))
	assert.Contains(t, server.Calls()[1].Prompt, "the last page")
}

func TestATextThatCannotBeReadWholeIsRefused(t *testing.T) {
	x, server := extractor(t, llmtest.Answer{Status: 400, Raw: "This model's maximum context length is 8 tokens"})
	_, err := x.Run(t.Context(), &Plan{}, pagesOf(strings.Repeat("word ", 20)))
	require.ErrorContains(t, err, "ocr.extract_max_parts")
	assert.Empty(t, server.Calls())

	_, err = x.Run(t.Context(), &Plan{}, pagesOf("word"))
	require.ErrorContains(t, err, "ocr.extract_max_chars")
	assert.Equal(t, document.CodeTooLarge, document.CodeOf(err))
}

func TestTextThatWaitsForTheModelIsReserved(t *testing.T) {
	heap, held := budget.NewHeap(64*budget.MiB, budget.NewLedger(0)), make(chan int64, 1)
	x := extractorAt(t, llmtest.New(t, func(llmtest.Call) llmtest.Answer {
		held <- heap.Reserved()
		return llmtest.Answer{Text: "{}"}
	}))
	text := strings.Repeat("word ", 4000)
	x.opts.Heap, x.opts.MaxChars = heap, len(text)
	run(t, x, "", pagesOf(text))
	assert.Greater(t, <-held, int64(len(text)))
	assert.Zero(t, heap.Reserved())
}

func TestSplittingLosesNothing(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(7, 8)), []rune("abcdé語 \n")
	squeeze := func(texts []string) string { return strings.Join(strings.Fields(strings.Join(texts, "")), "") }
	for range 300 {
		texts, limit := make([]string, random.IntN(6)), 1+random.IntN(40)
		for i := range texts {
			for range random.IntN(90) {
				texts[i] += string(letters[random.IntN(len(letters))])
			}
		}
		var parts []string
		for part, err := range split(pagesOf(texts...), limit) {
			require.NoError(t, err)
			require.LessOrEqual(t, utf8.RuneCountInString(part), limit)
			parts = append(parts, part)
		}
		require.Equal(t, squeeze(texts), squeeze(parts))
	}
}

func TestPrepareTellsTheKindsOfSchema(t *testing.T) {
	x, _ := extractor(t)
	for field, want := range map[string][2]string{
		"":                                  {"auto", ""},
		" Generic ":                         {"auto", ""},
		"italian_sentenza":                  {"italian_sentenza", TypeTemplate},
		`{"who": "a name"}`:                 {"inline", TypeTemplate},
		`[{"who": "a name"}]`:               {"inline", TypeTemplate},
		`{"properties": {}}`:                {"inline", TypeJSONSchema},
		`{"type":"jsonschema","schema":{}}`: {"inline", TypeJSONSchema},
	} {
		plan, err := x.Prepare(t.Context(), field)
		require.NoError(t, err, field)
		assert.Equal(t, want, [2]string{plan.Label, plan.Schema.Type}, field)
	}
	for _, field := range []string{"unknown", "../invoice", "{", `{"properties": 3}`, `{"name":1,"schema":{}}`} {
		_, err := x.Prepare(t.Context(), field)
		assert.Equal(t, document.CodeInvalidRequest, document.CodeOf(err), field)
	}
}

func TestReferencesToOtherDocumentsAreNotFollowed(t *testing.T) {
	x, server := extractor(t)
	file := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(file, []byte("{}"), 0o600))
	for _, url := range []string{"file://" + file, server.URL + "/other.json", "other.json"} {
		for _, schema := range []string{`{"properties":{"a":{"$ref":%q}}}`, `{"$schema":%q}`} {
			_, err := x.Prepare(t.Context(), fmt.Sprintf(schema, url))
			assert.Equal(t, document.CodeInvalidRequest, document.CodeOf(err), url)
		}
	}
}

func TestASchemaThatWouldRunForEverIsStopped(t *testing.T) {
	for _, draft := range []string{"http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"} {
		levels := []byte(`"d60":{"type":"object"}`)
		for i := range 60 {
			levels = fmt.Appendf(levels, `,"d%d":{"allOf":[{"$ref":"#/definitions/d%d"},{"$ref":"#/definitions/d%[2]d"}]}`, i, i+1)
		}
		x, _ := extractor(t, llmtest.Answer{Text: "{}"})
		schema := fmt.Sprintf(`{"$schema":%q,"allOf":[{"$ref":"#/definitions/d0"}],"definitions":{%s}}`, draft, levels)
		assert.Contains(t, run(t, x, schema, pagesOf("x")), "too involved")
	}
}

func TestAUsersSchemaHidesABuiltInUntilItIsDeleted(t *testing.T) {
	ctx, store := t.Context(), NewStore(memory{}, nil)
	sources := func() (found []string) {
		require.NoError(t, store.List(ctx, func(entry Listing) error {
			found = append(found, entry.Name+" "+entry.Source)
			return nil
		}))
		return found
	}
	put, err := store.Put(ctx, Schema{Name: "invoice"})
	require.NoError(t, err)
	assert.Equal(t, Schema{Name: "invoice", Type: TypeTemplate, Body: json.RawMessage("{}")}, put)
	got, err := store.Get(ctx, "invoice")
	require.NoError(t, err)
	assert.Equal(t, put, got)
	assert.Equal(t, []string{"generic_document builtin", "invoice user", "italian_sentenza builtin"}, sources())

	require.NoError(t, store.Delete(ctx, "invoice"))
	assert.Contains(t, sources(), "invoice builtin")
	assert.Equal(t, document.CodeNotFound, document.CodeOf(store.Delete(ctx, "invoice")))
}

func TestTheStoreRefusesWhatItCannotUse(t *testing.T) {
	storage := memory{"future": []byte(`{"version":2,"name":{}}`)}
	store := NewStore(storage, nil)
	_, err := store.Get(t.Context(), "future")
	require.ErrorContains(t, err, "newer Quire")
	listed := map[string]string{}
	require.NoError(t, store.List(t.Context(), func(entry Listing) error {
		listed[entry.Name] = entry.Description
		return nil
	}))
	assert.Contains(t, listed["future"], "newer Quire")
	assert.Contains(t, listed, "invoice")

	for _, test := range []struct {
		schema Schema
		want   document.Code
	}{
		{Schema{}, document.CodeInvalidRequest},
		{Schema{Name: ".."}, document.CodeInvalidRequest},
		{Schema{Name: "a/b"}, document.CodeInvalidRequest},
		{Schema{Name: "a", Body: json.RawMessage("[]")}, document.CodeInvalidField},
		{Schema{Name: "a", Type: TypeJSONSchema, Body: json.RawMessage(`{"type":7}`)}, document.CodeInvalidRequest},
		{Schema{Name: "a", PromptHint: strings.Repeat("x", MaxSchemaBytes)}, document.CodeTooLarge},
	} {
		_, err := store.Put(t.Context(), test.schema)
		assert.Equal(t, test.want, document.CodeOf(err), test.schema.Name)
	}
	assert.Len(t, storage, 1)
}
