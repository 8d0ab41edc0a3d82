package api

import (
	"cmp"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"quire/internal/document"
	"quire/internal/jobs/store"
)

// fileObject is a stored file as Mistral's API describes it.
func fileObject(file store.File) map[string]any {
	return map[string]any{
		"id": file.ID, "object": "file", "bytes": file.Size, "filename": file.Name, "mimetype": file.MediaType,
		"created_at": file.Created.Unix(), "expires_at": file.Expires.Unix(), "deleted": false,
		"purpose": file.Purpose, "sample_type": "ocr_input", "source": "upload",
	}
}

const filePurpose = "ocr"

func (s *Server) putFile(w http.ResponseWriter, r *http.Request) error {
	c, err := s.accept(r, uploadSpec{caller: patient})
	if err != nil {
		return err
	}
	defer c.close()
	purpose := cmp.Or(c.form.text("purpose"), filePurpose)
	c.form.refuseOtherFields()
	if err := c.form.err(); err != nil {
		return err
	}
	if purpose != filePurpose {
		return document.Errorf(document.CodeInvalidField, "purpose must be %s", filePurpose)
	}
	sent := c.files[0]
	if sent.err != nil {
		return sent.err
	}
	file, err := s.opts.Files.Put(r.Context(), owner(r), store.File{Name: sent.name, Purpose: purpose, MediaType: sent.mediaType}, sent.path)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, fileObject(file))
}

func (s *Server) listFiles(w http.ResponseWriter, r *http.Request) error {
	query := queryForm(r)
	page, size := query.within("page", 0, math.MaxInt32, 0), query.within("page_size", 1, 1000, 100)
	purpose := cmp.Or(query.text("purpose"), filePurpose)
	// Mistral's other filters. A caller who trusted one might go on to delete every file.
	query.refuse("search", "sample_type", "source", "mimetypes")
	if err := query.err(); err != nil {
		return err
	}
	list, total := startList(w, "data"), 0
	if purpose == filePurpose {
		var err error
		total, err = s.opts.Files.List(r.Context(), owner(r), page*size, size, func(file store.File) error { return list.add(fileObject(file)) })
		if err != nil {
			return err
		}
	}
	return list.end(map[string]any{"object": "list", "total": total})
}

func (s *Server) getFile(w http.ResponseWriter, r *http.Request) error {
	file, err := s.opts.Files.Get(r.Context(), owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, fileObject(file))
}

func (s *Server) deleteFile(w http.ResponseWriter, r *http.Request) error {
	id := chi.URLParam(r, "id")
	if err := s.opts.Files.Delete(r.Context(), owner(r), id); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"id": id, "object": "file", "deleted": true})
}

func (s *Server) fileContent(w http.ResponseWriter, r *http.Request) error {
	file, content, err := s.opts.Files.Open(r.Context(), owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	return sendFile(w, r, file, content)
}

func sendFile(w http.ResponseWriter, r *http.Request, file store.File, content io.ReadCloser) error {
	defer content.Close()
	offerAs(w.Header(), file.Name)
	w.Header().Set("Content-Type", "application/octet-stream")
	return fileDownload(r, content, file.Size, file.ID).send(w, r)
}

const signedPath = "/v1/signed/"

// signedLink is what a signed URL says.
type signedLink struct {
	id, signature string
	until         time.Time
}

// parseSignedURL recognises this server's own links. The host is not looked at: a
// server has many names, and it is the signature that proves where a link is from.
func parseSignedURL(address string) (signedLink, bool) {
	u, err := url.Parse(address)
	if err != nil {
		return signedLink{}, false
	}
	_, id, ours := strings.Cut(u.Path, signedPath)
	query := u.Query()
	until, _ := strconv.ParseInt(query.Get("expires"), 10, 64) // 0 has expired
	return signedLink{id: id, signature: query.Get("signature"), until: time.Unix(until, 0)}, ours
}

func (s *Server) signFile(w http.ResponseWriter, r *http.Request) error {
	query := queryForm(r)
	hours := query.within("expiry", 1, 168, 24)
	if err := query.err(); err != nil {
		return err
	}
	id, until := chi.URLParam(r, "id"), time.Now().Add(time.Duration(hours)*time.Hour)
	signature, err := s.opts.Files.Sign(r.Context(), owner(r), id, until)
	if err != nil {
		return err
	}
	proof := url.Values{"expires": {strconv.FormatInt(until.Unix(), 10)}, "signature": {signature}}
	return writeJSON(w, http.StatusOK, map[string]string{"url": s.baseURL(r) + signedPath + id + "?" + proof.Encode()})
}

func (s *Server) signedFile(w http.ResponseWriter, r *http.Request) error {
	link, _ := parseSignedURL(r.URL.String())
	file, content, err := s.openSigned(r, link)
	if err != nil {
		return err
	}
	return sendFile(w, r, file, content)
}

func (s *Server) openSigned(r *http.Request, link signedLink) (store.File, io.ReadCloser, error) {
	return s.opts.Files.OpenSigned(r.Context(), link.id, link.until, link.signature, s.hasAccess)
}
