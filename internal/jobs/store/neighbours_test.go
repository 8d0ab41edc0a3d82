package store

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/testkit/testenv"
)

func TestDeletingWhatIsGoneIsNoFailureOnGoogleStorage(t *testing.T) {
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, "<Error><Code>"+filepath.Base(r.URL.Path)+"</Code></Error>")
	}))
	defer google.Close()
	b, err := openBucket(Options{StorageURL: "s3://quire?region=auto&use_path_style=true&endpoint=" + google.URL})
	require.NoError(t, err)
	defer b.close()
	require.NoError(t, b.remove(t.Context(), "NoSuchKey"))
	assert.Error(t, b.remove(t.Context(), "NoSuchBucket"))
}

func TestTheExamplesReplicasFitInPostgres(t *testing.T) {
	const usable, surge = 100 - 3, 0.25 // some are reserved; a rollout adds pods
	example, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy", "kubernetes", "cluster", "scaling.yaml"))
	require.NoError(t, err)
	replicas, err := strconv.Atoi(string(regexp.MustCompile(`maxReplicaCount: (\d+)`).FindSubmatch(example)[1]))
	require.NoError(t, err)
	assert.LessOrEqual(t, (replicas+int(surge*float64(replicas))+1)*maxConnections, usable)
}
