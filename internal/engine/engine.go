// Package engine defines what Quire asks of anything that reads a page.
package engine

import (
	"context"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Engine reads pages. It is safe for concurrent use, and gives the same page the
// same text whatever else it is reading.
type Engine interface {
	// Info describes the engine as it is set up now.
	Info() Info
	// Check says, without reading anything, whether Read could honour the options.
	// A language that the engine cannot spell is CodeUnsupportedLanguage.
	Check(opts Options) error
	// Read returns a page with its frame and any of lines, regions, tables and text.
	// A page without text is not an error. An engine that cannot load or be reached
	// returns CodeEngineUnavailable. Once Read returns, nothing uses the pixels.
	Read(ctx context.Context, in Input, opts Options) (*document.Page, error)
}

// Stager is an Engine that may wait long for its turn. It has the page put on disk
// first, so that the pixels can be released.
type Stager interface {
	// Stage encodes img into dir, which the caller clears after Read.
	Stage(img *pixels.Image, dir string, opts Options) (*Staged, error)
}

// Recogniser is an Engine that can read given lines without looking for them.
type Recogniser interface {
	// Recognise returns one line for each quad, in order.
	Recognise(ctx context.Context, img *pixels.Image, quads []document.Quad, opts Options) ([]document.Line, error)
}

// ScriptReader is a Recogniser for the writing that another engine names but cannot read, given as Options.Script.
// Check refuses a script that it has no data for.
type ScriptReader interface {
	Recogniser
	// Remedy says what to install to read a script, or more of its languages. It is empty if nothing would help.
	Remedy(script string) string
}

// Input is the page to read: Staged for a Stager, else Image, which is shared.
type Input struct {
	Image  *pixels.Image
	Staged *Staged
	// DPI is the image's resolution, or 0 if it is not known.
	DPI float64
	// Turn, if set, is how far the page is known to be turned clockwise, in degrees. Only an engine that NamesScripts heeds it.
	Turn *int
}

// Staged is a page encoded on disk.
type Staged struct {
	Path      string
	MediaType string
	// Size is the encoded image's, and Source that of the pixels it was made from.
	Size, Source pixels.Shape
	// Ink is the page's pixels.Ink, which tells whether an empty reply can be right.
	Ink float64
}

// Quality trades speed for accuracy.
type Quality string

// The qualities, from fastest to most accurate.
const (
	Fast     Quality = "fast"
	Balanced Quality = "balanced"
	Best     Quality = "best"
)

// Options is what a request asks of an engine. An engine ignores what has no meaning for it.
type Options struct {
	// Lang is a normalised tag, several joined by "+", or "auto".
	Lang    string  `json:"lang,omitempty"`
	Quality Quality `json:"quality,omitempty"`
	// Script is that of the lines which a ScriptReader is given, as a document.Doubt names it.
	Script string `json:"script,omitempty"`
	// WordList set to false has doubtful words read by their pixels alone.
	WordList *bool `json:"word_list,omitempty"`
	// MaxTokens caps one reply. 0 leaves the engine's own cap.
	MaxTokens        int   `json:"max_tokens,omitempty"`
	MaxContinuations *int  `json:"max_continuations,omitempty"`
	Layout           *bool `json:"layout,omitempty"`
	// ImageFormat is how a Stager encodes the page: "auto", "png" or "jpeg".
	ImageFormat string `json:"image_format,omitempty"`
}

// Info describes an engine to the catalogue and to the pipeline.
type Info struct {
	Name string
	// Disabled says why the engine cannot be used and how to mend that. It is empty if it can.
	Disabled string
	// Instances is how many pages it reads at once.
	Instances int
	// Models are the model names that also select this engine.
	Models []string
	// LanguageAware means that Options.Lang steers it.
	LanguageAware bool
	// NamesScripts means that it reports writing in scripts other than Latin, Cyrillic and Greek as doubts, line by line.
	NamesScripts bool
	// Arranged means that its pages come in reading order, with their text, and need no layout.
	Arranged bool
	Returns  Returns
	// ConfidenceScope is "line" or "page", and ConfidenceSource says what is measured.
	ConfidenceScope, ConfidenceSource string
	// BytesPerPixel is the memory that reading or staging a page takes, beyond the
	// page itself and the allowance of the engine's worker.
	BytesPerPixel float64
}

// Returns lists the parts of a page that an engine's readings end up with.
type Returns struct {
	Boxes   bool `json:"boxes"`
	Regions bool `json:"regions"`
	Tables  bool `json:"tables"`
	Meta    bool `json:"meta"`
}
