package config

import "cmp"

// OCR is how documents are read. Its keys are coderai's, where they mean the same.
type OCR struct {
	Enabled       bool           `key:"enabled" default:"true" help:"Turns the OCR routes on."`
	DefaultEngine string         `key:"default_engine" default:"paddle" help:"The engine, model alias or named configuration for requests that name none."`
	Quality       string         `key:"quality" default:"balanced" oneof:"fast balanced best" help:"Trades paddle's speed for accuracy."`
	TextLayer     string         `key:"text_layer" default:"auto" oneof:"auto off" help:"Whether a PDF's own text is used where it can be trusted."`
	DetectMode    string         `key:"detect_mode" default:"off" oneof:"off layout detector both" help:"How stamps and signatures are found in requests that do not say."`
	StandInEngine string         `key:"stand_in_engine" default:"off" oneof:"off paddle tesseract" help:"Who reads for doctr, and for surya while that has no server."`
	EngineConfigs []EngineConfig `key:"engine_configs" help:"Named configurations: a list of id, engine and overrides."`

	DPI          int `key:"dpi" default:"200" min:"36" max:"2400" help:"The resolution at which PDF pages are rendered."`
	PaddleDPI    int `key:"paddle_dpi" default:"0" max:"2400" help:"The same for paddle. 0 is ocr.dpi."`
	TesseractDPI int `key:"tesseract_dpi" default:"300" max:"2400" help:"The same for tesseract. 0 is ocr.dpi."`
	VLMDPI       int `key:"vlm_dpi" default:"0" max:"2400" help:"The same for vlm. 0 is ocr.dpi."`
	OlmOCRDPI    int `key:"olmocr_dpi" default:"0" max:"2400" help:"The same for olmocr. 0 is ocr.dpi."`
	ChandraDPI   int `key:"chandra_dpi" default:"250" max:"2400" help:"The same for chandra. 0 is ocr.dpi."`
	SuryaDPI     int `key:"surya_dpi" default:"250" max:"2400" help:"The same for surya. 0 is ocr.dpi."`

	Lang          string `key:"lang" default:"auto" as:"lang" help:"The language of requests that name none, such as de or en+de."`
	PaddleLang    string `key:"paddle_lang" as:"lang" help:"The same for paddle. Empty is ocr.lang."`
	TesseractLang string `key:"tesseract_lang" as:"lang" help:"The same for tesseract. Empty is ocr.lang."`

	MaxConcurrency     int `key:"max_concurrency" default:"64" min:"1" help:"Pages being read at once, over all engines."`
	MaxQueuedRequests  int `key:"max_queued_requests" default:"128" min:"1" help:"Requests under way at once; further ones get a 429."`
	PaddleInstances    int `key:"paddle_instances" default:"0" help:"Engine workers, each reading one page at a time. paddle and tesseract share them. 0 is one a core, as memory allows."`
	TesseractInstances int `key:"tesseract_instances" default:"0" help:"How many of those workers tesseract may use. 0 is all."`
	RasterWorkers      int `key:"raster_workers" default:"0" help:"Processes that render pages. 0 is half of the cores, up to 4, but 2 on two or three cores. 1 renders in the server itself, which is slower."`
	PageWindow         int `key:"page_window" default:"0" help:"The most pages of one document held at once. 0 follows ocr.max_concurrency, up to 32."`
	MaxResident        MiB `key:"max_resident_mb" default:"0" help:"The memory budget for pages. 0 is what the memory limit leaves after the workers."`

	MaxUpload          MiB     `key:"max_upload_mb" default:"2048" help:"The size of one file. 0 is no limit."`
	MaxPages           int     `key:"max_pages" default:"20000" help:"The pages of one document. 0 is no limit."`
	MaxImageMegapixels float64 `key:"max_image_megapixels" default:"2000" min:"0.01" help:"The size of one image as its header states it. Large ones are read at a lower resolution."`
	MaxBatchFiles      int     `key:"max_batch_files" default:"1000" min:"1" help:"The files of one batch."`
	MaxBatch           MiB     `key:"max_batch_mb" default:"4096" help:"The size of one batch. 0 is no limit."`
	MaxMembers         int     `key:"max_members" default:"100000" help:"The files that one archive, mailbox, message or PDF may hold, at all depths together. 0 is no limit."`
	MaxUnpacked        MiB     `key:"max_unpacked_mb" default:"10240" help:"Their size together, unpacked. 0 is no limit."`
	PageTimeout        Seconds `key:"page_timeout_s" default:"300" min:"0.001" help:"How long opening a file, or one step of a page, may run before it is stopped."`
	RequestTimeout     Seconds `key:"request_timeout_s" default:"3600" help:"How long a request may take before a 504. Jobs are not bound by it. 0 is no limit."`

	UnreadStatus          int      `key:"unread_status" default:"502" max:"599" help:"The status of a reply that has unread pages and no text. 0 is 200."`
	FallbackEngines       []string `key:"fallback_engines" default:"auto" help:"Who takes over from an engine that cannot load or keeps failing: auto (paddle, tesseract, olmocr, chandra, surya), off, or a list."`
	BuildRetryCooldown    Seconds  `key:"build_retry_cooldown_s" default:"60" help:"How long an engine that failed to load is left alone."`
	RetryDegraded         []string `key:"retry_degraded" default:"auto" help:"Who reads a degraded page again: auto (as ocr.fallback_engines), off, or a list."`
	RetryDegradedMaxPages int      `key:"retry_degraded_max_pages" default:"0" help:"The most pages of one document that are read again. 0 is no limit."`
	RetryShortPagesBelow  float64  `key:"retry_short_pages_below" default:"0" max:"1" help:"A page with less than this share of the median page's text is degraded. 0 is off."`
	RetryShortPagesMinDoc int      `key:"retry_short_pages_min_doc" default:"4" help:"The fewest pages from which that median is taken."`
	BlankPageMaxChars     int      `key:"blank_page_max_chars" default:"200" help:"Ink is measured on pages with at most this many characters. 0 is never."`
	BlankPageInk          float64  `key:"blank_page_ink" default:"0.005" max:"1" help:"A page without text, and with less than this share of dark pixels, is blank."`

	PageImageFormat       string  `key:"page_image_format" default:"auto" oneof:"auto png jpeg" help:"How a page is encoded for a model server. auto is png."`
	PageImageJPEGQuality  int     `key:"page_image_jpeg_quality" default:"95" min:"1" max:"100" help:"The quality of that encoding, as JPEG."`
	PageImageMaxDPIFactor float64 `key:"page_image_max_dpi_factor" default:"3" min:"1" help:"A page's one scan is read at its own resolution, up to this multiple of the DPI asked for."`

	ModelEngines
}

// DPIFor is the resolution at which pages are rendered for an engine.
func (o *OCR) DPIFor(engine string) int {
	own := map[string]int{
		"paddle": o.PaddleDPI, "tesseract": o.TesseractDPI,
		"vlm": o.VLMDPI, "olmocr": o.OlmOCRDPI, "chandra": o.ChandraDPI, "surya": o.SuryaDPI,
	}
	return cmp.Or(own[engine], o.DPI)
}

// LangFor is an engine's language for requests that name none.
func (o *OCR) LangFor(engine string) string {
	own := map[string]string{"paddle": o.PaddleLang, "tesseract": o.TesseractLang}
	return cmp.Or(own[engine], o.Lang, "auto")
}

// InstancesFor is how many workers a local engine may use. 0 is all.
func (o *OCR) InstancesFor(engine string) int {
	return map[string]int{"paddle": o.PaddleInstances, "tesseract": o.TesseractInstances}[engine]
}
