package config

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// Variables that steer the command line and are not settings.
const (
	EnvConfig   = "QUIRE_CONFIG"
	EnvServer   = "QUIRE_SERVER"
	EnvToken    = "QUIRE_TOKEN"
	EnvPassword = "QUIRE_PASSWORD"
)

const configFlag = "config"

// Flags is --config, and a flag for every setting.
func Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringArrayP(configFlag, "c", nil, "a YAML `file` of settings (also "+EnvConfig+"); of several, a later one wins")
	for _, s := range new(Config).settings() {
		// All are text here, so that bad values from every source are reported together.
		flags.String(s.key, s.tag.Get("default"), s.tag.Get("help"))
		if s.value.Kind() == reflect.Bool {
			flags.Lookup(s.key).NoOptDefVal = "true"
		}
		if s.secret() {
			flags.String(s.key+fileSuffix, "", "A file that holds "+s.key+".")
		}
	}
	return flags
}

// Load resolves the settings from the environment and from flags, which Flags
// made. The error lists every problem; warnings are about what was ignored.
func Load(flags *pflag.FlagSet) (c *Config, warnings []string, err error) {
	c = Default()
	l := &loader{flags: flags, merged: viper.NewWithOptions(viper.KeyDelimiter("/"))}
	paths := slices.DeleteFunc(flags.Lookup(configFlag).Value.(pflag.SliceValue).GetSlice(), func(path string) bool { return path == "" })
	if path := strings.TrimSpace(os.Getenv(EnvConfig)); len(paths) == 0 && path != "" {
		paths = []string{path}
	}
	for _, path := range paths {
		l.files = append(l.files, &settingsFile{
			path: path, settings: c.settings(), report: &l.report, values: map[string]any{}, lines: map[string]int{},
		})
	}
	if err := l.merge(c.settings()); err != nil {
		return nil, nil, err
	}
	for _, s := range c.settings() {
		if source := l.apply(s); source != "" {
			c.sources[s.key] = source
		}
	}
	c.loaded = append(paths, l.secretFiles...)
	l.warnOfUnknownVariables(c.settings())
	c.check(&l.report)
	if err := l.err(); err != nil {
		return nil, l.warnings, err
	}
	return c, l.warnings, nil
}

// check looks at what no single value can show.
func (c *Config) check(r *report) {
	if err := c.deriveFolders(); err != nil {
		r.problemf("%v", err)
	}
	if status := c.OCR.UnreadStatus; status != 0 && status != 200 && status < 400 {
		r.problemf("ocr.unread_status: %d is not 0, 200 or an error status", status)
	}
	c.checkEngines(r)
	c.Jobs.check(r)
}

type loader struct {
	report
	files       []*settingsFile
	flags       *pflag.FlagSet
	merged      *viper.Viper
	secretFiles []string
}

// merge layers the files, the variables and the flags.
func (l *loader) merge(settings []setting) error {
	for _, file := range l.files {
		if err := file.read(); err != nil {
			return err
		}
		if err := l.merged.MergeConfigMap(file.values); err != nil {
			return err
		}
	}
	for _, s := range settings {
		for _, key := range s.keys() {
			if err := l.merged.BindEnv(append([]string{key}, s.variables(key)...)...); err != nil {
				return err
			}
		}
	}
	return l.merged.BindPFlags(l.flags)
}

// origin says where the merged value of one of a setting's keys came from. A source that wins has a higher rank.
func (l *loader) origin(s setting, key string) (rank int, source string) {
	if l.flags.Changed(key) {
		return len(l.files) + 2, "--" + key
	}
	for _, name := range s.variables(key) {
		if os.Getenv(name) != "" {
			return len(l.files) + 1, name
		}
	}
	for i, file := range slices.Backward(l.files) {
		if line, ok := file.lines[key]; ok {
			return i + 1, fmt.Sprintf("%s:%d", file.path, line)
		}
	}
	return 0, ""
}

// apply gives a setting its merged value and returns its source, or "" if it keeps its default.
func (l *loader) apply(s setting) string {
	rank, source := l.origin(s, s.key)
	text := l.merged.GetString(s.key)
	if s.secret() {
		fileRank, fileSource := l.origin(s, s.key+fileSuffix)
		path := strings.TrimSpace(l.merged.GetString(s.key + fileSuffix))
		switch {
		case path == "" || fileRank < rank:
		case fileRank == rank && text != "":
			l.problemf("%s: set both by %s and by %s", s.key, source, fileSource)
		default:
			var err error
			if text, err = s.readSecret(path, &l.report); err != nil {
				l.problemf("%s%s (%s): %v", s.key, fileSuffix, fileSource, err)
			}
			path, _ = absolute(path) // reading it has reported that
			source, l.secretFiles = fileSource, append(l.secretFiles, path)
		}
	}
	if source == "" {
		return ""
	}
	if err := s.set(text); err != nil {
		l.problemf("%s (%s): %v", s.key, source, err)
	}
	return source
}

// warnOfUnknownVariables only warns, because Kubernetes injects QUIRE_PORT and
// the like for a service named quire.
func (l *loader) warnOfUnknownVariables(settings []setting) {
	known := []string{EnvConfig, EnvServer, EnvToken, EnvPassword}
	for _, s := range settings {
		for _, key := range s.keys() {
			known = append(known, s.variables(key)...)
		}
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, envPrefix) && !slices.Contains(known, name) {
			l.warnf("the variable %s is not a setting%s", name, suggest(name, known))
		}
	}
}
