// Package webhook sends signed messages, as standardwebhooks.com specifies, to the hosts that the operator has listed.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"quire/internal/document"
	"quire/internal/resource/hosts"
	"quire/internal/resource/tracing"
)

// ErrGone is a receiver that wants no more tries.
var ErrGone = errors.New("the receiver answered 410")

// Key is the bytes that a secret stands for. Its error completes "the secret".
func Key(secret string) (key []byte, err error) {
	const leastBytes = 24
	key = []byte(secret)
	if coded, prefixed := strings.CutPrefix(secret, "whsec_"); prefixed {
		if key, err = base64.StdEncoding.DecodeString(coded); err != nil {
			return nil, errors.New("is not base64 after its whsec_")
		}
	}
	if len(key) < leastBytes {
		return nil, fmt.Errorf("must have %d bytes or more", leastBytes)
	}
	return key, nil
}

// Sender is safe for concurrent use.
type Sender struct {
	hosts  hosts.List
	key    []byte
	client *http.Client
}

// NewSender sends nowhere unless the secret has a Key.
func NewSender(allowed hosts.List, secret string) *Sender {
	key, err := Key(secret)
	if err != nil {
		allowed = nil
	}
	return &Sender{hosts: allowed, key: key, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Check refuses an address that nothing would be sent to.
func (s *Sender) Check(address string) error {
	const longest = 2048
	u, err := url.Parse(address)
	switch {
	case err != nil || !hosts.IsWeb(u) || len(address) > longest:
		return document.Errorf(document.CodeInvalidField, "webhook_url must be an http or https address of at most %d bytes", longest)
	case !s.hosts.Has(u):
		return document.Errorf(document.CodeNotConfigured,
			"this server calls no webhook at %.255q: list the host in jobs.webhook_hosts", u.Host)
	default:
		return nil
	}
}

// Send makes one try. Every try at a message has the same id. No error holds the address, which may have a secret in it.
func (s *Sender) Send(ctx context.Context, address, id string, body []byte) error {
	if err := s.Check(address); err != nil { // the list may have changed since the job was accepted
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	now, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, s.key)
	mac.Write(fmt.Appendf(nil, "%s.%s.%s", id, now, body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", now)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	tracing.ToHeader(ctx, req.Header)
	resp, err := s.client.Do(req)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusGone:
		return ErrGone
	case resp.StatusCode/100 != 2:
		return fmt.Errorf("the receiver answered %d", resp.StatusCode)
	default:
		return nil
	}
}
