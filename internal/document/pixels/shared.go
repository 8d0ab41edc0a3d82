package pixels

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// NewShared makes a black image in a memory file, so that it can reach another
// process without being copied. Its memory is free once every process has closed it.
func NewShared(shape Shape) (*Image, error) {
	fd, err := unix.MemfdCreate("quire-page", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create page buffer: %w", err)
	}
	file := os.NewFile(uintptr(fd), "quire-page")
	if err := file.Truncate(shape.Bytes()); err != nil {
		return nil, errors.Join(fmt.Errorf("size page buffer: %w", err), file.Close())
	}
	return mapFile(file, shape, unix.PROT_READ|unix.PROT_WRITE)
}

// Map opens, read-only, an image that another process made. It takes over file,
// even when it fails.
func Map(file *os.File, shape Shape) (*Image, error) {
	// Touching a mapping past the end of its file would kill the process.
	if info, err := file.Stat(); err != nil || info.Size() < shape.Bytes() {
		return nil, errors.Join(fmt.Errorf("page buffer is smaller than %+v", shape), err, file.Close())
	}
	return mapFile(file, shape, unix.PROT_READ)
}

func mapFile(file *os.File, shape Shape, protection int) (*Image, error) {
	pix, err := unix.Mmap(int(file.Fd()), 0, int(shape.Bytes()), protection, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("map page buffer %+v: %w", shape, err), file.Close())
	}
	return &Image{Shape: shape, Pix: pix, file: file}, nil
}

// File is the memory file behind a shared image, and nil for one on the heap.
func (m *Image) File() *os.File { return m.file }

// Detach unmaps a shared image and hands its file to the caller.
func (m *Image) Detach() *os.File {
	file := m.file
	if file != nil {
		_ = unix.Munmap(m.Pix) // fails only for memory that was never mapped
	}
	m.Pix, m.file = nil, nil
	return file
}

// Close gives up the pixels. It is safe to call twice, and on nil.
func (m *Image) Close() {
	if m == nil {
		return
	}
	if file := m.Detach(); file != nil {
		_ = file.Close() // a memory file has nothing to flush
	}
}
