package api

import (
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"quire/internal/api/mistral"
	"quire/internal/document"
	"quire/internal/format"
)

// speaksMistral reports whether a request is part of Mistral's API, whose clients look for keys of their own in an error.
func speaksMistral(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return strings.HasPrefix(r.URL.Path, "/v1/files") || strings.TrimSuffix(r.URL.Path, "/") == "/v1/ocr" && mediaType == "application/json"
}

// mistralOCR is POST /v1/ocr with a JSON body.
func (s *Server) mistralOCR(w http.ResponseWriter, r *http.Request) error {
	// Base64 takes a third more, and escapes and line breaks add to that.
	limit := s.opts.Limits.UploadBytes
	body, err := openBody(r, limit, limit+formSlack, s.uploadTooLarge())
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

	var file upload
	// All of the body but its data URI is kept.
	text := &struct{ io.Reader }{held{body, c.memory}}
	save := func(content io.Reader) (err error) {
		defer s.timeSpooling(time.Now())
		text.Reader = body
		defer func() { text.Reader = held{body, c.memory} }()
		file, err = c.save(content)
		return err
	}
	req, err := mistral.Decode(text, save)
	if err != nil {
		return invalidJSON(err)
	}
	o, err := s.mistralOrder(r, req)
	if err != nil {
		return err
	}
	if file.path == "" {
		if err := s.obtain(r, req.Document, save); err != nil {
			return err
		}
	}

	result, summary, err := s.readFile(w, c, file, o)
	if err != nil {
		return err
	}
	reply, err := mistral.NewReply(req, result, summary, file.size)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	return reply.Write(w)
}

func (s *Server) mistralOrder(r *http.Request, req *mistral.Request) (*order, error) {
	if req.Document == (mistral.Document{}) {
		return nil, invalid(problem{Type: "missing", Loc: []string{"body", "document"}, Msg: "Field required, with a document_url, an image_url or a file_id"})
	}
	if err := req.Check(); err != nil {
		return nil, err
	}
	o := &order{format: format.JSON, schema: req.AnnotationSchema()}
	req.Annotation = nil // decoded, it takes many times the size that was charged
	o.structured, o.request.Pages = o.schema != "", string(req.Pages)
	// Mistral's own model names all stand for the default engine.
	for _, engine := range s.opts.Pipeline.Engines() {
		if strings.EqualFold(engine.Name, req.Model) {
			o.request.Engine = engine.Name
		}
	}
	return o, s.resolve(r, o)
}

// obtain gives save a document that did not come in the request.
func (s *Server) obtain(r *http.Request, where mistral.Document, save func(io.Reader) error) (err error) {
	var content io.ReadCloser
	if where.URL() == "" {
		_, content, err = s.opts.Files.Open(r.Context(), owner(r), where.FileID)
	} else if link, ours := parseSignedURL(where.URL()); ours {
		_, content, err = s.openSigned(r, link)
	} else {
		content, err = s.opts.Fetcher.Open(r.Context(), where.URL())
	}
	if err != nil {
		return err
	}
	defer content.Close()
	return save(content)
}

// readFile is the work of a call whose reply has no way to say that nothing was read.
func (s *Server) readFile(w http.ResponseWriter, c *call, file upload, o *order) (*document.Result, *format.Summary, error) {
	out, err := s.produce(c, file, o)
	if err != nil {
		return nil, nil, err
	}
	summary, err := summarise(w, out.result)
	if err != nil {
		return nil, nil, err
	}
	if unread := s.nothingRead(summary); unread != nil {
		return nil, nil, unread
	}
	return out.result, summary, nil
}
