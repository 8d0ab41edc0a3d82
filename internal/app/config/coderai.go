package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// coderaiPrefixes begin the families of keys in coderai's ocr block. Most of
// their members choose GPUs, Python environments or model files.
var coderaiPrefixes = []string{
	"ocr.paddle_", "ocr.doctr_", "ocr.surya_", "ocr.olmocr_", "ocr.chandra_",
	"ocr.detect_", "ocr.extract_", "ocr.early_loop_", "ocr.page_image_",
}

// coderaiNote is the warning for a key that coderai has and Quire does not. It is
// empty for any other unknown key, which includes a slip in one of Quire's own.
func coderaiNote(key string, settings []setting) string {
	const ignored = "is coderai's and has no meaning here"
	switch key {
	case "ocr.max_queued_pages":
		return ignored + ": the queue counts requests, see ocr.max_queued_requests"
	case "ocr.paddle_auto_lang":
		return ignored + ": one model reads every language that paddle can spell"
	case "ocr.page_image_min_dpi", "ocr.detect_conf", "ocr.detect_model_path":
		return ignored
	}
	slip := slices.ContainsFunc(settings, func(s setting) bool { return levenshtein.ComputeDistance(key, s.key) <= 2 })
	if slip || !hasAnyPrefix(key, coderaiPrefixes) {
		return ""
	}
	return ignored
}

func hasAnyPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
