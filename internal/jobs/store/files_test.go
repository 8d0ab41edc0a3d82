package store

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"quire/internal/document"
	"quire/internal/resource/team"
)

// The tests here run on each set-up, and end with no blob stored.

func readAll(t *testing.T, content io.ReadCloser) []byte {
	t.Helper()
	defer content.Close()
	data, err := io.ReadAll(content)
	require.NoError(t, err)
	return data
}

func testFiles(t *testing.T, s *Store) {
	ctx, files := t.Context(), NewFiles(s, FilesOptions{TTL: time.Hour})
	scan := bytes.Repeat([]byte("scan"), 50_000)
	first, err := files.Put(ctx, "ann", File{Name: "a.pdf", Purpose: "ocr", MediaType: "application/pdf"}, upload(t, scan))
	require.NoError(t, err)
	second, err := files.Put(ctx, "ann", File{Name: "odd\x00\xff.pdf"}, upload(t, nil))
	require.NoError(t, err)

	got, content, err := files.Open(ctx, "ann", first.ID)
	require.NoError(t, err)
	assert.Equal(t, first, got)
	assert.EqualValues(t, len(scan), got.Size)
	assert.Equal(t, scan, readAll(t, content))

	listed, total, err := list(ctx, files, "ann", 1)
	require.NoError(t, err)
	assert.Equal(t, []File{first}, listed, "newest first")
	assert.Equal(t, 2, total)

	listed, _, err = list(ctx, files, "bob", 0)
	require.NoError(t, err)
	assert.Empty(t, listed)
	_, _, err = files.Open(ctx, "bob", first.ID)
	requireFailure(t, err, document.CodeNotFound, "no such file")
	requireFailure(t, files.Delete(ctx, "bob", first.ID), document.CodeNotFound, "no such file")
	_, err = files.Get(ctx, "ann", "\x00\xff")
	requireFailure(t, err, document.CodeNotFound, "no such file")

	require.NoError(t, files.Delete(ctx, "ann", first.ID))
	require.NoError(t, files.Delete(ctx, "ann", second.ID))
	requireFailure(t, files.Delete(ctx, "ann", first.ID), document.CodeNotFound, "no such file")
}

func testExpiry(t *testing.T, s *Store) {
	ctx, files := t.Context(), NewFiles(s, FilesOptions{TTL: time.Millisecond, MaxBytes: 4})
	for range 2 { // the first no longer counts against the second
		file, err := files.Put(ctx, "ann", File{}, upload(t, []byte("scan")))
		require.NoError(t, err)
		time.Sleep(5 * time.Millisecond)
		_, err = files.Get(ctx, "ann", file.ID)
		requireFailure(t, err, document.CodeNotFound, "files.ttl_hours")
	}
	s.Sweep(ctx)
	rows, err := s.Strings(ctx, "SELECT id FROM quire_files")
	require.NoError(t, err)
	assert.Empty(t, rows)
}

func testQuota(t *testing.T, s *Store) {
	ctx, files := t.Context(), NewFiles(s, FilesOptions{TTL: time.Hour, MaxBytes: 30})
	path := upload(t, make([]byte, 10))
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			if _, err := files.Put(ctx, "ann", File{}, path); err != nil {
				assert.Equal(t, document.CodeStorageFull, document.CodeOf(err))
				assert.ErrorContains(t, err, "files.max_mb")
			}
		})
	}
	senders.Wait()
	stored, _, err := list(ctx, files, "ann", 0)
	require.NoError(t, err)
	require.Len(t, stored, 3)

	require.NoError(t, files.Delete(ctx, "ann", stored[0].ID))
	stored[0], err = files.Put(ctx, "ann", File{}, path)
	require.NoError(t, err)
	for _, file := range stored {
		require.NoError(t, files.Delete(ctx, "ann", file.ID))
	}
}

