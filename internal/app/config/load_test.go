package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"quire/internal/app/config"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "QUIRE_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "quire.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t testing.TB, yaml string, args ...string) (*config.Config, []string, error) {
	t.Helper()
	flags := config.Flags()
	require.NoError(t, flags.Parse(append(args, "--config", write(t, yaml))))
	return config.Load(flags)
}

func mustLoad(t *testing.T, yaml string, args ...string) *config.Config {
	t.Helper()
	cfg, warnings, err := load(t, yaml, args...)
	require.NoError(t, err)
	require.Empty(t, warnings)
	return cfg
}

func describe(t testing.TB, cfg *config.Config) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, cfg.Describe(&out))
	return out.String()
}

// values is the description without the sources.
func values(t testing.TB, cfg *config.Config) string {
	t.Helper()
	return regexp.MustCompile(`(?m) +# .*$`).ReplaceAllString(describe(t, cfg), "")
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Setenv("QUIRE_OCR_PAGE_WINDOW", "2")
	t.Setenv("QUIRE_OCR_MAX_PAGES", "2")
	t.Setenv("QUIRE_OCR_DPI", "")
	cfg := mustLoad(t, "ocr:\n  dpi: 100\n  page_window: 1\n  max_pages: 1\n", "--ocr.max_pages=3", "--server.allow_unauthenticated")

	assert.Equal(t, [3]int{100, 2, 3}, [3]int{cfg.OCR.DPI, cfg.OCR.PageWindow, cfg.OCR.MaxPages})
	assert.True(t, cfg.Server.AllowUnauthenticated)
	for _, line := range []string{
		`dpi: 100 +# .*quire.yaml:2`, `page_window: 2 +# QUIRE_OCR_PAGE_WINDOW`,
		`max_pages: 3 +# --ocr.max_pages`, `quality: balanced +# default`,
	} {
		assert.Regexp(t, line, describe(t, cfg))
	}
}

func TestFurtherVariableNames(t *testing.T) {
	t.Setenv("IMAGE_MODEL", "theirs")
	assert.Equal(t, "theirs", mustLoad(t, "").VLM.Model)
	t.Setenv("QUIRE_VLM_MODEL", "ours")
	assert.Equal(t, "ours", mustLoad(t, "").VLM.Model)
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("QUIRE_MISTRAL_ALLOWED_HOSTS", "a.example, b.example\r")
	cfg := mustLoad(t, `
server: {tokens: [0123, 1e5, "a,b", no], shutdown_grace_s: 2m}
models: {dir: ~/models}
ocr: {lang: no, text_layer: off, quality: BEST, dpi: 0300, enabled: yes, max_pages: null, max_upload_mb: 5.0}
`)
	assert.Equal(t, []string{"0123", "1e5", "a,b", "no"}, cfg.Server.Tokens)
	assert.Equal(t, 2*time.Minute, cfg.Server.ShutdownGrace.Duration())
	assert.Equal(t, []string{"a.example", "b.example"}, cfg.Mistral.AllowedHosts)
	assert.Equal(t, []string{"no", "off", "best"}, []string{cfg.OCR.Lang, cfg.OCR.TextLayer, cfg.OCR.Quality})
	assert.Equal(t, 300, cfg.OCR.DPI)
	assert.Equal(t, config.Default().OCR.MaxPages, cfg.OCR.MaxPages)
	assert.EqualValues(t, 5<<20, cfg.OCR.MaxUpload.Bytes())
	assert.Equal(t, "/home/ada/models", cfg.Models.Dir)
	assert.Equal(t, "/home/ada/.local/share/quire/spool", cfg.Spool.Dir)
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	t.Setenv("QUIRE_MEMORY_LIMIT_MB", "1GB")
	_, _, err := load(t, `
sever:
  listen: x
server:
  listen: 8776
  public_url: example.com
dpi: 3
log: loud
ocr:
  page_windw: 4
  paddle_instanes: 2
  quality: perfect
  lang: klingon
  max_pages: -1
  page_window: [1]
  unread_status: 302
  default_engine: padle
  fallback_engines: tesseract, chandr
`, "--ocr.blank_page_ink=2")
	require.Error(t, err)
	for _, want := range []string{
		`sever.listen \(.*:3\): unknown setting; did you mean server.listen\?`,
		`server.listen .*"8776" is not a host and port`,
		`server.public_url .*not an http`,
		`dpi \(.*:7\): unknown setting; did you mean ocr.dpi\?`,
		"quire.yaml:8: expected `name: value`",
		`did you mean ocr.page_window\?`,
		`did you mean ocr.paddle_instances\?`,
		`"perfect" is not one of fast, balanced, best`,
		`"klingon" is not auto or a language tag`,
		`ocr.max_pages .*"-1" is less than 0`,
		`ocr.page_window .*wrong shape`,
		`ocr.unread_status: 302`,
		`"padle" is not an engine; did you mean paddle\?`,
		`"chandr" is not an engine`,
		`memory.limit_mb \(QUIRE_MEMORY_LIMIT_MB\): "1GB" is not a whole number of MiB`,
		`\(--ocr.blank_page_ink\): "2" is more than 1`,
	} {
		assert.Regexp(t, want, err.Error())
	}
}

