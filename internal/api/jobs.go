package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/jobs"
	"quire/internal/pipeline"
)

const maxIdempotencyKey = 255

// submitJob answers 202 only once the job would survive a crash.
func (s *Server) submitJob(w http.ResponseWriter, r *http.Request) error {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxIdempotencyKey {
		return document.Errorf(document.CodeInvalidRequest, "Idempotency-Key must be at most %d bytes", maxIdempotencyKey)
	}
	c, err := s.accept(r, uploadSpec{})
	if err != nil {
		return err
	}
	defer c.close()
	spec, err := s.jobSpec(r, c)
	if err != nil {
		return err
	}
	sent := c.files[0]
	if sent.err != nil {
		return sent.err
	}
	spec.Filename = sent.name

	var job *jobs.Job
	err = c.run(r.Context(), func(ctx context.Context) (err error) {
		job, err = s.opts.Jobs.Submit(ctx, jobs.Submission{
			Owner: owner(r), Key: key, Path: sent.path, Spec: spec,
			Check: func(doc *pipeline.Document) error {
				if spec.Format == string(format.PDF) && doc.Info().Signed && !spec.InvalidateSignatures {
					return errSigned()
				}
				return nil
			},
		})
		return err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Location", s.reference(r, "/v1/jobs/"+job.ID))
	return writeJSON(w, http.StatusAccepted, s.jobObject(job))
}

// jobSpec holds the request as it was sent, so that a resend is known whatever the defaults have become.
func (s *Server) jobSpec(r *http.Request, c *call) (jobs.Spec, error) {
	switch task := jobs.Task(strings.ToLower(strings.TrimSpace(c.form.text("task")))); task {
	case "", jobs.TaskOCR:
		o, err := parseOrder(r, c.form)
		if err != nil {
			return jobs.Spec{}, err
		}
		spec := jobs.Spec{Task: jobs.TaskOCR, Request: o.request, Format: string(o.format), InvalidateSignatures: o.invalidateSignatures}
		err = s.resolve(r, o)
		spec.Plan = o.plan
		return spec, err
	case jobs.TaskSections:
		o, err := s.parseSectionsOrder(r, c)
		return jobs.Spec{Task: task, Request: o.request, Format: sectionsFormat(o.zipped), OwnTextOnly: o.leaveScans}, err
	default:
		return jobs.Spec{}, document.Errorf(document.CodeInvalidField, "task must be %s or %s", jobs.TaskOCR, jobs.TaskSections)
	}
}

func sectionsFormat(zipped bool) string {
	if zipped {
		return jobs.SectionsZIP
	}
	return jobs.SectionsJSON
}

// job is the caller's job that the path names.
func (s *Server) job(r *http.Request) (*jobs.Job, error) {
	job, err := s.opts.Jobs.Get(r.Context(), owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return nil, err
	}
	return job, outcomeOf(r).memory.Add(job.HeapBytes())
}

func (s *Server) getJob(w http.ResponseWriter, r *http.Request) error {
	job, err := s.job(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, s.jobObject(job))
}

func (s *Server) listJobs(w http.ResponseWriter, r *http.Request) error {
	query := queryForm(r)
	filter := jobs.Filter{Status: jobs.Status(query.text("status")), After: query.text("after"), Limit: query.within("limit", 1, 100, 20)}
	if !slices.Contains([]jobs.Status{"", jobs.Queued, jobs.Running, jobs.Done, jobs.Failed, jobs.Cancelled}, filter.Status) {
		query.note("status", "enum", "Input should be queued, running, done, failed or cancelled", filter.Status)
	}
	if err := query.err(); err != nil {
		return err
	}
	list, last := startList(w, "data"), ""
	more, err := s.opts.Jobs.List(r.Context(), owner(r), filter, func(job *jobs.Job) error {
		last = job.ID
		return list.add(s.jobObject(job))
	})
	if err != nil {
		return err
	}
	rest := map[string]any{"object": "list", "has_more": more, "next": nil}
	if more {
		rest["next"] = last
	}
	return list.end(rest)
}

func (s *Server) deleteJob(w http.ResponseWriter, r *http.Request) error {
	job, err := s.opts.Jobs.Delete(r.Context(), owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"id": job.ID, "object": "job", "status": job.Status, "deleted": true})
}

func (s *Server) jobObject(job *jobs.Job) map[string]any {
	now := time.Now()
	// A stage that has not ended has lasted until now, or until the job ended.
	end := cmp.Or(job.Finished, now)
	object := map[string]any{
		"id": job.ID, "object": "job", "task": job.Spec.Task, "status": job.Status,
		"filename": job.Spec.Filename, "bytes": job.Spec.Bytes, "engine": job.Outcome.Engine,
		"num_pages": job.NumPages, "pages_done": job.PagesDone, "pages_unread": job.PagesUnread, "eta_s": nil,
		"created_at": timestamp(job.Created), "started_at": timestamp(job.Started),
		"finished_at": timestamp(job.Finished), "expires_at": timestamp(s.opts.Jobs.Expiry(job)),
		"timers": map[string]float64{
			"queued_s": seconds(cmp.Or(job.Started, end).Sub(job.Created)),
			"fetch_s":  seconds(job.Fetching),
			"read_s":   seconds(job.Reading),
			"finish_s": seconds(end.Sub(cmp.Or(job.Read, end))),
			"total_s":  seconds(end.Sub(job.Created)),
		},
		"settings": struct {
			pipeline.Request
			Format     string `json:"format"`
			Structured bool   `json:"structured"`
		}{job.Spec.Request, job.Spec.Format, job.Spec.Plan != nil},
		"error": job.Outcome.Error,
	}
	if left, known := job.TimeLeft(now); known {
		object["eta_s"] = seconds(left)
	}
	return object
}

// timestamp is null for a time that has not come.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// seconds is never negative, although replicas' clocks may differ.
func seconds(d time.Duration) float64 { return float64(max(0, d.Milliseconds())) / 1000 }
