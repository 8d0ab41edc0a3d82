package api

import (
	"encoding/json"
	"io"
	"net/http"
)

// writeJSON answers with a small value.
func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, err = w.Write(append(body, '\n'))
	return err
}

// listWriter writes the items of a JSON array one at a time, so that a list is never in memory as values.
type listWriter struct {
	w     io.Writer
	comma string
}

// startList begins an object whose first key has a list.
func startList(w http.ResponseWriter, key string) *listWriter {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"`+key+`":[`) // the next write repeats the error
	return &listWriter{w: w}
}

func (l *listWriter) add(item any) error {
	text, err := json.Marshal(item)
	if err == nil {
		_, _ = io.WriteString(l.w, l.comma) // the next write repeats the error
		_, err = l.w.Write(text)
	}
	l.comma = ","
	return err
}

// end writes the object's other keys.
func (l *listWriter) end(more map[string]any) error {
	rest := []byte("{}")
	if len(more) > 0 {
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
