package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputSettingsHaveOnlyWhatCanChangeAResult(t *testing.T) {
	cfg := mustLoad(t, "", "--ocr.dpi=300", "--ocr.quality=balanced", "--ocr.paddle_instances=3", "--ocr.page_timeout_s=9",
		"--log.level=debug", "--vlm.api_key=hunter2", "--vlm.prompt_file", write(t, "Read it."))
	assert.Equal(t, map[string]string{"ocr.dpi": "300", "vlm.prompt_file": "Read it."}, cfg.OutputSettings())
}
