package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"quire/internal/document"
	"quire/internal/resource/s3"
	"quire/internal/resource/team"
)

const (
	// uploadTimeout bounds one blob's upload, and a blob that nobody has kept by
	// twice that is taken to have lost its owner in a crash.
	uploadTimeout = 15 * time.Minute
	sweepBatch    = 100
)

// bucket holds blobs, each written once under a name of its own.
type bucket interface {
	// put returns once the blob would survive a power cut.
	put(ctx context.Context, name string, content *os.File, size int64) error
	// get fails with fs.ErrNotExist if there is no such blob.
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// remove succeeds if there is no such blob.
	remove(ctx context.Context, name string) error
	// describe turns an error of the above into one for callers.
	describe(err error) error
	close()
}

func openBucket(opts Options) (bucket, error) {
	if opts.StorageURL == "" {
		return folder{dir: filepath.Join(opts.DataDir, "blobs"), setting: "data.dir"}, nil
	}
	location, err := url.Parse(opts.StorageURL)
	switch {
	case err == nil && location.Scheme == "file" && location.Host == "" && filepath.IsAbs(location.Path):
		return folder{dir: location.Path, setting: "jobs.storage_url"}, nil
	case err == nil && location.Scheme == "s3":
		opened, err := s3.Open(location, "jobs.storage_url")
		return s3Bucket{opened}, err
	default:
		return nil, errors.New("jobs.storage_url must be file:///an/absolute/folder or s3://bucket")
	}
}

// Quota bounds the blobs of one kind.
type Quota struct {
	Kind string
	// MaxBytes is 0 for no limit. Setting names where it came from. Without one, not even a team's own limit refuses the blob.
	MaxBytes int64
	Setting  string
	// Following is the size of the blobs that will follow from this one, and that have to fit too.
	Following int64
}

// PutBlob stores a copy of the file at path for the context's team, durably, and returns its name. The
// blob is erased unless a transaction goes on to keep it.
func (s *Store) PutBlob(ctx context.Context, quota Quota, path string) (name string, size int64, err error) {
	content, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return "", 0, err
	}
	name, size = quota.Kind+"-"+uuid.NewString(), info.Size()
	if err := s.Transact(ctx, func(tx *Tx) error { return s.recordBlob(ctx, tx, quota, name, size) }); err != nil {
		return "", 0, err
	}

	bounded, cancel := context.WithTimeout(ctx, uploadTimeout)
	defer cancel()
	if err := s.bucket.put(bounded, name, content, size); err != nil {
		s.Abandon(ctx, name)
		return "", 0, s.blobFailure(ctx, err)
	}
	return name, size, nil
}

func (s *Store) recordBlob(ctx context.Context, tx *Tx, quota Quota, name string, size int64) error {
	now, owner := time.Now(), team.Of(ctx)
	if owner.StoredBytes > 0 && quota.Setting != "" {
		if err := s.Serialise(ctx, tx, "owner "+owner.Owner); err != nil {
			return err
		}
		if used, err := storedBy(ctx, tx, owner.Owner); err != nil || used+size+quota.Following > owner.StoredBytes {
			return cmp.Or(err, error(document.Errorf(document.CodeStorageFull,
				"storing this would pass the %d MiB that the team %s may store (max_stored_mb): "+
					"delete what is no longer needed, or wait for it to expire",
				owner.StoredBytes>>20, owner.Name)))
		}
	}
	if quota.MaxBytes > 0 {
		if err := s.Serialise(ctx, tx, "quota of "+quota.Kind); err != nil {
			return err
		}
		var used int64
		err := tx.Query(ctx, Into(&used),
			"SELECT CAST(coalesce(sum(size), 0) AS bigint) FROM quire_blobs WHERE kind = $1 AND erase_at > $2",
			quota.Kind, now.UnixMilli())
		if err != nil {
			return err
		}
		if used+size+quota.Following > quota.MaxBytes {
			return document.Errorf(document.CodeStorageFull,
				"storing this would pass %s (%d MiB): delete what is no longer needed, or wait for it to expire",
				quota.Setting, quota.MaxBytes>>20)
		}
	}
	_, err := tx.Exec(ctx, "INSERT INTO quire_blobs (name, kind, size, erase_at, owner) VALUES ($1, $2, $3, $4, "+OwnerOf("$5")+")",
		name, quota.Kind, size, now.Add(2*uploadTimeout).UnixMilli(), owner.Owner)
	return err
}

