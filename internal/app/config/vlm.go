package config

// VLM is the OpenAI-compatible model server.
type VLM struct {
	URL              string  `key:"url" as:"url" help:"The base URL of the model server for engine=vlm, sections and extraction."`
	Model            string  `key:"model" env:"IMAGE_MODEL" help:"The vision model's name on that server."`
	TextModel        string  `key:"text_model" help:"The model for work without images. Empty is vlm.model."`
	Timeout          Seconds `key:"timeout_s" default:"300" min:"0.001" help:"How long one call may take in all, continuations included, once it has a slot."`
	MaxTokens        int     `key:"max_tokens" default:"4096" min:"1" help:"The cap on one reply of engine=vlm."`
	MaxContinuations int     `key:"max_continuations" default:"2" help:"How often a page that reaches the cap is resumed."`
	Temperature      float64 `key:"temperature" default:"0" max:"2" help:"The sampling temperature of engine=vlm."`
	LongestSide      int     `key:"longest_side" default:"2048" min:"28" max:"8192" help:"engine=vlm reduces a page to this many pixels on its longer side."`
	ModelCalls
}

// Redis is what replicas share the capacity gate through.
type Redis struct {
	URL string `key:"url" secret:"true" help:"A redis:// or rediss:// URL of a server, a cluster's node or a Sentinel. With it the capacity gate counts calls across all replicas."`
}

// PageMemory is the capacity gate and the stages of /v1/sections.
type PageMemory struct {
	MaxInFlight   int      `key:"vlm_max_inflight" env:"PAGE_MEMORY_VLM_MAX_INFLIGHT" default:"16" min:"1" help:"Gated model calls in flight."`
	LeaseTTL      Seconds  `key:"vlm_lease_ttl_seconds" env:"PAGE_MEMORY_VLM_LEASE_TTL_SECONDS" default:"600" min:"0.1" help:"How long the slots of a replica that has died stay taken."`
	WaitTimeout   Seconds  `key:"vlm_wait_timeout_seconds" env:"PAGE_MEMORY_VLM_WAIT_TIMEOUT_SECONDS" default:"120" min:"0.001" help:"How long a call waits for a slot before a 503."`
	GatedPrefixes []string `key:"gated_prefixes" help:"Tasks to gate besides page_memory.*, by the start of their names: ocr. and extract."`

	ScopeConcurrency          int `key:"scope_concurrency" env:"PAGE_MEMORY_SCOPE_CONCURRENCY" default:"5" min:"1" help:"Passes over one document's top-level sections at once. Each section has one for titles and one for tags."`
	TagConcurrency            int `key:"tag_concurrency" env:"PAGE_MEMORY_TAG_CONCURRENCY" default:"4" min:"1" help:"Pages of one top-level section being tagged at once."`
	TitleDetectionConcurrency int `key:"title_detection_concurrency" env:"PAGE_MEMORY_TITLE_DETECTION_CONCURRENCY" default:"3" min:"1" help:"Pages of one top-level section being searched for titles at once."`
	NodeAssemblyConcurrency   int `key:"node_assembly_concurrency" env:"PAGE_MEMORY_NODE_ASSEMBLY_CONCURRENCY" default:"3" min:"1" help:"Pages of one document being transcribed, or sections summarised, at once."`

	TagMode     string `key:"tag_mode" default:"image" oneof:"image text" help:"Whether tags and summaries are made from page images, or from text by vlm.text_model."`
	LongestSide int    `key:"longest_side" default:"1540" min:"28" max:"8192" help:"Pixels on the longer side of the page images of sections."`
	MaxPages    int    `key:"max_pages" default:"1500" help:"The pages of one document that is made into sections. 0 is no limit."`
}
