// Package spool keeps uploads and finished pages on disk while a request lasts, so
// that the heap follows neither the size of a document nor the number of callers.
package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"quire/internal/document"
)

// homePrefix starts the name of each process's own folder under the root.
const homePrefix = "quire-spool-"

// retryAfter is the advice for a full spool, which empties as other requests end.
const retryAfter = 5 * time.Second

// Spool hands out one folder a request, and counts what is written to them.
// Several processes can share a root.
type Spool struct {
	root     string
	maxBytes int64
	used     atomic.Int64
	buffered atomic.Int64 // the part of used that is in Buffers

	mu   sync.Mutex
	home *os.File // this process's folder, locked for as long as the process lives
}

// New makes a spool under root, and clears what dead processes have left there.
// maxBytes of 0 is no limit. A root that cannot be written fails each NewDir until it can.
func New(root string, maxBytes int64) *Spool {
	entries, _ := os.ReadDir(root) // a missing root has nothing to clear
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), homePrefix) {
			continue
		}
		if abandoned, err := lock(filepath.Join(root, entry.Name())); err == nil {
			discard(abandoned)
		}
	}
	return &Spool{root: root, maxBytes: maxBytes}
}

// InMemory reports whether files under root would live in memory, and so count
// against the memory limit.
func InMemory(root string) bool {
	for dir, _ := filepath.Abs(root); ; dir = filepath.Dir(dir) {
		var stat unix.Statfs_t
		if err := unix.Statfs(dir, &stat); err == nil || dir == filepath.Dir(dir) {
			return stat.Type == unix.TMPFS_MAGIC || stat.Type == unix.RAMFS_MAGIC
		}
	}
}

// Used is the number of bytes in the spool.
func (s *Spool) Used() int64 { return s.used.Load() }

// NewDir makes a folder for one request.
func (s *Spool) NewDir() (*Dir, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, err := s.makeDir()
	if errors.Is(err, fs.ErrNotExist) { // the first call, or something has swept the folder away
		if err = s.makeHome(); err == nil {
			path, err = s.makeDir()
		}
	}
	if err != nil {
		return nil, Explain(err)
	}
	return &Dir{spool: s, path: path}, nil
}

// Probe fails if a small upload could not be written now. The limit is left out of it,
// since that frees itself as requests end.
func (s *Spool) Probe() error {
	dir, err := s.NewDir()
	if err != nil {
		return err
	}
	defer dir.Remove()
	return Explain(os.WriteFile(filepath.Join(dir.path, "probe"), probe[:], 0o600))
}

var probe [64 << 10]byte

func (s *Spool) makeDir() (string, error) {
	if s.home == nil {
		return "", fs.ErrNotExist
	}
	return os.MkdirTemp(s.home.Name(), "")
}

func (s *Spool) makeHome() error {
	if s.home != nil {
		discard(s.home)
		s.home = nil
	}
	if err := os.MkdirAll(s.root, 0o700); err != nil {
		return err
	}
	path, err := os.MkdirTemp(s.root, homePrefix)
	if err != nil {
		return err
	}
	s.home, err = lock(path)
	return err
}

// Close removes everything that this process has in the spool.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.home != nil {
		discard(s.home)
		s.home = nil
	}
}

func (s *Spool) reserve(n int64) error {
	if s.used.Add(n) > s.maxBytes && s.maxBytes > 0 {
		s.used.Add(-n)
		return s.errFull()
	}
	return nil
}

func (s *Spool) errFull() error {
	return document.Errorf(document.CodeStorageFull,
		"uploads and results in progress fill the %d MiB of spool.max_mb", s.maxBytes>>20).After(retryAfter)
}

// lock takes a folder's lock, which the kernel gives back however its holder ends.
func lock(path string) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), dir.Close())
	}
	return dir, nil
}

// discard removes a locked folder. What it cannot remove, the next start tries again.
func discard(dir *os.File) {
	_ = os.RemoveAll(dir.Name())
	_ = dir.Close()
}

// Explain turns a failure to write in the spool into an error that names its cause.
func Explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return document.Errorf(document.CodeStorageFull,
			"the disk that holds the spool is full: free some space, or move spool.dir or data.dir").After(retryAfter).Because(err)
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
		return document.Errorf(document.CodeUnavailable,
			"the spool folder is read-only or cannot be made: spool.dir, or else data.dir, must be writable").After(retryAfter).Because(err)
	default:
		return err
	}
}
