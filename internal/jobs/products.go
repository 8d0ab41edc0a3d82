package jobs

import (
	"context"
	"io"

	"quire/internal/document"
	"quire/internal/jobs/store"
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

// AddProduct stores the file at path with a job that has ended, until the job is erased,
// and updates job. If another call has stored one of that name meanwhile, that one stands.
func (s *Service) AddProduct(ctx context.Context, job *Job, name, path string) error {
	blob, _, err := s.store.PutBlob(ctx, s.quota(), path)
	if err != nil {
		return err
	}
	var products map[string]string
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		now, err := lock(ctx, tx, job.ID)
		if err != nil {
			return err
		}
		if now.damage != nil {
			return now.damage
		}
		if products = now.Outcome.Products; products[name] != "" {
			return tx.DropBlob(ctx, blob)
		}
		if products == nil {
			products = map[string]string{}
		}
		products[name], now.Outcome.Products = blob, products
		if err := tx.KeepBlob(ctx, blob); err != nil {
			return err
		}
		return update(ctx, tx, now)
	})
	switch {
	case err == nil:
		job.Outcome.Products = products
	case isOver(err): // it was erased meanwhile, and this holds its text
		s.store.Abandon(ctx, blob)
		s.store.Sweep(ctx)
	}
	return err
}
