package api

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	"quire/internal/document"
	"quire/internal/format"
)

// reply is a document, read, and the form to send it in.
type reply struct {
	name   string // of the upload
	format format.Format
	// result has its Pages from replyPages.
	result *document.Result
	// pdf is the body for format.PDF.
	pdf *download
	// etag, if set, lets a download of any other format be resumed.
	etag string
}

// writeResult settles the status, and then streams the reply.
func (s *Server) writeResult(w http.ResponseWriter, r *http.Request, out reply) error {
	summary, err := summarise(w, out.result)
	if err != nil {
		return err
	}
	header := w.Header()
	if unread := s.nothingRead(summary); unread != nil {
		unread = s.record(r, unread)
		header.Set("Content-Type", format.JSON.ContentType())
		w.WriteHeader(s.opts.UnreadStatus)
		return format.WriteJSON(w, out.result,
			format.Field{Key: "error", Value: map[string]any{"message": unread.Message, "type": unread.Code}},
			format.Field{Key: "detail", Value: unread.Message},
			format.Field{Key: "code", Value: unread.Code})
	}

	header.Set("Content-Type", out.format.ContentType())
	if out.format != format.JSON {
		stem := strings.TrimSuffix(path.Base(cmp.Or(out.name, "document")), path.Ext(out.name))
		offerAs(header, stem+out.format.Extension())
	}
	if out.format == format.PDF {
		return out.pdf.send(w, r)
	}
	body := download{etag: out.etag, to: w, write: func(to io.Writer) error { return format.Write(to, out.format, out.result) }}
	return body.send(w, r)
}

// offerAs has a browser save what a user sent, and never run it on this origin.
func offerAs(header http.Header, filename string) {
	// No common file system takes a longer name, and proxies refuse long headers.
	const maxName, maxExtension = 255, 16
	if len(filename) > maxName {
		extension := path.Ext(filename)
		if len(extension) > maxExtension {
			extension = ""
		}
		filename = strings.ToValidUTF8(filename[:maxName-len(extension)], "") + extension
	}
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
}

// nothingRead is the error for a document that has unread pages and no text, unless that is to be a 200.
func (s *Server) nothingRead(summary *format.Summary) *document.Error {
	if !summary.NothingRead() || s.opts.UnreadStatus < http.StatusBadRequest {
		return nil
	}
	first := summary.FirstUnread
	return document.Errorf(document.CodeUnread, "no text was read, and %d of %d page(s) are unread; page %d: %s",
		summary.Unread.Count, summary.NumPages, first.Page, first.Why)
}

// summarise adds up the pages, and says in headers what most formats have no place for.
func summarise(w http.ResponseWriter, result *document.Result) (*format.Summary, error) {
	summary, err := format.Summarise(result.Pages)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"X-OCR-Engine":         result.Engine,
		"X-OCR-Num-Pages":      strconv.Itoa(summary.NumPages),
		"X-OCR-Unread-Pages":   summary.Unread.String(),
		"X-OCR-Degraded-Pages": summary.Degraded.String(),
		"X-OCR-Repaired":       result.Repaired,
	} {
		if value != "" {
			w.Header()[name] = []string{value}
		}
	}
	return summary, nil
}
