package extract

import (
	"bytes"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"quire/internal/document"
)

const pageBreak = "\n\n"

// split yields all the text of pages in parts of at most limit characters. A page
// is divided only if it is too long by itself.
func split(pages document.Pages, limit int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var part []string
		chars := 0
		for page, err := range pages {
			if err != nil {
				yield("", err)
				return
			}
			for rest := strings.TrimSpace(page.Text); rest != ""; {
				piece := head(rest, limit)
				rest = strings.TrimSpace(rest[len(piece):])
				size := utf8.RuneCountInString(piece)
				if len(part) > 0 && chars+size > limit {
					if !yield(strings.Join(part, pageBreak), nil) {
						return
					}
					part, chars = nil, 0
				}
				part, chars = append(part, piece), chars+size+len(pageBreak)
			}
		}
		if len(part) > 0 {
			yield(strings.Join(part, pageBreak), nil)
		}
	}
}

// head is as much of text as fits in limit characters, ending at a line or a word if it can.
func head(text string, limit int) string {
	for end := range text {
		if limit--; limit >= 0 {
			continue
		}
		for _, gap := range []string{"\n", " "} {
			if at := strings.LastIndex(text[:end], gap); at > end/2 {
				return text[:at]
			}
		}
		return text[:end]
	}
	return text
}

// merger joins the fields of a document's parts. Lists grow, and otherwise the first value stands.
type merger struct {
	fields    any
	conflicts []string // paths at which a later part said something else
}

func (m *merger) add(part json.RawMessage) (fields json.RawMessage, conflicts []string, err error) {
	decoder := json.NewDecoder(bytes.NewReader(part))
	decoder.UseNumber() // an account number would not survive float64
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, nil, err
	}
	if m.fields == nil {
		m.fields = value
		return part, nil, nil // in the model's own order
	}
	m.fields = m.merge("", m.fields, value)
	slices.Sort(m.conflicts)
	m.conflicts = slices.Compact(m.conflicts)
	fields, err = json.Marshal(m.fields)
	return fields, m.conflicts, err
}

func (m *merger) merge(path string, old, later any) any {
	if old == nil || old == "" && later != nil {
		return later
	}
	switch old := old.(type) {
	case map[string]any:
		if later, ok := later.(map[string]any); ok {
			for key, value := range later {
				old[key] = m.merge(path+"/"+key, old[key], value)
			}
			return old
		}
	case []any:
		if later, ok := later.([]any); ok {
			// A name that recurs is the same name, but two equal rows of an invoice are two rows.
			return append(old, slices.DeleteFunc(later, func(item any) bool {
				text, isText := item.(string)
				return isText && slices.Contains(old, any(text))
			})...)
		}
	}
	if later != nil && later != "" && !reflect.DeepEqual(old, later) {
		m.conflicts = append(m.conflicts, path)
	}
	return old
}
