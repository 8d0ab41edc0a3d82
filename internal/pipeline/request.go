package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"quire/internal/document"
	"quire/internal/document/lang"
	"quire/internal/engine"
	"quire/internal/raster"
)

// Request is how a caller wants a document read. A zero field takes its default.
type Request struct {
	Engine  string `json:"engine,omitempty"`
	Lang    string `json:"lang,omitempty"`
	Quality string `json:"quality,omitempty"`
	// WordList set to false has the default engine read doubtful words by their pixels alone.
	WordList *bool `json:"word_list,omitempty"`
	// Pages selects pages, from 0, as in "0,2-4". Empty is all.
	Pages     string `json:"pages,omitempty"`
	Password  string `json:"password,omitempty"`
	TextLayer string `json:"text_layer,omitempty"`
	Detect    string `json:"detect,omitempty"`

	DPI          int     `json:"dpi,omitempty"`
	NativeDPI    bool    `json:"native_dpi,omitempty"`
	MaxDPIFactor float64 `json:"max_dpi_factor,omitempty"`

	ImageFormat      string `json:"page_image_format,omitempty"`
	MaxTokens        int    `json:"max_tokens,omitempty"`
	MaxContinuations *int   `json:"max_continuations,omitempty"`
	Layout           *bool  `json:"layout,omitempty"`

	// Unlock has the searchable copy of an encrypted PDF made without its encryption.
	Unlock bool `json:"unlock,omitempty"`

	// Flatten set to false has a photographed page read as it is.
	Flatten *bool `json:"flatten,omitempty"`

	// Barcodes has a page's codes decoded, and Fields its labels paired with their values.
	Barcodes bool `json:"barcodes,omitempty"`
	Fields   bool `json:"fields,omitempty"`
	// Images gives each figure its picture.
	Images bool `json:"images,omitempty"`

	// Region has only a box of each page read, as in "0.5,0,1,0.25".
	Region string `json:"region,omitempty"`

	// PagesIfThere leaves out the Pages that are past the document's end, as other APIs do, unless all are.
	PagesIfThere bool `json:"pages_if_there,omitempty" option:"-"`
}

// The values of Request fields that the pipeline itself acts on.
const (
	textLayerAuto  = "auto"
	detectOff      = "off"
	detectLayout   = "layout"
	detectDetector = "detector"
	detectBoth     = "both"
)

// minDPI is half a pixel a point, the coarsest scale that the API has.
const minDPI = 36

// builtIn is what applies when nothing is configured.
var builtIn = Request{
	Lang: lang.Auto, Quality: string(engine.Balanced), TextLayer: textLayerAuto, Detect: detectOff,
	DPI: 200, MaxDPIFactor: 3, ImageFormat: "auto",
}

// or fills the fields that have defaults, where they are zero.
func (r Request) or(defaults Request) Request {
	r.Lang = cmp.Or(r.Lang, defaults.Lang)
	r.Quality = cmp.Or(r.Quality, defaults.Quality)
	r.TextLayer = cmp.Or(r.TextLayer, defaults.TextLayer)
	r.Detect = cmp.Or(r.Detect, defaults.Detect)
	r.DPI = cmp.Or(r.DPI, defaults.DPI)
	r.MaxDPIFactor = cmp.Or(r.MaxDPIFactor, defaults.MaxDPIFactor)
	r.ImageFormat = cmp.Or(r.ImageFormat, defaults.ImageFormat)
	return r
}

func (r Request) engineOptions() engine.Options {
	return engine.Options{
		Lang: r.Lang, Quality: engine.Quality(r.Quality), WordList: r.WordList, ImageFormat: r.ImageFormat,
		MaxTokens: r.MaxTokens, MaxContinuations: r.MaxContinuations, Layout: r.Layout,
	}
}

