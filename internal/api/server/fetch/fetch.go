// Package fetch downloads documents that callers name by URL, from the hosts that
// the operator has listed and from no others.
package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"quire/internal/document"
	"quire/internal/resource/hosts"
)

const (
	maxRedirects = 5
	// timeout covers a whole download, and leaves time to read it before clients give up at 300 s.
	timeout = 2 * time.Minute
)

// Fetcher downloads from a list of hosts.
type Fetcher struct {
	hosts  hosts.List
	client *http.Client
}

// New allows these hosts.
func New(allowed hosts.List) *Fetcher {
	f := &Fetcher{hosts: allowed}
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
	switch {
	case !hosts.IsWeb(u):
		return errNotAURL()
	case f.hosts.Has(u):
		return nil
	}
	return document.Errorf(document.CodeNotConfigured,
		"this server does not fetch from %.255q: send the document itself, or list the host in mistral.allowed_hosts", u.Host)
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
