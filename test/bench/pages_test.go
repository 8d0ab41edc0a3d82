// Package bench measures the real binary beside its peers. The machine may be noisy,
// so what is compared takes turns within one run, and the figures to quote are ratios.
package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	rasterchild "quire/internal/raster/child"
	"quire/internal/resource/worker"
	"quire/internal/testkit/testdoc"
)

func TestMain(m *testing.M) {
	worker.Main(worker.Kinds{rasterchild.Kind: rasterchild.New})
	os.Exit(m.Run())
}

// page is an image with its truth.
type page struct {
	path, truth string
	// set is its folder's name, and lang its language as Tesseract names it.
	set, lang string
	// half is 0 and 1 by turns within a set.
	half int
}

func (p page) isLatin() bool { return p.lang != "chi_sim" }

// languages maps the first word of a folder's or a file's name to a language. Others are English.
var languages = map[string]string{
	"german": "deu", "de": "deu", "french": "fra", "fr": "fra", "spanish": "spa", "es": "spa",
	"italian": "ita", "it": "ita", "chinese": "chi_sim", "zh": "chi_sim",
}

// loadPages finds each image under BENCH_PAGES that has a .txt beside it, or else makes pages.
func loadPages(b *testing.B) []page {
	root := os.Getenv("BENCH_PAGES")
	if root == "" {
		root = makePages(b)
	}
	var pages []page
	inSet := map[string]int{}
	require.NoError(b, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		ext := filepath.Ext(path)
		if err != nil || entry.IsDir() || ext == ".txt" {
			return err
		}
		if truth, err := os.ReadFile(strings.TrimSuffix(path, ext) + ".txt"); err == nil {
			set := filepath.Base(filepath.Dir(path))
			pages = append(pages, page{path: path, truth: string(truth), set: set, lang: language(set, entry.Name()), half: inSet[set] % 2})
			inSet[set]++
		}
		return nil
	}))
	require.NotEmpty(b, pages, "no image under %s has a .txt of the same name", root)
	return pages
}

func language(names ...string) string {
	for _, name := range names {
		first, _, _ := strings.Cut(strings.ReplaceAll(name, "-", "_"), "_")
		if lang, ok := languages[first]; ok {
			return lang
		}
	}
	return "eng"
}

func makePages(b *testing.B) string {
	dir := filepath.Join(b.TempDir(), "generated")
	require.NoError(b, os.Mkdir(dir, 0o700))
	for i, p := range testdoc.ProsePages(1, 24, testdoc.FullPage) {
		p.DPI = []float64{150, 200, 300}[i%3]
		name := filepath.Join(dir, fmt.Sprint(i))
		require.NoError(b, os.WriteFile(name+".jpg", p.JPEG(), 0o600))
		require.NoError(b, os.WriteFile(name+".txt", []byte(p.Truth()), 0o600))
	}
	return dir
}

// inLanes shares count tasks among that many goroutines, and returns how long they took.
func inLanes(b *testing.B, lanes, count int, task func(lane, i int) error) time.Duration {
	var (
		next    atomic.Int64
		running sync.WaitGroup
	)
	start := time.Now()
	for lane := range lanes {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				assert.NoError(b, task(lane, i))
			}
		})
	}
	running.Wait()
	return time.Since(start)
}

// cores is how many pages each system is given at once.
var cores = runtime.NumCPU()

func say(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }
