package spool

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// ErrTooLarge is a stream that went past the limit given to Save.
var ErrTooLarge = errors.New("over the size limit")

// Dir is one request's folder. It is safe for concurrent use.
type Dir struct {
	spool *Spool
	path  string
	used  atomic.Int64
}

// Path is where the folder is.
func (d *Dir) Path() string { return d.path }

// Remove deletes the folder and gives back its bytes. It is safe to call twice.
func (d *Dir) Remove() {
	_ = os.RemoveAll(d.path) // what is left goes with the process's folder
	d.spool.used.Add(-d.used.Swap(0))
}

// Save copies r to a new file, and leaves nothing behind if it fails. A limit of 0 is none.
func (d *Dir) Save(r io.Reader, limit int64) (path string, size int64, err error) {
	file, err := d.Create()
	if err != nil {
		return "", 0, err
	}
	if limit > 0 {
		r = io.LimitReader(r, limit+1)
	}
	// A form comes 4 KiB at a time.
	buffered := bufio.NewWriterSize(file, 32<<10)
	if size, err = buffered.ReadFrom(r); err == nil {
		err = buffered.Flush()
	}
	if err == nil && limit > 0 && size > limit {
		err = ErrTooLarge
	}
	if closeErr := file.Close(); err == nil {
		err = Explain(closeErr)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // else it goes with the folder
		d.release(file.size)
		return "", 0, err
	}
	return file.Name(), size, nil
}

// Create makes an empty scratch file.
func (d *Dir) Create() (*File, error) {
	file, err := os.CreateTemp(d.path, "")
	if err != nil {
		return nil, Explain(err)
	}
	return &File{file: file, dir: d}, nil
}

func (d *Dir) reserve(n int64) error {
	if err := d.spool.reserve(n); err != nil {
		return err
	}
	d.used.Add(n)
	return nil
}

func (d *Dir) release(n int64) {
	d.used.Add(-n)
	d.spool.used.Add(-n)
}

// flushEvery bounds a file's dirty pages. They count against the cgroup, and the
// kernel cannot reclaim them until they are on disk.
const flushEvery = 4 << 20

// flush follows a write that took a file from one size to another. Each flushEvery bytes, it waits
// for what was started last time, and starts on the rest. It is only advice.
func flush(file *os.File, from, to int64) {
	if to/flushEvery > from/flushEvery {
		_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE|unix.SYNC_FILE_RANGE_WRITE)
	}
}

// File is a scratch file that is appended to, and counted against the spool's limit.
// It takes one writer at a time.
type File struct {
	file *os.File
	dir  *Dir
	size int64
}

// Write appends. After a failure the file is as it was before the call.
func (f *File) Write(data []byte) (int, error) {
	n := int64(len(data))
	if err := f.dir.reserve(n); err != nil {
		return 0, err
	}
	if _, err := f.file.WriteAt(data, f.size); err != nil {
		f.dir.release(n)
		return 0, Explain(err)
	}
	flush(f.file, f.size, f.size+n)
	f.size += n
	return len(data), nil
}

// ReadAt reads what has been written.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Reader reads, from the start, all that has been written so far.
func (f *File) Reader() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.size) }

// Size is the number of bytes written.
func (f *File) Size() int64 { return f.size }

// Name is the file's path.
func (f *File) Name() string { return f.file.Name() }

// Close closes the file, which stays until its folder is removed.
func (f *File) Close() error { return f.file.Close() }
