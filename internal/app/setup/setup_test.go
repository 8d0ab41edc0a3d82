package setup

import (
	"archive/zip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

func installer(t *testing.T) Installer {
	return Installer{Paths: Paths{DataDir: t.TempDir()}, Arch: runtime.GOARCH, Progress: func(string, int64, int64) {}}
}

// hub serves the test models as the Hugging Face hub does, by redirect. fault may answer a file's request itself.
func hub(t *testing.T, fault func(w http.ResponseWriter, request int64) bool) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	files := http.StripPrefix("/cdn", http.FileServer(http.Dir(testenv.ModelsDir(t))))
	mux := http.NewServeMux()
	for _, f := range modelFiles {
		mux.Handle("/PaddlePaddle/"+f.repository+"/resolve/"+f.revision+"/"+f.name, http.RedirectHandler(f.path("/cdn"), http.StatusFound))
	}
	mux.HandleFunc("/cdn/", func(w http.ResponseWriter, r *http.Request) {
		if n := requests.Add(1); fault == nil || !fault(w, n) {
			files.ServeHTTP(w, r)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestModelsAreDownloadedOnce(t *testing.T) {
	in := installer(t)
	url, requests := hub(t, nil)
	finished := map[string]bool{}
	in.Endpoint, in.Progress = url, func(name string, done, total int64) { finished[name] = done == total }
	assert.Empty(t, Locate(in.Paths).ModelsDir)

	dir, err := in.Models(t.Context())
	require.NoError(t, err)
	assert.Equal(t, dir, Locate(in.Paths).ModelsDir)
	for _, f := range modelFiles {
		assert.True(t, finished[f.repository+"/"+f.name], f.name)
	}

	require.NoError(t, os.Truncate(modelFiles[0].path(dir), 10))
	_, err = in.Models(t.Context())
	require.NoError(t, err)
	assert.NoError(t, VerifyModels(dir))
	assert.EqualValues(t, len(modelFiles)+1, requests.Load(), "only the damaged file is fetched again")
}

func TestTransientFaultsAreRetried(t *testing.T) {
	in := installer(t)
	in.Endpoint, _ = hub(t, func(w http.ResponseWriter, request int64) bool {
		switch request {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3:
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "cut")
		default:
			return false
		}
		return true
	})
	dir, err := in.Models(t.Context())
	require.NoError(t, err)
	assert.NoError(t, VerifyModels(dir))
}

// limit answers as the hub does to an address that has used up its window.
func limit(w http.ResponseWriter, seconds string) {
	w.Header().Set("RateLimit", `"resolvers";r=0;t=`+seconds)
	w.WriteHeader(http.StatusTooManyRequests)
}

func TestTheHubsRateLimitIsWaitedOut(t *testing.T) {
	in := installer(t)
	var waits []error
	in.Waiting = func(why error) { waits = append(waits, why) }
	in.Endpoint, _ = hub(t, func(w http.ResponseWriter, request int64) bool {
		if request == 1 {
			limit(w, "1")
		}
		return request == 1
	})
	_, err := in.Models(t.Context())
	require.NoError(t, err)
	require.Len(t, waits, 1)
	assert.ErrorContains(t, waits[0], "a wait of 1s")

	in = installer(t)
	url, requests := hub(t, func(w http.ResponseWriter, _ int64) bool { limit(w, "3600"); return true })
	in.Endpoint = url
	_, err = in.Models(t.Context())
	assert.ErrorContains(t, err, "a wait of 1h0m0s (the hub allows more requests with a token in HF_TOKEN")
	assert.EqualValues(t, 1, requests.Load())
}

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	sent := make(chan string, 1)
	refuse := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusUnauthorized)
	})
	theHub, mirror := httptest.NewServer(refuse), httptest.NewServer(refuse)
	defer theHub.Close()
	defer mirror.Close()
	in := installer(t)
	in.Endpoint, in.Mirror, in.Token = theHub.URL, mirror.URL, "hf_secret"

	_, err := in.Models(t.Context())
	assert.ErrorContains(t, err, "check the token")
	assert.Equal(t, "Bearer hf_secret", <-sent)
	_, err = in.Runtime(t.Context())
	require.Error(t, err)
	assert.Empty(t, <-sent)
}

