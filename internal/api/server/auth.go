package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-chi/cors"

	"quire/internal/document"
	"quire/internal/resource/team"
)

// Owner is what the caller's data is stored under. It is empty on a server that has no tokens.
func Owner(r *http.Request) string { return team.Of(r.Context()).Owner }

type tokenKey struct{}

// Token is the digest of the caller's. It is empty on a server that has no tokens.
func Token(r *http.Request) team.Digest {
	digest, _ := r.Context().Value(tokenKey{}).(team.Digest)
	return digest
}

func (s *Server) authenticate(next http.Handler) http.Handler {
	// With no token to ask for, any web page could have its visitor's browser post here.
	protection := http.NewCrossOriginProtection()
	for _, origin := range s.Origins {
		_ = protection.AddTrustedOrigin(origin) // config has checked it
	}
	protection.SetDenyHandler(s.Handle(func(http.ResponseWriter, *http.Request) error {
		return document.Errorf(codeCrossOrigin, "a web page on another origin may call this server only if server.cors_origins lists that")
	}))
	open := protection.Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		teams := s.Teams()
		if teams.Open() {
			responseOf(r).team = team.Of(r.Context())
			open.ServeHTTP(w, r)
			return
		}
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if key := r.Header.Get("Ocp-Apim-Subscription-Key"); key != "" { // as Azure's clients send it
			scheme, token = "Bearer", key
		}
		digest := team.DigestOf(strings.TrimSpace(token))
		caller := teams.ByToken(digest)
		if caller == nil || !strings.EqualFold(scheme, "Bearer") {
			s.fail(w, r, document.Errorf(codeInvalidKey,
				"missing or wrong token: send one of server.tokens, or of a team's, as Authorization: Bearer TOKEN"))
			return
		}
		responseOf(r).team = caller
		next.ServeHTTP(w, r.WithContext(context.WithValue(team.With(r.Context(), caller), tokenKey{}, digest)))
	})
}

// allowOrigins lets the pages of the listed origins call, and read every header. They send their own token, so no cookie is allowed.
func (s *Server) allowOrigins(next http.Handler) http.Handler {
	const preflightSeconds = 600
	if len(s.Origins) == 0 { // which the library would take for all
		return next
	}
	return cors.Handler(cors.Options{
		AllowedOrigins: s.Origins, AllowedHeaders: []string{"*"}, ExposedHeaders: []string{"*"}, MaxAge: preflightSeconds,
		AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete},
	})(next)
}
