package spool

import (
	"io"

	"quire/internal/resource/budget"
)

const (
	// A chunk is as large as all before it, within these bounds.
	minChunk, maxChunk = 1 << 10, 32 << 10
	maxInMemory        = 2 << 20
)

// Buffer holds the bytes of a reply until its client takes them: in memory while its
// Holding grows, and after that in a file. So writing to it never waits.
type Buffer struct {
	spool  *Spool
	memory *budget.Holding
	chunks [][]byte
	file   *File
	size   int64
	err    error
}

// NewBuffer makes an empty buffer. It must be Reset in the end.
func (s *Spool) NewBuffer(memory *budget.Holding) *Buffer { return &Buffer{spool: s, memory: memory} }

// Len is the number of bytes that wait.
func (b *Buffer) Len() int64 { return b.size }

// Write appends. After a failure, Write and WriteTo fail until Reset.
func (b *Buffer) Write(p []byte) (int, error) {
	if b.err == nil && (b.file != nil || !b.keep(p)) {
		b.err = b.spill(p)
	}
	if b.err != nil {
		return 0, b.err
	}
	b.size += int64(len(p))
	return len(p), nil
}

func (b *Buffer) keep(p []byte) bool {
	last := len(b.chunks) - 1
	if last >= 0 && cap(b.chunks[last])-len(b.chunks[last]) >= len(p) {
		b.chunks[last] = append(b.chunks[last], p...)
		return true
	}
	size := max(int64(len(p)), min(b.size, maxChunk), minChunk)
	if b.size+size > maxInMemory || b.memory.Add(size) != nil {
		return false
	}
	b.chunks = append(b.chunks, append(make([]byte, 0, size), p...))
	return true
}

func (b *Buffer) spill(p []byte) error {
	if b.file == nil {
		dir, err := b.spool.NewDir()
		if err != nil {
			return err
		}
		if b.file, err = dir.Create(); err != nil {
			dir.Remove()
			return err
		}
	}
	// However many clients are slow, half of the spool is left for uploads.
	n := int64(len(p))
	var err error
	if limit := b.spool.maxBytes; b.spool.buffered.Add(n) > limit/2 && limit > 0 {
		err = b.spool.errFull()
	} else {
		_, err = b.file.Write(p)
	}
	if err != nil {
		b.spool.buffered.Add(-n)
	}
	return err
}

// WriteTo empties the buffer into w.
func (b *Buffer) WriteTo(w io.Writer) (written int64, err error) {
	if b.err != nil {
		return 0, b.err
	}
	for _, chunk := range b.chunks {
		n, err := w.Write(chunk)
		if written += int64(n); err != nil {
			b.err = err
			return written, err
		}
	}
	if b.file != nil {
		b.chunks = nil
		b.memory.Release()
		n, err := Copy(w, b.file.Reader())
		if written += n; err != nil {
			b.err = err
			return written, err
		}
	}
	b.Reset()
	return written, nil
}

// Reset drops what waits, and gives back its memory and its file.
func (b *Buffer) Reset() {
	if b.file != nil {
		_ = b.file.Close() // it is about to be removed
		b.spool.buffered.Add(-b.file.size)
		b.file.dir.Remove()
	}
	b.memory.Release()
	b.chunks, b.file, b.size, b.err = nil, nil, 0, nil
}

// Copy is io.Copy for a writer that may be slow: its buffer is small, and nothing reads ahead.
func Copy(w io.Writer, r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, 16<<10))
}
