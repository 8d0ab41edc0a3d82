// Package protocol is what the paddle engine and its workers say to each other. Each call
// comes with one file, the page's pixels.
package protocol

import (
	"path/filepath"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
)

// Kind names the worker.
const Kind = "paddle"

// Setup is what a worker starts with.
type Setup struct {
	RuntimeLibrary string `json:"runtime_library"`
	ModelsDir      string `json:"models_dir"`
}

// Model names a model. For PP-OCRv6, that is its folder.
type Model string

// The models that the engine uses.
const (
	BuiltinDetector Model = "built-in detector"
	Builtin         Model = "built-in recogniser"
	TinyDetector    Model = "PP-OCRv6_tiny_det_onnx"
	Tiny            Model = "PP-OCRv6_tiny_rec_onnx"
	Small           Model = "PP-OCRv6_small_rec_onnx"
)

// BeyondPPOCR is what the built-in recogniser can write, and PP-OCRv6's small one cannot: what its
// alphabet lacks, and then the signs that it has but passes over.
const BeyondPPOCR = "ạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốổỗộớờởỡợụủứừửữựỳỵỷỹẢẤẦẨẪẬẮẰẲẴẶẸẺẼẾỀỂỄỆỈỊỌỎỐỒỔỖỘỚỜỞỠỢỤỦỨỪỬỮỰỲỴỶỸ¡‹›„‚฿✗" +
	"₩₱₺₽₴₹₪₫₦☐☑☒✓█⁰¹²³⁴⁵⁶⁷⁸⁹"

// Graph is the path of a model's weights.
func (s Setup) Graph(m Model) string { return filepath.Join(s.ModelsDir, string(m), "inference.onnx") }

// Settings is the path of the file that holds a recogniser's alphabet.
func (s Setup) Settings(m Model) string {
	return filepath.Join(s.ModelsDir, string(m), "inference.yml")
}

// The methods of a worker.
const (
	MethodDetect    = "detect"    // Detect gives Detected
	MethodRecognise = "recognise" // Recognise gives Recognised
)

// Detect asks for the lines of a page.
type Detect struct {
	Page  pixels.Shape `json:"page"`
	Model Model        `json:"model"`
	// Quarters is how many quarter turns clockwise the content is thought to be turned.
	Quarters int `json:"quarters"`
	// Coarse has the page first looked at a little smaller.
	Coarse bool `json:"coarse,omitempty"`
}

// Detected outlines the lines. Each quad runs from left to right, whichever way its text does.
type Detected struct {
	Quads []document.Quad
	Marks []Mark
	Spent Spent
}

// Mark is ink of a letter's height that stands clear, and that no line covers.
type Mark struct {
	// Quad is the line that it would be.
	Quad document.Quad
	// Blobs is how many separate pieces it has.
	Blobs int
	// Redaction means that it is a black bar.
	Redaction bool
}

// Recognise asks for the text of each line.
type Recognise struct {
	Page  pixels.Shape
	Model Model
	Lines []Line
	// Letters are those beyond a to z that the page's languages use. Empty expects any.
	Letters string
}

// Line is a line to be read.
type Line struct {
	Quad document.Quad
	// Pitch is what Reading.Pitch is expected to be, or 0 for ordinary print. The models
	// read best when letters are brought to the width that they are used to.
	Pitch float32
	// BlackOnly has coloured ink left out where it crosses black print.
	BlackOnly bool
	// LatinOnly keeps the built-in recogniser from reading the line as Cyrillic or Greek.
	LatinOnly bool
}

// Recognised has a reading for each line.
type Recognised struct {
	Readings []Reading
	Spent    Spent
}

// Spent is the CPU time that a worker has used since its last reply.
type Spent struct {
	Model time.Duration
	Other time.Duration
}

// Bulky picks the faster encoding.
func (Detected) Bulky() {}

// Bulky picks the faster encoding.
func (Recognise) Bulky() {}

// Bulky picks the faster encoding.
func (Recognised) Bulky() {}
