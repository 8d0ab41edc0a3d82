package api

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"quire/internal/document"
)

// problem is one entry of a 422, in the shape that FastAPI's clients parse.
type problem struct {
	Type  string   `json:"type"`
	Loc   []string `json:"loc"`
	Msg   string   `json:"msg"`
	Input any      `json:"input"`
}

// problems is a 422.
type problems []problem

// Error leaves out the inputs, which are not for the log.
func (p problems) Error() string {
	var parts []string
	for _, one := range p {
		parts = append(parts, one.Loc[len(one.Loc)-1]+": "+one.Msg)
	}
	return strings.Join(parts, "; ")
}

// Unwrap gives the problems their code.
func (p problems) Unwrap() error { return document.Errorf(codeValidation, "%s", p.Error()) }

func invalid(wrong ...problem) error { return problems(wrong) }

// form holds the fields of a request, from its query and its body. Its getters note each
// field that is wrong, for err to report them together. An empty field counts as left out.
type form struct {
	fields   map[string]*field
	problems problems
	// onAsk, if set, hears of each field that is asked for and was left out.
	onAsk func(name string)
}

// field is what was sent under one name.
type field struct {
	place string // "body" or "query"
	value string
	// fault is noted only if a route asks for the field.
	fault *problem
	asked bool
}

const (
	inBody, inQuery = "body", "query"

	sendOnce = "The field should be sent once, but has several values"
)

func newForm() *form { return &form{fields: map[string]*field{}} }

// queryForm is the form in a request's URL.
func queryForm(r *http.Request) *form {
	f := newForm()
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil { // it has left out the pair that it could not parse
		f.problems = problems{{Type: "value_error", Loc: []string{inQuery}, Msg: "The query should be URL-encoded, with & between its fields"}}
	}
	if len(query) > maxFields {
		f.problems = problems{{Type: "value_error", Loc: []string{inQuery}, Msg: fmt.Sprintf("The query should have at most %d fields", maxFields)}}
		return f
	}
	for name, values := range query {
		for _, value := range values {
			f.set(inQuery, name, value)
		}
	}
	if password := f.fields["password"]; password != nil {
		password.fault = &problem{Type: "value_error", Msg: "Send the password in the form: proxies log a URL"}
	}
	return f
}

// set takes one value. Two that differ are a fault, since either would be half heard.
func (f *form) set(place, name, value string) {
	switch earlier := f.fields[name]; {
	case value == "":
	case earlier == nil, name == "format" && earlier.place != place: // the form's format goes before the query's
		f.fields[name] = &field{place: place, value: value}
	case earlier.value != value && earlier.fault == nil:
		earlier.fault = &problem{Type: "value_error", Msg: sendOnce}
	}
}

// setOverlong takes a value that there was no room for.
func (f *form) setOverlong(name string) {
	f.fields[name] = &field{place: inBody, fault: &problem{
		Type: "string_too_long", Msg: fmt.Sprintf("The fields should take at most %d KiB together", maxFieldBytes>>10),
	}}
}

func (f *form) note(name, kind, message string, input any) {
	place := inBody
	if sent := f.fields[name]; sent != nil {
		place = sent.place
	}
	f.problems = append(f.problems, problem{Type: kind, Loc: []string{place, name}, Msg: message, Input: input})
}

// err is the 422 for all that has been noted, or nil.
func (f *form) err() error {
	if len(f.problems) == 0 {
		return nil
	}
	return f.problems
}

// text is a field as it was sent.
func (f *form) text(name string) string {
	sent := f.fields[name]
	if sent == nil {
		if f.onAsk != nil {
			f.onAsk(name)
		}
		return ""
	}
	if sent.asked = true; sent.fault != nil {
		f.note(name, sent.fault.Type, sent.fault.Msg, nil)
		return ""
	}
	return sent.value
}

// refuse notes those of these fields that were sent, that the route has not asked for, and that ask for anything.
func (f *form) refuse(names ...string) {
	for _, name := range names {
		sent := f.fields[name]
		if sent == nil || sent.asked {
			continue
		}
		// Off is how things are without the field, except where 0 is a page or off turns something off.
		on, isBoolean := parseBoolean(strings.TrimSpace(sent.value))
		if on || !isBoolean || sent.fault != nil || name == "pages" || name == "text_layer" {
			f.note(name, "extra_forbidden", "This call cannot honour the field: leave it out", nil)
		}
	}
}

// refuseOtherFields is refuse for the fields of /v1/ocr, which a caller could expect to work elsewhere too.
func (f *form) refuseOtherFields() { f.refuse(orderFields...) }

// orderFields names the fields that parseOrder reads.
var orderFields = func() []string {
	names := []string{"schema"} // it is read only with structured
	f := newForm()
	f.onAsk = func(name string) { names = append(names, name) }
	_, _ = parseOrder(&http.Request{}, f) // an empty form has no faults
	return names
}()

// knownField reports whether any route has a field of this name in its form.
func knownField(name string) bool {
	return name == "task" || name == "purpose" || slices.Contains(orderFields, name)
}

// fileText is a field that is often the content of a user's file.
func (f *form) fileText(name string) string {
	text, ok := asUTF8([]byte(f.text(name)))
	if !ok {
		f.note(name, "string_unicode", notUTF8, nil)
	}
	return string(text)
}

// parsed is a field's value, or nil if it was left out or is noted as wrong.
func parsed[T any](f *form, name, kind, message string, parse func(string) (T, bool)) *T {
	sent := f.text(name)
	if sent == "" {
		return nil
	}
	value, ok := parse(strings.TrimSpace(sent))
	if !ok {
		f.note(name, kind, message, sent)
		return nil
	}
	return &value
}

func (f *form) integer(name string) *int {
	return parsed(f, name, "int_parsing", "Input should be a valid integer, unable to parse string as an integer", func(s string) (int, bool) {
		whole, fraction, _ := strings.Cut(s, ".")
		n, err := strconv.Atoi(whole)
		return n, err == nil && strings.Trim(fraction, "0") == ""
	})
}

func (f *form) number(name string) *float64 {
	return parsed(f, name, "float_parsing", "Input should be a valid number, unable to parse string as a number", func(s string) (float64, bool) {
		n, err := strconv.ParseFloat(s, 64)
		return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	})
}

func (f *form) boolean(name string) *bool {
	return parsed(f, name, "bool_parsing", "Input should be a valid boolean, unable to interpret input", parseBoolean)
}

func parseBoolean(s string) (value, ok bool) {
	switch strings.ToLower(s) {
	case "true", "1", "yes", "on", "t", "y":
		return true, true
	case "false", "0", "no", "off", "f", "n":
		return false, true
	}
	return false, false
}

// within is an integer field that must lie between two bounds.
func (f *form) within(name string, least, most, fallback int) int {
	n := valueOr(f.integer(name), fallback)
	if n < least || n > most {
		f.note(name, "value_error", fmt.Sprintf("Input should be from %d to %d", least, most), f.text(name))
	}
	return n
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
