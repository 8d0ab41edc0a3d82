package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"quire/internal/app/config"
	"quire/internal/app/setup"
	"quire/internal/engine"
	"quire/internal/engine/paddle"
	"quire/internal/engine/tesseract"
	"quire/internal/pipeline"
	"quire/internal/resource/worker"
)

// engines lists the catalogue: the engines by name, then the named configurations.
func (a *App) engines(ctx context.Context) ([]pipeline.EngineSetup, error) {
	local := a.localEngines(ctx)
	build := func(name string, cfg *config.Config) (entry pipeline.EngineSetup, err error) {
		reader := cfg.OCR.ReaderFor(name)
		if entry = local[reader]; entry.Engine == nil && entry.Disabled == "" {
			entry.Engine, err = a.models.engine(reader, cfg)
		} else if own := cfg.OCR.InstancesFor(reader); own != a.cfg.OCR.InstancesFor(reader) {
			entry.Instances = min(cmp.Or(own, a.enginePool.Size()), a.enginePool.Size())
		}
		if name == "surya" && reader != name {
			entry.Aliases = modelNames(cfg.OCR.Surya.ModelServer, cfg.OCR.Surya.ModelID)
		}
		entry.Name, entry.Defaults = name, requestDefaults(cfg, reader)
		return entry, err
	}

	var all []pipeline.EngineSetup
	for _, name := range config.Engines() {
		if slices.ContainsFunc(a.cfg.OCR.EngineConfigs, func(c config.EngineConfig) bool { return c.ID == name }) {
			continue
		}
		entry, err := build(name, a.cfg)
		if err != nil {
			return nil, fmt.Errorf("engine %s: %w", name, err)
		}
		all = append(all, entry)
	}
	for _, named := range a.cfg.OCR.EngineConfigs {
		var entry pipeline.EngineSetup
		cfg, err := a.cfg.WithOverrides(named)
		if err != nil {
			entry.Disabled = err.Error()
		} else if entry, err = build(named.Engine, cfg); err != nil {
			return nil, fmt.Errorf("ocr.engine_configs: %s: %w", named.ID, err)
		}
		entry.Name, entry.Base, entry.Overrides = named.ID, named.Engine, named.PublicOverrides()
		all = append(all, entry)
	}
	return all, nil
}

// localEngines makes the engines that need no model server. Each exists once,
// whatever names it goes by, so that they all share its warm workers.
func (a *App) localEngines(ctx context.Context) map[string]pipeline.EngineSetup {
	return map[string]pipeline.EngineSetup{
		"doctr":     {Disabled: "Quire has no docTR engine; ocr.stand_in_engine has another answer to its name, as in configs/coderai.yaml"},
		paddle.Name: a.paddle(ctx),
		"tesseract": {Engine: tesseract.New(tesseract.Options{
			Pool: a.enginePool, Instances: a.cfg.OCR.TesseractInstances, LeastLimit: a.sizing.TesseractLimit,
		})},
	}
}

// OtherScripts lists the scripts that the built-in models lack, with Tesseract's data for each, and why it cannot read, if so.
func OtherScripts() (scripts []tesseract.Script, problem string) {
	pool := worker.NewPool(worker.PoolOptions{Size: 1})
	defer pool.Close()
	e := tesseract.New(tesseract.Options{Pool: pool})
	return e.Scripts(), e.Info().Disabled
}

// InstallPaths is where the settings say that ONNX Runtime and the PP-OCRv6 models are.
func InstallPaths(cfg *config.Config) setup.Paths {
	return setup.Paths{DataDir: cfg.Data.Dir, ModelsDir: cfg.Models.Dir, Library: cfg.Runtime.Library}
}

func (a *App) paddle(ctx context.Context) pipeline.EngineSetup {
	found := setup.Locate(InstallPaths(a.cfg))
	opts := paddle.Options{Pool: a.enginePool, RuntimeLibrary: found.Library, OnCPU: a.metrics.CPU}
	switch {
	case a.sizing.PPOCR:
		opts.ModelsDir = found.ModelsDir
	case found.Library == "":
	case found.ModelsDir != "":
		a.logger.WarnContext(ctx, setup.WithoutModels+", because the memory limit has no room for PP-OCRv6")
	case a.cfg.Models.Dir != "":
		a.logger.WarnContext(ctx, setup.WithoutModels+", because models.dir does not hold PP-OCRv6")
	default:
		a.logger.InfoContext(ctx, setup.WithoutModels+"; `quire setup` gets PP-OCRv6")
	}
	e := paddle.New(opts)
	entry := pipeline.EngineSetup{Engine: e, Disabled: found.Missing()}
	if entry.Disabled == "" && !a.cfg.Local {
		a.background(ctx, func(ctx context.Context) {
			if err := e.Warm(ctx, engine.Options{Quality: engine.Quality(a.cfg.OCR.Quality)}); err != nil && ctx.Err() == nil {
				a.logger.ErrorContext(ctx, "engine did not load", "engine", paddle.Name, "error", err)
			}
		})
	}
	return entry
}

// requestDefaults is what the settings say about requests for an engine.
func requestDefaults(cfg *config.Config, engine string) pipeline.Request {
	ocr := &cfg.OCR
	return pipeline.Request{
		Lang:         ocr.LangFor(engine),
		DPI:          ocr.DPIFor(engine),
		Quality:      ocr.Quality,
		TextLayer:    ocr.TextLayer,
		Detect:       ocr.DetectMode,
		ImageFormat:  ocr.PageImageFormat,
		MaxDPIFactor: ocr.PageImageMaxDPIFactor,
	}
}

// announceDefaultEngine says in one line when requests will not get the engine that was configured.
func (a *App) announceDefaultEngine(ctx context.Context) {
	configured, serving := a.pipeline.DefaultEngine()
	for _, e := range a.pipeline.Engines() {
		switch {
		case e.Name != configured || e.Info.Disabled == "":
		case serving == "":
			a.logger.ErrorContext(ctx, fmt.Sprintf("no engine can read, because %s is disabled: %s", e.Name, e.Info.Disabled))
		default:
			a.logger.WarnContext(ctx, fmt.Sprintf("reading with %s, because %s is disabled: %s", serving, e.Name, e.Info.Disabled))
		}
	}
}
