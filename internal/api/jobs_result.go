package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/format"
	"quire/internal/jobs"
)

// limitDownloads keeps downloads that wait for the processor from taking every connection.
// Those that wait for their clients do not count, so slow readers shut nobody out.
func (s *Server) limitDownloads(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outcomeOf(r).busy = &s.downloads
		if limit := s.opts.Limits.Downloads; s.downloads.Add(1) > int64(limit) && limit > 0 {
			s.fail(w, r, document.Errorf(document.CodeOverloaded,
				"%d results are being written already, which is a quarter of server.max_connections; try again later", limit).After(2*time.Second))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// jobResult answers as the direct call would have.
func (s *Server) jobResult(w http.ResponseWriter, r *http.Request) error {
	job, err := s.job(r)
	if err != nil {
		return err
	}
	if err := noResult(job); err != nil {
		return err
	}
	query := queryForm(r)
	// Without a format in the query or the job, Accept decides.
	formatName := query.text("format")
	if job.Spec.Format != string(format.JSON) {
		formatName = cmp.Or(formatName, job.Spec.Format)
	}
	invalidate := valueOr(query.boolean("invalidate_signatures"), job.Spec.InvalidateSignatures)
	job.Spec.Request.Unlock = valueOr(query.boolean("unlock"), job.Spec.Request.Unlock)
	if query.refuseOtherFields(); query.err() != nil {
		return query.err()
	}
	w.Header().Set("Vary", "Accept")
	if job.Spec.Task == jobs.TaskSections {
		return s.jobSections(w, r, job, formatName)
	}

	result := job.Outcome.Result
	result.Pages = s.replyPages(r, s.opts.Jobs.AllPages(r.Context(), job))
	out := reply{name: job.Spec.Filename, result: &result}
	if out.format, err = chooseFormat(r, formatName); err != nil {
		return err
	}
	if out.format == format.PDF {
		return s.jobPDF(w, r, job, out, invalidate)
	}
	out.etag = fmt.Sprintf("%s-%s-%s", job.ID, out.format, buildID())
	return s.writeResult(w, r, out)
}

// buildID tells releases apart, because each may write the same pages with other bytes.
var buildID = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	sum := sha256.Sum256(fmt.Append(nil, info))
	return hex.EncodeToString(sum[:6])
})

// jobPDF makes the searchable PDF at the first download and stores it with the job. So
// later ones cost no worker and no spool, and have the same bytes to resume from.
func (s *Server) jobPDF(w http.ResponseWriter, r *http.Request, job *jobs.Job, out reply, invalidate bool) error {
	name := string(format.PDF)
	if invalidate {
		name += " invalidate_signatures"
	}
	unlock := job.Spec.Request.Unlock
	if unlock || job.Outcome.Products[name] == "" {
		c, err := s.admit(r, retrying)
		if err != nil {
			return err
		}
		defer c.close()
		pdf, size, err := s.makeJobPDF(c, job, invalidate)
		if err != nil {
			return err
		}
		if !unlock { // an unlocked copy is never left in storage
			err = s.opts.Jobs.AddProduct(r.Context(), job, name, pdf.Name())
		}
		if err != nil {
			s.opts.Logger.WarnContext(r.Context(), "a job's searchable PDF is sent without being stored", "job", job.ID, "error", err)
		}
		if unlock || err != nil {
			out.pdf = fileDownload(r, io.NewSectionReader(pdf, 0, size), size, "")
			return s.writeResult(w, r, out)
		}
		c.close()
	}
	product, err := s.opts.Jobs.Product(r.Context(), job, name)
	if err != nil {
		return err
	}
	defer product.Close()
	out.pdf = fileDownload(r, product, product.Size, product.ID)
	return s.writeResult(w, r, out)
}

func (s *Server) makeJobPDF(c *call, job *jobs.Job, invalidate bool) (pdf *os.File, size int64, err error) {
	err = c.run(c.request.Context(), func(ctx context.Context) error {
		doc, err := s.opts.Jobs.Open(ctx, job, c.dir)
		if err != nil {
			return err
		}
		defer doc.Close()
		if doc.Info().Signed && !invalidate {
			return errSigned()
		}
		if err := c.memory.Add(doc.HeapBytes()); err != nil {
			return err
		}
		defer c.memory.Remove(doc.HeapBytes())
		pdf, size, err = c.searchable(ctx, doc, s.opts.Jobs.AllPages(ctx, job))
		return err
	})
	return pdf, size, err
}

func (s *Server) jobSections(w http.ResponseWriter, r *http.Request, job *jobs.Job, formatName string) error {
	zipped, err := wantsZIP(r, formatName)
	if err != nil {
		return err
	}
	product, err := s.opts.Jobs.Product(r.Context(), job, sectionsFormat(zipped))
	if err != nil {
		return err
	}
	defer product.Close()
	w.Header().Set("Content-Type", format.JSON.ContentType())
	if zipped {
		w.Header().Set("Content-Type", zipType)
		offerAs(w.Header(), job.ID+".zip")
	}
	return fileDownload(r, product, product.Size, product.ID).send(w, r)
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
	query.refuseOtherFields()
	if err := query.err(); err != nil {
		return err
	}
	job, err := s.job(r)
	if err != nil {
		return err
	}

	list := startList(w, "pages")
	for page, err := range s.replyPages(r, s.opts.Jobs.Pages(r.Context(), job, next, next+limit)) {
		if err == nil {
			err = list.add(format.PageRecord(page, job.Outcome.Repaired))
		}
		if err != nil {
			return err
		}
		next++
	}
	return list.end(map[string]any{"next": next})
}

// jobPageImage shows a page of a job's document. The JPEG passes through the spool,
// so that a slow client holds no pixels.
func (s *Server) jobPageImage(w http.ResponseWriter, r *http.Request) error {
	const quality = 85
	query := queryForm(r)
	size := query.within("size", 16, 4000, 1400)
	query.refuseOtherFields()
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
	w.Header().Set("Cache-Control", "private, max-age=600")
	w.Header().Set("Vary", "Authorization")
	return fileDownload(r, jpeg.Reader(), jpeg.Size(), "").send(w, r)
}
