package store

import (
	"context"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"quire/internal/document"
)

const (
	spareFile = "quire.reserve"
	// spareBytes is room for the write-ahead log to reach the database, and then for a step of a deletion.
	spareBytes = 8 << 20
)

// spareRoom is a file that takes up room beside SQLite's, because even deleting rows
// needs some. Without it, a full disk could not be emptied through the API.
type spareRoom struct {
	mu   sync.Mutex
	path string // empty for a database that is elsewhere
}

// grow brings the file up to size, as far as that leaves free bytes on the disk.
func (r *spareRoom) grow(size, free int64) {
	if info, err := os.Stat(r.path); r.path == "" || err == nil && info.Size() >= size {
		return
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	var disk unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &disk) == nil {
		// After a failure, the next sweep tries again.
		_ = unix.Fallocate(int(file.Fd()), 0, 0, min(size, int64(disk.Bavail)*disk.Bsize-free))
	}
}

// fill leaves the last of a nearly full disk to requests.
func (r *spareRoom) fill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.grow(spareBytes, spareBytes)
}

// WithSpareRoom runs a deletion that a full disk has refused, in the room that is kept for that.
func (s *Store) WithSpareRoom(ctx context.Context, erase func() error) error {
	s.spare.mu.Lock()
	defer s.spare.mu.Unlock()
	if info, err := os.Stat(s.spare.path); err == nil && os.Truncate(s.spare.path, 0) == nil {
		defer s.spare.grow(info.Size(), 0)
	}
	s.Shrink(ctx)
	defer s.Shrink(context.WithoutCancel(ctx))
	return erase()
}

// Shrink gives the disk back the room of deleted rows, as far as it can.
func (s *Store) Shrink(ctx context.Context) { _ = s.backend.scrub(ctx, s.db) }

// deleting runs a small deletion, on a full disk too.
func (s *Store) deleting(ctx context.Context, erase func() error) error {
	if err := erase(); document.CodeOf(err) != document.CodeStorageFull {
		return err
	}
	return s.WithSpareRoom(ctx, erase)
}
