package pdfium

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// addressSpace is the most memory that the module declares it can use.
const addressSpace = 2 << 30

// MemoryError means that pdfium was refused memory. It does not report that itself: it
// leaves out what it could not allocate. So all that the instance produced is void.
type MemoryError struct {
	// Wanted is what the instance would have held. The whole job may need more.
	Wanted int64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("pdfium needs at least %d MiB", e.Wanted>>20)
}

// memory is an instance's linear memory. It never moves, so growing copies nothing, and
// it is outside the Go heap, so closing gives it back at once.
type memory struct {
	space   []byte
	size    int64 // what the instance has asked for
	retired int64 // the part of size that is back with the kernel and will not be used again
	limit   int64 // on held
	peak    int64 // of held
	refused *MemoryError
}

func newMemory() (*memory, error) {
	space, err := unix.Mmap(-1, 0, addressSpace, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("map pdfium's memory: %w", err)
	}
	// Huge pages would make retired memory resident again. A kernel without them says EINVAL.
	_ = unix.Madvise(space, unix.MADV_NOHUGEPAGE)
	return &memory{space: space, limit: addressSpace}, nil
}

// held is an upper bound on what is resident.
func (m *memory) held() int64 { return m.size - m.retired }

// Reallocate implements wazero's LinearMemory.
func (m *memory) Reallocate(size uint64) []byte {
	wanted := int64(size) - m.retired
	if wanted > m.limit || size > addressSpace {
		if m.refused == nil {
			m.refused = &MemoryError{Wanted: wanted}
		}
		return nil
	}
	m.size, m.peak = int64(size), max(m.peak, wanted)
	return m.space[:size:size]
}

// Free implements wazero's LinearMemory. It leaves the work to unmap, because wazero
// also calls it when pdfium aborts, while views of the memory are still in use.
func (m *memory) Free() {}

func (m *memory) unmap() {
	_ = unix.Munmap(m.space) // fails only for memory that was never mapped
	m.space = nil
}

// discard gives the whole pages within a range back to the kernel, and returns their size.
func (m *memory) discard(at uint32, size int) int64 {
	page := os.Getpagesize()
	from, to := (int(at)+page-1)/page*page, (int(at)+size)/page*page
	if from >= to || unix.Madvise(m.space[from:to], unix.MADV_DONTNEED) != nil {
		return 0
	}
	return int64(to - from)
}
