package server

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"quire/internal/document"
	"quire/internal/resource/spool"
)

// download is the body of a 200.
type download struct {
	// etag is set for a body that is the same each time, which can then be sent in part.
	etag string
	// size is 0 for a body that has to be written to be measured.
	size  int64
	write func(io.Writer) error
	to    io.Writer
}

// SendFile answers with content that is stored already. With an etag, it can be sent in part.
func SendFile(w http.ResponseWriter, r *http.Request, content io.Reader, size int64, etag string) error {
	return download{etag: etag, size: size, to: Direct(r), write: func(to io.Writer) error {
		_, err := spool.Copy(to, content)
		return err
	}}.send(w, r)
}

// Send answers with what write writes. With an etag, that must be the same each time, and can be sent in part.
func Send(w http.ResponseWriter, r *http.Request, etag string, write func(io.Writer) error) error {
	return download{etag: etag, to: w, write: write}.send(w, r)
}

// send honours a Range of one span by writing the body again and keeping that part.
// So a download resumes at any time and on any replica, and nothing is kept for it.
func (d download) send(w http.ResponseWriter, r *http.Request) error {
	header, tag := w.Header(), `"`+d.etag+`"`
	if d.etag != "" {
		header.Set("ETag", tag)
		header.Set("Accept-Ranges", "bytes")
	}
	span := byteRange.FindStringSubmatch(r.Header.Get("Range"))
	if had := r.Header.Get("If-Range"); d.etag == "" || span == nil || had != "" && had != tag {
		if d.size > 0 {
			header.Set("Content-Length", strconv.FormatInt(d.size, 10))
		}
		return d.write(d.to)
	}

	if d.size == 0 {
		var count counter
		if err := d.write(&count); err != nil {
			return err
		}
		d.size = int64(count)
	}
	from, to := resolveRange(span[1], span[2], d.size)
	if from >= to {
		header.Set("Content-Range", fmt.Sprintf("bytes */%d", d.size))
		return document.Errorf(codeBadRange, "the range is not within the %d bytes that there are", d.size)
	}
	header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, to-1, d.size))
	header.Set("Content-Length", strconv.FormatInt(to-from, 10))
	w.WriteHeader(http.StatusPartialContent)
	if err := d.write(&rangeWriter{to: d.to, skip: from, left: to - from}); !errors.Is(err, errRangeWritten) {
		return err
	}
	return nil
}

// byteRange is the only Range that is honoured. HTTP lets a server answer any other in full.
var byteRange = regexp.MustCompile(`^bytes=(\d{0,18})-(\d{0,18})$`)

// resolveRange gives the offsets of the first byte and of the one after the last.
func resolveRange(first, last string, size int64) (from, to int64) {
	from, _ = strconv.ParseInt(first, 10, 64) // an empty one is 0
	to, _ = strconv.ParseInt(last, 10, 64)
	switch {
	case first == "":
		return max(0, size-to), size
	case last == "":
		return from, size
	default:
		return from, min(to+1, size)
	}
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

var errRangeWritten = errors.New("the range has been written")

// rangeWriter passes on one span of what is written to it.
type rangeWriter struct {
	to         io.Writer
	skip, left int64
}

func (w *rangeWriter) Write(p []byte) (int, error) {
	skipped := min(w.skip, int64(len(p)))
	part := p[skipped:min(int64(len(p)), skipped+w.left)]
	w.skip, w.left = w.skip-skipped, w.left-int64(len(part))
	if len(part) > 0 {
		if _, err := w.to.Write(part); err != nil {
			return 0, err
		}
	}
	if w.left == 0 {
		return len(p), errRangeWritten
	}
	return len(p), nil
}

// OfferAs has a browser save what a user sent, and never run it on this origin.
func OfferAs(header http.Header, filename string) {
	// No common file system takes a longer name, and proxies refuse long headers.
	const maxName = 255
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": document.ShortName(filename, maxName)}))
}

const downloadsRetryAfter = 2 * time.Second

// LimitDownloads keeps downloads that wait for the processor from taking every connection.
// Those that wait for their clients do not count, so slow readers shut nobody out.
func (s *Server) LimitDownloads(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		responseOf(r).busy = &s.downloads
		if limit := s.Limits.Downloads; s.downloads.Add(1) > int64(limit) && limit > 0 {
			s.fail(w, r, document.Errorf(document.CodeOverloaded,
				"%d results are being written already, which is a quarter of server.max_connections; try again later", limit).
				After(downloadsRetryAfter))
			return
		}
		next.ServeHTTP(w, r)
	})
}
