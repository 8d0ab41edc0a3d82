// Package setup finds ONNX Runtime and the PP-OCRv6 models, and downloads them when asked to.
package setup

import (
	"os"
	"path/filepath"
	"slices"
)

const libraryName = "libonnxruntime.so"

// WithoutModels says what Quire does when it has no PP-OCRv6.
const WithoutModels = "reading with the built-in models alone: " +
	"Latin script, but no Chinese or Japanese and no second model for doubtful words"

// Paths is where the settings say to look.
type Paths struct {
	DataDir string
	// Library and ModelsDir, if set, are the only paths tried.
	Library, ModelsDir string
}

// Found is what Locate found. A part that is absent is empty.
type Found struct {
	Library, ModelsDir string

	asked Paths
}

// Locate looks in the settings' paths, then in the data folder, then beside the
// executable, where a package has bin/quire, lib/quire and share/quire/models.
func Locate(paths Paths) Found {
	found := Found{asked: paths}
	libraries := paths.libraries()
	if i := slices.IndexFunc(libraries, isFile); i >= 0 {
		found.Library = libraries[i]
	}
	dirs := paths.modelDirs()
	if i := slices.IndexFunc(dirs, hasModels); i >= 0 {
		found.ModelsDir = dirs[i]
	}
	return found
}

// Missing says what paddle lacks and how to get it, or is empty if it lacks nothing.
// It names no path, so clients may see it.
func (f Found) Missing() string {
	switch {
	case f.Library != "":
		return ""
	case f.asked.Library != "":
		return "runtime.library names no file: run `quire setup`, then restart"
	default:
		return "ONNX Runtime is not installed: run `quire setup`, then restart"
	}
}

// libraries lists where the runtime may be. The first is where it gets installed.
func (p Paths) libraries() []string {
	if p.Library != "" {
		return []string{p.Library}
	}
	prefix := installPrefix()
	return []string{
		filepath.Join(p.DataDir, "runtime", libraryName),
		filepath.Join(prefix, "lib", "quire", libraryName),
		filepath.Join(prefix, ".cache", "runtime", libraryName), // a checkout's, after make test-deps
	}
}

// modelDirs lists where the models may be. The first is where they get installed.
func (p Paths) modelDirs() []string {
	if p.ModelsDir != "" {
		return []string{p.ModelsDir}
	}
	return []string{filepath.Join(p.DataDir, "models"), filepath.Join(installPrefix(), "share", "quire", "models")}
}

// installPrefix is the folder above the executable's.
func installPrefix() string {
	executable, err := os.Executable()
	if err != nil {
		return "/usr"
	}
	return filepath.Dir(filepath.Dir(executable))
}

func hasModels(dir string) bool {
	return !slices.ContainsFunc(modelFiles, func(f modelFile) bool { return !isFile(f.path(dir)) })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
