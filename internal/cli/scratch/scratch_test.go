package scratch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestANewFolderClearsOnlyAbandonedOnes(t *testing.T) {
	root := t.TempDir()
	abandoned, other := filepath.Join(root, dirPrefix+"1"), filepath.Join(root, "quire-1")
	for _, dir := range []string{abandoned, other} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "spool"), 0o700))
	}
	// As under xargs -P, each clears while the others are starting.
	var commands errgroup.Group
	dirs := make([]*Dir, 16)
	for i := range dirs {
		commands.Go(func() (err error) {
			dirs[i], err = NewDir(root)
			return err
		})
	}
	require.NoError(t, commands.Wait())
	assert.NoDirExists(t, abandoned)
	assert.DirExists(t, other)
	for _, dir := range dirs {
		assert.DirExists(t, dir.Path())
		dir.Remove()
		assert.NoDirExists(t, dir.Path())
	}
}
