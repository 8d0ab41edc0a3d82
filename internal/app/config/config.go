// Package config resolves Quire's settings: defaults, then YAML files, then
// QUIRE_* variables, then flags.
//
// A setting is one struct field. Its tags give its YAML key, variable, flag,
// checks and line in docs/settings.md:
//
//	key      its name within its section; a struct whose key ends in "_" only adds a prefix
//	default  as it would be typed
//	help     what it does, in a sentence or two
//	min,max  bounds on a number; min is 0 unless given
//	oneof    the accepted words, separated by spaces
//	as       the form of a string (path, url, address, lang or object) or of a list (tokens or hosts)
//	secret   "true" masks it, and adds <key>_file to read it from a file
//	env      a further variable name
//
// A field is a string, bool, int, float64, []string, Seconds or MiB.
package config

import "time"

// Config is every setting.
type Config struct {
	Server     Server     `key:"server"`
	Log        Log        `key:"log"`
	Data       Data       `key:"data"`
	Models     Models     `key:"models"`
	Runtime    Runtime    `key:"runtime"`
	Memory     Memory     `key:"memory"`
	Spool      Spool      `key:"spool"`
	Workers    Workers    `key:"workers"`
	OCR        OCR        `key:"ocr"`
	Office     Office     `key:"office"`
	VLM        VLM        `key:"vlm"`
	Redis      Redis      `key:"redis"`
	PageMemory PageMemory `key:"page_memory"`
	Jobs       Jobs       `key:"jobs"`
	Files      Files      `key:"files"`
	Mistral    Mistral    `key:"mistral"`

	// Local is not a setting. It marks a command that reads files by itself, perhaps
	// beside a running server, and so must leave the jobs and files in data.dir alone.
	Local bool

	// sources says where each value that is not a default came from, by key.
	sources map[string]string
	// loaded has the files that Load has read.
	loaded []string
}

// AccessFiles lists those that tokens, teams or the certificate may come from.
func (c *Config) AccessFiles() []string {
	return append([]string{c.Server.TeamsFile, c.Server.TLSCertFile, c.Server.TLSKeyFile}, c.loaded...)
}

// Default is the built-in settings, for tests. Folders that Load would derive are empty.
func Default() *Config {
	c := &Config{sources: map[string]string{}}
	for _, s := range c.settings() {
		if err := s.set(s.tag.Get("default")); err != nil {
			panic("config: the default of " + s.key + ": " + err.Error())
		}
	}
	return c
}

// Seconds is a length of time. It can also be written with a unit, as in 90s or 5m.
type Seconds float64

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// MiB is a size in mebibytes.
type MiB int64

// Bytes converts m.
func (m MiB) Bytes() int64 { return int64(m) << 20 }
