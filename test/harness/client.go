package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// Client calls a server.
type Client struct {
	URL   string
	Token string
	// HTTP is nil for the default client.
	HTTP *http.Client
}

// As is a client of the same server with another token, or with none.
func (c Client) As(token string) Client { return Client{URL: c.URL, Token: token, HTTP: c.HTTP} }

// Request is one call. With no Method it is a GET.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         []byte
}

// With adds a header.
func (r Request) With(name, value string) Request {
	header := http.Header{}
	maps.Copy(header, r.Header)
	header.Set(name, value)
	r.Header = header
	return r
}

// Part is a field or a file of a form.
type Part struct {
	Name, Filename string
	Data           []byte
}

// Field is a part with a value.
func Field(name, value string) Part { return Part{Name: name, Data: []byte(value)} }

// File is a part with an upload.
func File(name, filename string, data []byte) Part {
	return Part{Name: name, Filename: filename, Data: data}
}

// Form is a multipart POST of the parts, in order.
func Form(path string, parts ...Part) Request {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writes to a buffer do not fail.
	for _, part := range parts {
		if part.Filename == "" {
			_ = form.WriteField(part.Name, string(part.Data))
			continue
		}
		w, _ := form.CreateFormFile(part.Name, part.Filename)
		_, _ = w.Write(part.Data)
	}
	_ = form.Close()
	return Request{Method: http.MethodPost, Path: path, Body: body.Bytes()}.With("Content-Type", form.FormDataContentType())
}

// Upload is a form with one file. The fields are names and values by turns.
func Upload(path string, data []byte, fields ...string) Request {
	parts := []Part{File("file", "upload", data)}
	for i := 0; i < len(fields); i += 2 {
		parts = append(parts, Field(fields[i], fields[i+1]))
	}
	return Form(path, parts...)
}

// JSON is a POST of a JSON text.
func JSON(path, body string) Request {
	return Request{Method: http.MethodPost, Path: path, Body: []byte(body)}.With("Content-Type", "application/json")
}

// Build makes the HTTP request, for a test that streams the reply or hangs up.
func (c Client) Build(ctx context.Context, r Request) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodGet), c.URL+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Close = true // so that no idle connection outlives its test
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	maps.Copy(req.Header, r.Header)
	return req, nil
}

// Try makes a call and reads the whole reply. Any goroutine may use it.
func (c Client) Try(r Request) (*Reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	defer cancel()
	req, err := c.Build(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	return &Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}

// Do is Try, and fails the test if no whole reply comes.
func (c Client) Do(tb testing.TB, r Request) *Reply {
	tb.Helper()
	reply, err := c.Try(r)
	require.NoError(tb, err)
	return reply
}

// Get fetches a path.
func (c Client) Get(tb testing.TB, path string) *Reply {
	tb.Helper()
	return c.Do(tb, Request{Path: path})
}

// OCR posts a file to /v1/ocr. The fields are names and values by turns.
func (c Client) OCR(tb testing.TB, data []byte, fields ...string) *Reply {
	tb.Helper()
	return c.Do(tb, Upload("/v1/ocr", data, fields...))
}

// Reply is a whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Expect ends the test unless the reply has this status.
func (r *Reply) Expect(tb testing.TB, status int) *Reply {
	tb.Helper()
	require.Equal(tb, status, r.Status, "%.2000s", r.Body)
	return r
}

// Decode reads the body as JSON.
func (r *Reply) Decode(tb testing.TB, into any) {
	tb.Helper()
	require.NoError(tb, json.Unmarshal(r.Body, into), "%.2000s", r.Body)
}

// Object is the body as a JSON object.
func (r *Reply) Object(tb testing.TB) (object map[string]any) {
	tb.Helper()
	r.Decode(tb, &object)
	return object
}

// Document is the body of a 200 from /v1/ocr.
func (r *Reply) Document(tb testing.TB) (doc Document) {
	tb.Helper()
	r.Expect(tb, http.StatusOK).Decode(tb, &doc)
	return doc
}

// Document is the part of a document object that tests most often look at.
type Document struct {
	Engine      string `json:"engine"`
	Lang        string `json:"lang"`
	NumPages    int    `json:"num_pages"`
	Text        string `json:"text"`
	Pages       []Page `json:"pages"`
	BlankPages  []int  `json:"blank_pages"`
	UnreadPages []struct {
		Page int    `json:"page"`
		Why  string `json:"why"`
	} `json:"unread_pages"`
}

// Page is the part of a page object that tests most often look at.
type Page struct {
	Index  int            `json:"index"`
	Text   string         `json:"text"`
	Width  int            `json:"width"`
	Height int            `json:"height"`
	Meta   map[string]any `json:"meta"`
}
