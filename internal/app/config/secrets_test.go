package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHashIsPartOfASecretInAFile(t *testing.T) {
	for text, want := range map[string]string{
		"abc #def\n": "abc #def", "abc # def": "abc # def", "#abc\n": "#abc", "a#b": "a#b", "# for the model\nabc #def\n": "abc #def",
	} {
		assert.Equal(t, want, mustLoad(t, "", "--vlm.api_key_file", write(t, text)).VLM.APIKey)
	}
}

func TestAHashNeverCutsASecretInSilence(t *testing.T) {
	_, _, err := load(t, "", "--server.tokens_file", write(t, "one\nhun#ter #2\n"))
	require.ErrorContains(t, err, `:2 has a "#"`)
	assert.NotContains(t, err.Error(), "hun#ter")

	cfg, warnings, err := load(t, "", "--server.tokens_file", write(t, "# see #12\na#b # ticket #12\n#revoked\n"))
	require.NoError(t, err)
	assert.Equal(t, []string{"a#b"}, cfg.Server.Tokens)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], ":3 is a comment")

	for _, yaml := range []string{
		"vlm:\n  api_key: abc #def", "server:\n  tokens: #abc\n", "server:\n  tokens:\n    - one\n    - abc #def",
		"ocr:\n  engine_configs:\n    - id: a\n      engine: olmocr\n      overrides:\n        api_key: abc #def",
	} {
		_, _, err := load(t, yaml)
		assert.ErrorContains(t, err, "quote the value", yaml)
	}
	for yaml, want := range map[string]string{"vlm:\n  api_key: 'abc #def'": "abc #def", "vlm:\n  api_key: a#b # see #12": "a#b"} {
		assert.Equal(t, want, mustLoad(t, yaml).VLM.APIKey)
	}
}
