// Package hosts is an operator's list of where callers may have the server connect to.
package hosts

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"
)

// List has each host as "name" for the scheme's own port, or as "name:port".
type List []string

var usualPorts = map[string]string{"http": "80", "https": "443"}

// IsWeb reports whether a URL is an http or https one that has a host.
func IsWeb(u *url.URL) bool { return usualPorts[u.Scheme] != "" && u.Hostname() != "" }

// Has reports whether a URL leads to one of the hosts.
func (l List) Has(u *url.URL) bool {
	usual := usualPorts[u.Scheme]
	port := cmp.Or(u.Port(), usual)
	return IsWeb(u) && slices.ContainsFunc(l, func(host string) bool {
		return strings.EqualFold(host, net.JoinHostPort(u.Hostname(), port)) || strings.EqualFold(host, u.Hostname()) && port == usual
	})
}
