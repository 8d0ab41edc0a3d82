// Package builtin holds Quire's own models, which the recipe in training/ writes here.
// They are not compressed, so they take no memory until a worker loads them.
package builtin

import _ "embed" // for the models

// Detector is the ONNX model that finds lines.
//
//go:embed detector.onnx
var Detector []byte

// Latin is the ONNX model that reads Latin script, and names the others.
//
//go:embed latin.onnx
var Latin []byte

// LatinAlphabet is its classes after the blank, and a line break.
//
//go:embed latin.txt
var LatinAlphabet string

// CyrillicGreek is the ONNX model that reads Cyrillic, Greek and ASCII.
//
//go:embed cyrillic-greek.onnx
var CyrillicGreek []byte

// CyrillicGreekAlphabet is its classes, in which letters of the same shape are one.
//
//go:embed cyrillic-greek.txt
var CyrillicGreekAlphabet string

// Scripts names the scripts that the recognisers tell apart, one to a line.
//
//go:embed scripts.txt
var Scripts string