func (r Request) target(s *queuedEngine) raster.Target {
	region, _ := parseRegion(r.Region) // the request was checked
	// A vision model reads worse when it gets fewer pixels than a render would give.
	return raster.Target{
		DPI: r.DPI, NativeDPI: r.NativeDPI, MaxDPIFactor: r.MaxDPIFactor, Region: region,
		Enlarge: s.remote(), Symbols: !s.remote(), Colour: s.remote() || r.detectsByLayout(),
	}
}

func (r Request) detectsByLayout() bool { return r.Detect == detectLayout || r.Detect == detectBoth }

// Resolve checks every field, fills in the defaults and settles on an engine. It
// reads nothing, and resolving its result again changes nothing.
func (p *Pipeline) Resolve(req Request) (Request, error) {
	for _, field := range []*string{&req.Engine, &req.Lang, &req.Quality, &req.Pages, &req.TextLayer, &req.Detect, &req.ImageFormat} {
		*field = strings.ToLower(strings.TrimSpace(*field))
	}
	s, err := p.choose(req.Engine)
	if err != nil {
		return Request{}, err
	}
	askedDPI := req.DPI
	req = req.or(s.Defaults).or(p.opts.Defaults).or(builtIn)
	if err := req.validate(); err != nil {
		return Request{}, err
	}
	if req.Lang, err = lang.Normalise(req.Lang); err != nil {
		return Request{}, err
	}
	req.MaxTokens = max(req.MaxTokens, 0)
	if req.MaxContinuations != nil {
		req.MaxContinuations = new(max(*req.MaxContinuations, 0))
	}
	if s, err = p.engineForLanguage(s, req.engineOptions()); err != nil {
		return Request{}, err
	}
	req.Engine, req.DPI = s.Name, max(cmp.Or(askedDPI, s.Defaults.DPI, req.DPI), minDPI)
	return req, nil
}

func (r Request) validate() error {
	for _, field := range []struct {
		name, value string
		allowed     []string
	}{
		{"quality", r.Quality, []string{string(engine.Fast), string(engine.Balanced), string(engine.Best)}},
		{"text_layer", r.TextLayer, []string{textLayerAuto, "off"}},
		{"detect", r.Detect, []string{detectOff, detectLayout, detectDetector, detectBoth}},
		{"page_image_format", r.ImageFormat, []string{"auto", "png", "jpeg"}},
	} {
		if !slices.Contains(field.allowed, field.value) {
			return document.Errorf(document.CodeInvalidRequest,
				"%s must be one of %s, not %.40q", field.name, strings.Join(field.allowed, ", "), field.value)
		}
	}
	switch {
	case r.DPI < 0:
		return document.Errorf(document.CodeInvalidRequest, "dpi must not be negative")
	case !(r.MaxDPIFactor >= 1 && r.MaxDPIFactor <= 1e6): // NaN too
		return document.Errorf(document.CodeInvalidRequest, "max_dpi_factor must be a number, and at least 1")
	}
	_, pagesErr := parseSelection(r.Pages)
	_, regionErr := parseRegion(r.Region)
	return cmp.Or(pagesErr, regionErr)
}

// engineForLanguage is s if it accepts the options, or else an engine that can spell their language.
func (p *Pipeline) engineForLanguage(s *queuedEngine, opts engine.Options) (*queuedEngine, error) {
	err := s.Engine.Check(p.optionsFor(s, opts))
	if document.CodeOf(err) != document.CodeUnsupportedLanguage {
		return s, err
	}
	reasons := []string{document.AsError(err).Message}
	for _, name := range p.languageAware() {
		switch other := p.find(name); {
		case other.info.Name == s.info.Name:
		case !other.enabled():
			reasons = append(reasons, other.Name+" is disabled: "+other.info.Disabled)
		default:
			if err = other.Engine.Check(opts); err == nil {
				return other, nil
			}
			reasons = append(reasons, document.AsError(err).Message)
		}
	}
	return nil, document.Errorf(document.CodeUnsupportedLanguage, "%s", strings.Join(reasons, "; "))
}