func TestFailedDownloadsLeaveNothing(t *testing.T) {
	for status, want := range map[int]string{http.StatusOK: "checksum", http.StatusForbidden: "403 Forbidden"} {
		in := installer(t)
		in.Endpoint, _ = hub(t, func(w http.ResponseWriter, _ int64) bool {
			http.Error(w, "<html>Sign in to this network</html>", status)
			return true
		})
		_, err := in.Models(t.Context())
		assert.ErrorContains(t, err, want)
		left, err := filepath.Glob(filepath.Join(in.DataDir, "models", "*", "*"))
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}

func TestUsersOwnModelsAreNotReplaced(t *testing.T) {
	in := installer(t)
	in.ModelsDir = t.TempDir()
	in.Endpoint, _ = hub(t, nil)
	own := modelFiles[0].path(in.ModelsDir)
	require.NoError(t, writeChecked(own, strings.NewReader("fine-tuned"), ""))

	_, err := in.Models(t.Context())
	assert.ErrorContains(t, err, "delete it")
	kept, err := os.ReadFile(own)
	require.NoError(t, err)
	assert.Equal(t, "fine-tuned", string(kept))
}

// makeWheel packs a library into a folder, as the makers' wheel has it.
func makeWheel(t *testing.T, library []byte) (dir, name string) {
	dir, name = t.TempDir(), runtimeBuilds[runtime.GOARCH].wheelName(wheelPython)
	file, err := os.Create(filepath.Join(dir, name))
	require.NoError(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	info := "onnxruntime-" + RuntimeVersion + ".dist-info/"
	for path, content := range map[string][]byte{
		"onnxruntime/capi/libonnxruntime.so." + RuntimeVersion: library,
		"onnxruntime/LICENSE":               []byte("MIT"),
		"onnxruntime/ThirdPartyNotices.txt": []byte("notices"),
		info + "METADATA":                   []byte("Metadata-Version: 2.1\nName: onnxruntime\nVersion: " + RuntimeVersion + "\n"),
		info + "WHEEL":                      []byte("Wheel-Version: 1.0\n"),
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: path, Method: zip.Store})
		require.NoError(t, err)
		_, err = w.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return dir, name
}

func TestRuntimeComesFromAnySource(t *testing.T) {
	library, err := os.ReadFile(testenv.RuntimeLibrary(t))
	require.NoError(t, err)
	dir, name := makeWheel(t, library)
	mirror := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer mirror.Close()
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", dir)

	for source, value := range map[string]string{
		"pip": "", "file": filepath.Join(dir, name), "folder": dir, "wheel's URL": mirror.URL + "/" + name, "folder's URL": mirror.URL,
	} {
		in := installer(t)
		in.Mirror = value
		path, err := in.Runtime(t.Context())
		require.NoError(t, err, source)
		assert.Equal(t, path, Locate(in.Paths).Library, source)
		assert.FileExists(t, filepath.Join(filepath.Dir(path), "LICENSE"))

		in.Mirror = "/absent"
		_, err = in.Runtime(t.Context())
		assert.NoError(t, err, "it is already there")
	}
}

func TestOtherRuntimesAreRefused(t *testing.T) {
	in := installer(t)
	in.Mirror, _ = makeWheel(t, []byte("another build"))
	_, err := in.Runtime(t.Context())
	assert.ErrorIs(t, err, errChecksum)
	assert.Empty(t, Locate(in.Paths).Library)

	in.Arch = "riscv64"
	_, err = in.Runtime(t.Context())
	assert.ErrorContains(t, err, "runtime.library")
}

func TestNamedPathsAreTheOnlyOnesTried(t *testing.T) {
	paths := Paths{DataDir: filepath.Dir(testenv.ModelsDir(t))}
	assert.Empty(t, Locate(paths).Missing())

	paths.Library, paths.ModelsDir = "/absent.so", t.TempDir()
	assert.Contains(t, Locate(paths).Missing(), "runtime.library")
	assert.Empty(t, Locate(paths).ModelsDir)
}
