package config

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"strings"
)

// Describe writes the resolved settings as YAML, each with its source, and with secrets masked.
func (c *Config) Describe(w io.Writer) error {
	var out strings.Builder
	current := ""
	for _, s := range c.settings() {
		section, name, _ := strings.Cut(s.key, ".")
		if section != current {
			current = section
			fmt.Fprintf(&out, "%s:\n", section)
		}
		fmt.Fprintf(&out, "  %-48s # %s\n", name+": "+flow(s.public()), cmp.Or(c.sources[s.key], "default"))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// public is the setting's value as it may be shown.
func (s setting) public() any {
	if s.secret() && s.value.Len() > 0 {
		return mask
	}
	if list, ok := s.value.Interface().([]EngineConfig); ok {
		masked := make([]EngineConfig, len(list))
		for i, e := range list {
			masked[i] = EngineConfig{ID: e.ID, Engine: e.Engine, Overrides: e.PublicOverrides()}
		}
		return masked
	}
	if s.value.Kind() == reflect.String {
		return withoutCredentials(s.value.String())
	}
	return s.value.Interface()
}

// withoutCredentials masks the user and password of a URL, and the query of an HTTP one. It leaves other text alone.
func withoutCredentials(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return text
	}
	if u.RawQuery != "" && (u.Scheme == "http" || u.Scheme == "https") {
		u.RawQuery = mask
		text = u.String()
	}
	if u.User == nil {
		return text
	}
	u.User = nil
	return strings.Replace(u.String(), "//", "//"+mask+"@", 1)
}
