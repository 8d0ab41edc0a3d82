package bulk

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/format"
	"quire/internal/raster/child"
)

func inFolderOf(t *testing.T, files string) {
	t.Chdir(t.TempDir())
	for name := range strings.FieldsSeq(files) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, nil, 0o644))
	}
}

func TestResultsAreNamedAfterTheirFiles(t *testing.T) {
	inFolderOf(t, "a/one.pdf a/two.pdf a/two.PNG a/sub/one.tif a/notes.docx a/.hidden.pdf a/.git/x.pdf a/out/one.pdf b/one.pdf fax")
	require.NoError(t, os.Symlink("b", "link"))
	for _, c := range []struct{ inputs, output, want string }{
		{"a", "a/out", "a/out/one.txt a/out/sub/one.txt a/out/two.PNG.txt a/out/two.pdf.txt"},
		{"a/sub b/", "o", "o/sub/one.txt o/b/one.txt"},
		{"b", "b", "b/one.txt"},
		{"link", "o", "o/one.txt"},
		{"fax ./fax", "o", "o/fax.txt"},
		{"fax", "o", "o/fax.txt"},
		{"fax", "o.md", "o.md"},
		{"a/one.pdf b/one.pdf missing.pdf", "o", "o/one.pdf.txt failed failed"},
	} {
		plan, err := NewPlan(t.Context(), strings.Fields(c.inputs), Destination{Path: c.output}, format.Text, child.Identify)
		require.NoError(t, err)
		var got []string
		for _, task := range plan.tasks {
			if task.err != nil {
				task.target = "failed"
			}
			got = append(got, task.target)
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.inputs)
	}
}

func TestPlansThatWouldDoHarmAreRefused(t *testing.T) {
	inFolderOf(t, "a/one.pdf a/two.pdf empty/notes.txt")
	require.NoError(t, os.Symlink("a", "link"))
	for _, c := range []struct{ input, output, want string }{
		{"a", "a", "would replace the input"},
		{"a", "link", "would replace the input"},
		{"a/one.pdf", "./a/one.pdf", "would replace the input"},
		{"a", "", "name a folder with -o"},
		{"empty", "o", "found no PDFs"},
	} {
		_, err := NewPlan(t.Context(), []string{c.input}, Destination{Path: c.output}, format.PDF, child.Identify)
		assert.ErrorContains(t, err, c.want, c)
	}
}

func TestAFolderIsSearchedByContentAndAllElseIsListed(t *testing.T) {
	inFolderOf(t, "in/named.pdf in/.hidden.pdf in/.git/x.pdf in/empty other/a.pdf in/"+journalName)
	for name, content := range map[string]string{
		"scan": "%PDF-1.4\n", "fax.001": "II*\x00", "headless.dat": "1 0 obj <<>> endobj", "mail.eml": "From: a@example.com\n\nHello",
	} {
		require.NoError(t, os.WriteFile("in/"+name, []byte(content), 0o644))
	}
	require.NoError(t, os.Symlink("../other", "in/link"))
	require.NoError(t, os.Symlink("nowhere", "in/broken"))
	require.NoError(t, syscall.Mkfifo("in/pipe.pdf", 0o644))

	plan, err := NewPlan(t.Context(), []string{"in"}, Destination{Path: "o"}, format.Text, child.Identify)
	require.NoError(t, err)
	var read []string
	for _, task := range plan.tasks {
		read = append(read, task.relative)
	}
	assert.Equal(t, []string{"fax.001", "headless.dat", "named.pdf", "scan"}, read)
	assert.Equal(t, []omission{
		{"in/.git", "it is hidden"},
		{"in/.hidden.pdf", "it is hidden"},
		{"in/broken", "it is a link that leads nowhere"},
		{"in/empty", "the file is empty"},
		{"in/link", "it is a link to a folder"},
		{"in/mail.eml", "the file is plain text"},
		{"in/pipe.pdf", "it is a pipe, a socket or a device"},
	}, plan.omitted)
}

func TestOnlyAbandonedDraftsAreCleared(t *testing.T) {
	inFolderOf(t, "one.pdf o/.quire-notes")
	live, err := newNamedDraft("o")
	require.NoError(t, err)
	defer live.discard()
	dead, err := newNamedDraft("o")
	require.NoError(t, err)
	require.NoError(t, dead.Close())

	plan, err := NewPlan(t.Context(), []string{"one.pdf"}, Destination{Path: "o"}, format.Text, child.Identify)
	require.NoError(t, err)
	require.NoError(t, plan.Resume(t.Context(), "", false))
	assert.NoFileExists(t, dead.path)
	assert.FileExists(t, "o/.quire-notes")
	assert.NoError(t, live.keepAs("o/one.txt"))
}

func FuzzJournal(f *testing.F) {
	f.Add("\nab cd \"cut", "a \"name\"\n\xff.txt")
	f.Fuzz(func(t *testing.T, before, name string) {
		dir, want := t.TempDir(), origin{content: "12", path: "34"}
		if name != filepath.Base(name) || strings.Trim(name, "./") == "" || len(before)+len(name) > 4096 {
			t.Skip()
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, journalName), []byte(before), 0o644))
		require.NoError(t, record(filepath.Join(dir, name), want))
		read := journals{folders: map[string]map[string]origin{}}
		assert.Equal(t, want, read.lookup(filepath.Join(dir, name)))
	})
}
