package mistral_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/api/mistral"
	"quire/internal/api/server/inline"
	"quire/internal/document"
)

func decode(body string) (req *mistral.Request, saved string, err error) {
	req, err = mistral.Decode(iotest.HalfReader(strings.NewReader(body)), func(content io.Reader) error {
		data, err := io.ReadAll(content)
		saved = string(data)
		return err
	})
	return req, saved, err
}

func TestEveryWayToSendADataURI(t *testing.T) {
	const content = "\xfb\xff\xfeh" // "+//+aA==" in base64
	for name, where := range map[string]string{
		"document":      `{"type":"document_url","document_url":"data:application/pdf;base64,+//+aA=="}`,
		"image":         `{"image_url":"DATA:image/png;BASE64,+//+aA=="}`,
		"nested image":  `{ "image_url" : { "detail":"high", "url" : "data:;base64,+//+aA==" } }`,
		"escaped":       `{"document_url":"data:image\/png;base64,\u002B\/\/\u002baA\u003d\u003d"}`,
		"wrapped":       `{"document_url":"data:;base64,+//+\r\naA==\n"}`,
		"URL-safe, raw": `{"document_url":"data:;base64,-__-aA"}`,
	} {
		req, saved, err := decode(`{"document_annotation_prompt":"data: \"url\":","document":` + where + `,"pages":[0,2],"table_format":null}`)
		require.NoError(t, err, name)
		assert.Equal(t, content, saved, name)
		assert.Equal(t, inline.Taken, req.Document.URL(), name)
		assert.EqualValues(t, "0,2", req.Pages, name)
		assert.Equal(t, `data: "url":`, req.AnnotationPrompt, name)
	}
}

func TestABodyIsReadHoweverItWasSaved(t *testing.T) {
	const body = `{"document":{"document_url":"data:;base64,aA"}}`
	for _, saved := range []string{"\ufeff" + body, "\xff\xfe" + strings.Join(strings.Split(body, ""), "\x00") + "\x00"} {
		_, content, err := decode(saved)
		require.NoError(t, err)
		assert.Equal(t, "h", content)
	}
}

func TestBadBodiesNameTheirFault(t *testing.T) {
	for body, want := range map[string]string{
		`{"document":{"document_url":"data:text/plain,hello"}}`:                         "must have the form",
		`{"document":{"document_url":"data:;base64,a*b?"}}`:                             "not valid base64",
		`{"document":{"document_url":"data:;base64,aGVsb"}}`:                            "not valid base64",
		`{"document":{"document_url":"data:;base64,aGVs`:                                "ends inside",
		`{"document":{"document_url":"data:;base64,aA","image_url":"data:;base64,aA"}}`: "not several",
		`{"model":"` + strings.Repeat("x", 1<<20) + `"}`:                                "under 64 KiB",
	} {
		_, _, err := decode(body)
		require.Error(t, err)
		assert.True(t, document.CodeOf(err).CallerFault())
		assert.Contains(t, err.Error(), want)
	}
}

type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(r)
	}
	return len(p), nil
}

func TestADataURIIsNotHeld(t *testing.T) {
	const size = 24 << 20
	body := io.MultiReader(strings.NewReader(`{"document":{"document_url":"data:;base64,`),
		io.LimitReader(repeated('A'), size/3*4), strings.NewReader(`"}}`))
	var before, after runtime.MemStats
	var saved int64
	runtime.ReadMemStats(&before)
	_, err := mistral.Decode(body, func(content io.Reader) (err error) {
		saved, err = io.Copy(io.Discard, content)
		return err
	})
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.EqualValues(t, size, saved)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"document":{"image_url":{"url":"data:;base64,aA\u003d"}}}`, []byte("scan"))
	f.Add(`"document":"\\`, []byte{})
	f.Fuzz(func(t *testing.T, text string, content []byte) {
		_, _, _ = decode(text) // any body must end without a panic

		if len(text) > 1000 {
			return
		}
		body, err := json.Marshal(map[string]any{
			"aside": map[string]string{"url": text}, "model": text,
			"document": map[string]string{"document_url": "data:;base64," + base64.StdEncoding.EncodeToString(content)},
		})
		require.NoError(t, err)
		var plain mistral.Request
		require.NoError(t, json.Unmarshal(body, &plain))

		req, saved, err := decode(string(body))
		require.NoError(t, err)
		assert.Equal(t, plain.Model, req.Model)
		assert.Equal(t, string(content), saved)
	})
}
