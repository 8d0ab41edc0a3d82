// Package openwebui is Open WebUI's external loader: a raw file in, and its text out, an object a page.
package openwebui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"quire/internal/api/openwebui/plaintext"
	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/structure"
	"quire/internal/task"
)

// Mount adds the route, which is described in api/openapi.
func Mount(s *server.Server) { s.Private.Put("/process", s.Handle(handlers{s}.process)) }

type handlers struct{ *server.Server }

// pageObject is one page's text. Vector stores take only flat metadata, and no nulls.
type pageObject struct {
	Content  string   `json:"page_content"`
	Metadata metadata `json:"metadata"`
}

type metadata struct {
	Source     string `json:"source"`
	Page       int    `json:"page"`
	PageLabel  string `json:"page_label"`
	TotalPages int    `json:"total_pages"`
	Unread     string `json:"unread,omitempty"`
}

func (h handlers) process(w http.ResponseWriter, r *http.Request) error {
	c, body, err := h.AdmitBody(r, 0)
	if err != nil {
		return err
	}
	defer c.Close()
	file, err := c.Save(body)
	if err = cmp.Or(err, file.Err); err != nil {
		return err
	}
	file.MediaType = r.Header.Get("Content-Type")
	if file.Name, err = url.PathUnescape(r.Header.Get("X-Filename")); err != nil {
		file.Name = r.Header.Get("X-Filename")
	}

	content, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	if !plaintext.Is(content, file.Name, file.MediaType) {
		return processPages(w, c, file)
	}

	c.Ticket.Done()
	source, err := json.Marshal(file.Name)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	if _, err := fmt.Fprintf(w, `[{"metadata":{"source":%s},"page_content":`, source); err != nil {
		return err
	}
	if err := plaintext.WriteJSON(server.Direct(r), content, file.MediaType); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, "}]")
	return err
}

func processPages(w http.ResponseWriter, c *server.Call, file server.Upload) error {
	result, summary, err := c.ReadOrFail(w, file, task.Spec{Task: task.OCR})
	if document.CodeOf(err) == document.CodeUnsupportedFormat {
		return document.Errorf(server.CodeUnsupportedMedia, "%s. To have Open WebUI read such files itself and send only PDFs here, "+
			"set CONTENT_EXTRACTION_ENGINE=mistral_ocr, and MISTRAL_OCR_API_BASE_URL to this server's address with /v1",
			document.AsError(err).Message)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	return format.WriteValue(w, format.BlockArray(result.Pages, func(page structure.Page) any {
		return pageObject{format.BlocksMarkdown(page.Joined(), format.Options{Margins: format.MarginsKeep}), metadata{
			Source: file.Name, Page: page.Index, PageLabel: strconv.Itoa(page.Index + 1), TotalPages: summary.NumPages, Unread: page.Unread,
		}}
	}))
}
