package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"quire/internal/document"
	"quire/internal/jobs/store"
	"quire/internal/resource/tracing"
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
	job := &Job{Status: Queued, Spec: sub.Spec, Owner: sub.Owner, Outcome: Outcome{Trace: tracing.Parent(ctx)}}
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
	if err := s.checkRoom(ctx, sub.Owner); err != nil {
		return nil, err
	}
	if err := s.storeUpload(ctx, sub, job); err != nil {
		return nil, err
	}
	var inserted bool
	var refusal error
	err := s.store.Transact(ctx, func(tx *store.Tx) (err error) {
		if refusal = s.checkQueuedPages(ctx, tx, job); refusal != nil {
			return refusal
		}
		inserted, err = s.enqueue(ctx, tx, job, sub.Key)
		return err
	})
	if refusal != nil {
		s.store.Abandon(ctx, job.source)
	}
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
	earlier, err := s.find(ctx, "owner = "+store.OwnerOf("$1")+" AND idempotency_key = $2", sub.Owner, sub.Key)
	if err == nil && earlier.fingerprint != job.fingerprint {
		return nil, document.Errorf(document.CodeConflict,
			"this Idempotency-Key was used for %s, with another file or other fields", earlier.ID)
	}
	return earlier, err
}

// storeUpload fixes the job's settings, counts the documents inside its file, and stores that.
func (s *Service) storeUpload(ctx context.Context, sub Submission, job *Job) (err error) {
	quota, tasks := s.quota(), s.opts.Tasks
	if job.Spec.Request, err = tasks.Pipeline.Resolve(sub.Spec.Request); err != nil {
		return err
	}
	if job.Spec.Task != task.OCR {
		return s.storeDocument(ctx, job, sub.Path, quota)
	}
	// A run unpacks it again, and takes the time to store each member. This is to refuse it now if it is past a limit.
	unpacked, err := tasks.Pipeline.Unpack(ctx, sub.Path, job.Spec.Filename, job.Spec.Request)
	if err != nil {
		return err
	}
	if unpacked.Close(); unpacked.Count > 0 {
		job.Spec.HasMembers, quota.Following = true, unpacked.Bytes
		job.Outcome.Members = &Members{Total: unpacked.Count, OwnDone: unpacked.Own == nil}
	}
	if unpacked.Own != nil {
		return s.storeDocument(ctx, job, sub.Path, quota)
	}
	job.Outcome.Result = document.Result{Engine: job.Spec.Request.Engine, Lang: job.Spec.Request.Lang}
	return s.storeSource(ctx, job, sub.Path, quota)
}

// storeDocument opens a file, fixes the job's engine and pages, and stores what its slices will open.
func (s *Service) storeDocument(ctx context.Context, job *Job, path string, quota store.Quota) error {
	doc, err := s.opts.Tasks.Open(ctx, job.Spec, path)
	if err != nil {
		return err
	}
	defer doc.Close()
	// An Office file is converted only this once.
	info := doc.Info()
	if err := s.storeSource(ctx, job, cmp.Or(info.Converted, path), quota); err != nil {
		return err
	}
	job.NumPages, job.Outcome.Result = len(doc.Pages()), *doc.Result(nil)
	job.Outcome.Signed, job.Outcome.Encrypted, job.Outcome.Message = info.Signed, info.Encrypted, info.Message
	return nil
}

func (s *Service) storeSource(ctx context.Context, job *Job, path string, quota store.Quota) (err error) {
	if job.password, err = sealPassword(job.Spec.Request.Password, path); err != nil {
		return err
	}
	job.Spec.Request.Password = ""
	job.source, job.Spec.Bytes, err = s.store.PutBlob(ctx, quota, path)
	return err
}

// enqueue adds a job whose source is stored, and its work. It reports false if the owner already has a job with this key.
func (s *Service) enqueue(ctx context.Context, tx *store.Tx, job *Job, key string) (inserted bool, err error) {
	// Version 7 ids sort by age.
	id, err := uuid.NewV7()
	if err != nil {
		return false, err
	}
	job.ID, job.Created = "job_"+hex.EncodeToString(id[:]), time.Now()
	if inserted, err = insert(ctx, tx, job, key); err != nil || !inserted {
		return false, err
	}
	if err := tx.KeepBlob(ctx, job.source); err != nil {
		return false, err
	}
	if job.Spec.HasMembers {
		if _, err := s.queue.InsertTx(ctx, tx.SQL, unpacking{job.ID}, &river.InsertOpts{Queue: queueOf(modelQueue, job.Owner)}); err != nil {
			return false, err
		}
	}
	return true, s.queueSlices(ctx, tx, job)
}

func (s *Service) quota() store.Quota {
	return store.Quota{Kind: "job", MaxBytes: s.opts.MaxBytes, Setting: "jobs.max_mb"}
}
