// Package builtin holds Quire's own models, which the recipe in training/ writes here.
// They are not compressed, so they take no memory until a worker loads them.
package builtin

import _ "embed" // for the models

// Detector is the ONNX model that finds lines.
//
//go:embed detector.onnx
var Detector []byte

// Recogniser is the ONNX model that reads Latin script, and names the others.
//
//go:embed recogniser.onnx
var Recogniser []byte

// Alphabet is the recogniser's classes after the blank, and a line break.
//
//go:embed alphabet.txt
var Alphabet string

// Scripts names the scripts that the recogniser tells apart, one to a line.
//
//go:embed scripts.txt
var Scripts string
