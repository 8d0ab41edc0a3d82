package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"quire/internal/document"
	"quire/internal/document/pixels"
	"quire/internal/jobs/store"
	"quire/internal/pipeline"
	"quire/internal/raster"
	"quire/internal/resource/spool"
)

// Get fails with CodeNotFound for a job that is another's.
func (s *Service) Get(ctx context.Context, owner, id string) (*Job, error) {
	return s.find(ctx, "id = $1 AND "+store.OwnerOf("owner")+" = "+store.OwnerOf("$2"), id, owner)
}

// Filter selects a page of an owner's jobs.
type Filter struct {
	// Status is empty for all.
	Status Status
	// After is the last id of the page before, which need not exist any more.
	After string
	Limit int
}

// List calls each for jobs, newest first, and reports whether there are older ones.
// each must neither wait nor use the service.
func (s *Service) List(ctx context.Context, owner string, filter Filter, each func(*Job) error) (more bool, err error) {
	const afterAll = "k" // ids start with "job_"
	where := "owner = " + store.OwnerOf("$1") + " AND id < $2 AND parent IS NULL"
	args := []any{owner, cmp.Or(filter.After, afterAll), filter.Limit + 1}
	if filter.Status != "" {
		where, args = where+" AND status = $4", append(args, string(filter.Status))
	}
	count := 0
	err = s.store.Query(ctx, func(row store.Row) error {
		if count++; count > filter.Limit {
			return nil
		}
		job, err := scan(row)
		if err != nil {
			return err
		}
		return each(job)
	}, "SELECT "+jobColumns+" FROM quire_jobs WHERE "+where+" ORDER BY id DESC LIMIT $3", args...)
	return count > filter.Limit, err
}

// Expiry is when a job that has ended will be erased, and zero for any other. A member goes with its parent.
func (s *Service) Expiry(job *Job) time.Time {
	if !job.Ended() || job.parent != "" {
		return time.Time{}
	}
	return job.Finished.Add(s.opts.Retention)
}

// Open copies a job's upload into dir, and opens it as the job's next slice would.
func (s *Service) Open(ctx context.Context, job *Job, dir *spool.Dir) (*pipeline.Document, error) {
	if job.NumPages == 0 && job.damage == nil {
		return nil, document.Errorf(document.CodeNotFound, "the job has no pages of its own")
	}
	path, request, err := s.fetch(ctx, job, dir)
	if err != nil {
		return nil, err
	}
	return s.opts.Tasks.Pipeline.Open(ctx, path, request)
}

// fetch copies a job's upload into dir, and gives the request to open it with.
func (s *Service) fetch(ctx context.Context, job *Job, dir *spool.Dir) (string, pipeline.Request, error) {
	request := job.request()
	if job.damage != nil {
		return "", request, job.damage
	}
	upload, err := s.store.OpenBlob(ctx, job.source)
	if err != nil {
		return "", request, err
	}
	defer upload.Close()
	path, size, err := dir.Save(upload, 0)
	if err != nil {
		return "", request, err
	}
	if size != job.Spec.Bytes {
		return "", request, document.Errorf(document.CodeInternal,
			"the stored document has %d bytes, and had %d when it was sent", size, job.Spec.Bytes)
	}
	request.Password, err = unsealPassword(job.password, path)
	return path, request, err
}

// View gives look the pixels of one of a job's pages, no longer than size on either side.
func (s *Service) View(ctx context.Context, job *Job, index, size int, look func(*pixels.Image) error) error {
	if job.Status == Cancelled {
		return document.Errorf(document.CodeConflict, "the job was cancelled")
	}
	return s.previews.use(ctx, job, func(ctx context.Context, doc *pipeline.Document) error {
		if !slices.Contains(doc.Pages(), index) {
			return document.Errorf(document.CodeNotFound, "the job has no page %d", index)
		}
		err := doc.View(ctx, index, raster.Target{DPI: job.Spec.Request.DPI, LongestSide: size, Colour: true}, look)
		if bad, ok := errors.AsType[*document.PageError](err); ok {
			return document.Errorf(document.CodeCorruptDocument, "page %d cannot be shown: %s", index, bad.Why)
		}
		return err
	})
}
