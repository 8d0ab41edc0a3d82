package child

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheLibraryIsFoundUnderFedorasName(t *testing.T) {
	debians, err := filepath.Glob("/usr/lib/*/libtesseract.so.5")
	require.NoError(t, err)
	require.NotEmpty(t, debians)
	dir := t.TempDir()
	require.NoError(t, os.Symlink(debians[0], filepath.Join(dir, "libtesseract.so.5.5")))

	_, err = openFirst(libraryNames([]string{dir})[1:]) // without Debian's name
	require.NoError(t, err)
}
