package config

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

func TestDocsListEverySetting(t *testing.T) {
	const path, marker = "../../../docs/settings.md", "-->\n"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	prose, tables, found := strings.Cut(string(page), marker)
	require.True(t, found)
	if *update {
		tables = referenceTables()
		require.NoError(t, os.WriteFile(path, []byte(prose+marker+tables), 0o644))
	}
	assert.Equal(t, referenceTables(), tables, "run: go test ./internal/app/config -update")
}

func TestEverySettingIsDescribedAndDistinct(t *testing.T) {
	owners := map[string]string{}
	for _, s := range Default().settings() {
		assert.NotEmpty(t, s.tag.Get("help"), s.key)
		for _, key := range s.keys() {
			for _, variable := range s.variables(key) {
				assert.Empty(t, owners[variable], "%s also sets %s", variable, key)
				owners[variable] = key
			}
		}
	}
}

func referenceTables() string {
	var out strings.Builder
	current := ""
	for _, s := range Default().settings() {
		if section, _, _ := strings.Cut(s.key, "."); section != current {
			current = section
			fmt.Fprintf(&out, "\n## %s\n\n| Setting | Default | Meaning |\n|---|---|---|\n", section)
		}
		meaning := strings.ReplaceAll(s.tag.Get("help"), "*", `\*`)
		if choices := strings.Fields(s.tag.Get("oneof")); len(choices) > 0 {
			meaning += " One of `" + strings.Join(choices, "`, `") + "`."
		}
		if variable := s.tag.Get("env"); variable != "" {
			meaning += " Also `" + variable + "`."
		}
		if s.secret() {
			meaning += " *Secret.*"
		}
		value := s.tag.Get("default")
		if value != "" {
			value = "`" + value + "`"
		}
		fmt.Fprintf(&out, "| `%s` | %s | %s |\n", s.key, value, meaning)
	}
	return out.String()
}
