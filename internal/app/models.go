package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"quire/internal/app/config"
	"quire/internal/engine"
	"quire/internal/engine/vision"
	"quire/internal/jobs/store"
	"quire/internal/llm"
	"quire/internal/llm/gate"
	"quire/internal/task/extract"
	"quire/internal/task/sections"
)

// models is everything that calls a model server. All of it goes through one admission.
type models struct {
	Extractor *extract.Extractor
	Schemas   *extract.Store
	Sections  *sections.Builder

	admission *llm.Admission
	onClose   func(func())
}

func (a *App) wireModels(context.Context) error {
	cfg, memory := a.cfg, a.cfg.PageMemory
	limits := gate.Options{Limit: memory.MaxInFlight, Wait: memory.WaitTimeout.Duration()}
	gated, kind := gate.Gate(gate.NewLocal(limits)), "local"
	if cfg.Redis.URL != "" {
		shared, err := gate.NewRedis(cfg.Redis.URL, memory.LeaseTTL.Duration(), limits)
		if err != nil {
			return err
		}
		gated, kind = shared, "redis"
	}
	a.onClose(func() { _ = gated.Close() }) // leases that are left run out by themselves

	var schemas extract.Storage
	if a.store != nil {
		schemas = store.Schemas{Store: a.store}
	}
	shared, err := sharedSchemas(cfg.OCR.Extract.SchemaDir)
	if err != nil {
		return fmt.Errorf("ocr.extract_schema_dir: %w", err)
	}
	prefixes := append([]string{"page_memory."}, memory.GatedPrefixes...)
	slices.Sort(prefixes)
	m := &models{onClose: a.onClose, Schemas: extract.NewStore(schemas, shared), admission: &llm.Admission{
		Gated: gated, Ungated: gate.NewLocal(gate.Options{Limit: cfg.OCR.MaxConcurrency}), Prefixes: slices.Compact(prefixes),
		Logger: a.logger, Observe: a.metrics.ModelCall,
	}}
	client, textModel := m.client(cfg, generalServer(cfg)), cmp.Or(cfg.VLM.TextModel, cfg.VLM.Model)

	own := cfg.OCR.Extract
	m.Extractor = extract.New(extract.Options{
		Disabled: whyDisabled(own.Enabled, "ocr.extract_enabled", cfg.VLM.URL, "vlm.url"),
		Client:   client, Model: cmp.Or(own.ModelID, textModel), Store: m.Schemas, Heap: a.heap, DefaultSchema: own.Schema,
		MaxTokens: own.MaxTokens, MaxChars: own.MaxChars, MaxParts: own.MaxParts, Validate: own.Validate,
	})
	m.Sections = sections.New(sections.Options{
		Client:  client,
		Heap:    a.heap,
		Observe: func(timer string, took time.Duration) { a.metrics.Stage("page_memory."+timer, took) },
		Config: sections.Config{
			Model: cfg.VLM.Model, TextModel: textModel, TagMode: memory.TagMode, LongestSide: memory.LongestSide, MaxPages: memory.MaxPages,
			ScopeConcurrency: memory.ScopeConcurrency, TagConcurrency: memory.TagConcurrency,
			TitleDetectionConcurrency: memory.TitleDetectionConcurrency, NodeAssemblyConcurrency: memory.NodeAssemblyConcurrency,
			Gate: kind, MaxInFlight: memory.MaxInFlight, GatedPrefixes: m.admission.Prefixes,
			LeaseTTLSeconds: float64(memory.LeaseTTL), WaitTimeoutSeconds: float64(memory.WaitTimeout),
		},
	})
	a.models = m
	return nil
}

