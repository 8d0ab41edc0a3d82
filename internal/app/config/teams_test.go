package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"quire/internal/app/config"
	"quire/internal/resource/team"
)

var teamsText = `claims:
  tokens:
    - s3cret-one  # the portal
    - sha256:` + string(team.DigestOf("s3cret-two")) + `
  former_tokens: s3cret-old
  max_requests: 4
  max_queued_pages: 5000
  max_stored_mb: 2
legal:
  tokens: [0123]
`

func directory(tb testing.TB, text string, lone ...string) (*team.Directory, error) {
	return config.Server{TeamsFile: write(tb, text), Tokens: lone}.Directory()
}

func TestTeamsLoadHoweverTheyWereSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(teamsText)
	require.NoError(t, err)
	for _, text := range []string{
		teamsText, wide, "\ufeff" + teamsText, "---\n" + teamsText + "---\n", strings.TrimSpace(teamsText),
		strings.ReplaceAll(teamsText, "\n", "  \r\n"),
		strings.ReplaceAll(teamsText, string(team.DigestOf("s3cret-two")), strings.ToUpper(string(team.DigestOf("s3cret-two")))),
	} {
		teams, err := directory(t, text, "s3cret-one", "s3cret-old", "lone")
		require.NoError(t, err, text)
		claims := teams.ByToken(team.DigestOf("s3cret-one"))
		assert.Equal(t, "claims", claims.Name, "a team's token is not a lone one too")
		assert.Equal(t, team.Limits{Requests: 4, QueuedPages: 5000, StoredBytes: 2 << 20}, claims.Limits)
		assert.Same(t, claims, teams.ByToken(team.DigestOf("s3cret-two")))
		assert.Equal(t, "legal", teams.ByToken(team.DigestOf("0123")).Name)
		assert.Equal(t, team.Unnamed, teams.ByToken(team.DigestOf("lone")).Name)
		assert.Nil(t, teams.ByToken(team.DigestOf("s3cret-old")))
		assert.Nil(t, teams.ByToken(team.DigestOf("sha256:"+string(team.DigestOf("s3cret-two")))), "a hash is no token")
	}
}

func TestABadTeamsFileSaysWhereAndQuotesNoToken(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "names no team",
		"- s3cret":                       "names no team",
		"a:\n\ttokens: s3cret":           "line 2 is not valid YAML",
		"a:\n  - s3cret":                 "line 2 should have a team's keys",
		"a:\n  s3cret: 1":                "line 2 has a key that is not",
		"A s3cret: {}":                   "line 1 has no name",
		"unnamed: {}":                    "line 1 has no name",
		"a: {}\na: {}":                   "line 2 names a team for the second time",
		"a: {}\n---\nb: {}":              "second document",
		"a: {tokens: x, tokens: s3cret}": "tokens for the second time",
		"a: {tokens: s3cret}\nb: {tokens: s3cret}":          "line 2 has the same token as line 1",
		"a:\n  tokens: s3cret, other":                       "bare token",
		"a:\n  tokens: “s3cret”":                            "bare token",
		"a:\n  tokens: ${s3cret}":                           "bare token",
		"a:\n  tokens:\n    -\n":                            "bare token",
		"a:\n  tokens:\n    - null\n":                       "bare token",
		"a:\n  tokens:\n    - sha256: s3cret":               "bare token",
		"a: {tokens: &x s3cret}\nb: {tokens: *x}":           "bare token",
		"a:\n  tokens: sha256:s3cret":                       "64 hexadecimal digits",
		"a:\n  tokens: sha256:" + string(team.DigestOf("")): "empty token",
		"a:\n  max_stored_mb: 2GB":                          "whole number",
		"a:\n  max_requests: -1":                            "whole number",
		"a:\n  max_queued_pages: 5.000":                     "whole number",
	} {
		_, err := directory(t, text)
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "s3cret")
		}
	}
}

func FuzzATeamsFileNeverOpensTheServer(f *testing.F) {
	for _, seed := range []string{teamsText, "a: {}", "? [a]\n: b", "{}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if teams, err := directory(t, text); err == nil {
			assert.False(t, teams.Open())
			assert.Nil(t, teams.ByToken(team.DigestOf("")))
		}
	})
}
