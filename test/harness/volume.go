package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Volume is a folder as Kubernetes mounts a Secret: each file is a link through ..data, itself a link that an update replaces.
type Volume string

// Mount makes a volume of the files, given by name.
func Mount(tb testing.TB, files map[string]string) Volume {
	tb.Helper()
	v := Volume(tb.TempDir())
	v.Update(tb, files)
	for name := range files {
		require.NoError(tb, os.Symlink(filepath.Join("..data", name), v.Path(name)))
	}
	return v
}

// Path is that of one of the files.
func (v Volume) Path(name string) string { return filepath.Join(string(v), name) }

// Update replaces all the files at once.
func (v Volume) Update(tb testing.TB, files map[string]string) {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		require.NoError(tb, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	require.NoError(tb, os.Symlink(dir, v.Path("..data_tmp")))
	require.NoError(tb, os.Rename(v.Path("..data_tmp"), v.Path("..data")))
}
