package format

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"quire/internal/document"
	"quire/internal/structure"
)

// Field is a key of a JSON object, with a value that encodes as JSON.
type Field struct {
	Key   string
	Value any
}

// WriteJSON writes the document object, with extra keys after its own. It ranges
// over the pages twice, and once more for each kind of detection and each long list of pages.
func WriteJSON(w io.Writer, result *document.Result, opts Options, extra ...Field) error {
	out := newOutput(w)
	var summary Summary

	out.put("{")
	out.fields(headFields(result))
	out.each(result.Pages, frame{head: `,"text":"`, between: `\n\n`, tail: `"`}, func(out *output, page *document.Page) {
		summary.Add(page)
		if quoted := out.encode(page.Text); quoted != nil {
			out.write(quoted[1 : len(quoted)-1])
		}
	})
	out.put(`,"pages":`)
	if opts.PageMarkdown {
		out.value(BlockArray(result.Pages, func(page structure.Page) any {
			object := newPageObject(page.Page, result.Repaired)
			object.Markdown = new(BlocksMarkdown(page.Joined(), opts))
			return object
		}))
	} else {
		out.value(Array(result.Pages, func(page *document.Page) any { return newPageObject(page, result.Repaired) }))
	}
	for _, kind := range []string{"stamp", "signature"} {
		pages := result.Pages
		if summary.detections[kind] == 0 {
			pages = document.PagesOf()
		}
		out.detections(pages, kind)
	}
	out.put(",")
	out.fields(append(tailFields(result, &summary), extra...))
	out.put("}")
	return out.flush()
}

func headFields(result *document.Result) []Field {
	return []Field{{"engine", result.Engine}, {"lang", result.Lang}, {"lang_applied", result.LangApplied}}
}

func tailFields(result *document.Result, summary *Summary) []Field {
	var structured any
	if len(result.Structured) > 0 {
		structured = result.Structured
	}
	return append([]Field{{"num_pages", summary.NumPages}, {"structured", structured}}, summary.fields(result)...)
}

// detections writes the key that lists every detection of one kind.
func (o *output) detections(pages document.Pages, kind string) {
	comma := ""
	o.each(pages, frame{head: `,"` + kind + `s":[`, tail: "]"}, func(out *output, page *document.Page) {
		for _, found := range detectionObjects(page, kind) {
			out.put(comma)
			out.value(found)
			comma = ","
		}
	})
}

// fields writes keys and values without the braces around them.
func (o *output) fields(fields []Field) {
	for i, field := range fields {
		if i > 0 {
			o.put(",")
		}
		o.value(field.Key)
		o.put(":")
		o.value(field.Value)
	}
}

// streamed is a value that writes its own JSON, because it grows with the document.
type streamed func(*output)

func (o *output) value(v any) {
	if write, ok := v.(streamed); ok {
		write(o)
	} else {
		o.write(o.encode(v))
	}
}

// Object is a value with these keys, which may be streamed.
func Object(fields ...Field) any {
	return streamed(func(out *output) {
		out.put("{")
		out.fields(fields)
		out.put("}")
	})
}

// WriteValue writes JSON and a newline, for APIs that have a shape of their own.
func WriteValue(w io.Writer, v any) error { return newOutput(w).line(v) }

// line sends a value on a line of its own.
func (o *output) line(v any) error {
	o.value(v)
	o.put("\n")
	return o.flush()
}

// Array is a value with one item for each page.
func Array(pages document.Pages, item func(*document.Page) any) any {
	return streamed(func(out *output) {
		out.each(pages, frame{head: "[", between: ",", tail: "]"}, func(out *output, page *document.Page) { out.value(item(page)) })
	})
}

// BlockArray is Array for items that need the page's blocks. It ranges over the pages twice.
func BlockArray(pages document.Pages, item func(structure.Page) any) any {
	return List(structure.Read(pages), func(page structure.Page) []any { return []any{item(page)} })
}

// List is a value with any number of items for each part of a document.
func List[P, T any](parts iter.Seq2[P, error], items func(P) []T) any {
	return streamed(func(out *output) {
		out.put("[")
		comma := ""
		for part, err := range parts {
			if out.fail(err); out.err != nil {
				return
			}
			for _, item := range items(part) {
				out.put(comma)
				out.value(item)
				comma = ","
			}
		}
		out.put("]")
	})
}

// String is a value with a piece of text for each part of a document.
func String[P any](parts iter.Seq2[P, error], piece func(P) string) any {
	return streamed(func(out *output) {
		out.put(`"`)
		for part, err := range parts {
			if out.fail(err); out.err != nil {
				return
			}
			if quoted := out.encode(piece(part)); quoted != nil {
				out.write(quoted[1 : len(quoted)-1])
			}
		}
		out.put(`"`)
	})
}

// encode is json.Marshal, but it leaves the markup of tables legible. It returns nil after an error.
func (o *output) encode(v any) []byte {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		o.fail(err)
		return nil
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

// Written is a value whose JSON comes from write.
func Written(write func(io.Writer) error) any {
	return streamed(func(out *output) {
		if out.err == nil {
			out.fail(write(out.w))
		}
	})
}