// sharedSchemas reads the operator's folder of schemas. One that is not there has none.
func sharedSchemas(dir string) (map[string]extract.Schema, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	schemas := map[string]extract.Schema{}
	for _, file := range files {
		suffix := filepath.Ext(file.Name())
		if !strings.EqualFold(suffix, ".json") || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		name, path := strings.TrimSuffix(file.Name(), suffix), filepath.Join(dir, file.Name())
		text, err := config.ReadText(path)
		if err != nil {
			return nil, err
		}
		if schemas[name], err = extract.ParseSchema(name, []byte(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return schemas, nil
}

// engine makes a model engine as cfg has it, which may be a named configuration's copy.
func (m *models) engine(name string, cfg *config.Config) (engine.Engine, error) {
	switch name {
	case "olmocr":
		own := cfg.OCR.OlmOCR
		opts, err := m.engineOptions(cfg, "ocr.olmocr_", own.ModelServer, own.ModelID)
		opts.MaxTokens, opts.Temperature = own.MaxTokens, own.Temperature
		return vision.NewOlmOCR(opts, vision.OlmOCROptions{LongestSide: own.LongestSide, RetryRotation: own.RetryRotation}), err
	case "chandra":
		own := cfg.OCR.Chandra
		opts, err := m.engineOptions(cfg, "ocr.chandra_", own.ModelServer, own.ModelID)
		opts.MaxTokens, opts.Temperature = own.MaxTokens, own.Temperature
		return vision.NewChandra(opts, vision.ChandraOptions{
			TopP: own.TopP, MaxRetries: own.MaxRetries, Layout: own.Layout, IncludeFurniture: own.IncludeFurniture,
		}), err
	case "surya":
		own := cfg.OCR.Surya
		opts, err := m.engineOptions(cfg, "ocr.surya_", own.ModelServer, own.ModelID)
		opts.MaxTokens, opts.Instances = own.MaxTokens, own.Instances*own.Lanes
		return vision.NewSurya(opts, own.MaxRetries), err
	default:
		opts, err := m.engineOptions(cfg, "vlm.", generalServer(cfg), "")
		opts.MaxTokens, opts.Temperature = cfg.VLM.MaxTokens, cfg.VLM.Temperature
		opts.Disabled = whyDisabled(true, "", cfg.VLM.URL, "vlm.url")
		return vision.New(opts, cfg.VLM.LongestSide), err
	}
}

// engineOptions is what all model engines share. The keys of server's settings start with prefix.
func (m *models) engineOptions(cfg *config.Config, prefix string, server config.ModelServer, modelID string) (vision.Options, error) {
	opts := vision.Options{
		Client:    m.client(cfg, server),
		Disabled:  whyDisabled(server.Enabled, prefix+"enabled", server.ServerURL, prefix+"server_url"),
		Models:    modelNames(server, modelID),
		Instances: server.Instances, MaxContinuations: server.MaxContinuations, Logprobs: server.Logprobs,
		JPEGQuality: cfg.OCR.PageImageJPEGQuality,
	}
	if server.PromptFile == "" {
		return opts, nil
	}
	prompt, err := config.ReadText(server.PromptFile)
	if err != nil {
		return opts, fmt.Errorf("%sprompt_file: %w", prefix, err)
	}
	if opts.Prompt = prompt; strings.TrimSpace(opts.Prompt) == "" {
		return opts, fmt.Errorf("%sprompt_file: %s is empty", prefix, server.PromptFile)
	}
	return opts, nil
}

func modelNames(server config.ModelServer, modelID string) []string {
	return slices.Compact(slices.DeleteFunc([]string{server.Model, modelID}, func(name string) bool { return name == "" }))
}

// generalServer is the vlm section in the form that the other model engines' settings have.
func generalServer(cfg *config.Config) config.ModelServer {
	v := cfg.VLM
	return config.ModelServer{
		Enabled: true, ServerURL: v.URL, Model: v.Model, Instances: cfg.OCR.VLMInstances, Timeout: v.Timeout,
		MaxContinuations: v.MaxContinuations, ModelCalls: v.ModelCalls,
	}
}

// client is nil for a server that has no URL.
func (m *models) client(cfg *config.Config, server config.ModelServer) *llm.Client {
	if server.ServerURL == "" {
		return nil
	}
	client := llm.New(llm.Options{
		URL: server.ServerURL, APIKey: server.APIKey, Timeout: server.Timeout.Duration(), ContextTokens: server.ContextTokens,
		ExtraFields: []byte(server.ExtraFields), EarlyLoop: llm.EarlyLoop(cfg.OCR.EarlyLoop), Admission: m.admission,
	})
	m.onClose(client.Close)
	return client
}

func whyDisabled(enabled bool, enabledKey, url, urlKey string) string {
	switch {
	case !enabled:
		return enabledKey + " is false"
	case url == "":
		return "it needs a model server; set " + urlKey
	default:
		return ""
	}
}
