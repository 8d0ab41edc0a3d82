package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"quire/internal/api/openwebui/plaintext"
	"quire/internal/document"
	"quire/internal/format"
)

// process is Open WebUI's external loader: a raw file in, and its text out, an object a page.
func (s *Server) process(w http.ResponseWriter, r *http.Request) error {
	body, err := openBody(r, s.opts.Limits.UploadBytes, 0, s.uploadTooLarge())
	if err != nil {
		return err
	}
	c, err := s.admit(r, patient)
	if err != nil {
		return err
	}
	defer c.close()

	if c.form.refuseOtherFields(); c.form.err() != nil {
		return c.form.err()
	}

	began := time.Now()
	file, err := c.save(body)
	if err = cmp.Or(err, file.err); err != nil {
		return err
	}
	s.timeSpooling(began)
	file.mediaType = r.Header.Get("Content-Type")
	if file.name, err = url.PathUnescape(r.Header.Get("X-Filename")); err != nil {
		file.name = r.Header.Get("X-Filename")
	}

	content, err := os.Open(file.path)
	if err != nil {
		return err
	}
	defer content.Close()
	if !plaintext.Is(content, file.name, file.mediaType) {
		return s.processPages(w, c, file)
	}

	c.ticket.Done()
	metadata, err := json.Marshal(map[string]string{"source": file.name})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	if _, err := fmt.Fprintf(w, `[{"metadata":%s,"page_content":`, metadata); err != nil {
		return err
	}
	if err := plaintext.WriteJSON(direct(r), content, file.mediaType); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, "}]")
	return err
}

func (s *Server) processPages(w http.ResponseWriter, c *call, file upload) error {
	result, summary, err := s.readFile(w, c, file, &order{format: format.JSON})
	if document.CodeOf(err) == document.CodeUnsupportedFormat {
		return document.Errorf(codeUnsupportedMedia, "%s. To have Open WebUI read such files itself and send only PDFs here, "+
			"set CONTENT_EXTRACTION_ENGINE=mistral_ocr, and MISTRAL_OCR_API_BASE_URL to this server's address with /v1", document.AsError(err).Message)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	return format.WriteArray(w, result.Pages, func(page *document.Page) any {
		// Vector stores take only flat values, and no nulls.
		metadata := map[string]any{
			"source": file.name, "page": page.Index, "page_label": strconv.Itoa(page.Index + 1), "total_pages": summary.NumPages,
		}
		if page.Unread != "" {
			metadata["unread"] = page.Unread
		}
		return map[string]any{"page_content": format.PageMarkdown(page), "metadata": metadata}
	})
}