func TestUnknownVariablesOnlyWarn(t *testing.T) {
	t.Setenv("QUIRE_PORT", "tcp://10.0.0.1:8776")
	t.Setenv("QUIRE_OCR_PAGEWINDOW", "3")
	_, warnings, err := load(t, "")
	require.NoError(t, err)
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[1], "did you mean QUIRE_OCR_PAGE_WINDOW?")
}

func TestALaterFileWins(t *testing.T) {
	first := write(t, "ocr: {dpi: 100, lang: de}\nserver: {tokens_file: /absent}")
	cfg := mustLoad(t, "ocr: {dpi: 150}\nserver: {tokens: new}", "--config", first)
	assert.Equal(t, []any{150, "de", []string{"new"}}, []any{cfg.OCR.DPI, cfg.OCR.Lang, cfg.Server.Tokens})
	assert.Regexp(t, `lang: de +# `+regexp.QuoteMeta(first), describe(t, cfg))
}

func TestExtraFieldsAreJSONHoweverTheyWereWritten(t *testing.T) {
	const want = `{"kwargs":{"think":false},"stream":null}`
	cfg := mustLoad(t, `
vlm:
  extra_fields:
    kwargs: {think: false}
    stream:
ocr: {engine_configs: [{id: a, engine: surya, overrides: {extra_fields: `+want+`}}]}`, "--ocr.olmocr_extra_fields", want)
	named, err := cfg.WithOverrides(cfg.OCR.EngineConfigs[0])
	require.NoError(t, err)
	assert.Equal(t, []string{want, want, want}, []string{cfg.VLM.ExtraFields, cfg.OCR.OlmOCR.ExtraFields, named.OCR.Surya.ExtraFields})
	_, _, err = load(t, "vlm: {extra_fields: 'think=false'}")
	assert.ErrorContains(t, err, "is not an object")
}

func TestCoderaisKeysKeepTheirMeaningOrWarn(t *testing.T) {
	cfg, warnings, err := load(t, `{"ocr": {
	"enabled": true, "default_engine": "paddle", "dpi": 200, "chandra_dpi": 250, "lang": "auto", "paddle_lang": "it",
	"max_concurrency": 64, "paddle_instances": 2, "page_window": 0, "max_upload_mb": 100, "max_pages": 0,
	"fallback_engines": "doctr olmocr", "retry_degraded": false, "request_timeout_s": 0, "detect_mode": "off",
	"olmocr_server_url": "", "olmocr_api_key": "", "chandra_temperature": 0.0, "engine_configs": [], "extract_schema": "",
	"max_queued_pages": 0, "paddle_auto_lang": "latin", "surya_dpi": 250, "surya_lanes": 4, "doctr_instances": 1,
	"chandra_accept_license": true, "detect_conf": 0.35, "detect_model_path": "", "page_image_min_dpi": 0
}}`)
	require.NoError(t, err)
	assert.Len(t, warnings, 7)
	assert.Contains(t, strings.Join(warnings, "\n"), "see ocr.max_queued_requests")
	assert.Equal(t, []string{"it", "auto"}, []string{cfg.OCR.LangFor("paddle"), cfg.OCR.LangFor("tesseract")})
	assert.Equal(t, []int{200, 250}, []int{cfg.OCR.DPIFor("paddle"), cfg.OCR.DPIFor("chandra")})
	assert.Equal(t, []string{"doctr", "olmocr"}, cfg.OCR.Fallbacks())
	assert.Empty(t, cfg.OCR.Rereaders())
}

