package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/google/uuid"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/task"
)

// fullQueueWait is the wait suggested to a caller that meets jobs.max_queued.
const fullQueueWait = 30 * time.Second

// Submission is a job to be.
type Submission struct {
	Owner string
	// Key, if set, makes the same submission by the same owner give the same job.
	Key string
	// Path is the upload, in a spool folder.
	Path string
	// Spec has been checked.
	Spec task.Spec
}

// Submit returns once the job would survive a crash. A document that cannot be
// opened, or a request that is wrong, is refused here and never becomes a job.
func (s *Service) Submit(ctx context.Context, sub Submission) (*Job, error) {
	job := &Job{Status: Queued, Spec: sub.Spec}
	job.Spec.Request.Password = ""
	if address := job.Spec.Webhook; address != "" {
		if err := s.opts.Webhooks.Check(address); err != nil {
			return nil, err
		}
	}
	if sub.Key != "" {
		var err error
		if job.fingerprint, err = fingerprint(job.Spec, sub.Path); err != nil {
			return nil, err
		}
		if earlier, err := s.resent(ctx, sub, job); !errors.Is(err, errNoSuchJob) {
			return earlier, err
		}
	}
	if err := s.checkRoom(ctx); err != nil {
		return nil, err
	}
	if err := s.inspect(ctx, sub, job); err != nil {
		return nil, err
	}
	inserted, err := s.enqueue(ctx, sub, job)
	if err != nil {
		return nil, err
	}
	if !inserted { // a resend overtook this one
		s.store.Abandon(ctx, job.source)
		return s.resent(ctx, sub, job)
	}
	s.wake()
	s.log.InfoContext(ctx, "job accepted", "job", job.ID, "task", job.Spec.Task, "pages", job.NumPages, "engine", job.Outcome.Engine)
	return job, nil
}

// fingerprint is of what was sent, not of what it resolves to, which a restart may change.
func fingerprint(spec task.Spec, path string) (string, error) {
	upload, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer upload.Close()
	spec.Filename = "" // clients may name each try's temporary file anew
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(spec); err != nil {
		return "", err
	}
	if _, err := io.Copy(sum, upload); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// resent finds the job that the submission's key has already made.
func (s *Service) resent(ctx context.Context, sub Submission, job *Job) (*Job, error) {
	earlier, err := s.find(ctx, "owner = $1 AND idempotency_key = $2", sub.Owner, sub.Key)
	if err == nil && earlier.fingerprint != job.fingerprint {
		return nil, document.Errorf(document.CodeConflict,
			"this Idempotency-Key was used for %s, with another file or other fields", earlier.ID)
	}
	return earlier, err
}

func (s *Service) checkRoom(ctx context.Context) error {
	backlog, err := s.measureBacklog(ctx)
	if err == nil && backlog.Jobs >= s.opts.MaxQueued {
		return document.Errorf(document.CodeOverloaded,
			"the limit of %d unfinished jobs (jobs.max_queued) is reached; try again later", s.opts.MaxQueued).After(fullQueueWait)
	}
	return err
}

// inspect opens the document, and fixes the job's settings, engine and pages.
func (s *Service) inspect(ctx context.Context, sub Submission, job *Job) (err error) {
	if job.Spec.Request, err = s.opts.Tasks.Pipeline.Resolve(sub.Spec.Request); err != nil {
		return err
	}
	doc, err := s.opts.Tasks.Open(ctx, job.Spec, sub.Path)
	if err != nil {
		return err
	}
	defer doc.Close()
	job.NumPages, job.Outcome.Result = len(doc.Pages()), *doc.Result(nil)
	job.Outcome.Signed, job.Outcome.Encrypted = doc.Info().Signed, doc.Info().Encrypted
	job.password, err = sealPassword(job.Spec.Request.Password, sub.Path)
	job.Spec.Request.Password = ""
	return err
}

// enqueue stores the upload, and then the job and its slices in one transaction.
func (s *Service) enqueue(ctx context.Context, sub Submission, job *Job) (inserted bool, err error) {
	if job.source, job.Spec.Bytes, err = s.store.PutBlob(ctx, s.quota(), sub.Path); err != nil {
		return false, err
	}
	// Version 7 ids sort by age.
	id, err := uuid.NewV7()
	if err != nil {
		return false, err
	}
	job.ID, job.Created = "job_"+hex.EncodeToString(id[:]), time.Now()
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		if inserted, err = insert(ctx, tx, job, sub.Owner, sub.Key); err != nil || !inserted {
			return err
		}
		if err := tx.KeepBlob(ctx, job.source); err != nil {
			return err
		}
		return s.queueSlices(ctx, tx, job)
	})
	return inserted, err
}

func (s *Service) quota() store.Quota {
	return store.Quota{Kind: "job", MaxBytes: s.opts.MaxBytes, Setting: "jobs.max_mb"}
}
