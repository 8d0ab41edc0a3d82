package mistral

import (
	"io"
	"net/http"
	"strings"

	"quire/internal/api/server"
	"quire/internal/format"
	"quire/internal/task"
)

// ocr is POST /v1/ocr with a JSON body.
func (h handlers) ocr(w http.ResponseWriter, r *http.Request) error {
	// Base64 takes a third more, and escapes and line breaks add to that.
	c, body, err := h.AdmitBody(r, h.Limits.UploadBytes+server.FormSlack)
	if err != nil {
		return err
	}
	defer c.Close()

	var file server.Upload
	text, save := c.AroundFile(body, &file)
	req, err := Decode(text, save)
	if err != nil {
		return server.InvalidJSON(err)
	}
	spec, err := h.checkedSpec(c, req)
	if err != nil {
		return err
	}
	if file.Path == "" {
		if err := h.obtain(r, req.Document, save); err != nil {
			return err
		}
	}

	result, summary, err := c.ReadOrFail(w, file, spec)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	return WriteReply(w, req, result, summary, file.Size)
}

// checkedSpec is the task that a request asks for.
func (h handlers) checkedSpec(c *server.Call, req *Request) (task.Spec, error) {
	spec := task.Spec{Task: task.OCR, Output: task.Output{Format: format.JSON}}
	if req.Document == (Document{}) {
		return spec, server.Invalid(server.Problem{
			Type: "missing", Loc: []string{"body", "document"}, Msg: "Field required, with a document_url, an image_url or a file_id",
		})
	}
	if err := req.Check(); err != nil {
		return spec, err
	}
	spec.Request.Pages, spec.Structured, spec.Schema = string(req.Pages), req.Annotation != nil, req.AnnotationSchema()
	spec.Request.Images, spec.Request.PagesIfThere = req.IncludeImages, true
	req.Annotation = nil // decoded, it takes many times the size that was reserved
	// Mistral's own model names all stand for the default engine.
	for _, engine := range h.Pipeline.Engines() {
		if strings.EqualFold(engine.Name, req.Model) {
			spec.Request.Engine = engine.Name
		}
	}
	err := h.Tasks.Check(c.Request.Context(), &spec, c.Memory)
	return spec, err
}

// obtain gives save a document that did not come in the request.
func (h handlers) obtain(r *http.Request, where Document, save func(io.Reader) error) (err error) {
	var content io.ReadCloser
	if where.URL() == "" {
		_, content, err = h.Files.Open(r.Context(), server.Owner(r), where.FileID)
	} else if link, ours := parseSignedURL(where.URL()); ours {
		_, content, err = h.openSigned(r, link)
	} else {
		content, err = h.Fetcher.Open(r.Context(), where.URL())
	}
	if err != nil {
		return err
	}
	defer content.Close()
	return save(content)
}
