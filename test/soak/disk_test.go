//go:build soak

package soak

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"quire/internal/testkit/testdoc"
	"quire/test/harness"
)

func TestDiskFaultsAreNamedAndPass(t *testing.T) {
	server := confine(t, 512, harness.Settings{"spool.max_mb": 8})
	page := testdoc.Text("Still serving").PNG()
	large := append(bytes.Clone(page), make([]byte, 12*mib)...)
	refused := func(file []byte, status int, cause string) {
		t.Helper()
		reply := server.OCR(t, file).Expect(t, status)
		t.Logf("%d %s", status, bytes.TrimSpace(reply.Body))
		assert.Contains(t, string(reply.Body), cause)
	}
	refused(large, http.StatusInsufficientStorage, "spool.max_mb")
	mustRead(t, server.Client, page)

	// A small file system of the test's own stands in for the disk.
	if err := unix.Mount("tmpfs", server.DataDir, "tmpfs", 0, "size=1m"); err != nil {
		t.Logf("nothing can be mounted here (%v), so a real full disk and read-only folder are not tried", err)
		return
	}
	defer func() { assert.NoError(t, unix.Unmount(server.DataDir, unix.MNT_DETACH)) }()
	filler := filepath.Join(server.DataDir, "filler")
	require.ErrorIs(t, os.WriteFile(filler, large, 0o600), unix.ENOSPC)
	refused(page, http.StatusInsufficientStorage, "disk")
	require.NoError(t, os.Remove(filler))
	mustRead(t, server.Client, page)

	server.AwaitMetric(t, 0, "quire_spool_used_bytes")
	require.NoError(t, unix.Mount("", server.DataDir, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
	refused(page, http.StatusServiceUnavailable, "read-only")
	require.NoError(t, unix.Mount("", server.DataDir, "", unix.MS_REMOUNT|unix.MS_BIND, ""))
	mustRead(t, server.Client, page)
}

func TestTruncatedAndEndlessUploadsAreRefused(t *testing.T) {
	// The limit is above the memory limit, so the upload has to pass through without staying.
	server := confine(t, 512, harness.Settings{"ocr.max_upload_mb": size(700, 50)})
	const head = "--b\r\nContent-Disposition: form-data; name=file; filename=a.pdf\r\n\r\n%PDF-1.4\n"

	endless := io.MultiReader(strings.NewReader(head), io.LimitReader(rand.NewChaCha8([32]byte{}), 2048*mib))
	response, err := http.Post(server.URL+"/v1/ocr", "multipart/form-data; boundary=b", endless)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
	assert.Contains(t, string(body), "ocr.max_upload_mb")

	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "POST /v1/ocr HTTP/1.1\r\nHost: localhost\r\n"+
		"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9999\r\n\r\n%s", head)
	require.NoError(t, err)
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	answer, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Contains(t, string(answer), "400 Bad Request")

	server.AwaitMetric(t, 0, "quire_spool_used_bytes")
	mustRead(t, server.Client, testdoc.Text("Still serving").PNG())
}
