package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"

	"quire/internal/document"
)

// digest stands for a token, so that comparing does not give away even its length.
type digest = [sha256.Size]byte

func digests(tokens []string) []digest {
	all := make([]digest, len(tokens))
	for i, token := range tokens {
		all[i] = sha256.Sum256([]byte(token))
	}
	return all
}

type ownerKey struct{}

// Owner names the caller, without being a secret. It is empty on a server that has no tokens.
func Owner(r *http.Request) string {
	name, _ := r.Context().Value(ownerKey{}).(string)
	return name
}

// HasAccess reports whether a caller could still be this owner.
func (s *Server) HasAccess(owner string) bool {
	if len(s.digests) == 0 {
		return owner == ""
	}
	return slices.ContainsFunc(s.digests, func(token digest) bool { return hex.EncodeToString(token[:]) == owner })
}

func (s *Server) authenticate(next http.Handler) http.Handler {
	if len(s.digests) == 0 {
		// With no token to ask for, any web page could have its visitor's browser post here.
		protection := http.NewCrossOriginProtection()
		protection.SetDenyHandler(s.Handle(func(http.ResponseWriter, *http.Request) error {
			return document.Errorf(codeCrossOrigin, "a web page on another origin may call this server only once server.tokens is set")
		}))
		return protection.Handler(next)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if key := r.Header.Get("Ocp-Apim-Subscription-Key"); key != "" { // as Azure's clients send it
			scheme, token = "Bearer", key
		}
		sent := sha256.Sum256([]byte(strings.TrimSpace(token)))
		matches := 0
		for _, known := range s.digests {
			matches |= subtle.ConstantTimeCompare(sent[:], known[:])
		}
		if matches == 0 || !strings.EqualFold(scheme, "Bearer") {
			s.fail(w, r, document.Errorf(codeInvalidKey, "missing or wrong token: send one of server.tokens as Authorization: Bearer TOKEN"))
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), ownerKey{}, hex.EncodeToString(sent[:]))))
	})
}
