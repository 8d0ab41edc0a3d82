package jobs

import (
	"time"

	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/pipeline"
	"quire/internal/task"
)

// Status is where a job stands.
type Status string

// A job is queued, then running, and ends as one of the other three.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Outcome is what has come of a job, besides its pages. It is stored as JSON, under rowVersion.
type Outcome struct {
	// Result names the engine for slices that have not started: Spec's, until a fallback takes over.
	document.Result
	// Signed and Encrypted describe an uploaded PDF, for clients that offer a searchable copy of it.
	Signed    bool `json:"signed,omitempty"`
	Encrypted bool `json:"encrypted,omitempty"`
	// Trace is the traceparent of the call that sent the job.
	Trace string `json:"trace,omitempty"`
	// Message means that the upload is an e-mail.
	Message bool `json:"message,omitempty"`
	// Members is nil unless the upload holds other documents.
	Members *Members `json:"members,omitempty"`
	// Error is why the job failed.
	Error *document.Error `json:"error,omitempty"`
	// Products names the blobs that hold a task's output, by format.
	Products map[string]string `json:"products,omitempty"`
	// PDFs describes those of them that are searchable PDFs.
	PDFs map[string]document.PDFReport `json:"pdfs,omitempty"`
}

// Job is one job at one moment.
type Job struct {
	ID, Owner string
	Status    Status
	// Spec is stored as JSON, under rowVersion. Once the job is accepted, its Request is resolved and holds no password.
	Spec    task.Spec
	Outcome Outcome

	NumPages, PagesDone, PagesUnread int
	// Fetching and Reading are summed over slices, which run side by side.
	Fetching, Reading time.Duration
	// A time is zero until it has come. Read is when the last page was saved.
	Created, Started, Read, Finished time.Time

	pagesWithText int
	parent        string
	place         int
	source        string // the upload's blob
	password      []byte // sealed
	fingerprint   string
	bytes         int64
	// damage is set for a row that cannot be read in full. The job is then Failed, whatever the row says.
	damage error
}

// HeapBytes is about the memory that the job takes.
func (j *Job) HeapBytes() int64 { return j.bytes }

// Ended reports whether the job's status is final.
func (j *Job) Ended() bool { return !j.Finished.IsZero() }

// TimeLeft estimates how long the remaining pages will take, from the pace so far.
// There is no estimate before the first page, nor while a model works on the pages read.
func (j *Job) TimeLeft(now time.Time) (left time.Duration, known bool) {
	if j.Ended() {
		return 0, true
	}
	if m := j.Outcome.Members; m != nil && m.Ended > 0 {
		return max(0, now.Sub(j.Started)) / time.Duration(m.Ended) * time.Duration(m.Total-m.Ended), true
	}
	if j.PagesDone == 0 || j.PagesDone == j.NumPages {
		return 0, false
	}
	perPage := max(0, now.Sub(j.Started)) / time.Duration(j.PagesDone)
	return perPage * time.Duration(j.NumPages-j.PagesDone), true
}

// request is how the job's next slice is read, but for the password.
func (j *Job) request() pipeline.Request {
	request := j.Spec.Request
	request.Engine = j.Outcome.Engine
	return request
}

// makesPDF reports whether the job makes its searchable PDF before it ends, so that no download waits for that.
func (j *Job) makesPDF() bool { return j.Spec.Format == format.PDF && j.Spec.MayStorePDF() }

func (o *Outcome) addPDF(name, blob string, report document.PDFReport) {
	if o.Products == nil {
		o.Products = map[string]string{}
	}
	if o.PDFs == nil {
		o.PDFs = map[string]document.PDFReport{}
	}
	o.Products[name], o.PDFs[name] = blob, report
}

func (j *Job) end(status Status) { j.Status, j.Finished = status, time.Now() }

func (j *Job) fail(cause error) {
	failure := document.AsError(cause)
	j.Outcome.Error = &document.Error{Code: failure.Code, Message: failure.Message}
	j.end(Failed)
}

// NoResult says why the job has no result, if it has none. An OCR job that failed for want
// of any text has: its pages say why.
func (j *Job) NoResult() error {
	switch j.Status {
	case Done:
		return nil
	case Failed:
		if j.Spec.Task == task.OCR && j.Outcome.Error.Code == document.CodeUnread {
			return nil
		}
		return j.Outcome.Error
	case Cancelled:
		return document.Errorf(document.CodeConflict, "the job was cancelled")
	default:
		return document.Errorf(document.CodeConflict,
			"the job is %s, with %d of %d pages done: ask again once its status is done", j.Status, j.PagesDone, j.NumPages)
	}
}
