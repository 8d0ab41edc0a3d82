package native

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/jobs"
	"quire/internal/pipeline"
	"quire/internal/task"
)

const (
	maxIdempotencyKey = 255
	// How many jobs or pages a list has.
	usualListLength, maxListLength = 20, 100
)

func listLimit(query *server.Form) int {
	return query.Within("limit", 1, maxListLength, usualListLength)
}

// submitJob answers 202 only once the job would survive a crash.
func (h handlers) submitJob(w http.ResponseWriter, r *http.Request) error {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxIdempotencyKey {
		return document.Errorf(document.CodeInvalidRequest, "Idempotency-Key must be at most %d bytes", maxIdempotencyKey)
	}
	c, err := h.AdmitForm(r, server.FormSpec{})
	if err != nil {
		return err
	}
	defer c.Close()
	kind, err := task.ParseKind(c.Form.Text("task"))
	if err != nil {
		return err
	}
	webhook := c.Form.Text("webhook_url")
	spec, err := h.checkedSpec(c, kind)
	if err != nil {
		return err
	}
	sent := c.Files[0]
	if sent.Err != nil {
		return sent.Err
	}
	spec.Filename, spec.Webhook = sent.Name, webhook

	var job *jobs.Job
	err = c.Run(r.Context(), func(ctx context.Context) (err error) {
		job, err = h.Jobs.Submit(ctx, jobs.Submission{Owner: server.Owner(r), Key: key, Path: sent.Path, Spec: spec})
		return err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Location", h.Reference(r, "/v1/jobs/"+job.ID))
	return server.WriteJSON(w, http.StatusAccepted, h.jobObject(job))
}

// job is the caller's job that the path names.
func (h handlers) job(r *http.Request) (*jobs.Job, error) { return h.Job(r, chi.URLParam(r, "id")) }

func (h handlers) getJob(w http.ResponseWriter, r *http.Request) error {
	job, err := h.job(r)
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, h.jobObject(job))
}

func (h handlers) listJobs(w http.ResponseWriter, r *http.Request) error {
	query := server.QueryForm(r)
	filter := jobs.Filter{Status: jobs.Status(query.Text("status")), After: query.Text("after"), Limit: listLimit(query)}
	if !slices.Contains([]jobs.Status{"", jobs.Queued, jobs.Running, jobs.Done, jobs.Failed, jobs.Cancelled}, filter.Status) {
		query.Note("status", "enum", "Input should be queued, running, done, failed or cancelled", filter.Status)
	}
	if err := query.Err(); err != nil {
		return err
	}
	list, last := server.StartList(w, "data"), ""
	more, err := h.Jobs.List(r.Context(), server.Owner(r), filter, func(job *jobs.Job) error {
		last = job.ID
		return list.Add(h.jobObject(job))
	})
	if err != nil {
		return err
	}
	rest := struct {
		Object  string  `json:"object"`
		HasMore bool    `json:"has_more"`
		Next    *string `json:"next"`
	}{Object: "list", HasMore: more}
	if more {
		rest.Next = &last
	}
	return list.End(rest)
}

func (h handlers) deleteJob(w http.ResponseWriter, r *http.Request) error {
	job, err := h.Jobs.Delete(r.Context(), server.Owner(r), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	return server.WriteJSON(w, http.StatusOK, struct {
		jobHead
		Deleted bool `json:"deleted"`
	}{jobHead{job.ID, "job", job.Status}, true})
}

type jobHead struct {
	ID     string      `json:"id"`
	Object string      `json:"object"`
	Status jobs.Status `json:"status"`
}

type jobObject struct {
	jobHead
	Task        task.Kind      `json:"task"`
	Filename    string         `json:"filename"`
	Bytes       int64          `json:"bytes"`
	Signed      bool           `json:"signed,omitempty"`
	Encrypted   bool           `json:"encrypted,omitempty"`
	Engine      string         `json:"engine"`
	NumPages    int            `json:"num_pages"`
	PagesDone   int            `json:"pages_done"`
	PagesUnread int            `json:"pages_unread"`
	Members     *membersObject `json:"members,omitempty"`
	Parent      string         `json:"parent,omitempty"`
	ETA         *float64       `json:"eta_s"`
	Created     *string        `json:"created_at"`
	Started     *string        `json:"started_at"`
	Finished    *string        `json:"finished_at"`
	Expires     *string        `json:"expires_at"`
	Timers      struct {
		Queued float64 `json:"queued_s"`
		Fetch  float64 `json:"fetch_s"`
		Read   float64 `json:"read_s"`
		Finish float64 `json:"finish_s"`
		Total  float64 `json:"total_s"`
	} `json:"timers"`
	Settings struct {
		pipeline.Request
		Format     format.Format `json:"format"`
		Structured bool          `json:"structured"`
	} `json:"settings"`
	Error *document.Error `json:"error"`
}

type membersObject struct {
	Total       int `json:"total"`
	Ended       int `json:"ended"`
	Failed      int `json:"failed"`
	Pages       int `json:"pages"`
	PagesUnread int `json:"pages_unread"`
}

func (h handlers) jobObject(job *jobs.Job) jobObject {
	spec, now := job.Spec, time.Now()
	o := jobObject{
		jobHead: jobHead{job.ID, "job", job.Status}, Task: spec.Task, Filename: spec.Filename, Bytes: spec.Bytes, Engine: job.Outcome.Engine,
		NumPages: job.NumPages, PagesDone: job.PagesDone, PagesUnread: job.PagesUnread, Error: job.Outcome.Error,
		Created: timestamp(job.Created), Started: timestamp(job.Started),
		Finished: timestamp(job.Finished), Expires: timestamp(h.Jobs.Expiry(job)),
	}
	o.Signed, o.Encrypted, o.Parent = job.Outcome.Signed, job.Outcome.Encrypted, job.Parent()
	if m := job.Outcome.Members; m != nil {
		o.Members = &membersObject{m.Total, m.Ended, m.Failed, m.Pages, m.PagesUnread}
	}
	o.Settings.Request, o.Settings.Format, o.Settings.Structured = spec.Request, spec.Format, spec.Plan != nil
	// A stage that has not ended has lasted until now, or until the job ended.
	end, t := cmp.Or(job.Finished, now), &o.Timers
	t.Queued, t.Fetch, t.Read = seconds(cmp.Or(job.Started, end).Sub(job.Created)), seconds(job.Fetching), seconds(job.Reading)
	t.Finish, t.Total = seconds(end.Sub(cmp.Or(job.Read, end))), seconds(end.Sub(job.Created))
	if left, known := job.TimeLeft(now); known {
		o.ETA = new(seconds(left))
	}
	return o
}

// timestamp is null for a time that has not come.
func timestamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// seconds is never negative, although replicas' clocks may differ.
func seconds(d time.Duration) float64 { return float64(max(0, d.Milliseconds())) / 1000 }
