package store

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"quire/internal/document"
	"quire/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": testenv.S3AccessKey, "AWS_SECRET_ACCESS_KEY": testenv.S3SecretKey} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

func local(t *testing.T) Options {
	// The name shows that the path is not taken for a URL.
	return Options{DataDir: filepath.Join(t.TempDir(), "data #1?"), Logger: slog.New(slog.DiscardHandler)}
}

func shared(t *testing.T) (Options, *testenv.Postgres, *testenv.S3) {
	db, bucket := testenv.StartPostgres(t), testenv.StartS3(t)
	opts := local(t)
	opts.DatabaseURL, opts.StorageURL = db.NewDatabase(t), bucket.URL
	return opts, db, bucket
}

func open(t *testing.T, opts Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func upload(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "upload")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func requireFailure(t *testing.T, err error, code document.Code, mentions string) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, code, document.CodeOf(err), "%v", err)
	require.Contains(t, document.AsError(err).Message, mentions)
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoError(t, try()) }, time.Minute, 50*time.Millisecond)
}

func TestBothSetUps(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*testing.T) (Options, string){
		"sqlite and folder": func(t *testing.T) (Options, string) {
			opts := local(t)
			return opts, filepath.Join(opts.DataDir, "blobs")
		},
		"postgres and s3": func(t *testing.T) (Options, string) {
			opts, _, bucket := shared(t)
			return opts, bucket.Dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts, blobDir := setUp(t)
			for name, test := range map[string]func(*testing.T, *Store){
				"files": testFiles, "expiry": testExpiry, "quota": testQuota, "signatures": testSignatures,
				"records": testRecords, "schemas": testSchemas, "unkept blobs": testUnkeptBlobs,
			} {
				t.Run(name, func(t *testing.T) {
					test(t, open(t, opts))
					left, _ := os.ReadDir(blobDir)
					assert.Empty(t, left, "blobs left behind")
				})
			}
			t.Run("newer data", func(t *testing.T) { testNewerData(t, opts) })
		})
	}
}

func testNewerData(t *testing.T, opts Options) {
	s, err := Open(t.Context(), opts)
	require.NoError(t, err)
	_, err = s.Exec(t.Context(), "INSERT INTO river_migration (line, version) VALUES ('main', 900)")
	require.NoError(t, err)
	require.ErrorContains(t, s.migrate(t.Context()), "queue schema version 900")
	_, err = s.Exec(t.Context(), "INSERT INTO quire_schema VALUES (700)")
	require.NoError(t, err)
	require.NoError(t, s.Close())

	_, err = Open(t.Context(), opts)
	require.ErrorIs(t, err, ErrRefused)
	require.ErrorContains(t, err, "newer release of Quire (schema version 700")
}

func TestDataDirHasOneServer(t *testing.T) {
	t.Parallel()
	opts := local(t)
	first, err := Open(t.Context(), opts)
	require.NoError(t, err)
	_, err = Open(t.Context(), opts)
	require.ErrorIs(t, err, ErrRefused)
	require.ErrorContains(t, err, "data.dir is in use")
	require.NoError(t, first.Close())
	open(t, opts)
}

func TestSQLiteCommitsAreSynced(t *testing.T) {
	t.Parallel()
	const full = 2
	var mode int
	require.NoError(t, open(t, local(t)).Query(t.Context(), Into(&mode), "PRAGMA synchronous"))
	assert.Equal(t, full, mode)
}

func TestUnusableDataDirRecovers(t *testing.T) {
	t.Parallel()
	opts := local(t)
	require.NoError(t, os.WriteFile(opts.DataDir, nil, 0o600)) // permissions would not stop root
	records := open(t, opts).Records("test")
	requireFailure(t, records.Write(t.Context(), "a", []byte("1")), document.CodeUnavailable, "data.dir")

	require.NoError(t, os.Remove(opts.DataDir))
	eventually(t, func() error { return records.Write(t.Context(), "a", []byte("1")) })
}

