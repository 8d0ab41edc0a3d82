package server

import (
	"context"
	"io"
	"net/http"

	"quire/internal/document"
	"quire/internal/jobs"
	"quire/internal/task"
)

// Job is the caller's job with this id.
func (s *Server) Job(r *http.Request, id string) (*jobs.Job, error) {
	job, err := s.Jobs.Get(r.Context(), Owner(r), id)
	if err != nil {
		return nil, err
	}
	return job, Memory(r).Add(job.HeapBytes())
}

// SendProduct answers with what a job has stored under a name.
func (s *Server) SendProduct(w http.ResponseWriter, r *http.Request, job *jobs.Job, name string) error {
	product, err := s.Jobs.Product(r.Context(), job, name)
	if err != nil {
		return err
	}
	defer product.Close()
	return SendFile(w, r, product, product.Size, product.ID)
}

// SendJobPDF answers with the searchable PDF that a job's Spec asks for.
func (s *Server) SendJobPDF(w http.ResponseWriter, r *http.Request, job *jobs.Job) error {
	pdf, report, err := s.JobPDF(r, job, Refuse)
	if err != nil {
		return err
	}
	defer pdf.Close()
	DescribePDF(w, report)
	return SendFile(w, r, pdf, pdf.Size, pdf.ID)
}

// JobPDF opens the searchable PDF that a job's Spec asks for. One that the job has not made is made now and stored with it.
// So later downloads cost no worker and no spool, and have the same bytes to resume from. One that is not stored has no ID.
func (s *Server) JobPDF(r *http.Request, job *jobs.Job, whenFull WhenFull) (*jobs.Product, document.PDFReport, error) {
	name := job.Spec.PDFName()
	if !job.Spec.MayStorePDF() || job.Outcome.Products[name] == "" {
		c, err := s.Admit(r, whenFull)
		if err != nil {
			return nil, document.PDFReport{}, err
		}
		defer func() {
			if c != nil {
				c.Close()
			}
		}()
		pdf, err := c.makeJobPDF(job)
		if err != nil {
			return nil, document.PDFReport{}, err
		}
		if !s.storeJobPDF(r.Context(), job, pdf) {
			file := callFile{pdf, c}
			c = nil
			return &jobs.Product{ReadCloser: file, Size: pdf.Size()}, pdf.Report, nil
		}
	}
	stored, err := s.Jobs.Product(r.Context(), job, name)
	return stored, job.Outcome.PDFs[name], err
}

// callFile is a file that lasts as long as its call.
type callFile struct {
	io.Reader
	call *Call
}

func (f callFile) Close() error {
	f.call.Close()
	return nil
}

func (s *Server) storeJobPDF(ctx context.Context, job *jobs.Job, pdf *task.PDF) (stored bool) {
	if !job.Spec.MayStorePDF() {
		return false
	}
	err := s.Jobs.AddPDF(ctx, job, pdf)
	if err != nil {
		s.Logger.WarnContext(ctx, "a job's searchable PDF is sent without being stored", "job", job.ID, "error", err)
	}
	return err == nil
}

func (c *Call) makeJobPDF(job *jobs.Job) (pdf *task.PDF, err error) {
	s := c.server
	err = c.Run(c.Request.Context(), func(ctx context.Context) error {
		doc, err := s.Jobs.Open(ctx, job, c.Dir)
		if err != nil {
			return err
		}
		defer doc.Close()
		if err := c.Memory.Add(doc.HeapBytes()); err != nil {
			return err
		}
		defer c.Memory.Remove(doc.HeapBytes())
		if pdf, err = s.Tasks.Searchable(ctx, job.Spec, doc, c.Dir, s.Jobs.AllPages(ctx, job)); err == nil {
			c.CloseLater(pdf)
		}
		return err
	})
	return pdf, err
}
