package server

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"quire/internal/document"
)

// What a proxy says about the address goes only into the reply to the request that says it.
var (
	forwardedPrefix = regexp.MustCompile(`^(/[\w~%-][\w.~%-]*)+$`)
	forwardedHost   = regexp.MustCompile(`^[\w.:\[\]-]+$`)
)

// forwarded is what the proxy nearest to the client put in an X-Forwarded header.
func forwarded(r *http.Request, name string) string {
	first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
	return strings.TrimSpace(first)
}

// prefix is the path that the API is known to be served under, or "".
func (s *Server) prefix(r *http.Request) string {
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" {
		return strings.TrimSuffix(public.EscapedPath(), "/")
	}
	return forwardedPrefix.FindString(strings.TrimSuffix(forwarded(r, "Prefix"), "/")) + s.PathPrefix
}

// BaseURL is the address at which the caller finds the API.
func (s *Server) BaseURL(r *http.Request) string {
	if s.PublicURL != "" {
		return strings.TrimSuffix(s.PublicURL, "/")
	}
	scheme := "http://"
	if s.TLS || forwarded(r, "Proto") == "https" {
		scheme = "https://"
	}
	return scheme + cmp.Or(forwardedHost.FindString(forwarded(r, "Host")), r.Host) + s.prefix(r)
}

// Reference names a path of the API so that the caller, who resolves it against the URL
// that it called, keeps any prefix.
func (s *Server) Reference(r *http.Request, path string) string {
	if prefix := s.prefix(r); prefix != "" {
		return cmp.Or(strings.TrimSuffix(s.PublicURL, "/"), prefix) + path
	}
	if s.PublicURL != "" || !proxied(r) {
		return path
	}
	// The proxy may have taken a prefix off without saying so.
	return cmp.Or(strings.Repeat("../", strings.Count(r.URL.Path, "/")-1), "./") + path[1:]
}

// proxied looks for the marks of a proxy. Unless it is told otherwise, nginx leaves only HTTP/1.0.
func proxied(r *http.Request) bool {
	marks := []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}
	return !r.ProtoAtLeast(1, 1) || slices.ContainsFunc(marks, func(name string) bool { return r.Header.Get(name) != "" })
}

// stripPrefix has the routes see their own paths. Those for probes also answer without it.
func (s *Server) stripPrefix(next http.Handler) http.Handler {
	if s.PathPrefix == "" {
		return next
	}
	stripped := http.StripPrefix(s.PathPrefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, s.PathPrefix+"/"):
			stripped.ServeHTTP(w, r)
		case path == s.PathPrefix: // the web page's files are relative to its folder
			w.Header().Set("Location", "."+path[strings.LastIndexByte(path, '/'):]+"/")
			w.WriteHeader(http.StatusTemporaryRedirect)
		case path == "/healthz", path == "/readyz":
			next.ServeHTTP(w, r)
		default:
			s.fail(w, r, document.Errorf(document.CodeNotFound, "Not Found: every route is under %s (server.path_prefix)", s.PathPrefix))
		}
	})
}
