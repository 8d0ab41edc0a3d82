package inference

import (
	"fmt"
	"os"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"quire/internal/engine/paddle/child/internal/onnx"
)

// readAlphabet lists a PP-OCRv6 recogniser's classes, in the order of its outputs.
func readAlphabet(path string) ([]rune, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var settings struct {
		PostProcess struct {
			Characters []string `yaml:"character_dict"`
		} `yaml:"PostProcess"`
	}
	if err := yaml.Unmarshal(text, &settings); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	alphabet := []rune{blank}
	for _, character := range settings.PostProcess.Characters {
		r, size := utf8.DecodeRuneInString(character)
		if size == 0 || size != len(character) {
			return nil, fmt.Errorf("read %s: class %q is not one character", path, character)
		}
		alphabet = append(alphabet, r)
	}
	return append(alphabet, ' '), nil
}

// isCommon picks the classes that come before the Chinese and Japanese ones: letters, digits and signs.
func isCommon(r rune) bool { return r < '⺀' }

// commonLayer cuts a classifier down to the common classes, which it lists. One more output
// follows them: the mean of all the others.
func commonLayer(all onnx.Layer, alphabet []rune) (onnx.Layer, []rune) {
	var common []rune
	for _, r := range alphabet {
		if isCommon(r) {
			common = append(common, r)
		}
	}
	cut := func(t *onnx.Tensor) []float32 {
		var values []float32
		for row := 0; row < t.Len(); row += len(alphabet) {
			var others float32
			for class, r := range alphabet {
				if isCommon(r) {
					values = append(values, t.At(row+class))
				} else {
					others += t.At(row + class)
				}
			}
			values = append(values, others/float32(max(1, len(alphabet)-len(common))))
		}
		return values
	}
	return onnx.Layer{
		Weight: onnx.Floats(cut(all.Weight), all.Weight.Dims[0], len(common)+1),
		Bias:   onnx.Floats(cut(all.Bias), len(common)+1),
	}, common
}