func testSignatures(t *testing.T, s *Store) {
	ctx, files := t.Context(), NewFiles(s, FilesOptions{TTL: time.Hour})
	put := func() string {
		file, err := files.Put(ctx, "ann", File{}, upload(t, []byte("scan")))
		require.NoError(t, err)
		return file.ID
	}
	sign := func(id string, until time.Time) string {
		signature, err := files.Sign(ctx, "ann", "ann", id, until)
		require.NoError(t, err)
		return signature
	}
	refused := func(id string, until time.Time, signature string) {
		t.Helper()
		_, _, err := files.OpenSigned(ctx, id, until, signature, annWith("ann"))
		assert.Equal(t, document.CodeNotFound, document.CodeOf(err))
	}
	id, other := put(), put()
	soon, past := time.Now().Add(time.Hour), time.Now().Add(-time.Minute)
	signature := sign(id, soon)

	_, content, err := files.OpenSigned(ctx, id, soon, signature, annWith("ann"))
	require.NoError(t, err)
	assert.Equal(t, "scan", string(readAll(t, content)))

	_, _, err = files.OpenSigned(ctx, id, soon, signature, annWith("another"))
	requireFailure(t, err, document.CodeNotFound, "revoked")
	refused(other, soon, signature)
	refused(id, soon.Add(time.Hour), signature)
	refused(id, soon, "")
	refused(id, past, sign(id, past))
	_, err = files.Sign(ctx, "bob", "ann", id, soon)
	requireFailure(t, err, document.CodeNotFound, "no such file")

	require.NoError(t, files.Delete(ctx, "ann", id))
	require.NoError(t, files.Delete(ctx, "ann", other))
	refused(id, soon, signature)
}

func testRecords(t *testing.T, s *Store) {
	ctx, records := t.Context(), s.Records("schemas")
	for _, name := range []string{"b", "a", "B", "a"} {
		require.NoError(t, records.Write(ctx, name, []byte("old")))
	}
	require.NoError(t, records.Write(ctx, "a", []byte("new")))
	require.NoError(t, s.Records("others").Write(ctx, "c", []byte("other")))

	data, err := records.Read(ctx, "a")
	require.NoError(t, err)
	assert.Equal(t, "new", string(data))
	names, err := records.Names(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{"B", "a", "b"}, names)

	require.NoError(t, records.Remove(ctx, "a"))
	require.ErrorIs(t, records.Remove(ctx, "a"), fs.ErrNotExist)
	_, err = records.Read(ctx, "a")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

// A crash between PutBlob and the transaction that keeps it leaves such a blob.
func testUnkeptBlobs(t *testing.T, s *Store) {
	ctx := t.Context()
	put := func() string {
		name, _, err := s.PutBlob(ctx, Quota{Kind: "test"}, upload(t, []byte("scan")))
		require.NoError(t, err)
		return name
	}
	kept, unkept := put(), put()
	require.NoError(t, s.Transact(ctx, func(tx *Tx) error { return tx.KeepBlob(ctx, kept) }))
	s.Sweep(ctx)
	content, err := s.OpenBlob(ctx, unkept)
	require.NoError(t, err, "its owner may still be on the way")
	readAll(t, content)

	_, err = s.Exec(ctx, "UPDATE quire_blobs SET erase_at = erase_at - $1", time.Hour.Milliseconds())
	require.NoError(t, err)
	s.Sweep(ctx)
	_, err = s.OpenBlob(ctx, unkept)
	requireFailure(t, err, document.CodeInternal, "missing")
	content, err = s.OpenBlob(ctx, kept)
	require.NoError(t, err)
	readAll(t, content)

	s.Abandon(ctx, kept)
	s.Sweep(ctx)
}

// annWith is a directory in which the owner "ann" has one token.
func annWith(token team.Digest) *team.Directory {
	return team.NewDirectory([]*team.Team{{Owner: "ann", Tokens: []team.Digest{token}}}, nil)
}

func list(ctx context.Context, files *Files, owner string, offset int) (listed []File, total int, err error) {
	total, err = files.List(ctx, owner, offset, 10, func(file File) error {
		listed = append(listed, file)
		return nil
	})
	return listed, total, err
}
