package jobs

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/riverqueue/river/rivertype"

	"quire/internal/jobs/store"
	"quire/internal/pipeline"
	"quire/internal/resource/spool"
)

// runFinish does what needs all of a job's pages, and ends the job.
func (s *Service) runFinish(ctx context.Context, row *rivertype.JobRow, args finishing) error {
	r := &run{row: row, job: args.Job}
	job, err := s.pending(ctx, args.Job)
	if err := cmp.Or(err, r.checkLostRuns()); err != nil {
		return s.conclude(ctx, r, err)
	}
	ctx, span := s.workFor(ctx, job, "job finish")
	defer span.End()
	// Extraction needs no document, but this context also ends when the job is cancelled.
	return s.conclude(ctx, r, s.working.use(ctx, job, func(ctx context.Context, doc *pipeline.Document) error {
		return s.finish(ctx, job, doc)
	}))
}

func (s *Service) finish(ctx context.Context, job *Job, doc *pipeline.Document) error {
	dir, err := s.opts.Tasks.Spool.NewDir()
	if err != nil {
		return err
	}
	defer dir.Remove()
	products, err := s.opts.Tasks.Finish(ctx, job.Spec, doc, dir, s.AllPages(ctx, job))
	if err != nil {
		return err
	}
	defer products.Close()
	made := Outcome{Products: map[string]string{}}
	if job.makesPDF() {
		if err := s.makePDF(ctx, job, doc, dir, &made); err != nil {
			return err
		}
	}
	for format, write := range products.Writers {
		if made.Products[string(format)], err = s.storeProduct(ctx, dir, write); err != nil {
			return err
		}
	}
	return persist(ctx, func(ctx context.Context) error {
		return s.advance(ctx, job.ID, func(tx *store.Tx, job *Job) error {
			for _, blob := range made.Products {
				if err := tx.KeepBlob(ctx, blob); err != nil {
					return err
				}
			}
			job.Outcome.Structured, job.Outcome.Products, job.Outcome.PDFs = products.Structured, made.Products, made.PDFs
			job.endOwnPart()
			return nil
		})
	})
}

// makePDF fails only if the run is to stop. Without its PDF the job still has its pages, and a download tries again or says why not.
func (s *Service) makePDF(ctx context.Context, job *Job, doc *pipeline.Document, dir *spool.Dir, made *Outcome) error {
	pdf, err := s.opts.Tasks.Searchable(ctx, job.Spec, doc, dir, s.AllPages(ctx, job))
	if err != nil {
		if ctx.Err() != nil && !errors.Is(explain(ctx, err), errTimedOut) {
			return err
		}
		s.log.WarnContext(ctx, "a job ends without its searchable PDF", "job", job.ID, "error", err)
		return nil
	}
	defer pdf.Close()
	blob, err := s.storeFile(ctx, pdf.Path())
	made.addPDF(job.Spec.PDFName(), blob, pdf.Report)
	return err
}

func (s *Service) storeProduct(ctx context.Context, dir *spool.Dir, write func(io.Writer) error) (blob string, err error) {
	file, err := dir.Create()
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := write(file); err != nil {
		return "", err
	}
	return s.storeFile(ctx, file.Name())
}

func (s *Service) storeFile(ctx context.Context, path string) (blob string, err error) {
	// It counts against the limit, but is not refused by it: the job has been accepted.
	quota := store.Quota{Kind: s.quota().Kind}
	err = persist(ctx, func(ctx context.Context) (err error) {
		blob, _, err = s.store.PutBlob(ctx, quota, path)
		return err
	})
	return blob, err
}
