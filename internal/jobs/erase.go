package jobs

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	"quire/internal/document"
	"quire/internal/jobs/store"
)

// Delete erases a job's upload and all that was read from it, and returns the job
// as it ended. One that was still under way stays listed as cancelled, with nothing
// of its document, until it is deleted again or expires.
func (s *Service) Delete(ctx context.Context, owner, id string) (*Job, error) {
	if _, err := s.Get(ctx, owner, id); err != nil {
		return nil, err
	}
	job, err := s.erase(ctx, id)
	if err != nil {
		return nil, err
	}
	s.working.drop(id)
	s.previews.drop(id)
	s.store.Sweep(ctx)
	return job, nil
}

// erase leaves no member without its parent, at any point at which it may be cut short.
func (s *Service) erase(ctx context.Context, id string) (*Job, error) {
	job, err := s.find(ctx, "id = $1", id)
	if err != nil {
		return nil, err
	}
	if !job.Ended() && job.damage == nil {
		if job, err = s.eraseOne(ctx, id); err != nil {
			return nil, err
		}
		return job, s.eraseMembers(ctx, id)
	}
	if err := s.eraseMembers(ctx, id); err != nil {
		return nil, err
	}
	return s.eraseOne(ctx, id)
}

func (s *Service) eraseOne(ctx context.Context, id string) (*Job, error) {
	job, err := s.eraseRows(ctx, id)
	if document.CodeOf(err) == document.CodeStorageFull {
		err = s.store.WithSpareRoom(ctx, func() (err error) {
			job, err = s.eraseInSteps(ctx, id)
			return err
		})
	}
	if err == nil && job.damage != nil {
		s.log.WarnContext(ctx, "a damaged job is erased", "job", id, "error", job.damage)
		err = s.dropOrphans(ctx)
	}
	return job, err
}

// eraseInSteps is for a full disk. Deleting rows takes as much room as they have, so
// the blobs go first, and then the pages a few at a time, each making room for the next.
func (s *Service) eraseInSteps(ctx context.Context, id string) (*Job, error) {
	job, err := s.find(ctx, "id = $1", id)
	if err != nil {
		return nil, err
	}
	for _, blob := range job.blobs() {
		if err := s.store.FreeBlob(ctx, blob); err != nil {
			return nil, err
		}
	}
	for from, step := 0, 64; from < job.NumPages; {
		_, err := s.store.Exec(ctx, "DELETE FROM quire_pages WHERE job = $1 AND place < $2", id, from+step)
		switch {
		case err == nil:
			from += step
		case document.CodeOf(err) == document.CodeStorageFull && step > 1:
			step /= 2
		default:
			return nil, err
		}
		s.store.Shrink(ctx)
	}
	return s.eraseRows(ctx, id)
}

func (j *Job) blobs() []string {
	// A member that could not be opened has no source.
	return slices.DeleteFunc(append(slices.Collect(maps.Values(j.Outcome.Products)), j.source), func(name string) bool { return name == "" })
}

var blobName = regexp.MustCompile(`job-[0-9a-f-]{36}`)

// dropOrphans drops the blobs that no job names: a damaged row no longer says which were its own.
func (s *Service) dropOrphans(ctx context.Context) error {
	// A blob is kept in the transaction that names it, so the rows are read second.
	kept, err := s.store.Strings(ctx, `SELECT name FROM quire_blobs WHERE kind = $1 AND erase_at = $2
		EXCEPT SELECT source FROM quire_jobs`, s.quota().Kind, int64(store.Kept))
	if err != nil || len(kept) == 0 {
		return err
	}
	slices.Sort(kept)
	named := make([]bool, len(kept))
	err = s.store.Query(ctx, func(row store.Row) error {
		var outcome string
		err := row.Scan(&outcome)
		for _, name := range blobName.FindAllString(outcome, -1) {
			if i, found := slices.BinarySearch(kept, name); found {
				named[i] = true
			}
		}
		return err
	}, "SELECT outcome FROM quire_jobs WHERE outcome LIKE '%job-%'")
	for i := 0; i < len(kept) && err == nil; i++ {
		if !named[i] {
			err = s.store.Transact(ctx, func(tx *store.Tx) error { return tx.DropBlob(ctx, kept[i]) })
		}
	}
	return err
}

func (s *Service) eraseRows(ctx context.Context, id string) (job *Job, err error) {
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		if job, err = lock(ctx, tx, id); err != nil {
			return err
		}
		if job.damage != nil && !job.Ended() && job.parent != "" {
			if err := s.tellParent(ctx, tx, job); err != nil {
				return err
			}
		}
		if job.Ended() || job.damage != nil {
			return remove(ctx, tx, job)
		}
		if err := dropBlobs(ctx, tx, job); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "DELETE FROM quire_pages WHERE job = $1", id); err != nil {
			return err
		}
		// Its slices stay in the queue, and find nothing to do.
		job.Spec.Filename, job.Spec.Plan, job.password = "", nil, nil
		job.end(Cancelled)
		return s.save(ctx, tx, job)
	})
	return job, err
}

func dropBlobs(ctx context.Context, tx *store.Tx, job *Job) error {
	for _, blob := range job.blobs() {
		if err := tx.DropBlob(ctx, blob); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a job's row, and with that its pages.
func remove(ctx context.Context, tx *store.Tx, job *Job) error {
	if err := dropBlobs(ctx, tx, job); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "DELETE FROM quire_jobs WHERE id = $1", job.ID)
	return err
}

// expire erases some of the jobs whose retention is over.
func (s *Service) expire(ctx context.Context) error {
	const batch = 200
	// SQLite sorts text after every number. A job whose end is damaged in that way expires from its start.
	ids, err := s.store.Strings(ctx, `SELECT id FROM quire_jobs
		WHERE (finished_at < $1 OR finished_at > $2 AND created_at NOT BETWEEN $1 AND $2) AND version <= $3 AND parent IS NULL LIMIT $4`,
		time.Now().Add(-s.opts.Retention).UnixMilli(), int64(math.MaxInt64), rowVersion, batch)
	if err != nil || len(ids) == 0 {
		return err
	}
	var first error
	for _, id := range ids {
		// Another replica may have been quicker. One job that cannot be erased keeps no other.
		if _, err := s.erase(ctx, id); !errors.Is(err, errNoSuchJob) {
			first = cmp.Or(first, err)
		}
	}
	s.store.Sweep(ctx)
	return first
}
