package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var (
	// engines are the names that requests and named configurations can give.
	engines = []string{"chandra", "doctr", "olmocr", "paddle", "surya", "tesseract", "vlm"}
	// standInNames are those that another engine may answer to, through ocr.stand_in_engine or a named configuration.
	standInNames = []string{"doctr", "surya"}
	// sharedOverrides begin the keys, besides an engine's own, that a named configuration can change.
	sharedOverrides = []string{"ocr.dpi", "ocr.lang", "ocr.quality", "ocr.text_layer", "ocr.page_image_", "ocr.early_loop_"}
)

// Engines lists the names of the engines.
func Engines() []string { return slices.Clone(engines) }

// EngineConfig is an engine under another name, with some settings changed.
type EngineConfig struct {
	ID        string         `yaml:"id"`
	Engine    string         `yaml:"engine"`
	Overrides map[string]any `yaml:"overrides,omitempty"`
}

// PublicOverrides is the overrides with secrets masked.
func (e EngineConfig) PublicOverrides() map[string]any {
	public := map[string]any{}
	settings := new(Config).settings()
	for name, value := range e.Overrides {
		// What is not understood may be a misspelt secret.
		if s, ok := e.target(settings, name); !ok || s.secret() {
			value = mask
		} else if text, ok := value.(string); ok {
			value = withoutCredentials(text)
		}
		public[name] = value
	}
	return public
}

// target finds the setting that an override names. The engine's prefix is optional.
func (e EngineConfig) target(settings []setting, name string) (setting, bool) {
	name = canonicalKey(name)
	own := []string{"ocr." + e.Engine + "_", e.Engine + "."}
	for _, key := range []string{own[0] + name, own[1] + name, "ocr." + name, name} {
		i := slices.IndexFunc(settings, func(s setting) bool { return slices.Contains(s.keys(), key) })
		if i >= 0 && (hasAnyPrefix(key, own) || hasAnyPrefix(key, sharedOverrides)) {
			return settings[i], true
		}
	}
	return setting{}, false
}

// ignores says why an override is passed over, or is empty if it is not.
func (e EngineConfig) ignores(settings []setting, name string) string {
	if _, ok := e.target(settings, name); ok {
		return ""
	}
	return coderaiNote("ocr."+canonicalKey(name), settings)
}

// apply changes the setting that an override names. Its errors hold no path.
func (e EngineConfig) apply(settings []setting, name string) error {
	s, ok := e.target(settings, name)
	if !ok {
		return fmt.Errorf("not a setting of %s", e.Engine)
	}
	if e.Overrides[name] == nil {
		return nil
	}
	text := fmt.Sprint(e.Overrides[name])
	if fields, ok := e.Overrides[name].(map[string]any); ok {
		text = flow(fields)
	}
	if s.secret() && strings.HasSuffix(canonicalKey(name), fileSuffix) {
		var err error
		if text, err = s.readSecret(text, &report{}); err != nil {
			return errors.New("the file cannot be read as text, or is empty")
		}
	}
	return s.set(text)
}

// WithOverrides is a copy of c as a named configuration sees it. An error says why
// that configuration is broken, and is safe to show to clients.
func (c *Config) WithOverrides(e EngineConfig) (*Config, error) {
	if !slices.Contains(engines, e.Engine) {
		return nil, fmt.Errorf("engine %q is not one of %s", e.Engine, strings.Join(engines, ", "))
	}
	changed := *c // setting a list replaces it, so the two can share
	settings := changed.settings()
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(e.Overrides)) {
		if e.ignores(settings, name) != "" {
			continue
		}
		if err := e.apply(settings, name); err != nil {
			problems = append(problems, fmt.Sprintf("override %s: %v", name, err))
		}
	}
	if len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, "; "))
	}
	return &changed, nil
}

// Fallbacks is ocr.fallback_engines with auto and off spelt out.
func (o *OCR) Fallbacks() []string {
	return engineList(o.FallbackEngines, []string{"paddle", "tesseract", "olmocr", "chandra", "surya"})
}

// ReaderFor is the engine that reads for a name: itself, or the one that stands in for it.
func (o *OCR) ReaderFor(name string) string {
	if o.StandInEngine != "off" && (name == "doctr" || name == "surya" && o.Surya.ServerURL == "") {
		return o.StandInEngine
	}
	return name
}

// Rereaders is ocr.retry_degraded with auto and off spelt out.
func (o *OCR) Rereaders() []string { return engineList(o.RetryDegraded, o.Fallbacks()) }

func engineList(names, auto []string) []string {
	joined := strings.ToLower(strings.Join(names, " "))
	switch joined {
	case "auto":
		return auto
	case "", "off", "none", "no", "false":
		return nil
	default:
		return strings.Fields(joined)
	}
}

// checkEngines reports engine names that nothing answers to, and broken configurations.
func (c *Config) checkEngines(r *report) {
	known := Engines()
	for i, e := range c.OCR.EngineConfigs {
		taken := slices.Contains(engines, e.ID) && !slices.Contains(standInNames, e.ID) ||
			slices.ContainsFunc(c.OCR.EngineConfigs[:i], func(o EngineConfig) bool { return o.ID == e.ID })
		if e.ID == "" || taken {
			r.problemf("ocr.engine_configs: entry %d needs an id that no engine or other entry has", i+1)
		} else if _, err := c.WithOverrides(e); err != nil {
			r.warnf("ocr.engine_configs: %s is disabled: %v", e.ID, err)
		}
		for _, name := range slices.Sorted(maps.Keys(e.Overrides)) {
			if note := e.ignores(c.settings(), name); note != "" {
				r.warnf("ocr.engine_configs: %s: override %s %s", e.ID, name, note)
			}
		}
		known = append(known, e.ID)
	}
	for _, s := range c.settings() {
		if strings.HasSuffix(s.key, "model") || strings.HasSuffix(s.key, "model_id") {
			known = append(known, strings.ToLower(s.value.String()))
		}
	}
	check := func(key string, names ...string) {
		for _, name := range names {
			if name == "" || !slices.Contains(known, name) {
				r.problemf("%s: %q is not an engine%s", key, name, suggest(name, known))
			}
		}
	}
	check("ocr.default_engine", strings.ToLower(c.OCR.DefaultEngine))
	check("ocr.fallback_engines", engineList(c.OCR.FallbackEngines, nil)...)
	check("ocr.retry_degraded", engineList(c.OCR.RetryDegraded, nil)...)
}
