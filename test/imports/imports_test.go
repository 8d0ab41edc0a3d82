// Package imports holds the code to the one direction that docs/architecture.md describes.
package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers lists the folders of internal/ from the top down. A package may import its
// own layer and those below. Folders that are not listed are parts.
var layers = [][]string{
	{"cli"},
	{"app"},
	{"api"},
	{"jobs"},
	{"sections", "extract"},
	{"pipeline"},
	{parts},
	{"document"},
}

const parts = "*"

// onlyImportedBy keeps settings at the top, and code that runs in workers out of the rest of the server.
var onlyImportedBy = map[string][]string{
	"config":                      {"app", "cli"},
	"engine/paddle/paddleworker":  {"app"},
	"engine/paddle/builtin":       {"engine/paddle/inference"},
	"engine/paddle/inference":     {"engine/paddle/paddleworker"},
	"engine/tesseract/tessworker": {"app", "engine/tesseract"},
	"raster/pdfium":               {"raster", "searchable"},
	"raster/decode":               {"raster", "searchable"},
	"testdoc":                     {"engine/enginetest"},
	"testenv":                     {},
}

func depth(pkg string) int {
	top, _, _ := strings.Cut(pkg, "/")
	in := func(name string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
	}
	if i := in(top); i >= 0 {
		return i
	}
	return in(parts)
}

func TestImportsPointOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "quire/internal/...").Output()
	require.NoError(t, err)
	seen := map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], "quire/internal/")
		seen[pkg] = true
		for _, path := range fields[1:] {
			imported, ours := strings.CutPrefix(path, "quire/internal/")
			if !ours {
				continue
			}
			assert.LessOrEqual(t, depth(pkg), depth(imported), "%s imports %s, which is above it", pkg, imported)
			if allowed, restricted := onlyImportedBy[imported]; restricted {
				within := func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }
				assert.True(t, slices.ContainsFunc(allowed, within), "%s imports %s, which is only for %v", pkg, imported, allowed)
			}
		}
	}
	for pkg := range onlyImportedBy {
		assert.True(t, seen[pkg], "there is a rule for %s, but no such package", pkg)
	}
}
