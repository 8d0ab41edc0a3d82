// Package s3 is a bucket on an S3-compatible server, for jobs and for the command line.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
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

// tries is low because every caller has a retry of its own, with a better message.
const tries = 3

// Bucket is a bucket, or a folder in one. Names are relative to that.
type Bucket struct {
	client    minio.Core
	transport *http.Transport
	bucket    string
	prefix    string
}

// Open reads s3://bucket/folder?endpoint=…, with the parameters that the Go CDK's URLs have. Errors call the URL what.
func Open(location *url.URL, what string) (*Bucket, error) {
	query := location.Query()
	known := []string{"endpoint", "region", "prefix", "use_path_style", "disable_https", "credentials"}
	for name := range query {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has the unknown parameter %q; it takes %s", what, name, strings.Join(known, ", "))
		}
	}
	if location.Host == "" || location.User != nil {
		return nil, fmt.Errorf("%s must start with s3://bucket; keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", what)
	}
	endpoint, err := endpointOf(query, what)
	if err != nil {
		return nil, err
	}
	options := &minio.Options{
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION")),
		MaxRetries: tries,
	}
	if pathStyle, err := strconv.ParseBool(query.Get("use_path_style")); err == nil {
		options.BucketLookup = minio.BucketLookupDNS
		if pathStyle {
			options.BucketLookup = minio.BucketLookupPath
		}
	}
	if options.Creds, err = credentialsFrom(query.Get("credentials"), what); err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(options.Secure)
	if err != nil {
		return nil, err
	}
	options.Transport = transport
	client, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	prefix := strings.TrimPrefix(path.Join(location.Path, query.Get("prefix")), "/")
	return &Bucket{client: *client, transport: transport, bucket: location.Host, prefix: prefix}, nil
}

func endpointOf(query url.Values, what string) (*url.URL, error) {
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
		return nil, fmt.Errorf("the endpoint in %s must look like https://host:port", what)
	}
	return endpoint, nil
}

// credentialsFrom asks the cloud's metadata service only when told to.
func credentialsFrom(source, what string) (*credentials.Credentials, error) {
	switch source {
	case "":
		return credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}), nil
	case "iam":
		return credentials.NewIAM(""), nil
	default:
		return nil, fmt.Errorf("credentials in %s can only be iam", what)
	}
}

// key leaves a name as it is: "a//b" and "a/../b" are keys like any other.
func (b *Bucket) key(name string) string {
	if b.prefix == "" || name == "" {
		return b.prefix + name
	}
	return b.prefix + "/" + name
}

// URL names an object for people. With an empty name, it is the folder.
func (b *Bucket) URL(name string) string { return "s3://" + b.bucket + "/" + b.key(name) }

// Object is what a bucket says of one.
type Object struct {
	Name, ETag string
	Size       int64
	// Note is what it was put with. A listing has none.
	Note string
}

const noteKey = "Quire"

// Put streams content in one request, so an object is there whole, with its note, or not at all. A note is short, and ASCII.
func (b *Bucket) Put(ctx context.Context, name string, content io.Reader, size int64, mediaType, note string) error {
	// A multipart upload would buffer its parts. With a streaming signature, an empty body would go out with no Content-Length.
	options := minio.PutObjectOptions{DisableMultipart: true, DisableContentSha256: size == 0, ContentType: mediaType}
	if note != "" {
		options.UserMetadata = map[string]string{noteKey: note}
	}
	_, err := b.client.Client.PutObject(ctx, b.bucket, b.key(name), content, size, options)
	return err
}

// Get fails with fs.ErrNotExist if there is no such object.
func (b *Bucket) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := b.client.GetObject(ctx, b.bucket, b.key(name), minio.GetObjectOptions{})
	return content, missing(err)
}

// Stat fails with fs.ErrNotExist if there is no such object.
func (b *Bucket) Stat(ctx context.Context, name string) (Object, error) {
	info, err := b.client.StatObject(ctx, b.bucket, b.key(name), minio.StatObjectOptions{})
	return Object{Name: name, ETag: info.ETag, Size: info.Size, Note: info.UserMetadata[noteKey]}, missing(err)
}

func missing(err error) error {
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return errors.Join(fs.ErrNotExist, err)
	}
	return err
}

// Remove succeeds if there is no such object, for which Google's storage answers 404.
func (b *Bucket) Remove(ctx context.Context, name string) error {
	if err := missing(b.client.RemoveObject(ctx, b.bucket, b.key(name), minio.RemoveObjectOptions{})); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// List yields every object in the folder, at any depth, a thousand at a time.
func (b *Bucket) List(ctx context.Context) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		folder := strings.TrimPrefix(b.prefix+"/", "/")
		for info := range b.client.ListObjectsIter(ctx, b.bucket, minio.ListObjectsOptions{Prefix: folder, Recursive: true}) {
			if !yield(Object{Name: strings.TrimPrefix(info.Key, folder), ETag: info.ETag, Size: info.Size}, info.Err) || info.Err != nil {
				return
			}
		}
	}
}

// Refusal is the status and the code that a server answered a failed call with, if one did.
func Refusal(err error) (status int, code string) {
	reply := minio.ToErrorResponse(err)
	return reply.StatusCode, reply.Code
}

// Close ends the connections that are idle.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

// Copy has the server copy an object.
func (b *Bucket) Copy(ctx context.Context, from, to string) error {
	_, err := b.client.Client.CopyObject(ctx,
		minio.CopyDestOptions{Bucket: b.bucket, Object: b.key(to)}, minio.CopySrcOptions{Bucket: b.bucket, Object: b.key(from)})
	return err
}
