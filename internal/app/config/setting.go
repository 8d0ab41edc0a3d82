package config

import (
	"reflect"
	"slices"
	"strings"
)

const (
	envPrefix = "QUIRE_"
	// fileSuffix turns a secret's key into the key that names a file holding it.
	fileSuffix = "_file"
	mask       = "********"
)

// setting is one field of a Config.
type setting struct {
	key   string // section.name
	tag   reflect.StructTag
	value reflect.Value
}

// settings lists c's fields in the order of their definition.
func (c *Config) settings() []setting { return collect(reflect.ValueOf(c).Elem(), "") }

func collect(section reflect.Value, prefix string) []setting {
	var all []setting
	for field, value := range section.Fields() {
		key := field.Tag.Get("key")
		switch {
		case field.Anonymous && key == "":
			all = append(all, collect(value, prefix)...)
		case key == "":
		case value.Kind() == reflect.Struct && strings.HasSuffix(key, "_"):
			all = append(all, collect(value, prefix+key)...)
		case value.Kind() == reflect.Struct:
			all = append(all, collect(value, prefix+key+".")...)
		default:
			all = append(all, setting{key: prefix + key, tag: field.Tag, value: value})
		}
	}
	return all
}

func find(settings []setting, key string) (setting, bool) {
	i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
	if i < 0 {
		return setting{}, false
	}
	return settings[i], true
}

func (s setting) secret() bool { return s.tag.Get("secret") == "true" }

// keys are the setting's own key and, for a secret, the one that names its file.
func (s setting) keys() []string {
	if s.secret() {
		return []string{s.key, s.key + fileSuffix}
	}
	return []string{s.key}
}

// variables are the names under which one of the setting's keys can be set, strongest first.
func (s setting) variables(key string) []string {
	names := []string{envPrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))}
	if extra := s.tag.Get("env"); extra != "" && key == s.key {
		names = append(names, extra)
	}
	return names
}

func allKeys(settings []setting) []string {
	var keys []string
	for _, s := range settings {
		keys = append(keys, s.keys()...)
	}
	return keys
}

// canonicalKey forgives case, and dashes for underscores.
func canonicalKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
}
