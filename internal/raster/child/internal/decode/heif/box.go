package heif

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
)

var errBox = errors.New("its container is malformed")

// Find is the body of the first box of this name among those that fill src.
// JPEG 2000 files are made of the same boxes.
func Find(src *io.SectionReader, name string) (*io.SectionReader, error) {
	for at := int64(0); ; {
		var head [16]byte
		if n, _ := src.ReadAt(head[:], at); n < 8 {
			return nil, io.ErrUnexpectedEOF
		}
		size, start := int64(binary.BigEndian.Uint32(head[:])), int64(8)
		switch size {
		case 0:
			size = src.Size() - at
		case 1:
			size, start = int64(binary.BigEndian.Uint64(head[8:])), 16
		}
		switch {
		case size < start:
			return nil, errBox
		case size > src.Size()-at:
			return nil, io.ErrUnexpectedEOF
		case string(head[4:8]) == name:
			return io.NewSectionReader(src, at+start, size-start), nil
		}
		at += size
	}
}

// fields reads the numbers in a box. Past the end it gives zeros, and sets short.
type fields struct {
	data  []byte
	short bool
}

func (f *fields) bytes(n int) []byte {
	if n < 0 || n > len(f.data) {
		f.data, f.short = nil, true
		return nil
	}
	taken := f.data[:n]
	f.data = f.data[n:]
	return taken
}

// number reads an unsigned number of n bytes.
func (f *fields) number(n int) (value int) {
	for _, b := range f.bytes(n) {
		value = value<<8 | int(b)
	}
	return value
}

// version reads the start of a box that has a version and flags.
func (f *fields) version() (version, flags int) { return f.number(1), f.number(3) }

// id reads a number of two bytes, or of four if wide.
func (f *fields) id(wide bool) int {
	if wide {
		return f.number(4)
	}
	return f.number(2)
}

// times counts up to n, but no further than the data lasts.
func (f *fields) times(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if f.short || !yield(i) {
				return
			}
		}
	}
}

// boxes yields the boxes in the rest of the data.
func (f *fields) boxes() iter.Seq2[string, *fields] {
	return func(yield func(string, *fields) bool) {
		for len(f.data) > 0 {
			size, name := f.number(4), string(f.bytes(4))
			body := &fields{data: f.bytes(size - 8)}
			if f.short || !yield(name, body) {
				return
			}
			f.short = body.short
		}
	}
}

func box(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(u32(8+len(body)), []byte(name), body)
}

func u16(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
func u32(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
