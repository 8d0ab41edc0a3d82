// Package azure speaks the API of Azure Document Intelligence, version 2024-11-30, for its models
// prebuilt-read and prebuilt-layout. An analysis is a job, and its result is written a page at a time.
package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/jobs"
	"quire/internal/task"
)

const prefix, apiVersion = "/documentintelligence/documentModels/", "2024-11-30"

type handlers struct{ *server.Server }

// Mount adds the routes, each of which is described in api/openapi.
func Mount(s *server.Server) {
	const result = prefix + "{model}/analyzeResults/{id}"
	h, r := handlers{s}, s.Private
	s.ErrorShapes = append(s.ErrorShapes, errorBody)

	r.Post(prefix+"{model}:analyze", s.Handle(h.analyze))
	r.With(server.Quietly, s.LimitDownloads).Get(result, s.Handle(h.result))
	r.With(s.LimitDownloads).Get(result+"/pdf", s.Handle(h.pdf))
	r.Delete(result, s.Handle(h.delete))
}

// analyze answers 202 only once the job would survive a crash.
func (h handlers) analyze(w http.ResponseWriter, r *http.Request) error {
	// Base64 takes a third more, and escapes and line breaks add to that.
	c, body, err := h.AdmitBody(r, h.Limits.UploadBytes+server.FormSlack, "pages")
	if err != nil {
		return err
	}
	defer c.Close()
	model := chi.URLParam(r, "model")
	spec, err := parseSpec(model, c.Form)
	if err == nil {
		err = h.Tasks.Check(r.Context(), &spec, c.Memory)
	}
	if err != nil {
		return err
	}
	file, err := h.receive(c, body)
	if err = cmp.Or(err, file.Err); err != nil {
		return err
	}
	var job *jobs.Job
	err = c.Run(r.Context(), func(ctx context.Context) (err error) {
		submission := jobs.Submission{Owner: server.Owner(r), Path: file.Path, Spec: spec}
		// These callers cannot ask to unlock, and get no text if they are refused. So the copy keeps its restrictions, and is no PDF/A.
		if job, err = h.Jobs.Submit(ctx, submission); errors.Is(err, task.ErrEncrypted) {
			submission.Spec.OutputType = ""
			job, err = h.Jobs.Submit(ctx, submission)
		}
		return err
	})
	if err != nil {
		return err
	}
	w.Header().Set("Operation-Location", h.BaseURL(r)+prefix+url.PathEscape(model)+"/analyzeResults/"+job.ID+"?api-version="+apiVersion)
	askAgainSoon(w)
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func askAgainSoon(w http.ResponseWriter) { w.Header().Set("Retry-After", "1") }

// job is the caller's analysis that the path names.
func (h handlers) job(r *http.Request) (*jobs.Job, options, error) {
	var o options
	job, err := h.Job(r, chi.URLParam(r, "id"))
	if err == nil && job.Status != jobs.Failed && (json.Unmarshal(job.Spec.Reply, &o) != nil || o.Model != chi.URLParam(r, "model")) {
		err = document.Errorf(document.CodeNotFound, "the job is no analysis by this model")
	}
	return job, o, err
}

func (h handlers) result(w http.ResponseWriter, r *http.Request) error {
	const timeLayout = "2006-01-02T15:04:05Z"
	job, o, err := h.job(r)
	if err != nil {
		return err
	}
	status := map[jobs.Status]string{
		jobs.Queued: "notStarted", jobs.Running: "running", jobs.Done: "succeeded", jobs.Failed: "failed", jobs.Cancelled: "canceled",
	}[job.Status]
	fields := []format.Field{
		{Key: "status", Value: status},
		{Key: "createdDateTime", Value: job.Created.UTC().Format(timeLayout)},
		{Key: "lastUpdatedDateTime", Value: cmp.Or(job.Finished, job.Started, job.Created).UTC().Format(timeLayout)},
	}
	switch failure := job.Outcome.Error; {
	case !job.Ended():
		askAgainSoon(w)
	case failure != nil:
		fields = append(fields, format.Field{Key: "error", Value: errorOf(failure.Code, failure.Message)})
	case job.Status == jobs.Done:
		job.Outcome.Pages = h.ReplyPages(r, h.Jobs.AllPages(r.Context(), job))
		if _, err := server.Summarise(w, &job.Outcome.Result); err != nil {
			return err
		}
		analysis, err := analyzeResult(job.Outcome.Pages, o)
		if err != nil {
			return err
		}
		fields = append(fields, format.Field{Key: "analyzeResult", Value: analysis})
	}
	w.Header().Set("Content-Type", format.JSON.ContentType())
	return format.WriteValue(w, format.Object(fields...))
}

func (h handlers) pdf(w http.ResponseWriter, r *http.Request) error {
	job, _, err := h.job(r)
	switch {
	case err != nil:
		return err
	case job.Outcome.Error != nil:
		return job.Outcome.Error
	case job.Status != jobs.Done:
		return job.NoResult()
	case job.Spec.Format != format.PDF:
		return document.Errorf(document.CodeNotFound, "the analysis has no PDF: ask for it with output=pdf")
	}
	w.Header().Set("Content-Type", format.PDF.ContentType())
	return h.SendJobPDF(w, r, job)
}

func (h handlers) delete(w http.ResponseWriter, r *http.Request) error {
	job, _, err := h.job(r)
	if err == nil {
		_, err = h.Jobs.Delete(r.Context(), server.Owner(r), job.ID)
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// failure has Azure's code for the kind of fault, and Quire's own inside.
type failure struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Inner   *failure `json:"innererror,omitempty"`
}

func errorOf(code document.Code, message string) failure {
	status := server.StatusOf(code)
	kind, known := map[int]string{
		http.StatusUnauthorized: "Unauthorized", http.StatusForbidden: "Forbidden", http.StatusNotFound: "NotFound",
		http.StatusMethodNotAllowed: "MethodNotAllowed", http.StatusConflict: "Conflict", http.StatusTooManyRequests: "TooManyRequests",
		http.StatusServiceUnavailable: "ServiceUnavailable",
	}[status]
	switch {
	case known:
	case status >= http.StatusInternalServerError:
		kind = "InternalServerError"
	default:
		kind = "InvalidRequest"
	}
	return failure{kind, message, &failure{Code: string(code), Message: message}}
}

func errorBody(r *http.Request, body server.ErrorBody) any {
	if !strings.HasPrefix(r.URL.Path, "/documentintelligence/") {
		return nil
	}
	return map[string]failure{"error": errorOf(body.Code, body.Message)}
}
