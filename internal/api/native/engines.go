package native

import (
	"cmp"
	"net/http"
	"slices"

	"quire/internal/api/server"
	"quire/internal/document/lang"
	"quire/internal/engine"
	"quire/internal/pipeline"
)

type engineObject struct {
	ID         string `json:"id"`
	Kind       string `json:"kind"`
	Enabled    bool   `json:"enabled"`
	Reason     string `json:"reason,omitempty"`
	BaseEngine string `json:"base_engine,omitempty"`
	*engineDetails
}

// engineDetails are left out for a named configuration that is disabled.
type engineDetails struct {
	Overrides     any            `json:"overrides,omitempty"`
	Instances     int            `json:"instances"`
	Returns       engine.Returns `json:"returns"`
	LanguageAware bool           `json:"language_aware"`
	Lang          string         `json:"lang"`
	Confidence    struct {
		Measured bool   `json:"measured"`
		Scope    string `json:"scope"`
		Source   string `json:"source"`
	} `json:"confidence"`
	Aliases []string `json:"aliases,omitempty"`
	Model   string   `json:"model,omitempty"`
	Serve   string   `json:"serve,omitempty"`
}

// listEngines lists the engines by name, and then the named configurations.
func (h handlers) listEngines(w http.ResponseWriter, _ *http.Request) error {
	var engines, configurations []engineObject
	all := h.Pipeline.Engines()
	slices.SortFunc(all, func(a, b pipeline.EngineStatus) int { return cmp.Compare(a.Name, b.Name) })
	for _, engine := range all {
		if engine.Base == "" {
			engines = append(engines, newEngineObject(engine))
		} else {
			configurations = append(configurations, newEngineObject(engine))
		}
	}
	configured, serving := h.Pipeline.DefaultEngine()
	return server.WriteJSON(w, http.StatusOK, struct {
		Object        string         `json:"object"`
		Default       string         `json:"default"`
		DefaultEngine string         `json:"default_engine"`
		Data          []engineObject `json:"data"`
	}{"list", configured, serving, append(engines, configurations...)})
}

func newEngineObject(engine pipeline.EngineStatus) engineObject {
	info := engine.Info
	o := engineObject{ID: engine.Name, Kind: "engine", Enabled: info.Disabled == "", Reason: info.Disabled, BaseEngine: engine.Base}
	o.engineDetails = &engineDetails{
		Instances: info.Instances, Returns: info.Returns, LanguageAware: info.LanguageAware, Lang: engine.Lang, Aliases: info.Models,
	}
	o.Confidence.Measured, o.Confidence.Scope, o.Confidence.Source = info.ConfidenceScope != "", info.ConfidenceScope, info.ConfidenceSource
	if engine.Remote && len(info.Models) > 0 {
		o.Model, o.Serve = info.Models[0], "server"
	}
	switch {
	case engine.Base != "" && !o.Enabled:
		o.Kind, o.engineDetails = "config", nil
	case engine.Base != "":
		if o.Kind, o.Overrides = "config", engine.Overrides; engine.Overrides == nil {
			o.Overrides = struct{}{}
		}
	case engine.Remote:
		o.Kind = "pipeline"
	}
	return o
}

// listLanguages lists the languages that a request for an engine, or for the default one, may name.
func (h handlers) listLanguages(w http.ResponseWriter, r *http.Request) error {
	query := server.QueryForm(r)
	request := pipeline.Request{Engine: query.Text("engine"), Lang: lang.Auto}
	if _, err := h.Pipeline.Resolve(request); err != nil || query.RefuseOptions() != nil {
		return cmp.Or(query.Err(), err)
	}
	readable := []lang.Named{}
	for _, language := range lang.All() {
		request.Lang = language.Tag
		if _, err := h.Pipeline.Resolve(request); err == nil {
			readable = append(readable, language)
		}
	}
	return server.WriteJSON(w, http.StatusOK, map[string]any{"object": "list", "data": readable})
}
