package server

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"quire/internal/document"
	"quire/internal/task"
)

// Problem is one entry of a 422, in the shape that FastAPI's clients parse.
type Problem struct {
	Type  string   `json:"type"`
	Loc   []string `json:"loc"`
	Msg   string   `json:"msg"`
	Input any      `json:"input"`
}

// problems is a 422.
type problems []Problem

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

// Invalid is the 422 for one problem.
func Invalid(wrong Problem) error { return problems{wrong} }

// Form holds the fields of a request, from its query and its body. Its getters note each
// field that is wrong, for Err to report them together. An empty field counts as left out.
type Form struct {
	fields   map[string]*field
	problems problems
}

// field is what was sent under one name.
type field struct {
	location string // "body", "query" or "path"
	value    string
	// fault is noted only if a route asks for the field.
	fault *Problem
	asked bool
}

const (
	inBody, inQuery, inPath = "body", "query", "path"

	sendOnce = "The field should be sent once, but has several values"
)

func newForm() *Form { return &Form{fields: map[string]*field{}} }

// QueryForm is the form in a request's URL.
func QueryForm(r *http.Request) *Form {
	f := newForm()
	f.set(inPath, "format", chi.URLParam(r, "format"))
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil { // it has left out the pair that it could not parse
		f.problems = problems{{Type: "value_error", Loc: []string{inQuery}, Msg: "The query should be URL-encoded, with & between its fields"}}
	}
	if len(query) > maxFields {
		message := fmt.Sprintf("The query should have at most %d fields", maxFields)
		f.problems = problems{{Type: "value_error", Loc: []string{inQuery}, Msg: message}}
		return f
	}
	for name, values := range query {
		for _, value := range values {
			f.set(inQuery, name, value)
		}
	}
	if password := f.fields["password"]; password != nil {
		password.fault = &Problem{Type: "value_error", Msg: "Send the password in the form: proxies log a URL"}
	}
	return f
}

// set takes one value. Two that differ are a fault, since one of them would be ignored.
func (f *Form) set(location, name, value string) {
	switch earlier := f.fields[name]; {
	case value == "":
	case earlier == nil, name == "format" && earlier.location == inQuery && location == inBody: // the form's format goes before the query's
		f.fields[name] = &field{location: location, value: value}
	case earlier.value != value && earlier.fault == nil:
		earlier.fault = &Problem{Type: "value_error", Msg: sendOnce}
	}
}

// setOverlong takes a value that there was no room for.
func (f *Form) setOverlong(name string) {
	f.fields[name] = &field{location: inBody, fault: &Problem{
		Type: "string_too_long", Msg: fmt.Sprintf("The fields should take at most %d KiB together", maxFieldBytes>>10),
	}}
}

// Note adds a problem with a field.
func (f *Form) Note(name, kind, message string, input any) {
	location := inBody
	if sent := f.fields[name]; sent != nil {
		location = sent.location
	}
	f.problems = append(f.problems, Problem{Type: kind, Loc: []string{location, name}, Msg: message, Input: input})
}

// Err is the 422 for all that has been noted, or nil.
func (f *Form) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	return f.problems
}

// Text is a field as it was sent.
func (f *Form) Text(name string) string {
	sent := f.fields[name]
	if sent == nil {
		return ""
	}
	if sent.asked = true; sent.fault != nil {
		f.Note(name, sent.fault.Type, sent.fault.Msg, nil)
		return ""
	}
	return sent.value
}

// Refuse notes those of these fields that were sent, that the route has not asked for, and that ask for anything.
func (f *Form) Refuse(names ...string) {
	for _, name := range names {
		sent := f.fields[name]
		if sent == nil || sent.asked {
			continue
		}
		sent.asked = true
		// Off is how things are without the field, except where 0 is a page or off turns something off.
		on, isBoolean := parseBoolean(strings.TrimSpace(sent.value))
		if on || !isBoolean || sent.fault != nil || name == "pages" || name == "text_layer" {
			f.Note(name, "extra_forbidden", "This call cannot honour the field: leave it out", nil)
		}
	}
}

// RefuseOptions refuses the options of /v1/ocr, which a caller could expect to work elsewhere too, and returns Err.
func (f *Form) RefuseOptions() error {
	f.Refuse(task.OptionNames...)
	return f.Err()
}

// NameIgnored names in a header the fields that were sent, and that the route has not asked for. A misspelt option is among them.
func (f *Form) NameIgnored(r *http.Request) {
	const mostNames, longestName = 10, 40
	var names []string
	for _, name := range slices.Sorted(maps.Keys(f.fields)) {
		if !f.fields[name].asked && len(names) < mostNames {
			names = append(names, url.QueryEscape(name[:min(len(name), longestName)]))
		}
	}
	if len(names) > 0 {
		responseOf(r).Header()["X-OCR-Ignored-Fields"] = []string{strings.Join(names, ",")}
	}
}

// knownField reports whether any route has a field of this name in its form.
func knownField(name string) bool {
	return slices.Contains([]string{"task", "purpose", "expiry", "webhook_url"}, name) || slices.Contains(task.OptionNames, name)
}

// FileText is a field that is often the content of a user's file.
func (f *Form) FileText(name string) string {
	text, ok := asUTF8([]byte(f.Text(name)))
	if !ok {
		f.Note(name, "string_unicode", notUTF8, nil)
	}
	return string(text)
}

// Get implements task.Form.
func (f *Form) Get(name string, into any) bool {
	sent := f.Text(name)
	if sent == "" {
		return false
	}
	value := reflect.ValueOf(into).Elem()
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(value.Type().Elem()))
		value = value.Elem()
	}
	switch text := strings.TrimSpace(sent); value.Kind() {
	case reflect.Int:
		whole, fraction, _ := strings.Cut(text, ".")
		if n, err := strconv.Atoi(whole); err == nil && strings.Trim(fraction, "0") == "" {
			value.SetInt(int64(n))
		} else {
			f.Note(name, "int_parsing", "Input should be a valid integer, unable to parse string as an integer", sent)
		}
	case reflect.Float64:
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			value.SetFloat(n)
		} else {
			f.Note(name, "float_parsing", "Input should be a valid number, unable to parse string as a number", sent)
		}
	case reflect.Bool:
		if on, ok := parseBoolean(text); ok {
			value.SetBool(on)
		} else {
			f.Note(name, "bool_parsing", "Input should be a valid boolean, unable to interpret input", sent)
		}
	default:
		value.SetString(sent)
	}
	return true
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

// Within is an integer field that must lie between two bounds.
func (f *Form) Within(name string, least, most, fallback int) int {
	n := fallback
	if f.Get(name, &n); n < least || n > most {
		f.Note(name, "value_error", fmt.Sprintf("Input should be from %d to %d", least, most), f.Text(name))
	}
	return n
}
