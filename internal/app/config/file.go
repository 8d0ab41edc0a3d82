package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// settingsFile is a YAML file, flattened. It is read through yaml.Node, not by
// viper, to keep line numbers, and values as they were typed: the token 0123 is not 83.
type settingsFile struct {
	path     string
	settings []setting
	report   *report
	values   map[string]any // text, by key
	lines    map[string]int
	text     []string // by line
}

func (f *settingsFile) read() error {
	text, err := ReadText(f.path)
	if err != nil {
		return fmt.Errorf("read settings: %w", err)
	}
	if strings.Contains(text, "\n\u00a0") { // pasted from a web page; YAML would take them for part of the key
		return fmt.Errorf("%s is indented with no-break spaces: use plain ones", f.path)
	}
	f.text = strings.Split(text, "\n")
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w%s", f.path, err, likelyCause(text))
		}
		f.section("", doc.Content[0])
	}
}

// likelyCause ends a syntax error, whose own words seldom point to the fault.
func likelyCause(text string) string {
	switch {
	case strings.Contains(text, "\n\t"):
		return " (YAML is indented with spaces, not tabs)"
	case strings.Contains(text, ":\u00a0"):
		return " (a colon is followed by a no-break space: use a plain one)"
	case strings.Contains(text, "```"):
		return " (remove the lines that start with ```)"
	default:
		return ""
	}
}

func (f *settingsFile) section(prefix string, node *yaml.Node) {
	if node.ShortTag() == "!!null" {
		return
	}
	if node.Kind != yaml.MappingNode {
		f.report.problemf("%s: expected `name: value` lines", f.at(node))
		return
	}
	var entries map[string]yaml.Node // decoding applies merge keys and refuses repeated ones
	if err := node.Decode(&entries); err != nil {
		f.report.problemf("%s: %s", f.path, strings.Join(strings.Fields(err.Error()), " "))
		return
	}
	byLine := func(a, b string) int { return cmp.Or(entries[a].Line-entries[b].Line, cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(entries), byLine) {
		value := entries[name]
		f.entry(prefix+canonicalKey(name), cmp.Or(value.Alias, &value))
	}
}

func (f *settingsFile) entry(key string, node *yaml.Node) {
	keys := allKeys(f.settings)
	switch {
	case slices.Contains(keys, key):
		f.value(key, node)
	case slices.ContainsFunc(keys, func(known string) bool { return strings.HasPrefix(known, key+".") }):
		f.section(key+".", node)
	case node.Kind == yaml.MappingNode && len(node.Content) > 0 && !strings.Contains(key, "."):
		f.section(key+".", node) // a misspelt section: suggest whole keys
	default:
		if note := coderaiNote(key, f.settings); note != "" {
			f.report.warnf("%s (%s) %s", key, f.at(node), note)
		} else {
			f.report.problemf("%s (%s): unknown setting%s", key, f.at(node), suggest(key, keys))
		}
	}
}

func (f *settingsFile) value(key string, node *yaml.Node) {
	if line, repeated := f.lines[key]; repeated {
		f.report.problemf("%s (%s): already set on line %d", key, f.at(node), line)
		return
	}
	s, _ := find(f.settings, key)
	if f.mayCutSecret(node, s.secret() && key == s.key) {
		f.report.problemf(`%s (%s): YAML takes the "#" for the start of a comment: `+
			`quote the value, or put a space after the "#"`, key, f.at(node))
		return
	}
	if node.ShortTag() == "!!null" {
		return
	}
	text := node.Value
	switch {
	case node.Kind == yaml.SequenceNode && s.value.Kind() == reflect.Slice, node.Kind == yaml.MappingNode && s.tag.Get("as") == "object":
		text = oneLine(node)
	case node.Kind != yaml.ScalarNode:
		f.report.problemf("%s (%s): the value has the wrong shape; see docs/settings.md", key, f.at(node))
		return
	}
	f.values[key], f.lines[key] = text, node.Line
}

// mayCutSecret reports whether a secret without quotes is followed by what may be the rest of it.
func (f *settingsFile) mayCutSecret(node *yaml.Node, secret bool) bool {
	switch {
	case node.Style != 0: // it has quotes or brackets
		return false
	case node.Kind == yaml.ScalarNode:
		return secret && node.Line <= len(f.text) && closeComment.MatchString(f.text[node.Line-1])
	}
	for i, inner := range node.Content {
		overridesKey := node.Kind == yaml.MappingNode && i%2 == 1 && strings.HasSuffix(canonicalKey(node.Content[i-1].Value), "api_key")
		if f.mayCutSecret(inner, secret || overridesKey) {
			return true
		}
	}
	return false
}

// oneLine writes a list or a mapping as it would be typed in a variable, so that every source has one parser.
func oneLine(list *yaml.Node) string {
	var words []string
	if list.Decode(&words) == nil {
		return flow(words)
	}
	var entries any
	if err := list.Decode(&entries); err != nil {
		return "[" // which that parser refuses
	}
	return flow(entries)
}

// flow is value as one line of YAML. Values come from YAML or from a Config, so they always encode.
func flow(value any) string {
	var node yaml.Node
	_ = node.Encode(value)
	node.Style |= yaml.FlowStyle
	text, _ := yaml.Marshal(&node)
	return strings.TrimSpace(string(text))
}

func (f *settingsFile) at(node *yaml.Node) string { return fmt.Sprintf("%s:%d", f.path, node.Line) }
