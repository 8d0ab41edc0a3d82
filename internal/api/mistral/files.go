package mistral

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

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/jobs/store"
)

const (
	filePurpose = "ocr"

	usualListLength, maxListLength = 100, 1000
	usualLinkHours, maxLinkHours   = 24, 168
	maxFileHours                   = 1_000_000
)

type fileHead struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Deleted bool   `json:"deleted"`
}

type fileObject struct {
	fileHead
	Bytes      int64  `json:"bytes"`
	Filename   string `json:"filename"`
	MediaType  string `json:"mimetype"`
	Created    int64  `json:"created_at"`
	Expires    int64  `json:"expires_at"`
	Purpose    string `json:"purpose"`
	SampleType string `json:"sample_type"`
	Source     string `json:"source"`
}

func newFileObject(file store.File) fileObject {
	return fileObject{
		fileHead: fileHead{ID: file.ID, Object: "file"}, Bytes: file.Size, Filename: file.Name, MediaType: file.MediaType,
		Created: file.Created.Unix(), Expires: file.Expires.Unix(), Purpose: file.Purpose, SampleType: "ocr_input", Source: "upload",
	}
}

func (h handlers) putFile(w http.ResponseWriter, r *http.Request) error {
	c, err := h.AdmitForm(r, server.FormSpec{WhenFull: server.Wait})
	if err != nil {
		return err
	}
	defer c.Close()
	purpose := cmp.Or(c.Form.Text("purpose"), filePurpose)
	hours := c.Form.Within("expiry", 1, maxFileHours, maxFileHours)
	if err := c.Form.RefuseOptions(); err != nil {
		return err
	}
	if purpose != filePurpose {
		return document.Errorf(document.CodeInvalidField, "purpose must be %s", filePurpose)
	}
	sent := c.Files[0]
	if sent.Err != nil {
		return sent.Err
	}
	file := store.File{Name: sent.Name, Purpose: purpose, MediaType: sent.MediaType}
	file.Expires = time.Now().Add(time.Duration(hours) * time.Hour)
	file, err = h.Files.Put(r.Context(), server.Owner(r), file, sent.Path)
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, newFileObject(file))
}

func (h handlers) listFiles(w http.ResponseWriter, r *http.Request) error {
	query := server.QueryForm(r)
	page, size := query.Within("page", 0, math.MaxInt32, 0), query.Within("page_size", 1, maxListLength, usualListLength)
	purpose := cmp.Or(query.Text("purpose"), filePurpose)
	// Mistral's other filters. A caller who trusted one might go on to delete every file.
	query.Refuse("search", "sample_type", "source", "mimetypes")
	if err := query.Err(); err != nil {
		return err
	}
	list, total := server.StartList(w, "data"), 0
	if purpose == filePurpose {
		var err error
		total, err = h.Files.List(r.Context(), server.Owner(r), page*size, size, func(file store.File) error {
			return list.Add(newFileObject(file))
		})
		if err != nil {
			return err
		}
	}
	return list.End(struct {
		Object string `json:"object"`
		Total  int    `json:"total"`
	}{"list", total})
}

func (h handlers) getFile(w http.ResponseWriter, r *http.Request) error {
	file, err := h.Files.Get(r.Context(), server.Owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, newFileObject(file))
}

func (h handlers) deleteFile(w http.ResponseWriter, r *http.Request) error {
	id := chi.URLParam(r, "id")
	if err := h.Files.Delete(r.Context(), server.Owner(r), id); err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, fileHead{ID: id, Object: "file", Deleted: true})
}

func (h handlers) fileContent(w http.ResponseWriter, r *http.Request) error {
	file, content, err := h.Files.Open(r.Context(), server.Owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	return sendFile(w, r, file, content)
}

func sendFile(w http.ResponseWriter, r *http.Request, file store.File, content io.ReadCloser) error {
	defer content.Close()
	server.OfferAs(w.Header(), file.Name)
	w.Header().Set("Content-Type", "application/octet-stream")
	return server.SendFile(w, r, content, file.Size, file.ID)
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

func (h handlers) signFile(w http.ResponseWriter, r *http.Request) error {
	query := server.QueryForm(r)
	hours := query.Within("expiry", 1, maxLinkHours, usualLinkHours)
	if err := query.Err(); err != nil {
		return err
	}
	id, until := chi.URLParam(r, "id"), time.Now().Add(time.Duration(hours)*time.Hour)
	signature, err := h.Files.Sign(r.Context(), server.Owner(r), server.Token(r), id, until)
	if err != nil {
		return err
	}
	proof := url.Values{"expires": {strconv.FormatInt(until.Unix(), 10)}, "signature": {signature}}
	return server.WriteJSON(w, http.StatusOK, map[string]string{"url": h.BaseURL(r) + signedPath + id + "?" + proof.Encode()})
}

func (h handlers) signedFile(w http.ResponseWriter, r *http.Request) error {
	link, _ := parseSignedURL(r.URL.String())
	file, content, err := h.openSigned(r, link)
	if err != nil {
		return err
	}
	return sendFile(w, r, file, content)
}

func (h handlers) openSigned(r *http.Request, link signedLink) (store.File, io.ReadCloser, error) {
	return h.Files.OpenSigned(r.Context(), link.id, link.until, link.signature, h.Teams())
}
