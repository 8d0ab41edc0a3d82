package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"quire/internal/format"
)

// Upload is a file to read, and how.
type Upload struct {
	// Name is what the file is sent as, if that is not its own name.
	Path, Name string
	Format     format.Format
	// Fields are the API's form fields.
	Fields map[string]string
}

// Outcome is what the server says of a document besides its content.
type Outcome struct {
	Pages int
	// Tally is nil if the server gives none.
	Tally *format.Tally
	// These list pages as "0,2-4", or are empty.
	Unread, Degraded, Doubtful, NoText string
	// Repaired says what was wrong with a damaged file that could still be read.
	Repaired string
	// Rasterized and Removed list pages of a PDF, and Dropped the kinds of things that PDF/A had no place for.
	Rasterized, Removed, Dropped string
}

// Read has a file read in one call, and writes the result to out.
func (c *Client) Read(ctx context.Context, upload Upload, out io.Writer) (Outcome, error) {
	return c.fetch(ctx, call{method: http.MethodPost, path: "/v1/ocr", upload: &upload}, upload.Format, out)
}

// fetch makes a call that answers with a document.
func (c *Client) fetch(ctx context.Context, call call, f format.Format, out io.Writer) (Outcome, error) {
	resp, err := c.send(ctx, call)
	if err != nil {
		return Outcome{}, err
	}
	defer resp.Body.Close()
	if f == format.NDJSON {
		return copyRecords(out, resp.Body)
	}
	pages, err := strconv.Atoi(resp.Header.Get("X-OCR-Num-Pages"))
	if err != nil {
		return Outcome{}, errors.New("the reply is not Quire's, or a proxy has removed its X-OCR headers")
	}
	if _, err := io.Copy(out, resp.Body); err != nil {
		return Outcome{}, fmt.Errorf("save the reply: %w", err)
	}
	var tally *format.Tally
	_ = json.Unmarshal([]byte(resp.Header.Get("X-OCR-Tally")), &tally) // it only describes the result
	return Outcome{
		Tally:    tally,
		Pages:    pages,
		Unread:   resp.Header.Get("X-OCR-Unread-Pages"),
		Degraded: resp.Header.Get("X-OCR-Degraded-Pages"),
		Doubtful: resp.Header.Get("X-OCR-Doubtful-Pages"),
		NoText:   resp.Header.Get("X-OCR-No-Text-Pages"),
		Repaired: resp.Header.Get("X-OCR-Repaired"),

		Rasterized: resp.Header.Get("X-OCR-Rasterized-Pages"),
		Removed:    resp.Header.Get("X-OCR-Removed-Pages"),
		Dropped:    resp.Header.Get("X-OCR-PDFA-Dropped"),
	}, nil
}

// attach makes the upload a request's body, streamed from disk with its length known.
func (u Upload) attach(req *http.Request) error {
	var frame bytes.Buffer // writing to it cannot fail
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("format", string(u.Format))
	for name, value := range u.Fields {
		_ = form.WriteField(name, value)
	}
	_, _ = form.CreateFormFile("file", filepath.Base(cmp.Or(u.Name, u.Path)))
	split := frame.Len()
	_ = form.Close()

	file, err := os.Open(u.Path)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		_ = file.Close()
		return err
	}
	head, tail := bytes.NewReader(frame.Bytes()[:split]), bytes.NewReader(frame.Bytes()[split:])
	req.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(head, io.NewSectionReader(file, 0, size), tail), file}
	req.ContentLength = int64(frame.Len()) + size
	req.Header.Set("Content-Type", form.FormDataContentType())
	// A full queue then refuses before the file is sent.
	req.Header.Set("Expect", "100-continue")
	return nil
}
