// Package fetch downloads documents that callers name by URL, from the hosts that
// the operator has listed and from no others.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"quire/internal/document"
)

const (
	maxRedirects = 5
	// timeout covers a whole download, and leaves time to read it before clients give up at 300 s.
	timeout = 2 * time.Minute
)

// Fetcher downloads from a list of hosts.
type Fetcher struct {
	hosts  []string
	client *http.Client
}

// New allows each host, written as "name" for the scheme's own port, or as "name:port".
func New(hosts []string) *Fetcher {
	f := &Fetcher{hosts: hosts}
	f.client = &http.Client{
		Timeout: timeout,
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return document.Errorf(document.CodeInvalidRequest, "the document's URL redirects more than %d times", maxRedirects)
			}
			next.Header.Del("Referer") // the last URL may hold a secret
			return f.check(next.URL)
		},
	}
	return f
}

func (f *Fetcher) check(u *url.URL) error {
	usualPort, ok := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if !ok || u.Hostname() == "" {
		return errNotAURL()
	}
	port := cmp.Or(u.Port(), usualPort)
	for _, host := range f.hosts {
		if strings.EqualFold(host, net.JoinHostPort(u.Hostname(), port)) || strings.EqualFold(host, u.Hostname()) && port == usualPort {
			return nil
		}
	}
	return document.Errorf(document.CodeNotConfigured,
		"this server does not fetch from %.255q: send the document as a data URI or through /v1/files, or list the host in mistral.allowed_hosts",
		u.Host)
}

func errNotAURL() error {
	return document.Errorf(document.CodeInvalidField, "the document's URL must be a data URI, or an http or https address")
}

// Open starts a download. No error of Open's or the body's holds the URL, which may be signed.
func (f *Fetcher) Open(ctx context.Context, address string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errNotAURL()
	}
	if err := f.check(req.URL); err != nil {
		return nil, err
	}
	resp, err := f.client.Do(req)
	if err != nil {
		return nil, failed(errors.Unwrap(err)) // the outer error quotes the URL
	}
	if resp.StatusCode == http.StatusOK {
		return document.ExplainedReader{ReadCloser: resp.Body, Explain: failed}, nil
	}
	defer resp.Body.Close()
	code := document.CodeInvalidRequest
	if resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests {
		code = document.CodeFetchFailed
	}
	return nil, document.Errorf(code, "the document's host answered with status %d", resp.StatusCode)
}

func failed(err error) error {
	if refusal, ok := errors.AsType[*document.Error](err); ok {
		return refusal
	}
	return document.Errorf(document.CodeFetchFailed, "the document could not be fetched from its host").Because(err)
}