func TestFullDatabaseRecovers(t *testing.T) {
	t.Parallel()
	s := open(t, local(t))
	write := func() error { return s.Records("test").Write(t.Context(), "a", make([]byte, 1<<20)) }
	_, err := s.Exec(t.Context(), "PRAGMA max_page_count = 100")
	require.NoError(t, err)
	requireFailure(t, write(), document.CodeStorageFull, "data.dir")
	_, err = s.Exec(t.Context(), "PRAGMA max_page_count = 100000")
	require.NoError(t, err)
	require.NoError(t, write())
}

func TestReplicas(t *testing.T) {
	t.Parallel()
	opts, db, bucket := shared(t)
	ctx, path := t.Context(), upload(t, []byte("scan"))

	replicas := make([]*Files, 4)
	var starting sync.WaitGroup
	for i := range replicas {
		starting.Go(func() {
			s := open(t, opts)
			assert.NoError(t, s.usable(), "migrations must take turns")
			replicas[i] = NewFiles(s, FilesOptions{TTL: time.Hour})
		})
	}
	starting.Wait()

	file, err := replicas[0].Put(ctx, "ann", File{}, path)
	require.NoError(t, err)
	until := time.Now().Add(time.Hour)
	signature, err := replicas[1].Sign(ctx, "ann", "ann", file.ID, until)
	require.NoError(t, err)
	fetch := func() error {
		_, content, err := replicas[2].OpenSigned(ctx, file.ID, until, signature, annWith("ann"))
		if err == nil {
			assert.Equal(t, "scan", string(readAll(t, content)))
		}
		return err
	}
	require.NoError(t, fetch())

	bucket.Stop()
	requireFailure(t, fetch(), document.CodeUnavailable, "jobs.storage_url")
	_, err = replicas[0].Put(ctx, "ann", File{}, path)
	requireFailure(t, err, document.CodeUnavailable, "jobs.storage_url")
	bucket.Start()
	eventually(t, fetch)

	db.Stop()
	requireFailure(t, fetch(), document.CodeUnavailable, "jobs.database_url")
	late := NewFiles(open(t, opts), FilesOptions{})
	get := func() error { _, err := late.Get(ctx, "ann", file.ID); return err }
	requireFailure(t, get(), document.CodeUnavailable, "jobs.database_url")
	db.Start()
	eventually(t, fetch)
	eventually(t, get)
}

func TestStorageURL(t *testing.T) {
	t.Parallel()
	bucket, dir := testenv.StartS3(t), t.TempDir()
	for url, lands := range map[string]string{
		"file://" + dir:             dir,
		bucket.URL + "&prefix=a/b/": filepath.Join(bucket.Dir, "a", "b"),
	} {
		opts := local(t)
		opts.StorageURL = url
		name, _, err := open(t, opts).PutBlob(t.Context(), Quota{Kind: "test"}, upload(t, []byte("scan")))
		require.NoError(t, err)
		assert.FileExists(t, filepath.Join(lands, name))
	}
}

func TestMalformedURLs(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ database, storage, mentions string }{
		{storage: "gs://bucket", mentions: "s3://bucket"},
		{storage: "file://relative/folder", mentions: "absolute"},
		{storage: "s3://key:hunter2@bucket", mentions: "AWS_ACCESS_KEY_ID"},
		{storage: "s3://bucket?colour=red", mentions: `"colour"`},
		{storage: "s3://bucket?endpoint=ftp://127.0.0.1", mentions: "endpoint"},
		{storage: "s3://bucket?endpoint=http://127.0.0.1&credentials=magic", mentions: "iam"},
		{database: "mysql://user:hunter2@127.0.0.1/db", mentions: "jobs.database_url"},
	} {
		opts := local(t)
		opts.DatabaseURL, opts.StorageURL = test.database, test.storage
		_, err := Open(t.Context(), opts)
		require.ErrorContains(t, err, test.mentions)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
