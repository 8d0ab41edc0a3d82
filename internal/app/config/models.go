package config

// ModelEngines is the part of the ocr section that needs a model server.
type ModelEngines struct {
	VLMInstances int       `key:"vlm_instances" default:"16" min:"1" help:"Pages that engine=vlm reads at once."`
	OlmOCR       OlmOCR    `key:"olmocr_"`
	Chandra      Chandra   `key:"chandra_"`
	Surya        Surya     `key:"surya_"`
	EarlyLoop    EarlyLoop `key:"early_loop_"`
	Extract      Extract   `key:"extract_"`
}

// ModelServer is what olmocr, chandra and surya all have.
type ModelServer struct {
	Enabled          bool    `key:"enabled" default:"true" help:"Allows the engine, once it has a server."`
	ServerURL        string  `key:"server_url" as:"url" help:"The base URL of its OpenAI-compatible server."`
	Model            string  `key:"model" help:"The model's name on that server, if it is not the model_id. It also selects the engine."`
	Instances        int     `key:"instances" default:"1" min:"1" help:"Pages that it reads at once."`
	Timeout          Seconds `key:"timeout" default:"300" min:"0.001" help:"How long one call may take in all, continuations included."`
	MaxContinuations int     `key:"max_continuations" default:"8" help:"How often a reply that reaches its cap is resumed."`
	ModelCalls
}

// ModelCalls is what every model server has, under the same keys and defaults.
type ModelCalls struct {
	APIKey        string `key:"api_key" secret:"true" help:"The server's bearer key."`
	ContextTokens int    `key:"context_tokens" default:"0" help:"The model's context length, within which continuations are kept. 0 is unknown."`
	Logprobs      bool   `key:"logprobs" default:"true" help:"Asks for the token probabilities that confidence is measured from."`
	PromptFile    string `key:"prompt_file" as:"path" help:"A file whose text replaces the engine's prompt, such as the model's training prompt."`
	ExtraFields   string `key:"extra_fields" as:"object" help:"Fields to add to each request, such as {reasoning_effort: none}. They replace Quire's own, and null leaves one out."`
}

// OlmOCR is the engine olmocr.
type OlmOCR struct {
	ModelServer
	ModelID       string  `key:"model_id" default:"allenai/olmOCR-2-7B-1025-FP8" help:"The model. It also selects the engine."`
	MaxTokens     int     `key:"max_tokens" default:"4096" min:"1" help:"The cap on one reply."`
	Temperature   float64 `key:"temperature" default:"0.1" max:"2" help:"The sampling temperature."`
	LongestSide   int     `key:"longest_side" default:"1288" min:"28" max:"2048" help:"A page is reduced to this many pixels on its longer side."`
	RetryRotation bool    `key:"retry_rotation" default:"true" help:"Turns a page that the model finds on its side, and reads it again."`
}

// Chandra is the engine chandra.
type Chandra struct {
	ModelServer
	ModelID          string  `key:"model_id" default:"datalab-to/chandra-ocr-2" help:"The model. It also selects the engine."`
	MaxTokens        int     `key:"max_tokens" default:"12384" min:"1" help:"The cap on one reply."`
	Temperature      float64 `key:"temperature" default:"0" max:"2" help:"The sampling temperature."`
	TopP             float64 `key:"top_p" default:"0.1" max:"1" help:"The sampling top_p. 0 leaves it to the server."`
	MaxRetries       int     `key:"max_retries" default:"2" help:"How often a page that loops is asked for again, each time warmer."`
	Layout           bool    `key:"layout" default:"true" help:"Asks for blocks with boxes and labels."`
	IncludeFurniture bool    `key:"include_furniture" default:"true" help:"Keeps running headers and footers."`
}

// Surya is the engine surya.
type Surya struct {
	ModelServer
	ModelID    string `key:"model_id" default:"datalab-to/surya-ocr-2" help:"The model. It also selects the engine."`
	Lanes      int    `key:"lanes" default:"4" min:"1" max:"1000" help:"Multiplies ocr.surya_instances."`
	MaxTokens  int    `key:"max_tokens" default:"0" help:"The cap on one reply. 0 is 12288."`
	MaxRetries int    `key:"max_retries" default:"1" min:"-1" help:"How often a page that loops is asked for again, each time warmer. -1 is the default."`
}

// EarlyLoop is when to hang up on a model that repeats itself.
type EarlyLoop struct {
	Abort       bool `key:"abort" default:"true" help:"Hangs up on a reply that has begun to loop."`
	MinChars    int  `key:"min_chars" default:"2000" help:"The characters of a reply at which it is first tested."`
	Step        int  `key:"step" default:"400" min:"1" help:"The characters between tests."`
	Persistence int  `key:"persistence" default:"2" min:"1" help:"The tests in a row that must find a loop."`
}

// Extract is structured extraction.
type Extract struct {
	Enabled   bool   `key:"enabled" default:"true" help:"Allows structured=true, once vlm.url is set."`
	ModelID   string `key:"model_id" help:"The model that extracts. Empty is vlm.text_model."`
	Schema    string `key:"schema" help:"The schema of requests that give none: a stored name or JSON. Empty is auto."`
	SchemaDir string `key:"schema_dir" as:"path" help:"A folder of schemas for every caller, each as name.json. It is read at the start."`
	MaxTokens int    `key:"max_tokens" default:"2048" min:"1" help:"The cap on one reply."`
	MaxChars  int    `key:"max_chars" default:"24000" min:"100" help:"The text in one prompt. A longer one is read in parts, whose fields are merged."`
	MaxParts  int    `key:"max_parts" default:"32" min:"1" help:"The parts of one document. A longer text is refused."`
	Validate  bool   `key:"validate" default:"true" help:"Checks the fields against a JSON Schema."`
}
