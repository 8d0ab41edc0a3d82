package format_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/format"
)

// key is one key of the document object.
func key(t *testing.T, result *document.Result, name string) string {
	t.Helper()
	var object map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(written(t, format.JSON, result)), &object))
	return string(object[name])
}

func TestAPlainDocumentHasOnlyTheKeysThatAreAlwaysThere(t *testing.T) {
	assert.JSONEq(t, `{
		"engine": "paddle", "lang": "auto", "lang_applied": true, "num_pages": 2, "text": "a \"b\"\n\n",
		"stamps": [], "signatures": [], "structured": null,
		"pages": [
			{"index": 0, "text": "a \"b\"", "width": 800, "height": 600, "tables": [],
			 "lines": [{"text": "a \"b\"", "bbox": [10, 10, 60, 30], "conf": 0.9877, "script": "latin", "words": [
				{"text": "a", "bbox": [10, 10, 20, 30], "conf": 1}, {"text": "\"b\"", "bbox": [30, 10, 60, 30], "conf": 1}]}],
			 "regions": [{"label": "text", "bbox": [10, 10, 60, 30], "conf": 0.5, "order": 0}]},
			{"index": 1, "text": "", "width": 800, "height": 600, "lines": [], "regions": [], "tables": []}
		]}`, written(t, format.JSON, resultOf(pageOf(0, `a "b"`), pageOf(1))))
}

func TestPagesThatNeedAttentionAreNamed(t *testing.T) {
	result := resultOf(
		&document.Page{Index: 2, Blank: true},
		&document.Page{Index: 3, Unread: "lost", Degraded: document.DegradedUnread},
		&document.Page{Index: 4, Text: "a", Recovered: true, Engine: "paddle"},
		&document.Page{Index: 5, Text: "b", Recovered: true, Engine: "chandra"},
		&document.Page{Index: 6, Text: "c", Recovered: true, Engine: "chandra", Degraded: document.DegradedLooping},
	)
	result.Repaired, result.Structured = "rebuilt the xref", json.RawMessage(`{"schema": "auto", "fields": null}`)
	assert.Equal(t, `[2]`, key(t, result, "blank_pages"))
	assert.JSONEq(t, `[{"page": 3, "why": "lost"}]`, key(t, result, "unread_pages"))
	assert.Equal(t, `"2 page(s) by chandra, 1 page(s) by paddle"`, key(t, result, "recovered_pages"))
	assert.JSONEq(t, `{"repaired": "rebuilt the xref"}`, key(t, result, "meta"))
	assert.JSONEq(t, string(result.Structured), key(t, result, "structured"))

	summary, err := format.Summarise(result.Pages)
	require.NoError(t, err)
	assert.Equal(t, "6", summary.Degraded.String())
	assert.False(t, summary.NothingRead())

	summary = &format.Summary{}
	summary.Add(&document.Page{Text: " \n", Blank: true})
	assert.False(t, summary.NothingRead(), "a blank document was read")
	summary.Add(&document.Page{Unread: "lost"})
	assert.True(t, summary.NothingRead())
}

