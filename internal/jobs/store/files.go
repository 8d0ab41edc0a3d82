package store

import (
	"context"
	"io"
	"time"

	"github.com/google/uuid"

	"quire/internal/document"
)

// File describes an upload that is kept for later calls.
type File struct {
	ID, Name, Purpose, MediaType string
	Size                         int64
	Created, Expires             time.Time

	owner, blob string
}

// FilesOptions bounds the stored files.
type FilesOptions struct {
	// MaxBytes is the room for all owners' files together, or 0 for no limit.
	MaxBytes int64
	TTL      time.Duration
}

// Files keeps uploads for a time. A file exists only for its owner, and for whoever has its signature.
type Files struct {
	store *Store
	opts  FilesOptions
}

// NewFiles keeps files in s.
func NewFiles(s *Store, opts FilesOptions) *Files { return &Files{store: s, opts: opts} }

// Put stores the content at path under file's Name, Purpose and MediaType, and fills in the rest.
// Its Expires, if set, can shorten the time for which it is kept.
func (f *Files) Put(ctx context.Context, owner string, file File, path string) (File, error) {
	// Version 7 ids sort by age.
	id, err := uuid.NewV7()
	if err != nil {
		return File{}, err
	}
	file.blob, file.Size, err = f.store.PutBlob(ctx, Quota{Kind: "file", MaxBytes: f.opts.MaxBytes, Setting: "files.max_mb"}, path)
	if err != nil {
		return File{}, err
	}
	now := time.Now()
	if latest := now.Add(f.opts.TTL); file.Expires.IsZero() || file.Expires.After(latest) {
		file.Expires = latest
	}
	file.owner = owner
	file.ID, file.Created, file.Expires = id.String(), time.UnixMilli(now.UnixMilli()), time.UnixMilli(file.Expires.UnixMilli())
	return file, f.store.Transact(ctx, func(tx *Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO quire_files ("+fileColumns+") VALUES ("+OwnerOf("$1")+", $2, $3, $4, $5, $6, $7, $8, $9)",
			owner, file.ID, file.Name, file.Purpose, file.MediaType, file.Size, file.blob, file.Created.UnixMilli(), file.Expires.UnixMilli())
		if err != nil {
			return err
		}
		return tx.eraseAt(ctx, file.blob, file.Expires.UnixMilli())
	})
}

// Get fails with CodeNotFound for a file that has expired or is another's.
func (f *Files) Get(ctx context.Context, owner, id string) (File, error) {
	return f.one(ctx, "id = $2 AND "+OwnerOf("owner")+" = "+OwnerOf("$3"), id, owner)
}

// List calls each for some of an owner's files, newest first, and says how many there
// are in all. each must neither wait nor use the store.
func (f *Files) List(ctx context.Context, owner string, offset, limit int, each func(File) error) (total int, err error) {
	err = f.store.Query(ctx, Into(&total),
		"SELECT count(*) FROM quire_files WHERE expires_at > $1 AND owner = "+OwnerOf("$2"), time.Now().UnixMilli(), owner)
	if err != nil {
		return 0, err
	}
	return total, f.find(ctx, each, "owner = "+OwnerOf("$2")+" ORDER BY id DESC LIMIT $3 OFFSET $4", owner, max(limit, 0), max(offset, 0))
}

// Open streams a file's content.
func (f *Files) Open(ctx context.Context, owner, id string) (File, io.ReadCloser, error) {
	file, err := f.Get(ctx, owner, id)
	if err != nil {
		return File{}, nil, err
	}
	content, err := f.store.OpenBlob(ctx, file.blob)
	return file, content, err
}

// Delete erases a file.
func (f *Files) Delete(ctx context.Context, owner, id string) error {
	file, err := f.Get(ctx, owner, id)
	if err != nil {
		return err
	}
	err = f.store.deleting(ctx, func() error {
		return f.store.Transact(ctx, func(tx *Tx) error {
			if err := tx.DropBlob(ctx, file.blob); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, "DELETE FROM quire_files WHERE id = $1", id)
			return err
		})
	})
	if err == nil {
		f.store.Sweep(ctx)
	}
	return err
}

const fileColumns = "owner, id, name, purpose, media_type, size, content, created_at, expires_at"

// find selects among the files that have not expired. The clause's parameters start at $2.
func (f *Files) find(ctx context.Context, each func(File) error, clause string, args ...any) error {
	return f.store.Query(ctx, func(row Row) error {
		var (
			file             File
			created, expires int64
		)
		err := row.Scan(&file.owner, &file.ID, &file.Name, &file.Purpose, &file.MediaType, &file.Size, &file.blob, &created, &expires)
		if err != nil {
			return err
		}
		file.Created, file.Expires = time.UnixMilli(created), time.UnixMilli(expires)
		return each(file)
	}, "SELECT "+fileColumns+" FROM quire_files WHERE expires_at > $1 AND "+clause, append([]any{time.Now().UnixMilli()}, args...)...)
}

func (f *Files) one(ctx context.Context, clause string, args ...any) (file File, err error) {
	err = f.find(ctx, func(found File) error {
		file = found
		return nil
	}, clause, args...)
	if err == nil && file.ID == "" {
		err = noSuchFile()
	}
	return file, err
}

func noSuchFile() error {
	return document.Errorf(document.CodeNotFound, "no such file; files are kept for files.ttl_hours")
}
