package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/jobs"
	"quire/internal/pixels"
)

// jobResult answers as the direct call would have.
func (s *Server) jobResult(w http.ResponseWriter, r *http.Request) error {
	job, err := s.job(r)
	if err != nil {
		return err
	}
	if err := noResult(job); err != nil {
		return err
	}
	if job.Spec.Task == jobs.TaskSections {
		return s.jobSections(w, r, job)
	}
	out := reply{name: job.Spec.Filename, result: s.opts.Jobs.Result(r.Context(), job)}
	if out.format, err = chooseFormat(r, askedFormat(r, job)); err != nil {
		return err
	}
	if out.format != format.PDF {
		return s.writeResult(w, r, out)
	}

	query := queryForm(r)
	invalidate := valueOr(query.boolean("invalidate_signatures"), job.Spec.InvalidateSignatures)
	job.Spec.Request.Unlock = valueOr(query.boolean("unlock"), job.Spec.Request.Unlock)
	if err := query.err(); err != nil {
		return err
	}
	c, err := s.admit(r, retrying)
	if err != nil {
		return err
	}
	defer c.close()
	err = c.run(r.Context(), func(ctx context.Context) error {
		doc, err := s.opts.Jobs.Open(ctx, job, c.dir)
		if err != nil {
			return err
		}
		defer doc.Close()
		if doc.Info().Signed && !invalidate {
			return errSigned()
		}
		out.pdf, err = c.searchable(ctx, doc, out.result.Pages)
		return err
	})
	if err != nil {
		return err
	}
	return s.writeResult(w, r, out)
}

func (s *Server) jobSections(w http.ResponseWriter, r *http.Request, job *jobs.Job) error {
	zipped, err := wantsZIP(r, askedFormat(r, job))
	if err != nil {
		return err
	}
	content, err := s.opts.Jobs.Product(r.Context(), job, sectionsFormat(zipped))
	if err != nil {
		return err
	}
	defer content.Close()
	w.Header().Set("Content-Type", format.JSON.ContentType())
	if zipped {
		w.Header().Set("Content-Type", zipType)
		offerAs(w.Header(), job.ID+".zip")
	}
	_, err = io.Copy(w, content)
	return err
}

// askedFormat is the query's format, else the one that the job was sent with, unless that is the default.
func askedFormat(r *http.Request, job *jobs.Job) string {
	if job.Spec.Format == string(format.JSON) {
		return r.URL.Query().Get("format")
	}
	return cmp.Or(r.URL.Query().Get("format"), job.Spec.Format)
}

// noResult says why a job has no result, if it has none. An OCR job that failed for want
// of any text has: its pages say why.
func noResult(job *jobs.Job) error {
	switch job.Status {
	case jobs.Done:
		return nil
	case jobs.Failed:
		if job.Spec.Task == jobs.TaskOCR && job.Outcome.Error.Code == document.CodeUnread {
			return nil
		}
		return job.Outcome.Error
	case jobs.Cancelled:
		return document.Errorf(document.CodeConflict, "the job was cancelled")
	default:
		return document.Errorf(document.CodeConflict,
			"the job is %s, with %d of %d pages done: ask again once its status is done", job.Status, job.PagesDone, job.NumPages)
	}
}

// jobPages lets a client watch pages arrive. It holds one page at a time.
func (s *Server) jobPages(w http.ResponseWriter, r *http.Request) error {
	query := queryForm(r)
	next, limit := query.within("from", 0, math.MaxInt32, 0), query.within("limit", 1, 100, 20)
	if err := query.err(); err != nil {
		return err
	}
	job, err := s.job(r)
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", format.JSON.ContentType())
	const head = `{"pages":[`
	unsent, before := head, head // nothing is written before the first page, so that its error can have a status
	for page, err := range s.opts.Jobs.Pages(r.Context(), job, next, next+limit) {
		if err != nil {
			return err
		}
		object, err := json.Marshal(format.PageRecord(page, job.Outcome.Repaired))
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s", before, object); err != nil {
			return err
		}
		unsent, before = "", ","
		next++
	}
	_, err = fmt.Fprintf(w, "%s],\"next\":%d}\n", unsent, next)
	return err
}

// jobPageImage shows a page of a job's document. The JPEG passes through the spool,
// so that a slow client holds no pixels.
func (s *Server) jobPageImage(w http.ResponseWriter, r *http.Request) error {
	const quality = 85
	query := queryForm(r)
	size := query.within("size", 16, 4000, 1400)
	if err := query.err(); err != nil {
		return err
	}
	index, err := strconv.Atoi(chi.URLParam(r, "index"))
	if err != nil {
		return document.Errorf(document.CodeNotFound, "pages are numbered from 0")
	}
	job, err := s.job(r)
	if err != nil {
		return err
	}
	c, err := s.admit(r, retrying)
	if err != nil {
		return err
	}
	defer c.close()
	jpeg, err := c.dir.Create()
	if err != nil {
		return err
	}
	c.closeLater(jpeg)
	err = c.run(r.Context(), func(ctx context.Context) error {
		return s.opts.Jobs.View(ctx, job, index, size, func(img *pixels.Image) error { return pixels.EncodeJPEG(jpeg, img, quality) })
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/jpeg")
	w.Header().Set("Content-Length", strconv.FormatInt(jpeg.Size(), 10))
	w.Header().Set("Cache-Control", "private, max-age=600")
	w.Header().Set("Vary", "Authorization")
	_, err = io.Copy(w, jpeg.Reader())
	return err
}
