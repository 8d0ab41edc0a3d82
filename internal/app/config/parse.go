package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"quire/internal/document/lang"
)

// largest bounds every number, so that no conversion to bytes or nanoseconds overflows.
const largest = "1000000000"

// set parses text, as it would be typed, into the setting. Its errors never quote a secret.
func (s setting) set(text string) error {
	if list, ok := s.value.Addr().Interface().(*[]EngineConfig); ok {
		return parseEngineConfigs(text, list)
	}
	text = strings.TrimSpace(text)
	var value any
	var err error
	switch s.value.Kind() {
	case reflect.String:
		value, err = s.parseString(text)
	case reflect.Slice:
		value, err = s.parseList(text)
	case reflect.Bool:
		value, err = parseBool(text)
	default:
		value, err = s.parseNumber(text)
	}
	switch {
	case err == nil:
		s.value.Set(reflect.ValueOf(value).Convert(s.value.Type()))
		return nil
	case s.secret() || strings.Contains(text, "@"): // a URL may hold a password
		return fmt.Errorf("the value %w", err)
	default:
		return fmt.Errorf("%q %w", text, err)
	}
}

func (s setting) parseString(text string) (string, error) {
	if s.secret() && strings.Contains(text, "\n") {
		return "", errors.New("has more than one line")
	}
	if choices := strings.Fields(s.tag.Get("oneof")); len(choices) > 0 {
		if word := strings.ToLower(text); slices.Contains(choices, word) {
			return word, nil
		}
		return "", fmt.Errorf("is not one of %s", strings.Join(choices, ", "))
	}
	switch form := s.tag.Get("as"); {
	case form == "address":
		_, port, err := net.SplitHostPort(text)
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
			return "", errors.New("is not a host and port, such as 127.0.0.1:8776")
		}
	case text == "":
	case form == "path":
		return absolute(text)
	case form == "url":
		if u, err := url.Parse(text); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			return "", errors.New("is not an http or https URL")
		}
		return strings.TrimRight(text, "/"), nil
	case form == "prefix":
		if text = strings.TrimSuffix("/"+strings.Trim(text, "/"), "/"); !pathPrefix.MatchString(text) {
			return "", errors.New("is not a path of letters, digits, -, _ and dots, such as /ocr")
		}
	case form == "object":
		return parseObject(text)
	case form == "lang":
		tag, err := lang.Normalise(text)
		if err != nil {
			return "", errors.New("is not auto or a language tag, such as de, deu, de-DE or en+de")
		}
		return tag, nil
	}
	return text, nil
}

// parseObject turns fields in JSON or YAML into JSON.
func parseObject(text string) (string, error) {
	var fields map[string]any
	bad := yaml.Unmarshal([]byte(text), &fields)
	object, err := json.Marshal(fields)
	if bad != nil || err != nil || fields == nil {
		return "", errors.New(`is not an object, such as {"reasoning_effort": "none"}`)
	}
	if _, ok := fields["messages"]; ok {
		return "", errors.New("may not set messages")
	}
	return string(object), nil
}

// absolute also expands "~", which no shell has done for a value in a file.
func absolute(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("starts with ~, but there is no home folder")
		}
		path = home + path[1:]
	}
	return filepath.Abs(path)
}

// parseList takes words separated by commas or white space, or a list in brackets.
func (s setting) parseList(text string) (list []string, err error) {
	form := s.tag.Get("as")
	switch {
	case strings.HasPrefix(text, "["):
		if yaml.Unmarshal([]byte(text), &list) != nil {
			return nil, errors.New("is not a list of words")
		}
	case form == "tokens" && text != "":
		list = tokenBreak.Split(strings.TrimSuffix(text, ","), -1)
	default:
		list = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	for i, item := range list {
		switch {
		case strings.TrimSpace(item) == "":
			return nil, errors.New("has an empty entry")
		case form == "tokens" && notAToken.MatchString(item):
			return nil, fmt.Errorf("has something other than a bare token as entry %d: put one on each line, or commas between them, "+
				"in ASCII and with no spaces, quotes or ${variables}", i+1)
		case form == "origins":
			// A browser sends neither a last slash nor the usual port.
			parts := origin.FindStringSubmatch(strings.ToLower(item))
			if parts == nil {
				return nil, errors.New("is not a list of origins: write each as https://name or https://name:port, with no path or wildcard")
			}
			list[i] = parts[1] + "://" + strings.TrimSuffix(parts[2], map[string]string{"http": ":80", "https": ":443"}[parts[1]])
		case form == "hosts" && strings.ContainsAny(item, "/*"):
			return nil, errors.New("is not a list of hosts: write each as name or name:port, with no scheme, path or wildcard")
		}
	}
	return list, nil
}

var (
	pathPrefix = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)
	origin     = regexp.MustCompile(`^([a-z][a-z0-9+.-]*)://([a-z0-9._:\[\]-]+)/?$`)
)

// Whatever is written around a token must not become one: anyone can guess the
// first word of "Bearer abc" or "- abc", and a "${TOKEN}" that nothing expanded.
var (
	tokenBreak = regexp.MustCompile(`\s*[,\n]\s*`)
	notAToken  = regexp.MustCompile(`[^!-~]|["'\x60]|^\$\{|^[[:punct:]]+$`)
)

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0", "":
		return false, nil
	default:
		return false, errors.New("is not true or false")
	}
}

func (s setting) parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(cmp.Or(text, s.tag.Get("default"), "0"), 64)
	if err != nil && s.value.Type() == reflect.TypeFor[Seconds]() {
		var d time.Duration
		d, err = time.ParseDuration(text)
		n = d.Seconds()
	}
	if err != nil || math.IsNaN(n) || (s.value.CanInt() && n != math.Trunc(n)) {
		return 0, fmt.Errorf("is not %s", s.numberKind())
	}
	least, most := cmp.Or(s.tag.Get("min"), "0"), cmp.Or(s.tag.Get("max"), largest)
	if bound, _ := strconv.ParseFloat(least, 64); n < bound {
		return 0, fmt.Errorf("is less than %s", least)
	}
	if bound, _ := strconv.ParseFloat(most, 64); n > bound {
		return 0, fmt.Errorf("is more than %s", most)
	}
	return n, nil
}

func (s setting) numberKind() string {
	switch {
	case s.value.Type() == reflect.TypeFor[Seconds]():
		return "a number of seconds"
	case s.value.Type() == reflect.TypeFor[MiB]():
		return "a whole number of MiB"
	case s.value.CanInt():
		return "a whole number"
	default:
		return "a number"
	}
}

func parseEngineConfigs(text string, list *[]EngineConfig) error {
	*list = nil
	if strings.TrimSpace(text) == "" {
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if decoder.Decode(list) != nil { // its message could quote an API key
		*list = nil
		return errors.New("the value is not a list of entries with only id, engine and overrides")
	}
	for i := range *list {
		e := &(*list)[i]
		e.ID, e.Engine = strings.ToLower(strings.TrimSpace(e.ID)), strings.ToLower(strings.TrimSpace(e.Engine))
	}
	return nil
}
