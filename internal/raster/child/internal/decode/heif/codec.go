package heif

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	_ "unsafe" // for go:linkname

	_ "github.com/gen2brain/avif" // has avifModule
	_ "github.com/gen2brain/heic" // has heicModule
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"golang.org/x/sys/unix"
)

// The codecs are the WebAssembly builds of libheif and libavif in two gen2brain packages, which do not
// export them. Their Decode functions cannot be capped, stopped or cached, and take over twice
// the memory. Where libheif.so is installed, heic.Decode calls that instead, and leaks every picture.
// A child process could cap them, but the server also renders when it can start none.
//
// The packages open such system libraries at every start, but nothing here decodes with them.
// If an upgrade renames a variable, the build still succeeds and the slice is empty: a test checks both.
var (
	//go:linkname heicModule github.com/gen2brain/heic.heifWasm
	heicModule []byte
	//go:linkname avifModule github.com/gen2brain/avif.decodeWasm
	avifModule []byte
)

// CompilerBytes is the peak memory of NewCodec when nothing is in its cache.
const CompilerBytes = 48 << 20

var (
	errData   = errors.New("its coded data is corrupt")
	errHungry = errors.New("decoding it takes more memory than its header implies")
)

// Codec decodes HEVC tiles or AV1 tiles.
type Codec struct {
	ctx     context.Context
	cache   wazero.CompilationCache
	runtime wazero.Runtime
	module  wazero.CompiledModule
}

// NewCodec compiles the codec for a coding, which takes about a second unless cacheDir
// has the result. It does without a cache that is unset, read-only or damaged.
// If ctx can end, the codec is compiled so that it stops then, which makes it slower.
func NewCodec(ctx context.Context, coding Coding, cacheDir string) (*Codec, error) {
	packed := heicModule
	if coding.AV1 {
		packed = avifModule
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("unpack codec: %w", err)
	}
	binary, err := io.ReadAll(unpacked)
	if err != nil {
		return nil, fmt.Errorf("unpack codec: %w", err)
	}
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			if codec, err := compile(ctx, binary, cache); err == nil {
				return codec, nil
			}
		}
	}
	return compile(ctx, binary, wazero.NewCompilationCache())
}

func compile(ctx context.Context, binary []byte, cache wazero.CompilationCache) (*Codec, error) {
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache).WithCloseOnContextDone(ctx.Done() != nil)
	c := &Codec{ctx: ctx, cache: cache, runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	_, err := wasi_snapshot_preview1.Instantiate(ctx, c.runtime)
	if err == nil {
		c.module, err = c.runtime.CompileModule(ctx, binary)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("compile codec: %w", err)
	}
	return c, nil
}

// Close frees the compiled code.
func (c *Codec) Close() {
	_ = c.runtime.Close(context.Background()) // neither holds anything but memory
	_ = c.cache.Close(context.Background())
}

// Memory is the most that decoding the tile is allowed to take.
func (t Tile) Memory() int64 {
	const fixed = 8 << 20
	area := int64(t.Width+128) * int64(t.Height+128)
	planes, depth := area*3/2, int64(1)
	if t.FullChroma {
		planes = 3 * area
	}
	if t.Deep {
		depth = 2
	}
	if t.AV1 { // the decoder's frames, two RGBA copies, and its coefficients
		return fixed + 3*t.Size + depth*(2*planes+8*area) + 6*planes
	}
	// The decoder's picture, its filter's copy and libheif's copy, the result, and what is known of each block.
	return fixed + 6*t.Size + 3*depth*planes + planes + 2*area
}

// Decode gives a tile's opaque pixels, which are valid until free is called.
func (c *Codec) Decode(t Tile) (img image.Image, free func(), err error) {
	space, err := unix.Mmap(-1, 0, int(min(t.Memory(), 1<<31)), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, nil, fmt.Errorf("map codec's memory: %w", err)
	}
	free = func() { _ = unix.Munmap(space) } // fails only for memory that was never mapped
	in := &instance{ctx: c.ctx, space: space}
	if img, err = in.decode(c, t); err == nil {
		return img, free, nil
	}
	if free(); in.refused {
		return nil, nil, errHungry
	}
	return nil, nil, err
}

// instance is one run of a codec, in memory that never moves.
type instance struct {
	ctx     context.Context
	space   []byte
	refused bool
	module  api.Module
	failed  bool
}

// Reallocate implements wazero's LinearMemory.
func (in *instance) Reallocate(size uint64) []byte {
	if size > uint64(len(in.space)) {
		in.refused = true
		return nil
	}
	return in.space[:size:size]
}

// Free implements wazero's LinearMemory. The pixels outlive the module.
func (in *instance) Free() {}

