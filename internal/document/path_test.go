package document_test

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"quire/internal/document"
)

func FuzzLocalPath(f *testing.F) {
	for _, name := range []string{"", ".", "../../etc/passwd", `C:\..\a`, "/a//b/", "a\x00b", "\xff", strings.Repeat("é", 300) + ".pdf"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		local := document.LocalPath(name)
		assert.True(t, filepath.IsLocal(local) && filepath.Clean(local) == local && local != "." && utf8.ValidString(local), local)
		assert.NotContains(t, local, `\`)
		for part := range strings.SplitSeq(local, "/") {
			assert.LessOrEqual(t, len(part), 200)
		}
	})
}

func TestLocalPathKeepsAnOrdinaryName(t *testing.T) {
	assert.Equal(t, "März/it's a scan.pdf", document.LocalPath(`.\März\it's a scan.pdf`))
}

func TestNamesNeverRepeat(t *testing.T) {
	names := document.Names{}
	var got []string
	for _, name := range []string{"a.txt", "a (2).txt", "A.txt", "a.txt", "a (2).txt"} {
		got = append(got, names.Unique(name))
	}
	assert.Equal(t, []string{"a.txt", "a (2).txt", "A (3).txt", "a (4).txt", "a (2) (2).txt"}, got)
}
