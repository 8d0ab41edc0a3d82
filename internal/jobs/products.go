package jobs

import (
	"context"
	"io"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/task"
)

// Product is a stored output of a job. Its ID stands for its bytes.
type Product struct {
	io.ReadCloser
	ID   string
	Size int64
}

// Product opens one of Outcome.Products.
func (s *Service) Product(ctx context.Context, job *Job, name string) (*Product, error) {
	blob, made := job.Outcome.Products[name]
	if !made {
		return nil, document.Errorf(document.CodeInvalidField, "this job has no %s: that format must be sent with the job", name)
	}
	size, err := s.store.BlobSize(ctx, blob)
	if err != nil {
		return nil, err
	}
	content, err := s.store.OpenBlob(ctx, blob)
	if err != nil {
		return nil, err
	}
	return &Product{ReadCloser: content, ID: blob, Size: size}, nil
}

// AddPDF stores the PDF that job's Spec asks for with the job, which has ended, until that is erased,
// and updates job. If another call has stored the same meanwhile, that one stands.
func (s *Service) AddPDF(ctx context.Context, job *Job, pdf *task.PDF) error {
	blob, _, err := s.store.PutBlob(ctx, s.quota(), pdf.Path())
	if err != nil {
		return err
	}
	name := job.Spec.PDFName()
	var now *Job
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		if now, err = lock(ctx, tx, job.ID); err != nil {
			return err
		}
		if now.damage != nil {
			return now.damage
		}
		if now.Outcome.Products[name] != "" {
			return tx.DropBlob(ctx, blob)
		}
		now.Outcome.addPDF(name, blob, pdf.Report)
		if err := tx.KeepBlob(ctx, blob); err != nil {
			return err
		}
		return update(ctx, tx, now)
	})
	switch {
	case err == nil:
		job.Outcome.Products, job.Outcome.PDFs = now.Outcome.Products, now.Outcome.PDFs
	case isOver(err): // it was erased meanwhile, and this holds its text
		s.store.Abandon(ctx, blob)
		s.store.Sweep(ctx)
	}
	return err
}
