// Package pdfium runs the WebAssembly build of pdfium under an exact memory cap.
//
// Each document has an instance to itself, so one upload can never reach another.
// Nothing here is safe for concurrent use.
package pdfium

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	gopdfium "github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// Library is pdfium, compiled.
type Library struct {
	pool  gopdfium.Pool
	cache wazero.CompilationCache
	// starting is the memory of the instance that is being made.
	starting *memory
}

// Load compiles pdfium, which takes seconds and some 300 MiB, unless cacheDir has the
// result already. An empty cacheDir keeps no cache.
//
// Interruptible code returns to Go in every loop, so it stops when its context ends and
// never holds up the garbage collector. It is several times slower.
func Load(cacheDir string, interruptible bool) (*Library, error) {
	lib := &Library{cache: wazero.NewCompilationCache()}
	if cacheDir != "" {
		var err error
		if lib.cache, err = wazero.NewCompilationCacheWithDir(cacheDir); err != nil {
			return nil, fmt.Errorf("open pdfium's cache: %w", err)
		}
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return lib.starting })
	pool, err := webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(context.Background(), allocator),
		MaxTotal: -1,
		FSConfig: systemFonts(),
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCloseOnContextDone(interruptible).
			WithCompilationCache(lib.cache),
		Stdout: io.Discard,
		Stderr: io.Discard,
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("load pdfium: %w", err), lib.cache.Close(context.Background()))
	}
	lib.pool = pool
	return lib, nil
}

// systemFonts is all of the file system that pdfium sees.
func systemFonts() wazero.FSConfig {
	mounts := wazero.NewFSConfig()
	for _, dir := range []string{"/usr/share/fonts", "/usr/local/share/fonts"} {
		if _, err := os.Stat(dir); err == nil {
			mounts = mounts.WithReadOnlyDirMount(dir, dir)
		}
	}
	return mounts
}

// Close frees the compiled code. Every document must be closed first.
func (l *Library) Close() error {
	return errors.Join(l.pool.Close(), l.cache.Close(context.Background()))
}

// Edit lends go-pdfium's whole API, on a fresh instance that may hold limit bytes.
// If pdfium was refused memory the result is a *MemoryError, whatever edit returned.
func (l *Library) Edit(ctx context.Context, limit int64, edit func(gopdfium.Pdfium) error) error {
	in, err := l.instantiate(ctx, limit)
	if err != nil {
		return err
	}
	defer in.close()
	// go-pdfium's wrappers take no context, but run under this field's.
	field := reflect.ValueOf(in.api.GetImplementation()).Elem().FieldByName("Context")
	if !field.CanSet() {
		return errHidden
	}
	field.Set(reflect.ValueOf(ctx))
	err = edit(in.api)
	if fault := in.Err(); fault != nil {
		return fault
	}
	return err
}
