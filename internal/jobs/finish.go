package jobs

import (
	"cmp"
	"context"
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
	blobs := map[string]string{}
	for format, write := range products.Writers {
		if blobs[string(format)], err = s.storeProduct(ctx, dir, write); err != nil {
			return err
		}
	}
	return persist(ctx, func(ctx context.Context) error {
		return s.advance(ctx, job.ID, func(tx *store.Tx, job *Job) error {
			for _, blob := range blobs {
				if err := tx.KeepBlob(ctx, blob); err != nil {
					return err
				}
			}
			job.Outcome.Structured, job.Outcome.Products = products.Structured, blobs
			job.end(Done)
			return nil
		})
	})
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
	// It counts against the limit, but is not refused by it: the job has been accepted.
	quota := store.Quota{Kind: s.quota().Kind}
	err = persist(ctx, func(ctx context.Context) (err error) {
		blob, _, err = s.store.PutBlob(ctx, quota, file.Name())
		return err
	})
	return blob, err
}
