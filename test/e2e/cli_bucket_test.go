package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testdoc"
	"quire/internal/testkit/testenv"
	"quire/test/harness"
)

func TestARunBetweenBucketsThatIsKilledHasEveryResultOnce(t *testing.T) {
	const files = 60
	bucket, sh := testenv.StartS3(t), remoteShell(t)
	root := filepath.Dir(bucket.Dir)
	_, endpoint, _ := strings.Cut(bucket.URL, "endpoint=")
	sh.env = append(sh.env, "AWS_ENDPOINT_URL="+endpoint, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID="+testenv.S3AccessKey, "AWS_SECRET_ACCESS_KEY="+testenv.S3SecretKey)
	store := &shell{t: t, dir: root}
	want := map[string]string{"a b.zip/inner.txt": "Inside the archive\n", "taken.txt": "The new one\n", "taken.txt.~1~": "somebody's work"}
	store.write("source/2024/a b.zip", testdoc.ZIP(file{Name: "inner.pdf", Data: testdoc.Attaching("Inside the archive", "")}))
	store.write("source/2024/taken.pdf", testdoc.Attaching("The new one", ""))
	store.write("source/2024/notes.md", []byte("no document"))
	store.write("source/2024-other/no.pdf", scan())
	store.write("quire/text/taken.txt", []byte("somebody's work"))
	for i := range files {
		want[fmt.Sprintf("m/%d.txt", i)] = fmt.Sprintf("Letter number %d\n", i)
		store.write(fmt.Sprintf("source/2024/m/%d.pdf", i), testdoc.Attaching(fmt.Sprint("Letter number ", i), ""))
	}
	results := func() map[string]string {
		found, text := map[string]string{}, os.DirFS(filepath.Join(bucket.Dir, "text"))
		_ = fs.WalkDir(text, ".", func(path string, _ fs.DirEntry, _ error) error {
			if content, err := fs.ReadFile(text, path); err == nil {
				found[path] = string(content)
			}
			return nil
		})
		return found
	}

	const command = "ocr s3://source/2024 -o s3://quire/text/ -j 2"
	killed := sh.command(command)
	require.NoError(t, killed.Start())
	require.Eventually(t, func() bool { return len(results()) > files/3 }, harness.Patience, 2*time.Millisecond)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	before := len(results())
	require.Less(t, before, len(want))

	sh.run(0, command)
	got := results()
	rows, skipped := manifestOf(t, got["quire-manifest.ndjson"]), 0
	delete(got, "quire-manifest.ndjson")
	assert.Equal(t, want, got)
	for _, row := range rows {
		if row.Status == "skipped" {
			skipped++
		}
	}
	assert.InDelta(t, before-1, skipped, 2, "only what was under way is read again")
	assert.Len(t, rows, files+4)
	assert.Equal(t, "s3://quire/text/m/7.txt", rows["s3://source/2024/m/7.pdf"].Output)
	assert.Contains(t, sh.run(0, command).stderr, "Read 0 files")
	assert.Equal(t, "The new one\n", sh.run(0, "ocr s3://source/2024/taken.pdf").stdout)
	assert.Contains(t, sh.run(2, "ocr s3://missing -o out").stderr, "list s3://missing")
}

// BenchmarkManyFiles reads one folder of small files, twice, and reports the peak memory of the command and its workers.
func BenchmarkManyFiles(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			sh := newShell(b, nil)
			for i := range count {
				sh.write(fmt.Sprintf("in/%d.pdf", i), testdoc.Attaching(fmt.Sprint("Letter number ", i), ""))
			}
			for b.Loop() {
				for _, run := range []struct{ name, says string }{{"first", fmt.Sprint("Read ", count, " files")}, {"second", "Read 0 files"}} {
					var stderr strings.Builder
					cmd, began := sh.command("ocr in -o out"), time.Now()
					cmd.Stderr = &stderr
					require.NoError(b, cmd.Start())
					peak := harness.WatchPeak(func() int64 { return harness.TreeUsage(cmd.Process.Pid).Bytes })
					require.NoError(b, cmd.Wait(), &stderr)
					b.ReportMetric(float64(peak()>>20), run.name+"-MiB")
					b.ReportMetric(time.Since(began).Seconds(), run.name+"-s")
					require.Contains(b, stderr.String(), run.says)
				}
			}
		})
	}
}
