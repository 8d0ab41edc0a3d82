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

func planOf(t *testing.T, inputs, output string, f format.Format) (*Plan, error) {
	plan, err := NewPlan(t.Context(), PlanOptions{
		Inputs: strings.Fields(inputs), To: Destination{Path: output}, Format: f, Identify: child.Identify, Temp: t.TempDir(),
	})
	if err == nil {
		t.Cleanup(plan.Close)
	}
	return plan, err
}

func TestResultsAreNamedAfterTheirFiles(t *testing.T) {
	inFolderOf(t, "a/one.pdf a/two.pdf a/two.PNG a/sub/one.tif a/notes.docx a/.hidden.pdf a/.git/x.pdf a/out/one.pdf b/one.pdf fax "+
		"c/quire-manifest.pdf c/quire-manifest.csv")
	require.NoError(t, os.Symlink("b", "link"))
	for _, name := range []string{"one.rtf", "three.rtf"} {
		require.NoError(t, os.WriteFile(name, []byte(`{\rtf1}`), 0o644))
	}
	for _, c := range []struct{ inputs, output, want string }{
		{"a", "a/out", "a/out/one.txt a/out/sub/one.txt a/out/two.PNG.txt a/out/two.pdf.txt"},
		{"a/sub b/", "o", "o/sub/one.txt o/b/one.txt"},
		{"b", "b", "b/one.txt"},
		{"link", "o", "o/one.txt"},
		{"c", "o", "o/quire-manifest.txt"},
		{"fax ./fax", "o", "o/fax.txt"},
		{"fax", "o", "o/fax.txt"},
		{"b/one.pdf one.rtf three.rtf", "o", "o/one.txt o/one.rtf.txt o/three.txt"},
		{"fax", "o.md", "o.md"},
		{"a/one.pdf b/one.pdf missing.pdf", "o", "o/one.pdf.txt failed failed"},
	} {
		plan, err := planOf(t, c.inputs, c.output, format.Text)
		require.NoError(t, err)
		var got []string
		for task, err := range plan.index.tasks(t.Context(), "", "omitted = ''") {
			require.NoError(t, err)
			if task.failure != "" {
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
		_, err := planOf(t, c.input, c.output, format.PDF)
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

	plan, err := planOf(t, "in", "o", format.Text)
	require.NoError(t, err)
	var read []string
	var omitted [][2]string
	for task, err := range plan.index.tasks(t.Context(), "", "true") {
		if require.NoError(t, err); task.omitted == "" {
			read = append(read, task.relative)
		} else {
			omitted = append(omitted, [2]string{task.name, task.omitted})
		}
	}
	assert.Equal(t, []string{"fax.001", "headless.dat", "named.pdf", "scan"}, read)
	assert.Equal(t, [][2]string{
		{"in/.git", "it is hidden"},
		{"in/.hidden.pdf", "it is hidden"},
		{"in/broken", "it is a link that leads nowhere"},
		{"in/empty", "the file is empty"},
		{"in/link", "it is a link to a folder"},
		{"in/mail.eml", "the file is plain text"},
		{"in/pipe.pdf", "it is a pipe, a socket or a device"},
	}, omitted)
}

func TestOnlyAbandonedDraftsAreCleared(t *testing.T) {
	inFolderOf(t, "one.pdf o/.quire-notes")
	live, err := newNamedDraft("o")
	require.NoError(t, err)
	defer live.discard()
	dead, err := newNamedDraft("o")
	require.NoError(t, err)
	require.NoError(t, dead.Close())

	plan, err := planOf(t, "one.pdf", "o", format.Text)
	require.NoError(t, err)
	next, err := plan.output.newDraft(t.Context(), "o/one.txt")
	require.NoError(t, err)
	defer next.discard()
	assert.NoFileExists(t, dead.path)
	assert.FileExists(t, "o/.quire-notes")
	assert.NoError(t, live.keepAs("o/one.txt"))
}

func FuzzJournal(f *testing.F) {
	f.Add("\nab cd \"cut", "a \"name\"\n\xff.txt")
	f.Fuzz(func(t *testing.T, before, name string) {
		dir, want := t.TempDir(), record{content: "12", path: "34", facts: &facts{Pages: 5}}
		if name != filepath.Base(name) || strings.Trim(name, "./") == "" || len(before)+len(name) > 4096 {
			t.Skip()
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, journalName), []byte(before), 0o644))
		require.NoError(t, appendToJournal(filepath.Join(dir, name), want))
		assert.Equal(t, want, recorded(t, dir, name))
	})
}

func recorded(t *testing.T, dir, name string) record {
	x, err := openIndex(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer x.db.Close()
	made, err := (&folderOutput{index: x}).recorded(t.Context(), filepath.Join(dir, name))
	require.NoError(t, err)
	return made
}

func TestEveryVersionOfTheJournalIsRead(t *testing.T) {
	dir := t.TempDir()
	const lines = `
ab cd "first.txt"
ef 01 "second one.txt" {"sha256":"23","type":"pdf","pages":2,"tally":null,"members":1}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, journalName), []byte(lines), 0o644))
	assert.Equal(t, record{content: "ab", path: "cd"}, recorded(t, dir, "first.txt"))
	assert.Equal(t, record{"ef", "01", &facts{SHA256: "23", Type: "pdf", Pages: 2, Members: 1}}, recorded(t, dir, "second one.txt"))
}