func TestFilesLoadHoweverTheyWereSaved(t *testing.T) {
	const plain = "# café\nocr:\n  dpi: 150\n  lang: de\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
		require.NoError(t, err)
		return text
	}
	want := values(t, mustLoad(t, plain))
	for name, text := range map[string]string{
		"BOM":           "\ufeff" + plain,
		"CRLF":          strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(plain, "\n", "\r"),
		"Ctrl-Z":        plain + "\x1a",
		"UTF-16LE":      utf16(unicode.LittleEndian),
		"UTF-16BE":      utf16(unicode.BigEndian),
		"two documents": "---\nocr: {dpi: 150}\n---\nocr: {lang: de}\n---\n",
		"dotted":        "ocr.dpi: 150\nOCR.Lang: de",
		"merge key":     "ocr:\n  <<: {dpi: '150', lang: fr}\n  lang: de\nlog:\n",
	} {
		assert.Equal(t, want, values(t, mustLoad(t, text)), name)
	}
}

func TestFilesThatCannotLoadSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"ocr:\n\tdpi: 150\n":                              "not tabs",
		"# caf\xe9\n":                                     "save it as UTF-8",
		"ocr:\n  dpi: 100\n  dpi: 200\n":                  "already defined",
		"ocr:\n  dpi: 100\nocr.dpi: 200\n":                "already set on line 2",
		"QUIRE_OCR_DPI=100\n":                             "expected `name: value`",
		"ocr:\n\u00a0\u00a0dpi: 100\n":                    "no-break spaces",
		"ocr:\n  dpi:\u00a0100\n  lang: de\n":             "no-break space",
		"```yaml\nocr: {}\n```\n":                         "start with ```",
		"mistral: {allowed_hosts: ['https://a.example']}": "name:port",
		"server:\n  tokens: ['']\n":                       "empty entry",
		strings.Repeat("# comment\n", 1<<17):              "larger than 1 MiB",
	} {
		_, _, err := load(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestSecretsComeFromFiles(t *testing.T) {
	file := write(t, "\ufeff# the scanner\r\nfirst\r\nsecond\r\n")
	assert.Equal(t, []string{"first", "second"}, mustLoad(t, "server: {tokens: old}", "--server.tokens_file", file).Server.Tokens)
	assert.Equal(t, []string{"new"}, mustLoad(t, "server: {tokens_file: /absent}", "--server.tokens=new").Server.Tokens)

	for yaml, want := range map[string]string{
		"server: {tokens: a, tokens_file: " + file + "}":               "set both",
		"vlm: {api_key_file: " + write(t, "old\nnew\n") + "}":          "more than one line",
		"server: {tokens_file: /absent}":                               "no such file",
		"server: {tokens_file: " + write(t, "\n") + "}":                "is empty",
		"server: {tokens_file: " + write(t, "# add tokens here") + "}": "is empty",
	} {
		_, _, err := load(t, yaml)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatSurroundsATokenNeverBecomesOne(t *testing.T) {
	for _, text := range []string{"one\n\n two  # the scanner's\n", "one, two,", "one,\ntwo", "[one, two]"} {
		assert.Equal(t, []string{"one", "two"}, mustLoad(t, "", "--server.tokens_file", write(t, text)).Server.Tokens, text)
	}
	for _, text := range []string{
		"Bearer hunter2", "ann: hunter2", "ann\thunter2", "- hunter2", "---\nhunter2", "```text\nhunter2",
		`"hunter2"`, "hunter2\u200b", "${hunter2}", ",",
	} {
		_, _, err := load(t, "", "--server.tokens_file", write(t, text))
		require.ErrorContains(t, err, "entry", text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSecretsAreMasked(t *testing.T) {
	cfg, warnings, err := load(t, `
server: {tokens: [hunter2]}
vlm: {api_key: hunter2, url: "http://ada:hunter2@models.example?key=hunter2"}
redis: {url: "redis://:hunter2@redis.example"}
ocr:
  engine_configs:
    - {id: a, engine: olmocr, overrides: {api_key: hunter2, server_url: "http://hunter2@x.example"}}
    - {id: b, engine: olmocr, overrides: {apikey: hunter2}}
`)
	require.NoError(t, err)
	assert.NotContains(t, describe(t, cfg)+strings.Join(warnings, ""), "hunter2")
	assert.Contains(t, describe(t, cfg), "@models.example")

	_, _, err = load(t, "vlm: {url: 'htp://ada:hunter2@models.example'}", "--server.tokens=[hunter2", "--ocr.engine_configs=hunter2")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestListeningBeyondLoopbackNeedsATokenOrConsent(t *testing.T) {
	for listen, allowed := range map[string]bool{
		"127.0.0.1:1": true, "[::1]:1": true, "localhost:1": true, ":1": false, "0.0.0.0:1": false, "ocr.example:1": false,
	} {
		assert.Equal(t, allowed, config.Server{Listen: listen}.CheckExposure() == nil, listen)
		assert.NoError(t, config.Server{Listen: listen, Tokens: []string{"t"}}.CheckExposure())
		assert.NoError(t, config.Server{Listen: listen, AllowUnauthenticated: true}.CheckExposure())
	}
}

func TestNamedConfigurations(t *testing.T) {
	cfg, warnings, err := load(t, `
ocr:
  default_engine: Long
  engine_configs:
    - {id: Long, engine: chandra, overrides: {max_tokens: 16000000, chandra_layout: false, dpi: 100, surya_layout: true,
        api_key_file: `+write(t, "key\n")+`}}
    - {id: broken, engine: paddle, overrides: {quality: perfect, max_concurrency: 1, vlm.model: m}}
    - {id: other, engine: easyocr}
`)
	require.NoError(t, err)
	require.Len(t, warnings, 3)
	assert.Contains(t, warnings[0], "surya_layout is coderai's")
	named := cfg.OCR.EngineConfigs

	long, err := cfg.WithOverrides(named[0])
	require.NoError(t, err)
	assert.Equal(t, []any{16000000, false, 100}, []any{long.OCR.Chandra.MaxTokens, long.OCR.Chandra.Layout, long.OCR.DPIFor("chandra")})
	assert.Equal(t, "key", long.OCR.Chandra.APIKey)
	assert.Equal(t, config.Default().OCR.Chandra, cfg.OCR.Chandra, "the original is unchanged")

	_, err = cfg.WithOverrides(named[1])
	assert.ErrorContains(t, err, `"perfect" is not one of`)
	assert.ErrorContains(t, err, "max_concurrency: not a setting of paddle")
	assert.ErrorContains(t, err, "vlm.model: not a setting of paddle")
	_, err = cfg.WithOverrides(named[2])
	assert.ErrorContains(t, err, `engine "easyocr" is not one of`)

	_, _, err = load(t, "ocr: {engine_configs: [{id: paddle, engine: paddle}]}")
	assert.ErrorContains(t, err, "needs an id")
}

func TestShippedFilesLoad(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("..", "..", "..", "configs", name))
		require.NoError(t, err)
		return string(text)
	}
	example := read("quire.example.yaml")
	assert.Equal(t, values(t, mustLoad(t, "")), values(t, mustLoad(t, example)), "the example shows the defaults")

	example = regexp.MustCompile(`(?m)^  #(\S|  )`).ReplaceAllString(example, "  $1")
	example = regexp.MustCompile(`_file: .*`).ReplaceAllString(example, "_file: "+write(t, "secret"))
	assert.Len(t, mustLoad(t, example).OCR.EngineConfigs, 1)
	assert.Equal(t, "paddle", mustLoad(t, read("coderai.yaml")).OCR.ReaderFor("surya"))
	assert.Len(t, mustLoad(t, "ocr: {engine_configs: [{id: surya, engine: paddle}]}").OCR.EngineConfigs, 1)
}

func TestPrintedSettingsLoadAgain(t *testing.T) {
	cfg := mustLoad(t, "ocr: {lang: no, engine_configs: [{id: a, engine: paddle, overrides: {dpi: 100}}]}")
	assert.Equal(t, values(t, cfg), values(t, mustLoad(t, describe(t, cfg))))
}

func FuzzAnyFileLoadsOrIsRefused(f *testing.F) {
	for _, seed := range []string{
		"ocr: &a {dpi: 100}\nlog: *a", "ocr: &a {engine_configs: [*a]}",
		"a: &a {b: *a}", "server: {tokens: [a, [b]]}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "_file") {
			return // it would open whatever path the fuzzer made up
		}
		if cfg, _, err := load(t, text); err == nil {
			require.NotEmpty(t, describe(t, cfg))
		}
	})
}
