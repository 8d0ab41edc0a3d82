package store

import (
	"context"
	"io"
	"net/http"
	"os"

	"quire/internal/resource/s3"
)

// s3Bucket keeps blobs on an S3-compatible server.
type s3Bucket struct{ *s3.Bucket }

func (b s3Bucket) put(ctx context.Context, name string, content *os.File, size int64) error {
	return b.Put(ctx, name, content, size, "", "")
}

func (b s3Bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.Get(ctx, name)
}
func (b s3Bucket) remove(ctx context.Context, name string) error { return b.Remove(ctx, name) }
func (b s3Bucket) close()                                        { b.Close() }

func (s3Bucket) describe(err error) error {
	switch status, code := s3.Refusal(err); {
	case status == http.StatusInsufficientStorage:
		return diskFull(err, "jobs.storage_url")
	case code != "":
		return unavailable(err, "the bucket at jobs.storage_url answered %s", code)
	default:
		return unavailable(err, "the bucket at jobs.storage_url cannot be reached")
	}
}
