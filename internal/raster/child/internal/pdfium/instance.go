package pdfium

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	gopdfium "github.com/klippa-app/go-pdfium"
)

const (
	scratchBytes = 64
	// smallestTrim is the least free block worth a system call and the faults that follow.
	smallestTrim = 128 << 10
)

var errHidden = errors.New("start pdfium: this version of go-pdfium hides the module's functions")

// export is a function of the WebAssembly module.
type export interface {
	CallWithStack(ctx context.Context, stack []uint64) error
}

// fileServer is the part of go-pdfium that feeds a reader to pdfium.
type fileServer interface {
	CreateFileAccessReader(size int64, reader io.ReadSeeker) (access *uint64, id *uint32, err error)
}

// instance calls pdfium's C functions directly. go-pdfium's wrappers allocate for each
// result and give each handle a new UUID, which makes the many calls that a character
// needs several times slower, and hides which characters share a font.
//
// The first fault sticks: later calls return 0, and Err reports it.
type instance struct {
	ctx     context.Context // of the call in hand
	api     gopdfium.Pdfium
	files   fileServer
	mem     *memory
	lookup  reflect.Value
	exports map[string]export
	stack   [10]uint64
	scratch uint32 // where calls put their results
	fault   error
}

func (l *Library) instantiate(ctx context.Context, limit int64) (*instance, error) {
	mem, err := newMemory()
	if err != nil {
		return nil, err
	}
	l.starting = mem
	api, err := l.pool.GetInstanceWithContext(context.Background())
	if err != nil {
		mem.unmap()
		return nil, fmt.Errorf("start pdfium: %w", err)
	}
	in := &instance{ctx: ctx, api: api, mem: mem, exports: map[string]export{}}
	// Fn is exported, but the type of its result is internal, so no interface can name it.
	in.lookup = reflect.ValueOf(api.GetImplementation()).MethodByName("Fn")
	if in.files, _ = api.GetImplementation().(fileServer); in.files == nil || !in.lookup.IsValid() {
		in.close()
		return nil, errHidden
	}
	in.scratch = in.call("malloc", scratchBytes)
	in.trim()
	mem.limit, mem.peak = limit, mem.held()
	return in, nil
}

func (in *instance) close() {
	// This frees go-pdfium's own records. Tidying up inside a spoilt instance may fail, to no harm.
	_ = in.api.Close()
	in.mem.unmap()
}

// Err is the fault that spoilt the instance, if any: a *MemoryError or a crash.
func (in *instance) Err() error {
	if in.mem.refused != nil {
		return in.mem.refused
	}
	return in.fault
}

// call runs a function whose arguments and result are all 32 bits wide.
func (in *instance) call(name string, args ...uint32) uint32 {
	return in.invoke(in.function(name), args...)
}

func (in *instance) function(name string) export {
	fn, known := in.exports[name]
	if !known {
		fn = in.lookup.Call([]reflect.Value{reflect.ValueOf(name)})[0].Interface().(export)
		in.exports[name] = fn
	}
	return fn
}

func (in *instance) invoke(fn export, args ...uint32) uint32 {
	if in.fault != nil || in.mem.refused != nil {
		return 0
	}
	for i, arg := range args {
		in.stack[i] = uint64(arg)
	}
	if err := fn.CallWithStack(in.ctx, in.stack[:]); err != nil {
		in.fault = fmt.Errorf("pdfium crashed: %w", err)
		return 0
	}
	return uint32(in.stack[0])
}

// number is call for a function that returns a signed int.
func (in *instance) number(name string, args ...uint32) int {
	return int(int32(in.call(name, args...)))
}

// trim gives free memory back to the kernel. WebAssembly memory cannot shrink, so trim
// allocates each large free block, discards its pages and never frees it. The next job
// then has to grow the memory anew, where the cap sees it.
func (in *instance) trim() {
	if in.Err() != nil {
		return
	}
	limit := in.mem.limit
	in.mem.limit = 0
	for size := int(in.mem.held()); size >= smallestTrim; {
		if block := in.call("malloc", uint32(size)); block != 0 {
			in.mem.retired += in.mem.discard(block, size)
		} else {
			in.mem.refused = nil
			size /= 2
		}
	}
	in.mem.limit = limit
}

// Reserve counts memory that is used elsewhere against the cap, by way of a block that is
// never touched. It reports false, and the instance is spoilt, if there is no room.
func (in *instance) Reserve(bytes int64) (release func(), ok bool) {
	block := in.call("malloc", uint32(min(bytes, addressSpace)))
	return func() { in.call("free", block) }, block != 0
}

// view is part of the instance's memory. It is nil, and the instance spoilt, if there is no such part.
func (in *instance) view(at uint32, size int) []byte {
	if size < 0 || int64(at)+int64(size) > in.mem.size {
		in.fault = errors.New("pdfium gave an address outside its memory")
		return nil
	}
	return in.mem.space[at:][:size]
}

// out is the address of the ith 32-bit result.
func (in *instance) out(i uint32) uint32 { return in.scratch + 4*i }

func (in *instance) uint(i uint32) uint32 {
	return binary.LittleEndian.Uint32(in.mem.space[in.out(i):])
}

func (in *instance) float(i uint32) float64 { return finite(float64(math.Float32frombits(in.uint(i)))) }

// double reads the results i and i+1 as one number.
func (in *instance) double(i uint32) float64 {
	return finite(math.Float64frombits(binary.LittleEndian.Uint64(in.mem.space[in.out(i):])))
}

// finite keeps a hostile file's infinities out of geometry and JSON.
func finite(v float64) float64 {
	if math.Abs(v) < 1e9 {
		return v
	}
	return 0
}

// withBytes calls a function that ends in (buffer, length) and returns the length it
// needs, and lends its output to use.
func (in *instance) withBytes(use func([]byte), name string, args ...uint32) {
	size := in.call(name, append(args, 0, 0)...)
	if buffer := in.call("malloc", size); buffer != 0 {
		in.call(name, append(args, buffer, size)...)
		use(in.view(buffer, int(size)))
		in.call("free", buffer)
	}
}

// text is withBytes for a function that gives a C string.
func (in *instance) text(name string, args ...uint32) (s string) {
	in.withBytes(func(b []byte) { s = string(b[:max(0, len(b)-1)]) }, name, args...)
	return s
}

// cString copies s into the instance, for as long as that lives.
func (in *instance) cString(s string) uint32 {
	at := in.call("malloc", uint32(len(s)+1))
	if at != 0 {
		copy(in.view(at, len(s)+1), s+"\x00")
	}
	return at
}
