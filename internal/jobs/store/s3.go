package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// s3Tries is low because every caller has a retry of its own, with a better message.
const s3Tries = 3

// s3 is a bucket on an S3-compatible server.
type s3 struct {
	client    minio.Core
	transport *http.Transport
	bucket    string
	prefix    string
}

// openS3 reads s3://bucket/folder?endpoint=…, with the parameters that the Go CDK's URLs have.
func openS3(location *url.URL) (bucket, error) {
	query := location.Query()
	known := []string{"endpoint", "region", "prefix", "use_path_style", "disable_https", "credentials"}
	for name := range query {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("jobs.storage_url has the unknown parameter %q; it takes %s", name, strings.Join(known, ", "))
		}
	}
	if location.Host == "" || location.User != nil {
		return nil, errors.New("jobs.storage_url must start with s3://bucket; keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, err := s3Endpoint(query)
	if err != nil {
		return nil, err
	}
	options := &minio.Options{
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION")),
		MaxRetries: s3Tries,
	}
	if pathStyle, err := strconv.ParseBool(query.Get("use_path_style")); err == nil {
		options.BucketLookup = minio.BucketLookupDNS
		if pathStyle {
			options.BucketLookup = minio.BucketLookupPath
		}
	}
	if options.Creds, err = s3Credentials(query.Get("credentials")); err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(options.Secure)
	if err != nil {
		return nil, err
	}
	options.Transport = transport
	client, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("jobs.storage_url: %w", err)
	}
	prefix := strings.TrimPrefix(path.Join(location.Path, query.Get("prefix")), "/")
	return s3{client: *client, transport: transport, bucket: location.Host, prefix: prefix}, nil
}

func s3Endpoint(query url.Values) (*url.URL, error) {
	address := cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		scheme := "https://"
		if plain, _ := strconv.ParseBool(query.Get("disable_https")); plain {
			scheme = "http://"
		}
		address = scheme + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the endpoint in jobs.storage_url must look like https://host:port")
	}
	return endpoint, nil
}

// s3Credentials asks the cloud's metadata service only when told to.
func s3Credentials(source string) (*credentials.Credentials, error) {
	switch source {
	case "":
		return credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}), nil
	case "iam":
		return credentials.NewIAM(""), nil
	default:
		return nil, errors.New("credentials in jobs.storage_url can only be iam")
	}
}

// put streams the file in one request. A multipart upload would buffer its parts.
func (b s3) put(ctx context.Context, name string, content *os.File, size int64) error {
	// With a streaming signature, an empty body would go out with no Content-Length.
	options := minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: size == 0}
	_, err := b.client.Client.PutObject(ctx, b.bucket, path.Join(b.prefix, name), content, size, options)
	return err
}

func (b s3) get(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := b.client.GetObject(ctx, b.bucket, path.Join(b.prefix, name), minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, errors.Join(fs.ErrNotExist, err)
	}
	return content, err
}

func (b s3) remove(ctx context.Context, name string) error {
	err := b.client.RemoveObject(ctx, b.bucket, path.Join(b.prefix, name), minio.RemoveObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey { // from Google's storage, where S3 answers 204
		return nil
	}
	return err
}

func (s3) describe(err error) error {
	switch reply := minio.ToErrorResponse(err); {
	case reply.StatusCode == http.StatusInsufficientStorage:
		return diskFull(err, "jobs.storage_url")
	case reply.Code != "":
		return unavailable(err, "the bucket at jobs.storage_url answered %s", reply.Code)
	default:
		return unavailable(err, "the bucket at jobs.storage_url cannot be reached")
	}
}

func (b s3) close() { b.transport.CloseIdleConnections() }
