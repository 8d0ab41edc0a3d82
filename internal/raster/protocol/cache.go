package protocol

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/cpu"
)

const (
	// OpenPDFBytes is the part of an idle worker's memory that open documents may hold.
	// Large ones hold Request.Keep more.
	OpenPDFBytes = 12 << 20
	// OpenPDFLife is how long an unused document stays open. Nobody tells a worker that a
	// document is finished: it may be busy with another.
	OpenPDFLife = 3 * time.Second
)

// BuildDir is named after all that the compiled code depends on. wazero does not tell
// whether it has a module, so a file in this folder has to mean that it does.
func (o Options) BuildDir() string {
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
	files, _ := fs.Glob(os.DirFS(o.BuildDir()), "*/*") // fails only for a bad pattern
	return slices.ContainsFunc(files, func(name string) bool { return !strings.HasSuffix(name, ".tmp") })
}
