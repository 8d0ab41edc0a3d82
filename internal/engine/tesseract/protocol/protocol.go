// Package protocol is what the tesseract engine and its worker say to each other.
package protocol

import (
	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Kind names the worker.
const Kind = "tesseract"

// The worker's methods.
const (
	// Languages takes nothing, and replies with the names of the installed models.
	Languages = "languages"
	// Read takes ReadArgs and the page's file, and replies with a document.Page.
	Read = "read"
	// Recognise takes RecogniseArgs and the page's file, and replies with a document.Line for each quad.
	Recognise = "recognise"
)

// OrientationModel is the model that tells a page's turn and script.
const OrientationModel = "osd"

// ReadArgs is a page to read.
type ReadArgs struct {
	Shape pixels.Shape `json:"shape"`
	DPI   float64      `json:"dpi,omitempty"`
	// Models are what to read with first, joined by "+".
	Models string `json:"models"`
	// Scripts is set when the script is not known. It gives the models for each
	// script that is installed, by Tesseract's name for the script.
	Scripts map[string]string `json:"scripts,omitempty"`
	// Latin is set when the language is not known. It lists the installed models of that script.
	Latin []string `json:"latin,omitempty"`
}

// RecogniseArgs is some lines to read.
type RecogniseArgs struct {
	Shape pixels.Shape    `json:"shape"`
	Quads []document.Quad `json:"quads"`
	// Models are those that the lines may be for, grouped by script, the likeliest first.
	Models [][]string `json:"models"`
}