func TestPageObject(t *testing.T) {
	page := &document.Page{
		Width: 100, Height: 50, Source: document.SourceOCR, Engine: "tesseract", Turn: 90, Skew: -1.2345,
		Degraded: document.DegradedShort, Meta: map[string]any{"retries": 1},
		Lines:  []document.Line{{Text: "edge", Quad: document.Box{-3, 1.23456, 120, 20}.Quad(), Conf: math.NaN()}},
		Tables: []document.Table{{HTML: `<table onclick="x()"><tr><td colspan=2><script>`}},
	}
	encoded, err := json.Marshal(format.PageRecord(page, "cut short"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"type": "page", "index": 0, "text": "", "width": 100, "height": 50, "regions": [],
		"lines": [{"text": "edge", "bbox": [0, 1.23, 100, 20], "conf": 0, "script": "latin", "words": []}],
		"tables": [{"bbox": null, "html": "<table><tr><td colspan=\"2\">&lt;script>", "cells": [
			{"row": 0, "column": 0, "row_span": 1, "column_span": 2, "header": false, "text": "<script>", "bbox": null, "conf": 0.0}]}],
		"meta": {"source": "ocr", "engine": "tesseract", "rotation": 90, "skew": -1.23, "degraded": "short",
			"repaired": "cut short", "retries": 1}}`, string(encoded))
	assert.Contains(t, string(encoded), `[0.0,1.23,100.0,20.0]`, "boxes are floats")
	assert.Len(t, page.Meta, 1, "the page is not changed")
}

func TestUnreadableCharactersAreLocatedByCodePoint(t *testing.T) {
	text := strings.Repeat("é", 30) + "\uFFFD" + strings.Repeat("x", 30)
	result := resultOf(pageOf(0, "fine"), pageOf(1, "fine", text))
	assert.JSONEq(t, `{"count": 1, "pages": [{"page": 1, "count": 1}], "spots": [
		{"page": 1, "line": 1, "offset": 30, "conf": 0.9877, "bbox": [10, 40, 800, 60],
		 "context": "`+strings.Repeat("é", 24)+"\uFFFD"+strings.Repeat("x", 24)+`"}]}`, key(t, result, "unreadable"))
	assert.Equal(t, 2, strings.Count(key(t, result, "pages"), `"unreadable":1`), "on the page and on the line")
}

func TestSpotsAreCapped(t *testing.T) {
	result := resultOf(pageOf(0, strings.Repeat("\uFFFD", 130)), &document.Page{Index: 1, Text: "no lines \uFFFD"})
	var report struct {
		Count, Truncated int
		Spots            []any
	}
	require.NoError(t, json.Unmarshal([]byte(key(t, result, "unreadable")), &report))
	assert.Equal(t, []int{131, 100, 31}, []int{report.Count, len(report.Spots), report.Truncated})
}

func TestDetectionsAreListedByType(t *testing.T) {
	stamp := document.Detection{Type: "stamp", Label: "figure", Box: document.Box{1, 2, 3, 4}, Conf: 0.5, Source: "layout"}
	signature := stamp
	signature.Type, signature.Label = "signature", "firma"
	result := resultOf(
		&document.Page{Index: 0, Detections: []document.Detection{stamp}}, pageOf(1),
		&document.Page{Index: 2, Detections: []document.Detection{signature, stamp}},
	)
	const rest = `"bbox": [1, 2, 3, 4], "conf": 0.5, "source": "layout"}`
	assert.JSONEq(t, `[{"page": 0, "type": "stamp", "label": "figure", `+rest+`, {"page": 2, "type": "stamp", "label": "figure", `+rest+`]`,
		key(t, result, "stamps"))
	assert.JSONEq(t, `[{"page": 2, "type": "signature", "label": "firma", `+rest+`]`, key(t, result, "signatures"))
}

func TestExtraKeys(t *testing.T) {
	var out strings.Builder
	require.NoError(t, format.WriteJSON(&out, resultOf(), format.Options{}, format.Field{Key: "filename", Value: `"a".pdf`}))
	assert.JSONEq(t, `{"engine": "paddle", "lang": "auto", "lang_applied": true, "num_pages": 0, "text": "", "pages": [],
		"stamps": [], "signatures": [], "structured": null, "filename": "\"a\".pdf"}`, out.String())
}

func TestAStreamSendsEachPageAtOnceAndEndsWithASummary(t *testing.T) {
	var out strings.Builder
	stream := format.NewStream(&out, "")
	require.NoError(t, stream.Page(&document.Page{Index: 7, Unread: "lost"}))
	assert.JSONEq(t, `{"type": "page", "index": 7, "text": "", "width": 0, "height": 0,
		"lines": [], "regions": [], "tables": [], "unread": "lost"}`, out.String())

	out.Reset()
	result := resultOf()
	result.Structured = json.RawMessage("{\n\"fields\": 1\n}")
	require.NoError(t, stream.Finish(result))
	assert.JSONEq(t, `{"type": "summary", "engine": "paddle", "lang": "auto", "lang_applied": true, "num_pages": 1,
		"structured": {"fields": 1}, "unread_pages": [{"page": 7, "why": "lost"}],
		"tally": {"ocr_pages": 0, "blank_pages": 0, "doubtful_pages": 0, "unread_pages": 1, "confidence": null, "languages": []}}`, out.String())
	assert.Equal(t, 1, strings.Count(out.String(), "\n"), "a record is one line")
}

func TestAFailedStreamEndsWithASafeErrorRecord(t *testing.T) {
	var out strings.Builder
	cause := document.Errorf(document.CodeTimeout, "too slow").Because(errors.New("/secret/path"))
	require.NoError(t, format.NewStream(&out, "").Fail(cause))
	assert.JSONEq(t, `{"type": "error", "code": "timeout", "detail": "too slow"}`, out.String())
}

func TestLongListsOfPagesAreWholeAndOnlyTheirHeadersAreCut(t *testing.T) {
	var pages []*document.Page
	for i := 0; i < 3000; i += 3 {
		pages = append(pages, &document.Page{Index: i, Blank: true}, &document.Page{Index: i + 1, Unread: "lost"},
			&document.Page{Index: i + 2, Text: "\uFFFD"})
	}
	result := resultOf(pages...)
	stream := strings.Split(strings.TrimSpace(written(t, format.NDJSON, result)), "\n")
	for _, text := range []string{written(t, format.JSON, result), stream[len(stream)-1]} {
		var lists struct {
			Blank      []int               `json:"blank_pages"`
			Unread     []format.UnreadPage `json:"unread_pages"`
			Unreadable struct{ Pages []any }
		}
		require.NoError(t, json.Unmarshal([]byte(text), &lists))
		require.Equal(t, []int{1000, 1000, 1000}, []int{len(lists.Blank), len(lists.Unread), len(lists.Unreadable.Pages)})
		assert.Equal(t, format.UnreadPage{Page: 2998, Why: "lost"}, lists.Unread[999])
	}

	summary, err := format.Summarise(result.Pages)
	require.NoError(t, err)
	assert.Less(t, len(summary.Unread.String()), 1100)
	assert.Regexp(t, `^1,4,7,[\d,]+,\.\.\.$`, summary.Unread.String())

	summary = &format.Summary{}
	for _, index := range []int{0, 2, 3, 4, 7, 8} {
		summary.Add(&document.Page{Index: index, Unread: "lost"})
	}
	assert.Equal(t, "0,2-4,7-8", summary.Unread.String())
	assert.Empty(t, summary.Degraded.String())
}
