package jobs

import (
	"cmp"
	"context"
	"io"
	"path"

	"github.com/riverqueue/river/rivertype"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/pipeline"
	"quire/internal/resource/spool"
	"quire/internal/task/sections"
)

// runFinish does what needs all of a job's pages, and ends the job.
func (s *Service) runFinish(ctx context.Context, row *rivertype.JobRow, args finishing) error {
	r := &run{row: row, job: args.Job}
	job, err := s.pending(ctx, args.Job)
	if err := cmp.Or(err, r.checkLosses()); err != nil {
		return s.conclude(ctx, r, err)
	}
	// Extraction needs no document, but a loan also ends when the job is cancelled.
	return s.conclude(ctx, r, s.copies.lend(ctx, job, func(ctx context.Context, doc *pipeline.Document) error {
		if job.Spec.Task == TaskSections {
			return s.buildSections(ctx, job, doc)
		}
		return s.extractFields(ctx, job)
	}))
}

func (s *Service) extractFields(ctx context.Context, job *Job) error {
	fields, err := s.opts.Extractor.Run(ctx, job.Spec.Plan, spool.LoadText(ctx, s.opts.Heap, s.AllPages(ctx, job)))
	if err != nil {
		return err
	}
	return s.complete(ctx, job, func(_ context.Context, _ *store.Tx, outcome *Outcome) error {
		outcome.Structured = fields
		return nil
	})
}

func (s *Service) complete(ctx context.Context, job *Job, record func(context.Context, *store.Tx, *Outcome) error) error {
	return persist(ctx, func(ctx context.Context) error {
		return s.advance(ctx, job.ID, func(tx *store.Tx, job *Job) error {
			job.end(Done)
			return record(ctx, tx, &job.Outcome)
		})
	})
}

func (s *Service) buildSections(ctx context.Context, job *Job, doc *pipeline.Document) error {
	if job.Spec.OwnTextOnly && !s.opts.Sections.Transcribes() {
		return document.Errorf(document.CodeNotConfigured, "the job's scans were left for a model to read, and this server has none (vlm.url)")
	}
	dir, err := s.opts.Spool.NewDir()
	if err != nil {
		return err
	}
	defer dir.Remove()
	zipped := job.Spec.Format == SectionsZIP
	built, err := s.opts.Sections.Build(ctx, sections.Input{
		Name: path.Base(cmp.Or(job.Spec.Filename, "document")), Doc: doc, Dir: dir, Images: zipped,
		Pages: spool.Load(ctx, s.opts.Heap, s.AllPages(ctx, job)),
	})
	if err != nil {
		return err
	}
	defer built.Close()

	writers := map[string]func(io.Writer) error{SectionsJSON: built.WriteJSON}
	if zipped {
		writers[SectionsZIP] = built.WriteZIP
	}
	products := map[string]string{}
	for format, write := range writers {
		if products[format], err = s.storeProduct(ctx, dir, write); err != nil {
			return err
		}
	}
	return s.complete(ctx, job, func(ctx context.Context, tx *store.Tx, outcome *Outcome) error {
		for _, blob := range products {
			if err := tx.KeepBlob(ctx, blob); err != nil {
				return err
			}
		}
		outcome.Products = products
		return nil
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