// Kept is the erase_at of a blob that stays until it is dropped.
const Kept = math.MaxInt64

// KeepBlob keeps a new blob until it is dropped.
func (tx *Tx) KeepBlob(ctx context.Context, name string) error {
	return tx.eraseAt(ctx, name, Kept)
}

// DropBlob leaves a blob, if there is one of that name, for the next Sweep.
func (tx *Tx) DropBlob(ctx context.Context, name string) error { return tx.eraseAt(ctx, name, 0) }

func (tx *Tx) eraseAt(ctx context.Context, name string, unixMilli int64) error {
	_, err := tx.Exec(ctx, "UPDATE quire_blobs SET erase_at = $2 WHERE name = $1", name, unixMilli)
	return err
}

// Abandon gives back the room of a new blob that no transaction has tried to keep.
// After a commit that failed, which may have happened all the same, it is not safe.
func (s *Store) Abandon(ctx context.Context, name string) {
	ctx = context.WithoutCancel(ctx)
	// If this fails, the blob is only erased later.
	_ = s.Transact(ctx, func(tx *Tx) error { return tx.DropBlob(ctx, name) })
}

// BlobSize is 0 for a blob that there is no record of.
func (s *Store) BlobSize(ctx context.Context, name string) (size int64, err error) {
	err = s.Query(ctx, Into(&size), "SELECT size FROM quire_blobs WHERE name = $1", name)
	return size, err
}

// OpenBlob streams a blob.
func (s *Store) OpenBlob(ctx context.Context, name string) (io.ReadCloser, error) {
	content, err := s.bucket.get(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, document.Errorf(document.CodeInternal,
			"the stored document is missing: it was removed from outside, or replicas differ in jobs.storage_url").Because(err)
	}
	if err != nil {
		return nil, s.blobFailure(ctx, err)
	}
	return document.ExplainedReader{ReadCloser: content, Explain: func(err error) error { return s.blobFailure(ctx, err) }}, nil
}

func (s *Store) blobFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return s.bucket.describe(err)
}

// Sweep erases the blobs that were dropped or have expired. What it cannot erase
// now is logged, and left for the sweep that the store runs by itself.
func (s *Store) Sweep(ctx context.Context) {
	if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
		s.log.WarnContext(ctx, "could not erase stored data; will try again", "error", err)
	}
}

func (s *Store) sweep(ctx context.Context) error {
	for {
		due, err := s.Strings(ctx, "SELECT name FROM quire_blobs WHERE erase_at <= $1 LIMIT $2", time.Now().UnixMilli(), sweepBatch)
		if err != nil || len(due) == 0 {
			return err
		}
		for _, name := range due {
			if err := s.erase(ctx, name); err != nil {
				return fmt.Errorf("erase %s: %w", name, err)
			}
		}
		if err := s.backend.scrub(ctx, s.db); err != nil {
			return err
		}
	}
}

func (s *Store) erase(ctx context.Context, name string) error {
	if err := s.FreeBlob(ctx, name); err != nil {
		return err
	}
	return s.deleting(ctx, func() error {
		_, err := s.Exec(ctx, "DELETE FROM quire_blobs WHERE name = $1", name)
		return err
	})
}

// FreeBlob removes a blob's content without writing to the database. It must still be dropped.
func (s *Store) FreeBlob(ctx context.Context, name string) error {
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := s.bucket.remove(bounded, name); err != nil {
		return s.blobFailure(ctx, err)
	}
	return nil
}
