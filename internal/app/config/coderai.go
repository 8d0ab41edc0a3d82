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

// coderaiKeys are its keys outside those families, and those that look like a slip in one of Quire's.
var coderaiKeys = []string{
	"ocr.pod_pipeline", "ocr.pod_pipeline_wait_s", "ocr.pod_http_async", "ocr.workers", "ocr.serve_fanout", "ocr.evict_drain_timeout_s",
	"ocr.vlm_gpu_memory_utilization", "ocr.vlm_max_num_batched_tokens", "ocr.vlm_max_num_seqs", "ocr.vlm_max_model_len",
	"ocr.page_image_min_dpi", "ocr.detect_conf", "ocr.detect_model_path", "ocr.surya_langs",
}

// coderaiNote is the warning for a key that coderai has and Quire does not. It is
// empty for any other unknown key, which includes a slip in one of Quire's own.
func coderaiNote(key string, settings []setting) string {
	const ignored = "is coderai's and has no meaning here"
	slip := slices.ContainsFunc(settings, func(s setting) bool { return levenshtein.ComputeDistance(key, s.key) <= 2 })
	switch {
	case key == "ocr.max_queued_pages":
		return ignored + ": the queue counts requests, see ocr.max_queued_requests"
	case key == "ocr.paddle_auto_lang":
		return ignored + ": one model reads every language that paddle can spell"
	case slices.Contains(coderaiKeys, key), !slip && hasAnyPrefix(key, coderaiPrefixes):
		return ignored
	default:
		return ""
	}
}

func hasAnyPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
