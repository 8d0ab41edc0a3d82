package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"quire/internal/document"
)

// privateSuffixes end names that nobody can register in public DNS.
var privateSuffixes = []string{".local", ".internal", ".svc", ".home.arpa"}

// checkHost protects a server that has no tokens. A web page can point its own name at this
// machine, and its visitor's browser then takes the server for the page's own origin.
func (s *Server) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Teams().Open() && !s.serves(r.Host) {
			s.fail(w, r, document.Errorf(codeUnknownHost,
				"without server.tokens, this server does not answer under the name %.255q: list it in server.allowed_hosts", r.Host))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func splitHost(host string) (name, port string) {
	u := url.URL{Host: host}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), u.Port()
}

func (s *Server) serves(host string) bool {
	name, port := splitHost(host)
	address, _ := netip.ParseAddr(name)
	endsIn := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	switch {
	case host == "": // no browser leaves it out
		return true
	case address.IsLoopback(), name == "localhost", endsIn(".localhost"):
		return true
	case s.PrivateHosts && (address.IsValid() || !strings.Contains(name, ".") || slices.ContainsFunc(privateSuffixes, endsIn)):
		return true
	}
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" {
		if publicName, _ := splitHost(public.Host); name == publicName {
			return true
		}
	}
	return slices.ContainsFunc(s.Hosts, func(listed string) bool {
		listedName, listedPort := splitHost(listed)
		return name == listedName && (listedPort == "" || listedPort == port)
	})
}
