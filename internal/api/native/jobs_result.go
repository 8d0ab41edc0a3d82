package native

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/format"
	"quire/internal/jobs"
	"quire/internal/task"
)

// jobResult answers as the direct call would have.
func (h handlers) jobResult(w http.ResponseWriter, r *http.Request) error {
	job, err := h.job(r)
	if err != nil {
		return err
	}
	if err := job.NoResult(); err != nil {
		return err
	}
	w.Header().Add("Vary", "Accept")
	query := server.QueryForm(r)
	if err := job.Spec.ParseOutput(query, r.Header.Get("Accept")); err != nil {
		return err
	}
	query.NameIgnored(r)
	spec, result := job.Spec, &job.Outcome.Result
	result.Pages = h.ReplyPages(r, h.Jobs.AllPages(r.Context(), job))
	if members := job.Outcome.Members; members != nil {
		w.Header()["X-OCR-Members"] = []string{strconv.Itoa(members.Total)}
	}
	switch {
	case spec.HasMembers && spec.Format == format.JSON:
		if _, err := server.Summarise(w, result); err != nil {
			return err
		}
		return h.sendWithMembers(w, r, job)
	case spec.HasMembers && (job.NumPages == 0 || job.Outcome.Message): // a PDF's result is of its own pages, as in a direct call
		return h.sendBundle(w, r, job)
	case spec.Task == task.Sections:
		describeBody(w, spec.Format, job.ID+spec.Format.Extension())
		return h.SendProduct(w, r, job, string(spec.Format))
	case spec.Format == format.PDF:
		return h.writeResult(w, r, spec, result, func() error { return h.SendJobPDF(w, r, job) })
	}
	return h.writeResult(w, r, spec, result, func() error {
		options, err := json.Marshal(spec.Options)
		if err != nil {
			return err
		}
		etag := fmt.Sprintf("%s-%s-%.4x-%s", job.ID, spec.Format, sha256.Sum256(options), buildID())
		return server.Send(w, r, etag, func(to io.Writer) error { return format.Write(to, spec.Format, result, spec.Options) })
	})
}

// buildID tells releases apart, because each may write the same pages with other bytes.
var buildID = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	sum := sha256.Sum256(fmt.Append(nil, info))
	return hex.EncodeToString(sum[:6])
})

// jobPages lets a client watch pages arrive. It holds one page at a time.
func (h handlers) jobPages(w http.ResponseWriter, r *http.Request) error {
	job, next, limit, err := h.jobRange(r)
	if err != nil {
		return err
	}

	list := server.StartList(w, "pages")
	for page, err := range h.ReplyPages(r, h.Jobs.Pages(r.Context(), job, next, next+limit)) {
		if err == nil {
			err = list.Add(format.PageRecord(page, job.Outcome.Repaired))
		}
		if err != nil {
			return err
		}
		next++
	}
	return list.End(map[string]int{"next": next})
}

// jobRange gives the job of a call that lists its pages or members, and which of them are asked for.
func (h handlers) jobRange(r *http.Request) (job *jobs.Job, from, limit int, err error) {
	query := server.QueryForm(r)
	from, limit = query.Within("from", 0, math.MaxInt32, 0), listLimit(query)
	if err = query.RefuseOptions(); err == nil {
		job, err = h.job(r)
	}
	return job, from, limit, err
}

// jobPageImage shows a page of a job's document. The JPEG passes through the spool,
// so that a slow client holds no pixels.
func (h handlers) jobPageImage(w http.ResponseWriter, r *http.Request) error {
	const quality, leastPixels, usualPixels, mostPixels = 85, 16, 1400, 4000
	query := server.QueryForm(r)
	size := query.Within("size", leastPixels, mostPixels, usualPixels)
	if err := query.RefuseOptions(); err != nil {
		return err
	}
	index, err := strconv.Atoi(chi.URLParam(r, "index"))
	if err != nil {
		return document.Errorf(document.CodeNotFound, "pages are numbered from 0")
	}
	job, err := h.job(r)
	if err != nil {
		return err
	}
	c, err := h.Admit(r, server.Refuse)
	if err != nil {
		return err
	}
	defer c.Close()
	jpeg, err := c.Dir.Create()
	if err != nil {
		return err
	}
	c.CloseLater(jpeg)
	err = c.Run(r.Context(), func(ctx context.Context) error {
		return h.Jobs.View(ctx, job, index, size, func(img *pixels.Image) error { return pixels.EncodeJPEG(jpeg, img, quality) })
	})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/jpeg")
	w.Header().Set("Cache-Control", "private, max-age=600")
	w.Header().Add("Vary", "Authorization")
	return server.SendFile(w, r, jpeg.Reader(), jpeg.Size(), "")
}
