package child

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"quire/internal/raster/pdfium"
)

// errCold stops a call from compiling pdfium, which takes more memory than it has.
var errCold = errors.New("pdfium is not in the cache")

// buildDir is named after all that the compiled code depends on. wazero does not tell
// whether it has a module, so a file in this folder has to mean that it does.
func (o Options) buildDir() string {
	key := fmt.Append(nil, o.Interruptible, cpu.X86, cpu.ARM64)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if strings.HasSuffix(dep.Path, "/go-pdfium") || strings.HasSuffix(dep.Path, "/wazero") {
				key = append(key, dep.Version...)
			}
		}
	}
	return filepath.Join(o.CacheDir, fmt.Sprintf("pdfium-%.6x", sha256.Sum256(key)))
}

// Compiled reports whether the cache has the build of pdfium that these options need.
func (o Options) Compiled() bool {
	files, _ := fs.Glob(os.DirFS(o.buildDir()), "*/*") // fails only for a bad pattern
	return slices.ContainsFunc(files, func(name string) bool { return !strings.HasSuffix(name, ".tmp") })
}

// warm leaves pdfium in the cache, replacing a copy that does not load.
func (o Options) warm() error {
	defer debug.FreeOSMemory()
	library, err := pdfium.Load(o.buildDir(), o.Interruptible)
	if err != nil {
		if err := os.RemoveAll(o.buildDir()); err != nil {
			return err
		}
		if library, err = pdfium.Load(o.buildDir(), o.Interruptible); err != nil {
			return err
		}
	}
	return library.Close()
}

func (s *Service) pdfium() (_ *pdfium.Library, err error) {
	if s.library == nil {
		if !s.opts.Compiled() {
			return nil, errCold
		}
		if s.library, err = pdfium.Load(s.opts.buildDir(), s.opts.Interruptible); err != nil {
			return nil, errors.Join(errCold, err)
		}
		debug.FreeOSMemory()
	}
	return s.library, nil
}
