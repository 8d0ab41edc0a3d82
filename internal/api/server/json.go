package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"quire/internal/document"
)

// WriteJSON answers with a small value.
func WriteJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, err = w.Write(append(body, '\n'))
	return err
}

// ListWriter writes the items of a JSON array one at a time, so that a list is never in memory as values.
type ListWriter struct {
	w     io.Writer
	comma string
}

// StartList begins an object whose first key has a list.
func StartList(w http.ResponseWriter, key string) *ListWriter {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"`+key+`":[`) // the next write repeats the error
	return &ListWriter{w: w}
}

// Add writes the next item.
func (l *ListWriter) Add(item any) error {
	text, err := json.Marshal(item)
	if err == nil {
		_, _ = io.WriteString(l.w, l.comma) // the next write repeats the error
		_, err = l.w.Write(text)
	}
	l.comma = ","
	return err
}

// End writes the object's other keys, which are those of more.
func (l *ListWriter) End(more any) error {
	rest := []byte("{}")
	if more != nil {
		var err error
		if rest, err = json.Marshal(more); err != nil {
			return err
		}
		rest = append([]byte("{,"), rest[1:]...)
	}
	rest[0] = ']'
	_, err := l.w.Write(append(rest, '\n'))
	return err
}

// ReadJSON decodes a small body.
func ReadJSON(r *http.Request, limit int64, into any) error {
	body, err := openBody(r, limit, 0, document.Errorf(document.CodeTooLarge, "the body is over the limit of %d KiB", limit>>10))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(Reserving{body, responseOf(r).memory})
	if err != nil {
		return err
	}
	text, ok := asUTF8(text)
	if !ok {
		return Invalid(Problem{Type: "json_invalid", Loc: []string{"body"}, Msg: notUTF8})
	}
	return InvalidJSON(Unmarshal(text, into))
}

const notUTF8 = "Input should be UTF-8 text: save it as UTF-8"

// asUTF8 decodes a file that an editor may have saved with a byte order mark, or as UTF-16.
// encoding/json refuses those, and silently replaces the letters of any other encoding.
func asUTF8(file []byte) ([]byte, bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	return text, err == nil && utf8.Valid(text)
}

// InvalidJSON turns a decoder's error into a 422, and leaves others as they are.
func InvalidJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		loc := []string{"body"}
		if wrong.Field != "" {
			loc = append(loc, wrong.Field)
		}
		return Invalid(Problem{Type: "type_error", Loc: loc, Msg: "Input should not be a JSON " + wrong.Value})
	}
	if repeated, ok := errors.AsType[repeatedKey](err); ok {
		return Invalid(Problem{Type: "value_error", Loc: []string{"body", string(repeated)}, Msg: sendOnce})
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Invalid(Problem{Type: "json_invalid", Loc: []string{"body"}, Msg: "JSON decode error: " + syntax.Error()})
	}
	return err
}

// repeatedKey is a key that an object has twice, with different values.
type repeatedKey string

func (k repeatedKey) Error() string { return "a key of the JSON object is repeated" }

// Unmarshal is json.Unmarshal, but fails for a repeated key of the outermost object,
// where that would silently keep the last value. Like it, it takes keys in any case.
func Unmarshal(text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return err
	}
	seen := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		key, _ := token.(string)
		key = strings.ToLower(key)
		if earlier, repeated := seen[key]; repeated && !bytes.Equal(earlier, value) {
			return repeatedKey(key)
		}
		seen[key] = value
	}
	return nil
}
