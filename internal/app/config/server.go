package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// Server is the HTTP listener.
type Server struct {
	Listen               string   `key:"listen" default:"127.0.0.1:8776" as:"address" help:"The host and port to listen on."`
	Tokens               []string `key:"tokens" as:"tokens" secret:"true" help:"Accepted bearer tokens, each a team by itself. With none, and no teams, requests need no token."`
	TeamsFile            string   `key:"teams_file" as:"path" help:"A YAML file of teams, with their tokens and limits."`
	TLSCertFile          string   `key:"tls_cert_file" as:"path" help:"A PEM certificate, with its chain. With one, the server speaks only HTTPS."`
	TLSKeyFile           string   `key:"tls_key_file" as:"path" help:"Its PEM key."`
	PathPrefix           string   `key:"path_prefix" as:"prefix" help:"A path, such as /ocr, that every route and the web page are served under."`
	CORSOrigins          []string `key:"cors_origins" as:"origins" help:"The origins, such as https://app.example.com, whose web pages may call the API."`
	AllowUnauthenticated bool     `key:"allow_unauthenticated" default:"false" help:"Allows listening beyond loopback without tokens, under any address and under private names such as a container's."`
	AllowedHosts         []string `key:"allowed_hosts" as:"hosts" help:"Names that a server without tokens answers under, besides loopback and that of server.public_url."`
	PublicURL            string   `key:"public_url" as:"url" help:"The address that clients use, with any path prefix, for the URLs in replies behind a proxy. Empty takes it from each request."`
	ShutdownGrace        Seconds  `key:"shutdown_grace_s" default:"25" help:"How long the server may take to stop after SIGTERM. Running requests get all but the last 3 s, and at least half."`
	ReadStall            Seconds  `key:"read_stall_s" default:"30" min:"0.01" help:"How long a client may send or accept nothing before it is dropped."`
	MaxConnections       int      `key:"max_connections" default:"512" min:"1" help:"Open connections. Further ones wait to be accepted. Half may be callers that wait under mistral.wait_s."`
}

// CheckExposure refuses to serve other machines without a token, unless that was asked for.
func (s Server) CheckExposure() error {
	host, _, _ := net.SplitHostPort(s.Listen)
	addr, _ := netip.ParseAddr(host)
	if addr.IsLoopback() || strings.EqualFold(host, "localhost") || len(s.Tokens) > 0 || s.TeamsFile != "" || s.AllowUnauthenticated {
		return nil
	}
	return fmt.Errorf("server.listen %s can be reached from other machines: "+
		"set server.tokens or server.teams_file, or server.allow_unauthenticated if something else guards it", s.Listen)
}

// Certificate is nil for plain HTTP.
func (s Server) Certificate() (*tls.Certificate, error) {
	if s.TLSCertFile == "" && s.TLSKeyFile == "" {
		return nil, nil
	}
	if s.TLSCertFile == "" || s.TLSKeyFile == "" {
		return nil, errors.New("server.tls_cert_file and server.tls_key_file need each other")
	}
	chain, chainErr := ReadText(s.TLSCertFile)
	key, keyErr := ReadText(s.TLSKeyFile)
	certificate, err := tls.X509KeyPair([]byte(chain), []byte(key))
	if err = cmp.Or(chainErr, keyErr, err); err != nil {
		return nil, fmt.Errorf("server.tls_cert_file and server.tls_key_file must be a PEM certificate and its key: %w", err)
	}
	return &certificate, nil
}

// Log is what goes to standard error.
type Log struct {
	Level  string `key:"level" default:"info" oneof:"debug info warn error" help:"The least severe messages to log."`
	Format string `key:"format" default:"text" oneof:"text json" help:"How log lines are written."`
}

// Mistral is Mistral's OCR API and Open WebUI's loader.
type Mistral struct {
	AllowedHosts []string `key:"allowed_hosts" as:"hosts" help:"Hosts that a request's document URL may be fetched from. With none, nothing is fetched."`
	Wait         Seconds  `key:"wait_s" default:"280" help:"How long callers of Mistral's API and of PUT /process wait for a place in the queue before a 429."`
	Keep         Seconds  `key:"keep_s" default:"600" help:"How long a document is read on, or its result kept, for such a caller who hung up and may send it again. 0 stops at once."`
}
