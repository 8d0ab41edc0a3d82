package native

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"quire/internal/api/server"
	"quire/internal/document"
	"quire/internal/format"
	"quire/internal/jobs"
	"quire/internal/resource/spool"
	"quire/internal/task"
)

const (
	maxBundleJobs = 10_000
	// What a ZIP keeps in memory: a compressor, and a record of each file besides its name.
	compressorBytes, zipRecordBytes = 1200 << 10, 400
	// leftOutName lists the jobs that have no file in a bundle, each with its cause.
	leftOutName = "LEFT-OUT.txt"
)

// bundle is a ZIP of the results of several jobs.
type bundle struct {
	handlers
	request *http.Request
	query   *server.Form
	// format, if set, is for a query that names none, in the place of each job's own.
	format  format.Format
	archive *zip.Writer
	// body is the reply's buffer, or while a stored file is copied, the client.
	body    struct{ io.Writer }
	names   document.Names
	added   map[string]bool
	leftOut strings.Builder
}

// jobResults answers with the results of the jobs that the body lists, as a ZIP.
func (h handlers) jobResults(w http.ResponseWriter, r *http.Request) error {
	var asked struct {
		IDs []string `json:"ids"`
	}
	if err := server.ReadJSON(r, 64*maxBundleJobs, &asked); err != nil {
		return err
	}
	if len(asked.IDs) == 0 || len(asked.IDs) > maxBundleJobs {
		return server.Invalid(server.Problem{
			Type: "value_error", Loc: []string{"body", "ids"}, Msg: fmt.Sprintf("Input should list from 1 to %d jobs", maxBundleJobs),
		})
	}
	b, err := h.newBundle(w, r, "results.zip")
	if err != nil {
		return err
	}
	for _, id := range asked.IDs {
		job, err := h.Jobs.Get(r.Context(), server.Owner(r), id)
		if err != nil {
			err = b.leaveOut(document.ShortName(id, 64), err)
		} else {
			err = b.addWithMembers(job)
		}
		if err != nil {
			return err
		}
	}
	return b.close()
}

func (h handlers) newBundle(w http.ResponseWriter, r *http.Request, filename string) (*bundle, error) {
	b := &bundle{handlers: h, request: r, query: server.QueryForm(r), names: document.Names{}, added: map[string]bool{}}
	if err := (&task.Spec{Task: task.OCR}).ParseOutput(b.query, ""); err != nil {
		return nil, err
	}
	b.names.Unique(leftOutName)
	b.body.Writer, b.archive = w, zip.NewWriter(&b.body)
	describeBody(w, task.ZIP, filename)
	return b, server.Memory(r).Add(compressorBytes)
}

func (b *bundle) addWithMembers(job *jobs.Job) error {
	if job.NumPages > 0 || !job.Spec.HasMembers || job.Status != jobs.Done {
		if err := b.add(job); err != nil {
			return err
		}
	}
	for member, err := range b.Jobs.Members(b.request.Context(), job, 0) {
		if err == nil {
			err = b.add(member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// add writes a job's result, or notes why it has none.
func (b *bundle) add(job *jobs.Job) error {
	if b.added[job.ID] {
		return nil
	}
	r, name := b.request, document.LocalPath(job.Spec.Filename)
	b.added[job.ID], job.Spec.Format = true, cmp.Or(b.format, job.Spec.Format)
	if err := server.Memory(r).Add(job.HeapBytes()); err != nil {
		return err
	}
	defer server.Memory(r).Remove(job.HeapBytes())
	switch err := job.Spec.ParseOutput(b.query, ""); {
	case job.Outcome.Error != nil:
		return b.leaveOut(name, document.Errorf(document.CodeConflict, "%s", job.Outcome.Error.Message))
	case job.Status != jobs.Done:
		return b.leaveOut(name, job.NoResult())
	case err != nil:
		return b.leaveOut(name, err)
	}
	stored, err := b.openStored(job)
	if err != nil {
		return b.leaveOut(name, err)
	}
	if stored != nil {
		defer stored.Close()
	}
	f := job.Spec.Format
	file, err := b.create(b.names.Unique(f.MemberPath(strings.TrimSuffix(name, path.Ext(name)))+f.Extension()), job.Finished)
	if err != nil {
		return err
	}
	if stored != nil {
		defer func(buffer io.Writer) { b.body.Writer = buffer }(b.body.Writer)
		b.body.Writer = server.Direct(r)
		_, err = spool.Copy(file, stored)
		return err
	}
	result := job.Outcome.Result
	result.Filename, result.Pages = job.Spec.BaseName(), b.ReplyPages(r, b.Jobs.AllPages(r.Context(), job))
	return format.Write(file, job.Spec.Format, &result, job.Spec.Options)
}

// openStored gives nil for a result that is written from the job's pages.
func (b *bundle) openStored(job *jobs.Job) (stored *jobs.Product, err error) {
	switch {
	case job.Spec.Task == task.Sections:
		return b.Jobs.Product(b.request.Context(), job, string(job.Spec.Format))
	case job.Spec.Format == format.PDF:
		stored, _, err = b.JobPDF(b.request, job, server.Wait)
	}
	return stored, err
}

func (b *bundle) create(name string, modified time.Time) (io.Writer, error) {
	if err := server.Memory(b.request).Add(int64(zipRecordBytes + 2*len(name))); err != nil {
		return nil, err
	}
	return b.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified})
}

// leaveOut notes a job's own fault. Any other fails the whole, since another try may mend it.
func (b *bundle) leaveOut(name string, why error) error {
	failure := document.AsError(why)
	if !failure.Code.CallerFault() {
		return why
	}
	n, _ := fmt.Fprintf(&b.leftOut, "%s: %s\n", document.LocalPath(name), failure.Message) // a Builder cannot fail
	return server.Memory(b.request).Add(int64(2 * n))
}

func (b *bundle) close() error {
	if b.leftOut.Len() > 0 {
		file, err := b.create(leftOutName, time.Now())
		if err == nil {
			_, err = io.WriteString(file, b.leftOut.String())
		}
		if err != nil {
			return err
		}
	}
	return b.archive.Close()
}