// call runs a function for which 0 means failure. The first failure sticks.
func (in *instance) call(name string, args ...uint64) uint64 {
	if in.failed {
		return 0
	}
	results, err := in.module.ExportedFunction(name).Call(in.ctx, args...)
	if in.failed = err != nil || in.refused || uint32(results[0]) == 0; in.failed {
		return 0
	}
	return uint64(uint32(results[0]))
}

// allocate gives an address and the memory there, which is nil after a failure.
func (in *instance) allocate(size int) (uint64, []byte) {
	at := in.call("malloc", uint64(min(size, len(in.space))))
	view, ok := in.module.Memory().Read(uint32(at), uint32(size))
	if in.failed = in.failed || !ok; in.failed {
		return 0, nil
	}
	return at, view
}

func (in *instance) number(at uint64) int {
	n, _ := in.module.Memory().ReadUint32Le(uint32(at))
	return int(n)
}

func (in *instance) decode(c *Codec, t Tile) (img image.Image, err error) {
	ctx := experimental.WithMemoryAllocator(in.ctx,
		experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return in }))
	if in.module, err = c.runtime.InstantiateModule(ctx, c.module, wazero.NewModuleConfig().WithName("")); err != nil {
		return nil, fmt.Errorf("start codec: %w", err)
	}
	defer func() { _ = in.module.Close(ctx) }() // it holds nothing but memory
	file, size := t.file()
	at, view := in.allocate(size)
	if _, err := io.ReadFull(file, view); err != nil {
		return nil, err
	}
	results, _ := in.allocate(32)
	if t.AV1 {
		img = in.decodeAV1(t, at, uint64(size), results)
	} else {
		img = in.decodeHEVC(t, at, uint64(size), results)
	}
	if in.failed || img == nil {
		return nil, errData
	}
	return img, nil
}

// decodeAV1 calls the function in lib/decode.c of gen2brain/avif.
func (in *instance) decodeAV1(t Tile, file, size, results uint64) image.Image {
	decode := func(headerOnly, out uint64) {
		in.call("decode", file, size, headerOnly, 0, results, results+4, results+8, results+12, results+16, out)
	}
	decode(1, 0)
	sampleBytes := (in.number(results+8) + 7) / 8
	out, pix := in.allocate(t.Width * t.Height * 4 * max(sampleBytes, 1))
	// It reports success for data that it could not decode, and leaves the pixels transparent.
	if decode(0, out); in.failed || pix[len(pix)-1] == 0 {
		return nil
	}
	if sampleBytes == 2 {
		for i := range len(pix) / 2 {
			pix[i] = pix[2*i+1]
		}
	}
	return &image.NRGBA{Pix: pix, Stride: 4 * t.Width, Rect: image.Rect(0, 0, t.Width, t.Height)}
}

// decodeHEVC calls the function in lib/heif.c of gen2brain/heic, which copies out libheif's planes with their padding.
func (in *instance) decodeHEVC(t Tile, file, size, results uint64) image.Image {
	const spaceRGB, spaceGrey, chroma420, chroma422 = 1, 2, 1, 2
	decode := func(headerOnly, out uint64) {
		in.call("decode", file, size, headerOnly, results, results+4, results+8, results+12, results+16, out)
	}
	decode(1, 0)
	stride := func(width, pixelBytes int) int { return (max(width+width&1, 64)*pixelBytes + 15) &^ 15 }
	pixels := func(size int) []byte {
		out, pix := in.allocate(size)
		decode(0, out)
		return pix
	}
	bounds, luma := image.Rect(0, 0, t.Width, t.Height), stride(t.Width, 1)
	switch in.number(results + 8) {
	case spaceRGB:
		return &image.NRGBA{Pix: pixels(stride(t.Width, 4) * t.Height), Stride: stride(t.Width, 4), Rect: bounds}
	case spaceGrey:
		return &image.Gray{Pix: pixels(luma * t.Height), Stride: luma, Rect: bounds}
	}
	img, rows := &image.YCbCr{YStride: luma, CStride: luma, Rect: bounds}, t.Height
	switch in.number(results + 12) {
	case chroma420:
		img.SubsampleRatio, img.CStride, rows = image.YCbCrSubsampleRatio420, stride((t.Width+1)/2, 1), (rows+1)/2
	case chroma422:
		img.SubsampleRatio, img.CStride = image.YCbCrSubsampleRatio422, stride((t.Width+1)/2, 1)
	}
	if img.Y = pixels(luma*t.Height + 2*img.CStride*rows); img.Y != nil {
		img.Cb, img.Cr = img.Y[luma*t.Height:], img.Y[luma*t.Height+img.CStride*rows:]
	}
	return img
}
