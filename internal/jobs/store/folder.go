package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// folder is a bucket on a local or shared file system. A blob's name is known to
// nobody until put returns, so it needs no temporary file.
type folder struct {
	dir     string
	setting string
}

func (f folder) put(_ context.Context, name string, content *os.File, _ int64) error {
	if _, err := os.Stat(f.dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(f.dir, 0o700); err != nil {
			return err
		}
		if err := syncDir(filepath.Dir(f.dir)); err != nil {
			return err
		}
	}
	path := filepath.Join(f.dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		// On a full disk, the database needs this room to record the failure.
		return errors.Join(err, os.Remove(path))
	}
	return syncDir(f.dir)
}

func (f folder) get(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(f.dir, name))
}

func (f folder) remove(_ context.Context, name string) error {
	if err := os.Remove(filepath.Join(f.dir, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) describe(err error) error { return describeDisk(err, f.setting) }

func (folder) close() {}

// syncDir makes a folder's new entries durable.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
